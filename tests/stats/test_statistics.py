from itertools import combinations

import choix
import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, ttest_1samp

import takamatsu
from benchmarks.trust import KINDS_OF_DEAL, coverage
from takamatsu.rules import standard
from takamatsu.stats import tables
from takamatsu.stats.intervals import means, shares
from takamatsu.stats.sums import add, sums
from takamatsu.stats.tables import rate
from takamatsu.stats.tallies import MatchInfo, tally_entrants, tally_order, tally_totals

ELO = 400 / np.log(10)


@pytest.mark.parametrize("kind", KINDS_OF_DEAL)
@pytest.mark.parametrize(("deals", "rates"), [(30, [0.1, 0.3, 0.5, 0.7, 0.9]), (1000, [0.1, 0.5])])
def test_intervals_cover_the_truth(kind, deals, rates):
    assert all(0.92 <= coverage(rate, deals, kind) <= 0.99 for rate in rates)


@pytest.mark.parametrize("values", [[1.0], [0.0] * 50, [1.0] * 50, [0.5] * 50, [0.0, 1.0]])
def test_an_interval_has_width_and_stays_inside_0_to_1(values):
    row = shares(sums(np.arange(len(values)), 0, 1, values)).iloc[0]
    assert 0 <= row.low <= row.estimate <= row.high <= 1 and row.high - row.low > 0.05


def test_intervals_agree_with_scipy():
    values = np.random.default_rng(1).integers(0, 30, 40)
    mean = means(sums(np.arange(40), 0, 1, values)).iloc[0]
    assert (mean.low, mean.high) == pytest.approx(ttest_1samp(values, 0).confidence_interval())
    share = shares(sums(np.arange(40), 0, 1, np.ones(40))).iloc[0]
    assert share.low == pytest.approx(binomtest(40, 40).proportion_ci(method="wilson").low)


def test_sums_are_the_same_in_any_batches_and_for_many_cells():
    rng = np.random.default_rng(1)
    deal, cell, values = np.arange(600) // 6, rng.integers(0, 3, 600), rng.integers(0, 9, 600) / 3
    whole = sums(deal, cell, 3, values)
    parts = add(
        {"x": sums(deal[at : at + 60], cell[at : at + 60], 3, values[at : at + 60])}
        for at in range(0, 600, 60)
    )
    assert (parts["x"] == whole).all() and (sums(deal, cell, 5000, values)[:, :3] == whole).all()
    assert list(means(whole).estimate) == pytest.approx(
        list(pd.Series(values).groupby(cell).mean())
    )


def made_up(first_wins, deals, seed=0, order=slice(None), copies=1):
    """Two-player games between all pairs, where `first_wins[a, b]` is the chance that a beats b."""
    rng, count = np.random.default_rng(seed), len(first_wins)
    pairs = np.tile(list(combinations(range(count), 2)), (deals, 1))
    won = (rng.random(len(pairs)) < first_wins[*pairs.T]).repeat(copies)
    pairs, win = pairs.repeat(copies, axis=0), np.stack([won, ~won], axis=1).ravel()
    games = pd.DataFrame(
        {"strategy": np.array([*"ABCDEF"])[pairs.ravel()], "win": win * 1.0, "rank": 2 - win}
    )
    games = games.assign(
        deal=np.arange(len(games)) // (len(games) // deals),
        score=0,
        moves=1,
        outcome="finished",
        forfeit=None,
    )
    field = MatchInfo(standard(), 2, tuple("ABCDEF"[:count][order]))
    tally = tally_totals(games, field) | tally_entrants(games, field)
    return (
        tables.standings(tally, field, rate(tally, field, [games])).set_index("name"),
        tables.cycles(tally, field),
        games,
    )


STRENGTHS = np.array([1.0, 0.3, 0.3, -0.4, -1.2])
CHANCES = 1 / (1 + np.exp(STRENGTHS - STRENGTHS[:, None]))
TRUE_RATINGS = pd.Series(1500 + ELO * STRENGTHS, index=[*"ABCDE"])


