from collections import Counter
from itertools import combinations
from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from takamatsu.arena.match import Match
from takamatsu.arena.schedule import Schedule
from takamatsu.plugins.entrants import built_in
from takamatsu.rules import standard
from takamatsu.work.stored import manifest_of, schedule_of


def tables(schedule, deals):
    return schedule.seating(np.arange(deals * schedule.games_per_deal))


@given(st.integers(2, 5), st.integers(1, 8), st.booleans())
def test_line_ups_are_in_order_and_everyone_holds_every_seat_equally(players, entrants, gauntlet):
    schedule = Schedule(players, entrants, seed=1, gauntlet=gauntlet)
    _, lineup, seating = tables(schedule, 1)
    members = [tuple(sorted(table)) for table in seating[::players].tolist()]
    assert members == sorted(set(members))
    assert lineup[::players].tolist() == list(range(len(members)))
    if entrants >= players:
        assert members == [
            c for c in combinations(range(entrants), players) if c[0] == 0 or not gauntlet
        ]
    else:
        assert len(members) == comb(players - 1, entrants - 1)
        assert all(len(set(table)) == entrants for table in members)
    assert all(Counter(seating[:, seat]) == Counter(seating[:, 0]) for seat in range(players))


@pytest.mark.parametrize(("players", "deals"), [(3, 2), (4, 6), (5, 4)])
def test_each_follows_each_other_equally_often(players, deals):
    seating = tables(Schedule(players, players, seed=1), deals)[2]
    follows = Counter(zip(seating.ravel(), np.roll(seating, 1, axis=1).ravel()))
    assert len(follows) == players * (players - 1)
    assert len(set(follows.values())) == 1


@given(st.integers(5, 11), st.integers(1, 4), st.integers(0, 100))
def test_every_line_up_plays_before_any_plays_again(entrants, most, seed):
    schedule, everyone = Schedule(4, entrants, seed, most), list(combinations(range(entrants), 4))
    _, lineup, seating = tables(schedule, len(everyone))
    assert sorted(lineup[::4][: len(everyone)]) == list(range(len(everyone)))
    assert [tuple(sorted(table)) for table in seating.tolist()] == [everyone[n] for n in lineup]


def test_a_game_is_seated_alone_as_it_is_among_others_however_large_the_field():
    schedule, games = Schedule(5, 500, seed=7, most_lineups=100), np.arange(10**11 + 3, 10**11 + 40)
    together = schedule.seating(games)[2]
    assert [schedule.seating(np.array([g]))[2][0].tolist() for g in games] == together.tolist()
    assert all(len(set(table)) == 5 for table in together.tolist())


@pytest.mark.parametrize(
    "seating",
    [{"own_deals": True}, {"in_order": True}, {"gauntlet": True}, {"fixed": ((0, 1, 1),)}],
    ids=str,
)
def test_a_stored_schedule_gives_the_same_games(seating):
    """A failure in a training or a playtest is stored as a run, for `replay` to repeat."""
    entrants = tuple(map(built_in, ("random", "greedy", "heuristic")))
    schedule = Schedule(3, 3, seed=1, **seating)
    manifest = manifest_of(Match(standard(), schedule, entrants), 5, False, {})
    for stored, played in zip(tables(schedule_of(manifest), 5), tables(schedule, 5)):
        assert np.array_equal(stored, played)
