"""Every table of a run, a league, `compare` and `population`, against plain pandas on its games."""

import tempfile
from itertools import combinations_with_replacement
from pathlib import Path

import by_the_manual as manual
import pandas as pd
import pytest
from helpers import plugin, write
from hypothesis import example, given, settings
from hypothesis import strategies as st

import takamatsu

BUILT_INS = ["a=greedy", "b=random", "c=heuristic", "d=greedy(noise=0.3)", "e=greedy", "f=random"]
HOUSE_RULES = [
    {},
    {"scoring.ties": "later-seat", "scoring.target": 6},
    {"scoring.max_rounds": 3},
    {"bonus.hall": 1, "cards.steal": [4, 5], "scoring.catch_up": 1},
]
FAILS = {
    "sometimes": "assert view.round < 2 or len(view.moves) % 11\nreturn view.moves[0]",
    "always": "raise KeyError(view.seat)",
}

players = st.integers(2, 5)
seeds = st.integers(0, 1000)
failures = st.sampled_from([None, None, *FAILS])
house_rules = st.sampled_from(HOUSE_RULES)


def field_of(entrants, fails):
    """Return so many entrants. If `fails` says when, the last of them forfeits."""
    if fails is None:
        return BUILT_INS[:entrants]
    return [*BUILT_INS[: entrants - 1], f"z={plugin(f'{fails}.py', FAILS[fails])}"]


def steady_bot(name, fails=False):
    """Return a bot that draws no random numbers, so that any tool plays the same games with it.

    It fails only when it hears the result, so `random` makes no move for it either.
    """
    choice = {
        "a": "max(view.moves, key=lambda move: (move.gain, str(move)))",
        "b": "max(view.moves, key=lambda move: (move.gain - move.rival_gain, str(move)))",
        "c": "min(view.moves, key=str)",
    }[name]
    source = f"""
        from takamatsu import Strategy

        class Bot(Strategy):
            def choose(self, view):
                return {choice}

            def on_game_end(self, result):
                assert not {fails} or sum(result.scores) % 4
    """
    return f"{name}={write(f'{name}_{fails}.py', source)}"


def assert_agrees(table, keys, expected, within=1e-6):
    """The table has the expected rows and no others. An expected NaN is left unchecked."""
    if expected.empty:
        assert len(table) == 0
        return
    found = pd.DataFrame(table).set_index(keys)
    assert sorted(found.index) == sorted(expected.index)
    found = found.loc[list(expected.index), expected.columns].to_numpy(float)
    known = expected.notna().to_numpy()
    assert found[known] == pytest.approx(expected.to_numpy(float)[known], abs=within)


def assert_entrants_agree(standings, matchups, forfeits, games, labels):
    expected = manual.standings(games)
    if len(labels) == 1 and games.forfeit.isna().all():  # Its share is then a fact.
        expected["low"] = expected["high"] = expected.win_rate
        expected["game_share_low"] = expected["game_share_high"] = expected.game_share
    assert_agrees(standings, "name", expected)
    assert_agrees(standings, "name", manual.ratings(games, labels), within=0.01)
    assert_agrees(matchups, ["name", "opponent"], manual.matchups(games))
    assert_agrees(forfeits, ["name", "cause"], manual.forfeits(games))


@settings(max_examples=40)
@given(
    entrants=st.integers(1, 6),
    fails=failures,
    options=st.fixed_dictionaries(
        {
            "players": players,
            "games": st.integers(1, 30),
            "lineups": st.sampled_from(["all", 1, 2, 4]),
            "gauntlet": st.booleans(),
            "set": house_rules,
            "seed": seeds,
        }
    ),
)
@example(entrants=2, fails=None, options={"players": 4, "games": 40, "seed": 1})
@example(entrants=3, fails="always", options={"players": 3, "games": 9, "seed": 1})
@example(entrants=2, fails=None, options={"players": 2, "games": 8, "set": HOUSE_RULES[3]})
@example(entrants=3, fails=None, options={"players": 3, "games": 9, "in_order": True})
def test_the_tables_of_a_run(entrants, fails, options):
    field = field_of(entrants, fails)
    run = takamatsu.tournament(field, keep_moves=True, on_error="forfeit", **options)
    games, moves = manual.plain(run.games), manual.plain(run.moves)
    labels = [entrant[0] for entrant in field]

    assert_entrants_agree(run.standings, run.matchups, run.forfeits, games, labels)
    assert_agrees(run.seats, "seat", manual.places(games, "seat"))
    assert_agrees(run.colours, "colour", manual.places(games, "colour"))
    assert_agrees(run.order_effects, ["name", "after"], manual.order_effects(games))
    assert_agrees(run.profiles, "name", manual.profiles(moves, games))
    made = manual.moves_made(moves, games)
    assert set(run.thinking.name) <= set(made.index)
    assert_agrees(run.thinking, "name", made.loc[run.thinking.name])

    summary, by_game = run.summary(), games.groupby("game")
    assert summary["games"] == by_game.ngroups
    assert summary["deals"] == games.deal.nunique()
    assert summary["mean_moves"] == pytest.approx(len(moves) / by_game.ngroups)
    assert summary["forfeits"] == (by_game.forfeit.count() > 0).sum()
    assert summary["capped"] == (by_game.outcome.first() == "capped").sum()
    first_seat = manual.places(games, "seat").reindex([0]).win_rate[0]
    advantage = None if pd.isna(first_seat) else first_seat - 1 / options["players"]
    assert summary["first_player_advantage"]["estimate"] == pytest.approx(advantage)


