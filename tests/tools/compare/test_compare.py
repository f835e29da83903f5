"""Is A stronger than B?"""

import numpy as np
import pandas as pd
import pytest
from helpers import plugin, sim, sim_json, unwrapped

import takamatsu
from benchmarks.trust import false_verdicts
from takamatsu.tools.compare.compare import Duel


@pytest.mark.soak
@pytest.mark.parametrize("more", [[], ["--against", "greedy"]])
def test_two_broken_strategies_get_no_verdict(more):
    plugin("one.py", "1 / 0")
    plugin("two.py", "pass")
    shown = unwrapped(
        sim("compare", "one.py", "two.py", "--players", 2, "--on-error", "forfeit", *more)
    )
    assert shown.startswith("undecided: Both fail too often") and "one forfeited in" in shown


def test_a_verdict_on_one_broken_strategy_says_that_forfeits_made_it():
    shown = unwrapped(sim("compare", plugin("one.py", "1 / 0"), "greedy", "--on-error", "forfeit"))
    assert (
        shown.startswith("weaker") and "A forfeit counts as a loss, and one forfeited in" in shown
    )


def test_equals_are_seldom_called_stronger_or_weaker():
    assert false_verdicts(4, runs=150, margin=0.04) <= 0.05


def test_a_duel_decides_at_the_same_deal_however_it_is_fed():
    values = np.random.default_rng(1).binomial(4, 0.29, 5000) / 4
    at_once, in_pieces = Duel(0.25, 0.02, 0.05).update(values), Duel(0.25, 0.02, 0.05)
    for piece in np.array_split(values, 700):
        in_pieces.update(piece)
    assert (in_pieces.decision.verdict, in_pieces.decision.deals) == ("stronger", at_once.deals)
    assert at_once.low <= 0.29 <= at_once.high


@pytest.mark.parametrize(
    ("a", "b", "options", "verdict", "most"),
    [
        ("greedy", "random", {}, "stronger", 200),
        ("random", "greedy", {}, "weaker", 200),
        ("greedy", "greedy", {}, "equivalent", 20_000),
        ("greedy", "greedy", {"games": 40}, "undecided", 40),
        ("greedy", "heuristic", {"against": "greedy"}, "weaker", 3000),
    ],
)
def test_compare_gives_one_answer_with_any_jobs(a, b, options, verdict, most):
    first, second = (takamatsu.compare(a, b, seed=1, jobs=jobs, **options) for jobs in (1, 2))
    assert first == second
    assert first.verdict == verdict and first.games <= most


def test_the_compare_command():
    assert (
        "greedy is stronger than random" in sim("compare", "greedy", "random", "--csv", "t").stdout
    )
    assert pd.read_csv("t/comparison.csv").advantage_low[0] >= 0
    assert sim_json("compare", "greedy", "random", "--seed", 1) == vars(
        takamatsu.compare("greedy", "random", seed=1)
    )
