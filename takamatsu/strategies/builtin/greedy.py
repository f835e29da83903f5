from typing import Any

from takamatsu import kernel
from takamatsu.strategies.builtin import BuiltIn, slips


class Greedy(BuiltIn):
    """The most points now, counting an opponent's loss as a share of a gain."""

    rung = 2

    def pick(self, position: Any, rng: Any, workspace: Any) -> int:
        if slips(self.noise, rng):
            return kernel.random_move(position, rng, workspace)
        return kernel.greedy_move(position, rng, workspace)