@pytest.mark.soak
@settings(max_examples=8)
@given(st.integers(2, 6), failures, players, st.integers(4, 60), seeds)
def test_the_tables_of_a_league(entrants, fails, players, games, seed):
    folder = Path(tempfile.mkdtemp(dir="."), "cup")
    field = field_of(entrants, fails)
    league = takamatsu.league(folder, field, players=players, games=games, seed=seed)
    (run,) = folder.glob("runs/*")
    rows = manual.plain(takamatsu.load(run).games)
    labels = [entrant[0] for entrant in field]

    assert league.games == league.played == rows.game.nunique()
    assert_entrants_agree(league.strategies, league.matchups, league.failures, rows, labels)
    assert_agrees(league.errors, ["name", "cause"], manual.forfeits(rows))
    ranked = sorted(league.strategies, key=lambda row: -row["rating"])
    assert [row["rank"] for row in ranked] == list(range(1, entrants + 1))
    history = {row["name"]: (row["rank"], row["rating"]) for row in league.history}
    assert history == {row["name"]: (row["rank"], row["rating"]) for row in ranked}


@pytest.mark.soak
@settings(max_examples=12)
@given(st.booleans(), st.booleans(), players, st.integers(1, 60), house_rules, seeds)
def test_the_figures_of_a_comparison(fails, has_third, players, games, changes, seed):
    first, second, third = steady_bot("a"), steady_bot("b", fails), steady_bot("c")
    options = {"players": players, "set": changes, "seed": seed, "on_error": "forfeit"}
    against = third if has_third else None
    result = takamatsu.compare(first, second, against=against, games=games, **options)

    def alone(entrant, others):
        run = takamatsu.tournament([entrant, others], games=result.deals * players, **options)
        rows = manual.plain(run.games)
        is_own = rows.strategy == entrant[0]
        return rows[is_own.groupby(rows.game).transform("sum") == 1]

    tables = [alone(first, third), alone(second, third)] if has_third else [alone(first, second)]
    rows = pd.concat(tables, keys=range(len(tables)), names=["table"]).reset_index("table")
    rates = rows.groupby("strategy").win.mean()
    advantage = rates["a"] - (rates["b"] if has_third else 1 / players)
    assert result.advantage["estimate"] == pytest.approx(advantage)
    assert result.advantage["low"] <= advantage + 1e-9 <= result.advantage["high"] + 2e-9
    assert result.games == rows.groupby(["table", "game"]).ngroups
    forfeited = rows[rows.forfeit.notna()].drop_duplicates(["table", "game", "strategy"])
    assert result.forfeits == result.forfeits_of_b == len(forfeited)
    assert result.forfeits_of_a == 0


@pytest.mark.soak
@settings(max_examples=6)
@given(st.integers(2, 3), st.booleans(), st.integers(2, 4), st.integers(1, 40), seeds)
def test_the_payoffs_of_a_population(count, fails, players, games, seed):
    field = [steady_bot("a"), steady_bot("b", fails), steady_bot("c")][:count]
    labels = [entrant[0] for entrant in field]
    options = {"players": players, "games": games, "seed": seed, "on_error": "forfeit"}
    result = takamatsu.population(field, **options)

    mixes = [mix for mix in combinations_with_replacement(labels, players) if len({*mix}) > 1]
    forfeits = 0
    for mix in mixes:
        present = [entrant for entrant in field if entrant[0] in mix]
        rows = manual.plain(takamatsu.tournament(present, **options).games)
        rows = rows[
            rows.groupby("game").strategy.transform(lambda s: "".join(sorted(s))) == "".join(mix)
        ]
        table = {label: mix.count(label) for label in labels}
        found = [row for row in result.payoffs if row["table"] == table]
        assert_agrees(found, "strategy", manual.standings(rows)[["win_rate", "low", "high"]])
        assert all(row["high"] <= 1 / table[row["strategy"]] + 1e-12 for row in found)
        forfeits += rows[rows.forfeit.notna()].game.nunique()
    assert result.games == len(mixes) * rows.game.nunique()
    assert result.forfeits == forfeits
