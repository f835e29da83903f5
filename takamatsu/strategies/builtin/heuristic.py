from dataclasses import dataclass
from typing import Any

from takamatsu import kernel
from takamatsu.strategies.builtin import BuiltIn, between, slips


@dataclass(kw_only=True)
class Heuristic(BuiltIn):
    """Weighs the points now against the chances that a move leaves for everyone."""

    # Each weight is in points of the mover's own gain.
    spite: float = between(-100.0, 100.0, default=1.0)  # against what an opponent takes
    caution: float = between(-100.0, 100.0, default=0.7)  # against the next player's best gain
    ambition: float = between(-100.0, 100.0, default=0.3)  # for the mover's own best next gain
    secrecy: float = between(-100.0, 100.0, default=0.0)  # for each hidden card that it takes

    def pick(self, position: Any, rng: Any, workspace: Any) -> int:
        if slips(self.noise, rng):
            return kernel.random_move(position, rng, workspace)
        colour, opponents = kernel.colour(position), kernel.players(position) - 1
        chosen, best, ties = 0, -1e30, 0
        for move in kernel.moves(position, workspace, 0):
            after = kernel.after(position, move, workspace, 0)
            gain = kernel.gain(position, move)
            harm = self.spite * kernel.rival_gain(position, move)
            harm += self.caution * kernel.best_gain(after, kernel.colour(after), workspace)
            worth = gain - harm / opponents
            worth += self.ambition * kernel.best_gain(after, colour, workspace)
            worth += self.secrecy * kernel.hidden_cards(position, move) * (gain != 0)
            if worth > best:
                best, ties = worth, 0
            if worth == best:
                ties += 1
                chosen = move if kernel.below(rng, ties) == 0 else chosen
        return chosen
