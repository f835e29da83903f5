"""The chances that hints and the graph show: how often a seat wins when `neural` plays on.

A hint knows what the mover knows, and its playouts go to the end. The graph is for an onlooker who
sees every card on the table. It needs a figure after every move, so its playouts stop after some
rounds, where each seat's calibrated chance stands in for the rest.
"""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import isotonic_regression

from takamatsu.engine.layout import GAME, Array, fields, scratch
from takamatsu.game.game import Game, View, notation_of, position_of, state_of
from takamatsu.game.move import Move
from takamatsu.net.calibration import Calibration
from takamatsu.net.layout import LoadedNet
from takamatsu.net.playouts import play_in_the_open, play_out
from takamatsu.net.shape import LEADS_SEEN
from takamatsu.seeds import derive

TO_THE_END = 0  # as a number of rounds
_FOR_THE_BEST_HINT = 320  # playouts
_FOR_ANOTHER_HINT = 140

_ROUNDS = 8  # of an onlooker's playout
_ROUNDS_BEYOND_THE_NET = 100
_BATCH, _MOST_BATCHES = 40, 7
_ERROR = 0.027  # the standard error at which a point of the graph is known well enough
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
    net: LoadedNet, calibration: Calibration, game: Game, key: int, forfeited: Sequence[int] = ()
) -> list[float]:
    """Return each seat's chance if every card on the table is known."""
    results = np.empty((0, game.view().players))
    for batch in range(_MOST_BATCHES):
        more = onlookers_playouts(net, calibration, game, _BATCH, derive(key, batch), forfeited)
        results = np.vstack([results, more])
        if results.std(axis=0, ddof=1).max() <= _ERROR * len(results) ** 0.5:
            break
    return list(results.mean(axis=0).round(12).tolist())


def onlookers_playouts(
    net: LoadedNet,
    calibration: Calibration,
    game: Game,
    count: int,
    key: int,
    forfeited: Sequence[int] = (),
) -> Array:
    """Return each seat's win or its chance after playouts, by playout and then by seat."""
    view = game.view()
    seats = np.arange(view.players)
    state = state_of(game).copy()
    fields(state, GAME)["secrets"]["hidden_points"][list(forfeited)] = _FORFEIT
    is_beyond = any(is_beyond_the_net(net, view, seat) for seat in range(view.players))
    rounds = _ROUNDS_BEYOND_THE_NET if is_beyond else _ROUNDS
    results = np.zeros((count, view.players))
    finished = np.zeros(count, bool)
    play_in_the_open.call(net.address, state, rounds, key, results, finished, scratch.workspace)

    # Each seat has rated its own position, without the hidden cards of the others.
    chances = calibration.chances(results[~finished], seats).clip(1e-9)
    if len(set(forfeited)) < view.players:
        chances[:, list(forfeited)] = 0
    results[~finished] = chances / chances.sum(axis=1, keepdims=True)
    return results


def is_beyond_the_net(net: LoadedNet, view: View, seat: int) -> bool:
    """Return whether a seat leads or trails by more than the net's inputs can tell."""
    markers = list(view.markers.values())
    totals = [sum(markers[each :: view.players]) for each in range(view.players)]
    own = totals.pop(seat)
    least, most = LEADS_SEEN
    return not least <= (own - max(totals)) / net.unit <= most
