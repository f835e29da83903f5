"""What other libraries and the system do reaches the user as one line, or not at all."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from random import Random

import pytest
from helpers import COMMAND, plugin, process, start, wait_until

import takamatsu


def test_fresh_seeds_differ_and_are_the_same_on_every_run_of_the_tests(request):
    script = "from takamatsu.seeds import fresh_seed; print(fresh_seed(), fresh_seed())"
    first, again = (subprocess.check_output([sys.executable, "-c", script]) for _ in range(2))
    assert first == again and len(set(first.split())) == 2
    seed = takamatsu.tournament(["random"], games=4).summary()["seed"]
    assert seed == Random(request.node.nodeid).randrange(10**9)


@pytest.mark.soak
@pytest.mark.parametrize(
    ("redirection", "status"),
    [("> /dev/full", 1), (">&- <&-", 0), ("2>&-", 0), ("2> /dev/full", 0)],
)
def test_a_full_or_closed_stream_costs_a_line_at_most(redirection, status):
    command = " ".join([*COMMAND, "tournament greedy --games 4 --jobs 1 --out run", redirection])
    done = subprocess.run(command, shell=True, capture_output=True, text=True)
    assert done.returncode == status and takamatsu.load("run").summary()["complete"]
    assert len(done.stderr.splitlines()) <= 2 and "Traceback" not in done.stderr + done.stdout


@pytest.mark.parametrize("delay", [0, 0.1, 0.3, 0.6])
def test_ctrl_c_while_the_command_starts_is_one_line(delay):
    parent = start("tournament", "mcts", "--out", "run")
    wait_until(lambda: catches_sigterm(parent.pid))
    time.sleep(delay)
    os.killpg(parent.pid, signal.SIGINT)
    said = parent.communicate(timeout=20)[1]
    assert parent.returncode == 130 and "Interrupted." in said and "Traceback" not in said


def test_ctrl_c_inside_an_exec_of_text_still_ends_with_130():
    """Making a dataclass runs such an exec, so any import may be hit in one."""
    plugin("bot.py", top="exec('os.kill(os.getpid(), 2); time.sleep(9)')")
    assert process("check", "bot.py", "--debug", status=130).stderr == "Interrupted.\n"


def catches_sigterm(pid):
    """Before that, Python itself is starting, and none of the package has run."""
    caught = Path(f"/proc/{pid}/status").read_text().partition("SigCgt:")[2].split()[0]
    return int(caught, 16) >> signal.SIGTERM - 1 & 1
