"""What a few games can tell: whether they are like a style's, and whether wins are luck."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom, binomtest

from takamatsu.stats.few_games import LIKENESS_RISK, games_to_show, likeness, luck_p_value


@pytest.mark.parametrize(("wins", "games", "players"), [(2, 14, 4), (9, 14, 3), (5200, 20_000, 4)])
def test_luck_without_ties_is_both_tails_of_the_binomial(wins, games, players):
    counts = np.arange(games + 1)
    as_far = abs(counts - games / players) >= abs(wins - games / players)
    expected = binom.pmf(counts[as_far], games, 1 / players).sum()
    assert luck_p_value(wins, [1] * games, players) == pytest.approx(expected)


@pytest.mark.parametrize("wins", [0, 0.5, 4 / 3, 2.5, 10 / 3])
def test_luck_with_ties_is_that_of_every_way_to_seat_the_player(wins):
    winners = [1, 2, 3, 1, 2]
    seatings = product(range(4), repeat=len(winners))
    totals = np.array([sum((s < k) / k for s, k in zip(seats, winners)) for seats in seatings])
    expected = np.mean(abs(totals - 5 / 4) >= abs(wins - 5 / 4) - 1e-9)
    assert luck_p_value(wins, winners, 4) == pytest.approx(expected)


@pytest.mark.parametrize(("rate", "players"), [(2 / 14, 4), (0.45, 4), (0.7, 2), (0.1, 3)])
def test_the_games_that_would_tell_do_tell_about_four_times_in_five(rate, players):
    games = games_to_show(rate, players, 0.006)
    telling = [n for n in range(games + 1) if binomtest(n, games, 1 / players).pvalue < 0.006]
    assert 0.75 < binom.pmf(telling, games, rate).sum() < 0.92


def made_up(rng, games, rounds=20):
    """Skewed and tied measures that go together, and that differ between two tables."""
    table = np.arange(games) % 2
    length = rng.gamma(8, rounds * (1 + table) / 8).round()
    return pd.DataFrame({"table": table, "rounds": length, "margin": rng.poisson(60 / length)})


@pytest.mark.soak
@pytest.mark.parametrize("games", [1, 16, 3000])
def test_a_styles_own_games_are_seldom_called_unlike_it(games):
    rng = np.random.default_rng(games)
    unlike = 0
    for _ in range(300):
        own = made_up(rng, games)
        own.loc[2::3, "rounds"] = np.nan
        bots = made_up(rng, 400).assign(style="true")
        unlike += likeness(own, bots, ["rounds", "margin"]).p_value["true"] < LIKENESS_RISK
    assert unlike / 300 < 0.05


def test_the_likeliest_style_comes_first_and_the_others_say_how_they_differ():
    rng = np.random.default_rng(1)
    lengths = {"quick": 10, "true": 20, "slow": 40}
    bots = pd.concat(made_up(rng, 400, n).assign(style=name) for name, n in lengths.items())
    table = likeness(made_up(rng, 16), bots, ["rounds", "margin"])
    assert table.index[0] == "true"
    assert list(table.index[table.p_value >= LIKENESS_RISK]) == ["true"]
    assert table.rounds["quick"] > 3 and table.rounds["slow"] < -3


def test_a_length_that_the_rules_fix_fits_only_if_it_is_that_length():
    bots = made_up(np.random.default_rng(1), 400).assign(style="any", rounds=6)
    measures = ["rounds", "margin"]
    assert likeness(bots[:16], bots, measures).p_value["any"] > LIKENESS_RISK
    assert likeness(bots[:16].assign(rounds=7), bots, measures).p_value["any"] < 1e-6
