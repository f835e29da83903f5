"""What is said in words is supported by the data, and names stay text."""

import csv
import os
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest
from helpers import plugin, sim, sim_json, write
from matplotlib.figure import Figure

import takamatsu
from takamatsu import errors
from takamatsu.render.tournament import chart_to_share
from takamatsu.render.words import points
from takamatsu.rules import as_toml


def words(result):
    return " ".join(result.stdout.split())


@pytest.mark.parametrize("more", [[], ["--against", "greedy"]])
def test_two_broken_strategies_get_no_verdict(more):
    plugin("one.py", "1 / 0")
    plugin("two.py", "pass")
    shown = words(
        sim("compare", "one.py", "two.py", "--players", 2, "--on-error", "forfeit", *more)
    )
    assert shown.startswith("undecided: Both fail too often") and "one forfeited in" in shown


def test_a_verdict_on_one_broken_strategy_says_that_forfeits_made_it():
    shown = words(sim("compare", plugin("one.py", "1 / 0"), "greedy", "--on-error", "forfeit"))
    assert (
        shown.startswith("weaker") and "A forfeit counts as a loss, and one forfeited in" in shown
    )


def test_a_large_field_of_equals_has_no_cycle():
    field = [f"g{number}=greedy" for number in range(60)]
    assert takamatsu.tournament(field, games=200, seed=1).cycles.empty


def test_a_disqualification_is_not_a_timeout_and_falls_alike_with_any_jobs():
    plugin("bad.py", "view.history or view.row[0] != 3 or time.sleep(9)\nreturn view.moves[0]")
    options = {"players": 2, "games": 80, "seed": 1, "on_error": "forfeit", "move_timeout": 0.3}
    one, two = (
        takamatsu.tournament(["bad.py", "greedy"], **options, jobs=n, out=f"r{n}") for n in (1, 2)
    )
    pd.testing.assert_frame_equal(one.games, two.games)
    rows = two.games[two.games.strategy == "bad"]
    third = rows[rows.forfeit == "timeout"].game.tolist()[2]
    assert third < 40 and (rows[rows.game > third].forfeit == "disqualified").all()
    assert two.forfeits.values.tolist() == [
        ["bad", "timeout", 3],
        ["bad", "disqualified", 79 - third],
    ]
    sim("report", "r2", "--out", "r.md")
    for text in (sim("summary", "r2").stdout, Path("r.md").read_text(encoding="utf-8")):
        assert "bad: 3 timeouts, then disqualified" in text


def test_the_command_of_a_report_gives_the_same_results():
    field = ["mcts=mcts(simulations=5)", "greedy", "greedy", "greedy(noise=.5)", "random=heuristic"]
    first = sim_json("tournament", *field, "--games", 4, "--out", "run")
    sim("report", "run", "--out", "run.md")
    command = re.search("^takamatsu-sim (.*)", Path("run.md").read_text(encoding="utf-8"), re.M)[1]
    assert sim_json(*shlex.split(command))["strategies"] == first["strategies"]


def test_tuning_records_optunas_version_and_does_not_depend_on_it():
    """.ci/oldest runs this with Optuna 4.0."""
    lines = (
        'kind = "tune"\nstrategies = ["g=greedy", "random"]\nvary.g.noise = {min = 0.0, max = 1.0}'
    )
    options = ["--games", 64, "--trials", 16, "--seed", 1]
    result = sim_json("experiment", write("t.toml", lines), "--out", "out", *options)
    assert result["optuna"] == __import__("optuna").__version__
    assert [trial["noise"] for trial in result["trials"]][-3:] == [0.878, 0.0274, 0.67]


def test_an_interval_agrees_with_its_verdict_as_printed():
    shown = words(sim("compare", "greedy(noise=0.477)", "greedy(noise=0.084)", "--seed", 1))
    assert shown.startswith("weaker") and float(re.search(r" to (\S+)\) points", shown)[1]) < 0
    assert points(0.008, 0.00004, 0.016) == "+0.8 (+0.004 to +1.6)"
    assert points(0.008, -0.00004, 0.016) == "+0.8 (+0.0 to +1.6)"


def test_long_labels_stay_distinct_in_a_chart():
    names = [f"a-long-beginning-{middle}-and-a-long-ending" for middle in ("one", "two", "ten")]
    run = takamatsu.tournament([f"{name}=greedy" for name in names], games=4, seed=1)
    shown = takamatsu.charts.win_rates(run, Figure().add_subplot()).get_yticklabels()
    assert sorted(re.search("one|two|ten", label.get_text())[0] for label in shown) == [
        "one",
        "ten",
        "two",
    ]


def test_control_characters_in_names_stay_text_in_every_output():
    room = "a\nRound 99: b"
    rules = write(
        "odd.toml", as_toml({"extends": "standard", "exits": {"outer2": [room], room: ["outer3"]}})
    )
    field = ["a\r=1+1=greedy", "b\x1b[2J\nc=random", "--rules", rules, "--games", 4, "--seed", 1]
    sim("tournament", *field, "--out", "run", "--csv", "tables")
    with Path("tables/standings.csv").open(newline="") as file:
        assert [row[0] for row in csv.reader(file)] == ["name", "a\r=1+1", "b\x1b[2J\nc"]
    for name in ("page.html", "page.md"):
        sim("report", "run", "--out", name)
    sim("replay", "run", 0, "--html", "game.html")
    for name in ("page.html", "page.md", "game.html"):
        page = Path(name).read_bytes()
        assert b"\x1b" not in page and b"\r" not in page and b"x1b[2J" in page.replace(b"\\", b"")
    shown = sim("replay", "run", 0).stdout
    assert r"a\nRound 99" in shown and "\nRound 99: b" not in shown


def test_commands_for_windows_are_safe_in_powershell(monkeypatch):
    monkeypatch.setattr(errors, "os", type(os)("os"))
    errors.os.name = "nt"
    command = errors.command("check", "mcts(a=1,b=2)", "Tom & Ann's.py", "$x", r"C:\a\b.py", seed=1)
    assert (
        command == r"takamatsu-sim check 'mcts(a=1,b=2)' 'Tom & Ann''s.py' '$x' C:\a\b.py --seed 1"
    )


def test_a_sweep_gives_the_first_players_advantage_in_points():
    lines = 'kind = "sweep"\nmeasures = ["first_player_advantage"]\nvary.players = [3, 4]'
    shown = words(sim("experiment", write("s.toml", lines), "--out", "out", "--games", 120))
    assert ") points with players = " in shown and "%" not in shown


def test_the_chart_names_a_winner_only_if_it_is_surely_above_the_rest():
    def title(*field):
        summary = takamatsu.tournament(field, players=3, games=300, seed=1).summary()
        return chart_to_share(summary)[0].draw(Figure().subplots()).get_title("left")

    assert title("greedy", "random").startswith("greedy wins most: ")
    assert title("greedy", "greedy", "random") == "No strategy is surely the best"