def test_ratings_recover_known_strengths_and_agree_with_choix():
    standings, cycles, games = made_up(CHANCES, 3000)
    assert abs(standings.rating - TRUE_RATINGS).max() < 8
    assert list(standings.tied_with_next) == [False, True, False, False, False]
    ranked = (
        games.assign(game=games.index // 2)
        .sort_values(["game", "rank"])
        .strategy.map("ABCDE".index)
    )
    theirs = choix.ilsr_pairwise(5, ranked.to_numpy().reshape(-1, 2).tolist())
    assert list(standings.rating.sort_index()) == pytest.approx(1500 + ELO * theirs, abs=0.1)
    assert cycles == []


def test_ratings_ignore_the_order_of_entrants():
    pd.testing.assert_frame_equal(
        made_up(CHANCES, 50)[0], made_up(CHANCES, 50, order=slice(None, None, -1))[0]
    )


@pytest.mark.soak
@pytest.mark.parametrize("copies", [1, 4])
def test_rating_intervals_cover_the_truth_even_if_a_deals_games_are_copies(copies):
    runs = (made_up(CHANCES, 40, seed, copies=copies)[0].sort_index() for seed in range(100))
    assert (
        0.92
        <= np.mean([TRUE_RATINGS.between(run.rating_low, run.rating_high) for run in runs])
        <= 0.99
    )


def test_rock_paper_scissors_is_named_once_the_data_support_it():
    chances = np.array([[0, 0.7, 0.3, 0.9], [0, 0, 0.7, 0.9], [0, 0, 0, 0.9], [0] * 4])
    assert made_up(chances, 200)[1] == [["A", "B", "C"]]
    assert made_up(chances, 4)[1] == []


def test_no_order_effect_is_named_among_equals():
    effects = takamatsu.tournament(["greedy"] * 8, games=200, seed=1).order_effects
    assert len(effects) == 56 and (effects.effect_low < 0).all() and (effects.effect_high > 0).all()


def test_the_effect_of_following_an_entrant_with_several_seats():
    run = takamatsu.tournament(["greedy", "heuristic"], games=2000, seed=1)
    row = run.order_effects.set_index(["name", "after"]).loc["heuristic", "greedy"]
    assert [row.win_rate, row.win_rate - row.effect] == pytest.approx([0.482, 0.209], abs=5e-4)


@pytest.mark.soak
def test_an_order_effect_allows_for_seats_that_win_at_each_others_cost():
    """A holds two seats of each game and always wins, from the seat after B's or from the other."""
    field = MatchInfo(standard(), 3, ("A", "B"))
    rng = np.random.default_rng(1)
    named = []
    for first_wins in rng.integers(2, size=(200, 60)):
        wins = np.stack([first_wins, 1 - first_wins, 0 * first_wins], axis=1).ravel()
        games = pd.DataFrame({"deal": np.arange(180) // 3, "strategy": [*"AAB"] * 60, "win": wins})
        effects = tables.order_effects(tally_order(games, field), field)
        named.append(effects.effect_low[0] > 0 or effects.effect_high[0] < 0)
    assert np.mean(named) <= 0.025


def test_an_interval_of_several_seats_ends_where_they_would_win_every_game():
    best = takamatsu.tournament(["lookahead", "random"], games=8, seed=1).standings.iloc[0]
    assert best.game_share == 1 and best.low < best.win_rate == best.high == 0.5


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("field", "options"),
    [
        (["greedy", "random"], {"games": 1}),
        (["greedy"], {"games": 40}),
        (["greedy", "random"], {"games": 40, "set": {"cards.open": [0], "cards.hidden": []}}),
        (["lookahead", "random"], {"games": 40, "players": 2}),
    ],
    ids=["one deal", "one entrant", "all tied", "clean sweep"],
)
def test_awkward_runs_give_finite_figures(field, options):
    run = takamatsu.tournament(field, seed=1, keep_moves=True, **options)
    for table in (
        run.standings,
        run.seats,
        run.colours,
        run.matchups,
        run.order_effects,
        run.profiles,
    ):
        assert np.isfinite(table.select_dtypes("number")).all(axis=None)
    if len(field) > 1:
        assert (run.standings.high > run.standings.low).all()
        assert (run.standings.rating_high > run.standings.rating_low).all()


@pytest.mark.soak
def test_a_large_field_of_equals_has_no_cycle():
    field = [f"g{number}=greedy" for number in range(60)]
    assert takamatsu.tournament(field, games=200, seed=1).cycles.empty
