import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest
from helpers import PROJECT, chunk_files, plugin, posix_only, sim, sim_json, write

import takamatsu


def pupil(number, slips=None):
    slips = number / 14 if slips is None else slips
    slip = f"((moves.round * 7 + {number}) % 14 < {14 * slips})"
    body = f"return moves.gain - moves.rival_gain / 3 - 99 * {slip} * moves.gain"
    return plugin(f"class/p{number:02}.py", body, base="RatingStrategy")


def ratings(result):
    return pd.DataFrame(result["strategies"]).set_index("name")


@pytest.mark.soak
def test_a_league_of_twelve_plays_only_what_a_change_needs():
    for number in range(12):
        pupil(number)
    first = sim_json("league", "cup", "class", "--seed", 1, "--games", 600)
    assert first["played"] == first["games"] >= 1800 and len(first["strategies"]) == 12
    assert sim_json("league", "cup", "class") == first | {"played": 0}

    pupil(11, slips=0)
    second = sim_json("league", "cup", "class")
    assert 0 < second["played"] <= 0.4 * first["played"]
    assert second["games"] < first["games"] + second["played"] and len(chunk_files("cup/runs/0001"))
    ours, fresh = (
        ratings(second),
        takamatsu.tournament(["class"], games=60, seed=2).standings.set_index("name"),
    )
    assert ours.rating["p11"] > ratings(first).rating["p11"] + 100
    doubt = ((ours.rating_high - ours.rating) ** 2 + (fresh.rating_high - fresh.rating) ** 2) ** 0.5
    assert (abs(ours.rating - fresh.rating) < doubt).sum() >= 11

    Path("class/p01.py").unlink()
    third = sim_json("league", "cup", "class", "--remove", "p00")
    assert sorted(ratings(third).index) == [f"p{n:02}" for n in range(2, 12)]
    shutil.move("class", "gone")
    assert "greedy" in ratings(sim_json("league", "cup", "greedy")).index
    shutil.move("gone", "class")
    assert "p00" not in ratings(sim_json("league", "cup", "class")).index


@posix_only
def test_bots_that_fail_forfeit_and_the_organiser_can_repeat_it():
    plugin("class/fine.py")
    plugin("class/<b>raises.py", "raise KeyError('oops')")
    write("class/typo.py", "def choose(:")
    result = sim_json("league", "cup", "class", "greedy", "--players", 2, "--games", 8)
    (failure,) = result["failures"]
    assert (failure["name"], failure["cause"]) == ("<b>raises", "error")
    assert "oops" in sim(*shlex.split(failure["command"])[1:], status=1).stderr
    assert [row["name"] for row in result["left_out"]] == ["typo"] and len(result["thinking"]) == 2
    page = Path("cup/index.html").read_text(encoding="utf-8")
    assert "KeyError" in page and "&lt;b&gt;raises" in page and "SyntaxError" in page


def test_a_league_that_was_cut_short_finishes_with_the_same_games():
    words = [
        "greedy",
        "random",
        "heuristic",
        "--players",
        3,
        "--games",
        300,
        "--seed",
        1,
        "--jobs",
        2,
    ]
    whole = sim_json("league", "cup", *words)
    chunk_files("cup/runs/0001")[-1].unlink()
    again = sim_json("league", "cup")
    assert 0 < again["played"] < whole["played"] and again["strategies"] == whole["strategies"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--players", 4], "another value of --players. Give --players 2"),
        (["--set", "scoring.target=9"], "other rules"),
        (["--remove", "gredy"], 'Did you mean "greedy"'),
    ],
)
def test_what_a_league_cannot_do_is_refused(words, message):
    assert "no league yet" in sim("league", "cup", status=2).stderr and not Path("cup").exists()
    sim("league", "cup", "greedy", "random", "--players", 2, "--games", 2)
    assert message in sim("league", "cup", *words, status=2).stderr


def test_a_league_of_format_1_opens_and_goes_on():
    """Never regenerate tests/format1."""
    shutil.copytree(PROJECT / "tests/format1/league", "cup")
    stored = sim_json("league", "cup")
    assert (stored["played"], stored["games"], len(stored["strategies"])) == (0, 12, 3)
    assert sim_json("league", "cup", "heuristic")["played"] > 0
