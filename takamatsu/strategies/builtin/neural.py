from dataclasses import dataclass
from typing import Any

from takamatsu import kernel
from takamatsu.net.inference import best_rated, rate_moves
from takamatsu.net.layout import net_at
from takamatsu.strategies.builtin import slips
from takamatsu.strategies.builtin._learned import Learned


@dataclass(kw_only=True)
class Neural(Learned):
    """The move after which a value net gives it the best chance to win, with no search."""

    rung = 6

    def pick(self, position: Any, rng: Any, workspace: Any) -> int:
        if slips(self.noise, rng):
            return kernel.random_move(position, rng, workspace)
        count = rate_moves(net_at(self.address), position, workspace)
        return best_rated(position, count, rng, workspace)
