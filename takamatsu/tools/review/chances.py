"""The chances that hints and the graph show: how often a seat wins when `neural` plays on.

A hint knows what the mover knows, and the graph is for an onlooker who sees every card on the
table. Both play to the end. Stopping halfway and asking the net would be ten points off for an
onlooker, since the net sees the hidden cards of one seat at most.
"""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import isotonic_regression

from takamatsu.engine.layout import GAME, Array, fields, scratch
from takamatsu.game.game import Game, View, notation_of, position_of, state_of
from takamatsu.game.move import Move
from takamatsu.net.layout import LoadedNet
from takamatsu.net.playouts import play_in_the_open, play_out
from takamatsu.seeds import derive

TO_THE_END = 0  # as a number of rounds
_FOR_THE_BEST_HINT = 320  # playouts
_FOR_ANOTHER_HINT = 140

_BATCH = 40  # playouts
_MOST_BATCHES = 4
_ERROR = 0.03  # the standard error at which a point of the graph is known well enough
_FORFEIT = -(1 << 28)  # points, with which a seat cannot win


def movers_playouts(
    net: LoadedNet,
    view: View,
    moves: Sequence[Move],
    count: int,
    key: int,
    rounds: int = TO_THE_END,
    noise: float = 0.0,
) -> Array:
    """Return the mover's win or its rating after playouts, by playout and then by move."""
    codes = np.array([notation_of(view).code(move) for move in moves])
    results = np.empty((count, len(moves), view.players))
    position = position_of(view)
    play_out.call(net.address, position, codes, rounds, noise, key, results, scratch.workspace)
    return results[:, :, view.seat]


def movers_chances(net: LoadedNet, view: View, ranked: Sequence[Move], key: int) -> list[float]:
    """Return the mover's chance after each of some moves, which a search has ranked, best first.

    Playouts cannot tell moves apart that are nearly as good. So where theirs is another order, the
    moves in question get the mean of all their playouts.
    """
    counts = [_FOR_THE_BEST_HINT] + [_FOR_ANOTHER_HINT] * (len(ranked) - 1)
    means = [movers_playouts(net, view, [m], count, key).mean() for m, count in zip(ranked, counts)]
    return list(isotonic_regression(means, weights=counts, increasing=False).x.tolist())


def onlookers_chances(
    net: LoadedNet, game: Game, key: int, forfeited: Sequence[int] = ()
) -> list[float]:
    """Return each seat's chance if every card on the table is known."""
    wins = np.empty((0, game.view().players))
    for batch in range(_MOST_BATCHES):
        more = onlookers_playouts(net, game, _BATCH, derive(key, batch), forfeited)
        wins = np.vstack([wins, more])
        if wins.std(axis=0, ddof=1).max() <= _ERROR * len(wins) ** 0.5:
            break
    return list(wins.mean(axis=0).round(12).tolist())


def onlookers_playouts(
    net: LoadedNet, game: Game, count: int, key: int, forfeited: Sequence[int] = ()
) -> Array:
    """Return each seat's share of the win, by playout and then by seat."""
    state = state_of(game).copy()
    fields(state, GAME)["secrets"]["hidden_points"][list(forfeited)] = _FORFEIT
    wins = np.empty((count, game.view().players))
    play_in_the_open.call(net.address, state, key, wins, scratch.workspace)
    return wins
