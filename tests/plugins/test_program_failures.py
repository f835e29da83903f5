"""A program's failure names its true cause."""

import subprocess
import sys
import venv
from pathlib import Path

import pytest
from helpers import play, posix_only, sim, sim_json, write

ANSWERS = """
import json, sys, time
games = 0
for line in sys.stdin:
    message = json.loads(line)
    games += message["type"] == "start"
    {extra}
    if message["type"] == "move":
        print(json.dumps({{"id": message["id"], "move": 0}}), flush={flush})
{end}
"""


def program(extra="pass", flush=True, end="", top=""):
    write("bot.py", top + ANSWERS.format(extra=extra, flush=flush, end=end))
    return f"bot=program(command={[sys.executable, 'bot.py']})"


def problem(strategy, *words):
    result = sim("check", strategy, "--players", 2, "--games", 2, *words, status=1)
    return " ".join(result.stdout.split())


def test_the_last_lines_and_the_messages_are_kept_with_a_failure():
    bot = program("print('thinking ' * 30, file=sys.stderr); games < 2 or missing_name")
    words = "tournament", bot, "greedy", "--players", 2, "--games", 8, "--out", "run"
    assert "NameError: name 'missing_name'" in sim(*words, status=1).stderr
    (messages,) = Path("run/failures").iterdir()
    program()
    fed = subprocess.run(
        [sys.executable, "bot.py"], input=messages.read_bytes(), capture_output=True
    )
    assert fed.stdout.count(b"\n") == 1


def test_a_program_gets_a_moment_after_its_last_game():
    diary = Path("diary.txt").absolute()
    end = f"time.sleep(0.3); open({str(diary)!r}, 'a').write(f'{{games}} ')"
    play(program(end=end), "greedy", games=4)
    assert sum(map(int, diary.read_text().split())) == 4


@posix_only
def test_the_python_of_a_virtual_environment_runs_where_it_lies():
    venv.create("env", symlinks=True)
    write(next(Path("env").glob("lib/*/site-packages")) / "only_here.py", "")
    program(top="import only_here")
    run = play("bot=program(command='env/bin/python bot.py')", "greedy", out="run")
    assert len(run.games) == 8 and not list(Path("run").rglob("python*"))


@pytest.mark.soak
def test_a_program_that_does_not_flush_is_told_so(monkeypatch):
    program(flush=False)
    bot = f"program(command={[sys.executable, '-E', 'bot.py']})"
    assert "It must flush its output" in problem(bot, "--move-timeout", 0.2)


def test_a_program_that_lacks_a_neighbour_is_told_to_name_it():
    write("helper.py", "")
    found = problem(program(top="import helper"))
    assert "No module named 'helper'" in found and "files=[...]" in found


@pytest.mark.soak
@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not show what a pipe holds.")
def test_a_program_that_is_slow_to_start_is_told_so():
    bot = program(top="import time; time.sleep(60)")
    assert "It was still starting" in problem(bot, "--move-timeout", 0.2)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows runs no scripts by their first line.")
@pytest.mark.parametrize(
    ("text", "mode", "cause"),
    [
        (b"#!/bin/sh\r\ncat\r\n", 0o755, "Windows line ends"),
        (b"cat\n", 0o755, "does not begin with a #! line"),
        (b"#!/bin/sh\ncat\n", 0o644, "chmod +x"),
        (b"#!/no/such/python\n", 0o755, "interpreter"),
    ],
)
def test_a_script_that_cannot_start_is_told_why(text, mode, cause):
    Path("bot.sh").write_bytes(text)
    Path("bot.sh").chmod(mode)
    assert cause in problem("program(command='./bot.sh')")


@pytest.mark.soak
def test_a_file_that_a_command_names_by_its_full_path_is_part_of_the_version():
    program()
    bot = f"bot=program(command={[sys.executable, str(Path('bot.py').absolute())]})"
    words = "league", "cup", bot, "greedy", "--players", 2, "--games", 4
    assert [sim_json(*words)["played"] for _ in range(2)] == [4, 0]
    program(top="# a new version")
    assert sim_json(*words)["played"] == 4
