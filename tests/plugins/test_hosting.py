"""A plugin's imports, state, arguments, children and output are its own, and fresh for each run."""

import json
import re
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil
import pytest
from helpers import assert_gone, plugin, process, sim, sim_json, start, wait_until, write

import takamatsu
from takamatsu.plugins import hosts, resources
from takamatsu.plugins.lookup import resolve

BY_SIGN = "return max(view.moves, key=lambda move: {} * move.gain)"


def win_rates(*field, **options):
    run = takamatsu.tournament(field, **{"players": 2, "games": 20, "seed": 1, "jobs": 1} | options)
    return run.standings.set_index("name").win_rate.to_dict()


@pytest.mark.parametrize(
    ("top", "body"),
    [
        ("{path}\nimport weights", ""),
        ("{path}", "import weights"),
        ("{path}\nimport importlib", "weights = importlib.import_module('weights')"),
        ("", "'lib' in sys.path[0] or {path}\nimport weights"),
    ],
    ids=["at the top", "in a move", "by importlib", "all in a move"],
)
def test_two_plugins_that_extend_the_path_each_get_their_own_modules(top, body):
    path = "sys.path.insert(0, os.path.join(os.path.dirname(__file__), 'lib'))"
    for name, sign in (("strong", 1), ("weak", -1)):
        write(f"{name}/lib/weights.py", f"SIGN = {sign}")
        moves = f"{body.format(path=path)}\n{BY_SIGN.format('weights.SIGN')}"
        plugin(f"{name}/bot.py", moves, top.format(path=path))
    assert win_rates("s=strong/bot.py", "w=weak/bot.py") == {"s": 1, "w": 0}


def test_two_labels_of_one_file_share_no_state():
    write("bot.py", f"""
        from takamatsu import Strategy
        class Bot(Strategy):
            def __init__(self, sign):
                global SIGN
                SIGN = sign
            def choose(self, view):
                {BY_SIGN.format("SIGN")}
    """)  # fmt: skip
    assert win_rates("s=bot.py(sign=1)", "w=bot.py(sign=-1)") == {"s": 1, "w": 0}


@pytest.mark.parametrize("source", ["bot.py", "bot:Bot", "deep/user.py"])
def test_each_call_reads_a_data_file_anew(source):
    plugin("bot.py", BY_SIGN.format("SIGN"), "SIGN = int(open('sign.txt').read())")
    plugin(
        "deep/user.py",
        BY_SIGN.format("bot.SIGN"),
        "import importlib\nbot = importlib.import_module('bot')",
    )
    rates = []
    for sign in ("1", "-1"):
        write("sign.txt", sign)
        rates.append(win_rates(f"x={source}", "random")["x"])
    assert rates[0] > 0.8 and rates[1] < 0.2


class Weighted(takamatsu.Strategy):
    def __init__(self, weights, bonus, rule=None):
        self.weights, self.bonus, self.rule = weights, bonus, rule

    def choose(self, view):
        return max(view.moves, key=lambda m: self.weights[0] * m.gain + self.bonus.get(m.size, 0))


@pytest.mark.soak
def test_an_instance_is_stored_with_its_very_values():
    bot = Weighted(np.array([1.0, -0.5]), {1: 0.5})
    run = takamatsu.tournament([bot, "greedy"], players=2, games=4, seed=1, out="run")
    assert takamatsu.load("run").record(1) == run.record(1)
    assert json.loads(process("summary", "run", "--json").stdout)["complete"]
    assert sim_json("resume", "run", "--games", 8)["games"] == 8
    stored = json.loads(Path("run/manifest.json").read_text())["entrants"][0]
    assert stored["parameters"]["weights"] == [1.0, -0.5] and "array(" not in json.dumps(stored)


def test_an_instance_that_cannot_be_stored_is_said_so_before_play(caplog):
    takamatsu.tournament([Weighted([1], {}, lambda: 0)], games=4, out="run")
    assert "Weighted holds something that cannot be stored" in caplog.text
    with pytest.raises(takamatsu.RunError, match="cannot be stored"):
        takamatsu.resume("run", games=8)


