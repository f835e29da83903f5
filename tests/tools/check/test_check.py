"""`check` and `new`."""

import json
from pathlib import Path

import pytest
from helpers import EXAMPLES, play, plugin, process, sim, sim_json, write


def test_a_new_plugin_passes_check_and_is_never_overwritten():
    sim("new", "mine")
    assert sim_json("check", "mine", "--players", 2, "--games", 2)["ok"]
    write("strategies/mine.py", "edited")
    assert "never overwritten" in sim("new", "mine", status=2).stderr
    assert Path("strategies/mine.py").read_text() == "edited"


@pytest.mark.soak
def test_new_plugins_of_each_kind_and_the_examples_pass_check():
    for kind in ("python", "rating", "compiled"):
        sim("new", f"my_{kind}", "--kind", kind)
    reports = sim_json("check", "strategies", EXAMPLES, "--games", 80, "--seed", 1)["strategies"]
    assert sorted(report["kind"] for report in reports) == sorted(
        ["python", "rating", "compiled"] * 2 + ["python", "compiled"]
    )
    assert all(
        report["win_rate"]["estimate"] > 0.1 and report["seconds_per_move"] > 0
        for report in reports
    )


def test_check_has_a_line_and_a_fix_for_each_file():
    plugin("class/fine.py")
    plugin(
        "class/counts.py",
        "TURNS.append(1)\nreturn view.moves[len(TURNS) % len(view.moves)]",
        "TURNS = []",
    )
    plugin("class/pairs.py", "return None if view.players == 5 else view.moves[0]")
    plugin("class/peeks.py", "return (moves.size * len(moves)) % 7", base="RatingStrategy")
    write("class/broken.py", "class (")
    result = sim("check", "class", "--games", 8, "--seed", 1, "--json", status=1)
    reports = {report["name"]: report for report in json.loads(result.stdout)["strategies"]}
    problems = {name: report["problem"] for name, report in reports.items()}
    assert problems == {
        "broken": "load",
        "counts": "repeat",
        "fine": None,
        "pairs": "illegal",
        "peeks": "repeat",
    }
    assert "--players 5 --seed 1 --debug" in reports["pairs"]["fix"]


@pytest.mark.soak
def test_debug_stops_at_a_breakpoint_in_the_current_source():
    play(plugin("bot.py"), out="run")
    plugin("bot.py", "if not view.history:\n    breakpoint()\nreturn view.moves[0]")
    for words in (["replay", "run", 0], ["check", "bot.py", "--players", 2, "--games", 2]):
        done = process(*words, "--debug", stdin="p view.players * 111\n" + "c\n" * 20)
        assert "(Pdb) 222" in done.stdout


@pytest.mark.parametrize(
    ("top", "memory", "problem"),
    [
        ("class Base:\n  memory = {}", "Base.memory", "Its seats share Base.memory"),
        ("MEMORY = {}", "MEMORY", "Its seats share MEMORY"),
    ],
)
def test_check_names_state_that_seats_share(top, memory, problem):
    body = f"""
        if view.round == 0:
            {memory}["colour"] = view.colour
        return max(view.moves, key=lambda move: move.scorer == {memory}["colour"])
    """
    words = ["check", plugin("bot.py", body, top), "--players", 4, "--games", 4, "--seed", 1]
    assert problem in sim(*words, status=1).stdout


def test_check_lets_a_harmless_cache_pass():
    plugin(
        "bot.py", "return max(view.moves, key=lambda m: SIZES.setdefault(m, m.size))", "SIZES = {}"
    )
    assert sim_json("check", "bot.py", "--players", 4, "--games", 4, "--seed", 1)["ok"]
