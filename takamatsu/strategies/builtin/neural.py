from dataclasses import dataclass

from takamatsu import kernel
from takamatsu.engine.cares import SELFISH, best_rated
from takamatsu.engine.layout import Position, Stream, Workspace
from takamatsu.net.inference import HASTE, is_hopeless, rate_moves
from takamatsu.net.layout import net_at
from takamatsu.strategies.builtin import Learned, moves_at_random


@dataclass(kw_only=True)
class Neural(Learned):
    """The move that a neural net rates as its best chance to win, with no search."""

    rung = 6

    def pick(self, position: Position, rng: Stream, workspace: Workspace) -> int:
        if moves_at_random(self.noise, rng):
            return kernel.random_move(position, rng, workspace)
        net = net_at(self.address)
        if self.when_hopeless:
            count = rate_moves(net, position, SELFISH, workspace)
            if not is_hopeless(count, workspace):
                return best_rated(position, count, HASTE, rng, workspace)
        count = rate_moves(net, position, self.weights, workspace)
        return best_rated(position, count, HASTE, rng, workspace)
