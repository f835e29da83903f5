"""Rule 19, by value: in NumPy for the rows of a run, and compiled for the net."""

import numpy as np
import pytest

from takamatsu import Game
from takamatsu.engine.jit.compiler import entry
from takamatsu.engine.layout import GAME
from takamatsu.engine.turns import ranks_and_wins, winners_of
from takamatsu.game.game import state_of

COLOURS = ["blue", "red", "yellow", "black"]
# Seats 0, 1 and 3 have 10 points, and seat 2 has 9 but the highest marker.
MARKERS = {"blue": 7, "red": 8, "yellow": 9, "black": 8}
HIDDEN = {"blue": [3], "red": [2], "black": [2]}
WINS = {
    "shared": [1 / 3, 1 / 3, 0, 1 / 3],
    "earlier-seat": [1, 0, 0, 0],
    "later-seat": [0, 0, 0, 1],
    "higher-marker": [0, 0.5, 0, 0.5],
}


@entry(GAME)
def compiled_winners(game):
    return winners_of(game)


def wins_both_ways(ties, **position):
    rules = {"extends": "standard", "scoring": {"ties": ties}, "cards": {"hidden": [2, 2, 3]}}
    game = Game.from_position({"outer1": {"blue": 1}}, colours=COLOURS, rules=rules, **position)
    seats, count = compiled_winners.call(state_of(game))
    return game.wins, [(seats >> seat & 1) / count for seat in range(len(game.wins))]


@pytest.mark.parametrize("ties", WINS)
def test_a_tie_is_broken_by_the_rule(ties):
    assert wins_both_ways(ties, markers=MARKERS, hidden=HIDDEN) == (WINS[ties], WINS[ties])


def test_with_two_players_both_markers_of_a_seat_count():
    markers = {"blue": 6, "yellow": 1, "red": 4, "black": 5}
    wins = wins_both_ways("higher-marker", players=2, markers=markers, hidden={"blue": [2]})
    assert wins == ([0, 1], [0, 1])


def test_a_forfeit_comes_before_the_rule_for_ties():
    scores = np.array([[-4, -4, -9], [5, 5, 5], [1, 2, 3]], np.int32).T
    forfeited = np.array([[False] * 3, [True, False, False], [True] * 3]).T
    ranks, wins = ranks_and_wins(scores, scores, "earlier-seat", forfeited)
    assert ranks.T.tolist() == [[1, 1, 3], [3, 1, 1], [1, 1, 1]]
    assert wins.T.tolist() == [[1, 0, 0], [0, 1, 0], [0, 0, 0]]
