"""The net as a `CompiledStrategy` sees it, under the name `takamatsu.kernel.chances`."""

import numpy as np

from takamatsu.engine.jit.compiler import checked
from takamatsu.engine.jit.instructions import components_at
from takamatsu.engine.layout import Array, Position
from takamatsu.engine.moves import LEGAL, faults_of
from takamatsu.net.inference import begin_rating, chance_of, rate_move
from takamatsu.net.layout import net_at, new_rating


@checked
def chances(position: Position, move: int) -> Array:
    """Return each seat's chance to win after `move` in `position`, as the shipped net sees it.

    These are the net's own ratings, by which `neural` picks. They are not calibrated, and stay
    the same in every release, so that a bot which plays by them keeps its games.

    Example:
        assert 0 <= kernel.chances(position, move)[kernel.seat(position)] <= 1
    """
    if faults_of(position, move) != LEGAL:
        raise ValueError("the move is not legal in this position")
    components, work = components_at(position.components), new_rating()
    if not components.net:
        raise ValueError("no net is loaded; import this function from takamatsu.kernel")
    begin_rating(net_at(components.net), work, position, move)
    rate_move(net_at(components.net), work, position, move)
    by_seat = np.empty(components.players)
    for seat in range(components.players):
        by_seat[seat] = chance_of(work, seat)
    return by_seat
