"""A report's figures for sets of colours and for length are those of a tournament's rows."""

import re

import numpy as np
import pytest
from helpers import opened, plugin, sim, sim_json, unwrapped

import takamatsu


def report_and_rows(players, games, **more):
    """A report, and a tournament of the same games."""
    options = {"players": players, "games": games, "seed": 1}
    report = takamatsu.balance(["greedy"], **options, **more)
    rows = takamatsu.tournament(["greedy"], **options).games.sort_values(["game", "seat"])
    rows["holds"] = ["+".join(sorted(colour.split("+"))) for colour in rows.colour]
    rows["table"] = rows.groupby("game").holds.transform(lambda held: " ".join(sorted(held)))
    return report, rows


def spelled(*holdings):
    return " ".join(sorted("+".join(sorted(held.split("+"))) for held in holdings))


@pytest.mark.soak
@pytest.mark.parametrize(("players", "sets"), [(2, 15), (3, 10), (5, 1)])
def test_each_set_has_the_bias_of_its_own_games(players, sets):
    report, rows = report_and_rows(players, 1800)
    biases = rows.groupby(["table", "holds"]).win.mean() - 1 / players
    assert len(report.colour_sets) == sets
    for row in report.colour_sets:
        own = biases[spelled(*row["colours"])]
        assert row["bias"] == pytest.approx(own[spelled(row["colour"])])
        assert abs(row["bias"]) == pytest.approx(own.abs().max())
        assert row["low"] < row["bias"] < row["high"]
    measures = report.tables["measures"].set_index("measure").estimate
    assert measures["set_bias"] == pytest.approx(biases.abs().max())


def test_the_order_round_the_table_and_the_length_are_those_of_the_rows():
    report, rows = report_and_rows(3, 1800, seconds_per_move=20)
    rows["next"] = rows.groupby("game").holds.transform(lambda held: np.roll(held, -1))
    in_set = rows.groupby(["table", "holds"]).win.transform("mean")
    in_order = rows.groupby(["table", "holds", "next"]).win.transform("mean")
    assert report.orders[0]["estimate"] == pytest.approx((in_order - in_set).abs().max())

    moves = rows[rows.seat == 0].moves
    measures = report.tables["measures"].set_index("measure").estimate
    assert measures["minutes"] == pytest.approx(moves.mean() / 3)
    assert measures["rounds_p90"] == np.quantile(moves / 3, 0.9, method="inverted_cdf")
    (length,) = report.lengths
    assert 0.8 <= (moves / 3).between(length["minutes_p10"], length["minutes_p90"]).mean() < 0.87


def test_a_verdict_is_told_before_the_rest_is_played_and_is_true_of_other_games():
    words = "--players", 3, "--set", "scoring.start=[0, 8]", "--seed", 1
    told = sim("balance", "greedy", *words, "--games", 3000).stderr
    verdict = "So far, the verdict for three players is unfair: the 2nd seat wins too often"
    assert told.index(verdict) < told.index("the rest of the evidence")
    seats = sim_json("tournament", "greedy", *words[:-1], 2)["seats"]
    assert seats[1]["low"] > 1.1 / 3


@pytest.mark.soak
def test_the_headline_and_the_set_to_avoid_are_true_of_other_games():
    words = "balance", "greedy", "--players", 3, "--games", 30_000, "--seed", 1
    shown = unwrapped(sim(*words))

    def win_rates(*colours):
        changes = {"in_play": list(colours)}
        run = takamatsu.tournament(["greedy"], players=3, games=30_000, seed=2, set=changes)
        return 100 * run.games.groupby("colour", observed=True).win.mean()

    headline = r"unfair: Three players: (\w+), against (\w+) and (\w+), wins \d+ games in 100"
    *colours, low, high = re.search(rf"{headline} \((\d+) to (\d+)\)", shown).groups()
    assert int(low) <= win_rates(*colours)[colours[0]] <= int(high)
    *best, most = re.search(r"fairest is (\w+), (\w+) and (\w+), .*? most ([\d.]+)", shown).groups()
    *worst, least = re.search(r"Avoid (\w+), (\w+) and (\w+), .*? least ([\d.]+)", shown).groups()
    best_bias, worst_bias = ((win_rates(*one) - 100 / 3).abs().max() for one in (best, worst))
    assert best_bias < float(most) < float(least) < worst_bias


@pytest.mark.soak
def test_where_styles_disagree_the_page_says_who_is_favoured_among_whom():
    styles = "keen=greedy", "wary=heuristic(noise=0.2)"
    colours = 'in_play=["black","purple","red"]'
    words = "--players", 3, "--games", 1800, "--set", colours, "--seed", 1
    shown = unwrapped(sim("balance", *styles, *words))
    assert "depends: Three players: " in shown
    black = r"black is ahead among keen \S+ players; behind among wary"
    purple = r"purple is ahead among wary \S+ players; behind among keen"
    assert re.search(f"{black}|{purple}", shown)


@pytest.mark.soak
def test_too_few_games_give_no_advice_but_the_number_that_would_tell():
    words = "balance", "greedy", "--players", 3, "--seed", 1, "--games"
    shown = unwrapped(sim(*words, 60))
    assert "too few games to tell" in shown and "Keep your rules" not in shown
    needed = re.search(r"Try --games (\d+)", shown)[1]
    assert sim_json(*words, needed)["overall"][0]["verdict"] == "unfair"


@pytest.mark.parametrize(
    ("words", "warning"),
    [
        (["--set", "scoring.target=1"], "very short: it lasts 3 rounds"),
        (["--seconds-per-move", 120], "very long: it takes 15"),
        ([], None),
    ],
)
def test_a_game_that_is_far_too_short_or_too_long_is_flagged(words, warning):
    shown = unwrapped(sim("balance", "greedy", "--players", 4, "--games", 400, "--seed", 1, *words))
    assert warning in shown if warning else "warning" not in shown


@pytest.mark.soak
def test_a_style_that_stalls_is_a_finding_of_its_own():
    words = "greedy", "heuristic", "--players", 5, "--games", 300, "--seed", 1
    report = sim_json("balance", *words)
    assert [(row["style"], row["kind"]) for row in report["pace"]][-1] == ("heuristic", "stalls")
    assert report["overall"][0]["styles"] == ["greedy"]


@pytest.mark.soak
def test_a_style_that_always_forfeits_leaves_the_others_their_verdict():
    plugin("bad.py", "raise ValueError")
    words = "--players", 2, "--games", 24, "--on-error", "forfeit", "--seed", 1
    assert (
        sim_json("balance", "bad.py", *words, "--out", "r.md")["overall"][0]["verdict"]
        == "undecided"
    )
    tilted = sim_json("balance", "bad.py", "greedy", *words, "--set", "scoring.start=[19,0,19]")
    assert tilted["overall"][0]["verdict"] == "unfair"


@pytest.mark.soak
def test_the_answer_and_the_change_fit_the_first_screen_of_a_phone(browser):
    sim("balance", "greedy", "--players", 3, "--games", 9000, "--seed", 1, "--out", "r.html")
    with opened(browser, "r.html", 390) as page:
        box = page.get_by_text("A bias is in wins in 100").bounding_box()
        assert box["y"] + box["height"] < 700