@pytest.mark.soak
def test_debug_plays_the_saved_game_or_says_where_it_differs():
    plugin("bot.py", "return next(iter({*view.moves}))")
    takamatsu.tournament(["bot.py"], games=4, seed=1, out="run")
    again = process("replay", "run", 1, "--debug", "--json", PYTHONHASHSEED="5")
    assert json.loads(again.stdout) == sim_json("replay", "run", 1) and not again.stderr
    plugin("bot.py", "return [*{*view.moves}][-(len(view.history) == 6)]")
    assert "otherwise at move 6" in process("replay", "run", 1, "--debug").stderr


@pytest.mark.soak
def test_files_of_a_folder_that_do_not_play_are_named():
    plugin("class/fine.py", top="import helper")
    write("class/helper.py", "")
    write("class/forgot.py", "class Ivy:\n    def choose(self, view): return view.moves[0]")
    write("class/other_base.py", "import numpy\nclass Ann(numpy.ndarray): pass")
    write("class/nested/late.py", Path("class/fine.py").read_text())
    write("class/bob.py.txt", "")
    expected = ["bob.py.txt", "forgot.py", "nested", "other_base.py"]
    checked = sim("check", "class", "--players", 2, "--games", 2)
    assert "Skipped forgot.py: it defines no strategy. Subclass" in checked.stderr
    assert "1 of 1 passed, and 4 skipped" in checked.stderr
    left_out = sim_json("tournament", "class", "greedy", "--games", 4)["left_out"]
    assert sorted(row["name"] for row in left_out) == expected


@pytest.mark.soak
def test_files_in_the_working_folder_do_not_replace_pythons_own():
    for name in ("random", "copy", "json", "numpy"):
        write(f"{name}.py", "raise SystemExit('I was run')")
    assert json.loads(process("tournament", "greedy", "--games", 4, "--json").stdout)["complete"]


def test_a_class_from_a_decorator_or_a_factory_plays_under_its_bound_name():
    shaky = "def shaky(cls):\n    class Wrapped(cls): pass\n    return Wrapped\n"
    plugin("base.py", top=shaky)
    write("here.py", f"from base import Bot\n{shaky}@shaky\nclass Taker(Bot): pass")
    write("there.py", "import base\nTaker = base.shaky(base.Bot)")
    takamatsu.tournament(["here.py", "there.py"], players=2, games=2, out="run")
    entrants = json.loads(Path("run/manifest.json").read_text())["entrants"]
    assert [entrant["class_name"] for entrant in entrants] == ["Taker", "Taker"]
    assert takamatsu.load("run").record(0)["scores"]


@pytest.mark.soak
def test_a_neighbour_with_numbas_own_cache_survives_an_edit_and_a_move():
    write("mine/helper.py", "import numba\n@numba.njit(cache=True)\ndef worth(x):\n    return x")
    for sign in ("+", "-"):
        plugin(
            "mine/bot.py",
            f"return max(view.moves, key=lambda m: {sign}worth(m.gain))",
            "from helper import worth",
        )
        sim("tournament", "mine/bot.py", "--games", 4, "--jobs", 1, "--out", f"run{sign}")
    shutil.move("mine", "moved")
    assert sim_json("resume", "run+", "--games", 8)["complete"]


CHILD = """import subprocess, sys
child = subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(99)'])
with open('children', 'a') as pids:
    print(child.pid, file=pids)
child.wait()"""


def children():
    pids = Path("children").read_text().split() if Path("children").exists() else []
    return [psutil.Process(int(pid)) for pid in pids if psutil.pid_exists(int(pid))]


def test_the_children_of_a_plugin_end_when_it_times_out():
    options = {"players": 2, "games": 2, "on_error": "forfeit", "move_timeout": 0.3, "jobs": 1}
    takamatsu.tournament([plugin("bot.py", CHILD), "greedy"], **options)
    assert len(Path("children").read_text().split()) == 2
    assert_gone(children())


