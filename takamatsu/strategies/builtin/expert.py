from dataclasses import dataclass

from takamatsu import kernel
from takamatsu.engine.cares import SELFISH, best_rated
from takamatsu.engine.layout import Position, Stream, Workspace
from takamatsu.net.inference import HASTE, is_hopeless, rate_moves
from takamatsu.net.layout import net_at
from takamatsu.net.search import search
from takamatsu.strategies.builtin import Learned, between, moves_at_random


@dataclass(kw_only=True)
class Expert(Learned):
    """Tree search guided by the neural net, over random deals of the unknown cards."""

    rung = 7
    simulations: int = between(1, 1_000_000, default=160)
    exploration: float = between(0.0, 1.0, default=0.005)

    def pick(self, position: Position, rng: Stream, workspace: Workspace) -> int:
        if moves_at_random(self.noise, rng):
            return kernel.random_move(position, rng, workspace)
        net = net_at(self.address)
        cares = SELFISH.copy()
        if not self.when_hopeless or is_hopeless(
            rate_moves(net, position, SELFISH, workspace), workspace
        ):
            for index in range(len(cares)):
                cares[index] = self.weights[index]
        count = search(net, position, self.simulations, self.exploration, cares, rng, workspace)
        return best_rated(position, count, HASTE, rng, workspace)
