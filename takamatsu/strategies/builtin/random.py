from typing import Any

from takamatsu import kernel
from takamatsu.strategies.builtin import BuiltIn


class Random(BuiltIn):
    """Any legal move, each as likely as the next."""

    rung = 1

    def pick(self, position: Any, rng: Any, workspace: Any) -> int:
        return kernel.random_move(position, rng, workspace)