@pytest.mark.parametrize(("end", "status"), [("kill", -9), ("terminate", 143)])
def test_they_end_with_the_command_too(end, status):
    parent = start("tournament", plugin("bot.py", CHILD), "--jobs", 1, "--out", "run")
    wait_until(children)
    alive = children()
    getattr(parent, end)()
    said = parent.communicate(timeout=20)[1]
    assert parent.returncode == status or sys.platform == "win32"
    assert "Traceback" not in said and "leaked" not in said
    assert_gone(alive)


@pytest.mark.soak
@pytest.mark.parametrize("shout", ["print('A' * 999)", "os.write(1, b'A' * 999)"])
def test_each_entrant_has_its_own_budget_for_output(shout):
    plugin("loud.py", f"{shout}\nreturn view.moves[0]")
    plugin("quiet.py", "view.round or os.write(2, b'hello\\n')\nreturn view.moves[0]")
    said = process(
        "tournament", "loud.py", "quiet.py", "--players", 2, "--games", 6, "--jobs", 1
    ).stderr
    assert re.findall(r"(\w+) prints too much", said) == ["loud"] and len(said) < 25_000
    assert said.splitlines().count("quiet| hello") == 12


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("game.json", "replay game.json"),
        ("net.npz", "neural(net='net.npz')"),
        ("notes.txt", "Name a Python file"),
    ],
)
def test_a_file_that_is_not_python_is_not_run(name, advice):
    write(name, '{"players": 4}')
    message = sim("play", name, status=2).stderr
    assert f"{name}: is not a strategy" in message and advice in message


@pytest.mark.soak
def test_a_class_from_ipython_shows_the_line_of_its_cell():
    cell = (
        "import takamatsu\nclass Bot(takamatsu.Strategy):\n    def choose(self, view):\n"
        "        return view.moves[1_000]\ntakamatsu.tournament([Bot], games=4, jobs=1)"
    )
    script = f"import IPython; print(IPython.InteractiveShell().run_cell({cell!r}).error_in_exec)"
    shown = subprocess.check_output([sys.executable, "-c", script], text=True)
    last = shown.rpartition("Bot raised an error")[2]
    assert "return view.moves[1_000]" in last and "dynamic-code" not in last


def test_when_memory_is_short_the_idlest_host_ends_and_that_is_said_once(monkeypatch, caplog):
    monkeypatch.setattr(resources, "_LEAST_FREE_MEMORY", 1)
    monkeypatch.setattr(hosts, "MAX_SEATS", 1)
    first, *others = resolve([str(plugin(f"bot{number}.py")) for number in range(4)])
    with closing(hosts.Hosts(None)) as kept:
        started = [kept.of(entrant) for entrant in (first, others[0], first, *others[1:])]
        assert [host.is_running for host in started] == [False, False, False, True, True]
    assert caplog.text.count("Memory is short") == 1


@pytest.mark.parametrize(
    ("groups", "folder", "limit", "use", "cache"),
    [
        ("0::/job/step", "job", "memory.max", "memory.current", "inactive_file"),
        (
            "4:memory:/job",
            "memory/job",
            "memory.limit_in_bytes",
            "memory.usage_in_bytes",
            "total_inactive_file",
        ),
    ],
    ids=["cgroups 2", "cgroups 1"],
)
def test_a_containers_memory_counts_without_its_cache_of_files(groups, folder, limit, use, cache):
    write("proc/self/cgroup", groups)
    write(f"sys/fs/cgroup/{folder}/{limit}", "1000")
    write(f"sys/fs/cgroup/{folder}/{use}", "950")
    write(f"sys/fs/cgroup/{folder}/memory.stat", f"anon 900\n{cache} 10\n")
    assert resources.is_memory_short(Path())
    write(f"sys/fs/cgroup/{folder}/memory.stat", f"anon 400\n{cache} 500\n")
    assert not resources.is_memory_short(Path())


def test_a_strategy_that_was_asked_for_moves_hides_no_module_from_a_later_run():
    plugin("old/rival.py", BY_SIGN.format(-1))
    plugin("rival.py", BY_SIGN.format(1))
    takamatsu.strategy(plugin("old/asked.py", BY_SIGN.format(1)))
    assert win_rates("x=rival:Bot", "random")["x"] > 0.8
