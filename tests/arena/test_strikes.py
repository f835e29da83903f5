"""Chunks that are played side by side disqualify as one worker would."""

from hypothesis import given
from hypothesis import strategies as st

from takamatsu.arena.match import Failure, first_games_out, settle

GAMES = 12


def played(games, known, hangs):
    """What a worker knows after these games. `hangs` has each game and entrant that times out."""
    known = dict(known)
    for game, entrant in sorted(hangs):
        if game in games and first_games_out(known, games).get(entrant, GAMES) > game:
            known[game, entrant] = Failure(game, entrant, 0, entrant, "timeout")
    return known


@given(
    hangs=st.sets(st.tuples(st.integers(0, GAMES - 1), st.integers(0, 1)), min_size=4),
    size=st.integers(1, 6),
)
def test_chunks_that_know_nothing_of_each_other_settle_on_the_first_three_strikes(hangs, size):
    settled = {}
    for start in range(0, GAMES, size):
        games = range(start, min(start + size, GAMES))
        guess = played(games, {}, hangs)
        is_right = guess.keys() == played(games, settled, hangs).keys() - settled.keys()
        if settle(settled, guess, games):
            assert is_right
        else:
            assert settle(settled, played(games, settled, hangs), games)
    for entrant in (0, 1):
        first_three = sorted(game for game, hanger in hangs if hanger == entrant)[:3]
        assert sorted(game for game, seat in settled if seat == entrant) == first_three
