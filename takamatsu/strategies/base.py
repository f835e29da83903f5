"""The three ways to write a strategy. Constructor keywords are its parameters."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from takamatsu.game.move import Move
    from takamatsu.game.view import View
    from takamatsu.strategies.features import Features


class Strategy(ABC):
    """Any Python. Each seat of each game gets a new instance, which may keep state."""

    @abstractmethod
    def choose(self, view: "View") -> "Move":
        """One of `view.moves`."""


class RatingStrategy(ABC):
    """NumPy, for many games at once."""

    @abstractmethod
    def rate(self, moves: "Features") -> Any:
        """A number for each row of `moves`, from that row's game alone. The best is played."""


class CompiledStrategy(ABC):
    """A method that numba compiles and the engine calls without Python."""

    @abstractmethod
    def pick(self, position: Any, rng: Any, workspace: Any) -> int:
        """A legal move, found through `takamatsu.kernel`.

        Here `self` holds only the attributes that are numbers, booleans or lists of numbers.
        """


KINDS = {"python": Strategy, "rating": RatingStrategy, "compiled": CompiledStrategy}
