"""Choosing moves that help or harm other seats, for the built-ins' parameter `cares`.

`cares` has a weight for each seat: first the mover's own, and then the others in turn order.
"""

import math

import numpy as np

from takamatsu.engine.groups import MoveCode
from takamatsu.engine.jit.compiler import compiled, inlined
from takamatsu.engine.jit.instructions import components_at
from takamatsu.engine.layout import LEVELS, MAX_SEATS, Array, Position, Stream, Workspace
from takamatsu.engine.moves import gains_of, list_moves
from takamatsu.engine.streams import below
from takamatsu.engine.turns import arrivals, visible_points

SELFISH = np.eye(MAX_SEATS)[0]
_PATIENT_ROUNDS = 60


@inlined
def cared_for(cares: Array, by_seat: Array, seat: int, players: int) -> float:
    """Return the weighted sum of `by_seat`, which has a value for each seat.

    `cares[0]` is the weight of `seat`, `cares[1]` that of the next seat in turn order, and so on.
    """
    total = 0.0
    for offset in range(players):
        total += cares[offset] * by_seat[seat]
        seat = 0 if seat + 1 == players else seat + 1
    return total


@compiled
def rate_by_points(position: Position, cares: Array, workspace: Workspace) -> int:
    """Rate each legal move by the points that it gives each seat, weighted by `cares`.

    The moves go to `workspace.moves[LEVELS]` and their ratings to `workspace.values`. Returns the
    number of moves.
    """
    components = components_at(position.components)
    moves = workspace.moves[LEVELS]
    count = list_moves(position, moves)
    for index in range(count):
        gain, rival_gain = gains_of(position, moves[index])
        worth = cares[0] * gain
        if rival_gain:
            rival = position.seat_of[arrivals(position, moves[index])[0]]
            worth += cares[(rival - position.seat) % components.players] * rival_gain
        workspace.values[index] = worth / components.scale
    return count


@compiled
def is_far_behind(position: Position) -> bool:
    """Return whether the mover trails the leader by at least half the score that ends the game.

    Each hidden card counts as the mean of all hidden cards.
    """
    components = components_at(position.components)
    best = -(1 << 40)
    for seat in range(components.players):
        best = max(best, visible_points(position, seat))
    lag = best - visible_points(position, position.seat)
    return 2 * lag >= components.target * components.scale


@compiled
def best_rated(
    position: Position, count: int, haste: float, stream: Stream, workspace: Workspace
) -> MoveCode:
    """Return the move of `workspace.moves[LEVELS][:count]` with the highest `workspace.values`.

    Ties are broken at random. So that cautious players do not stall for ever, scoring moves are
    favoured after round 60: a move's value rises by `haste`, times the points that it gives anyone,
    times the rounds past 60. The list of moves is overwritten.
    """
    moves = workspace.moves[LEVELS]
    best = -math.inf
    kept = 0
    late = position.round - _PATIENT_ROUNDS
    scale = components_at(position.components).scale
    for index in range(count):
        worth = workspace.values[index]
        if late > 0:
            gain, rival_gain = gains_of(position, moves[index])
            worth += late * ((gain + rival_gain) / scale) * haste
        kept = kept * (worth <= best)
        best = max(best, worth)
        moves[kept] = moves[index]
        kept += worth == best
    return moves[below(stream, kept)]
