"""A strategy has one of three base classes: for plain Python, for NumPy, or for numba."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from takamatsu.errors import InputError

if TYPE_CHECKING:
    from takamatsu.game.game import View
    from takamatsu.game.move import Move
    from takamatsu.game.seat import GameResult
    from takamatsu.strategies.features import Features


class Strategy(ABC):
    """Subclass this to write a strategy in plain Python. Constructor keywords are its parameters.

    Each seat of each game gets a new instance, so state belongs on `self`. A strategy of any kind
    may list files beside it as `data_files = ["weights.npy"]`, to have them stored with its runs.

    >>> class Taker(takamatsu.Strategy):
    ...     def choose(self, view):
    ...         return max(view.moves, key=lambda move: move.gain)
    >>> takamatsu.compare(Taker, "random", seed=1).verdict
    'stronger'
    """

    @abstractmethod
    def choose(self, view: "View") -> "Move":
        """Return one of `view.moves`.

        Args:
            view: What this seat may know.
        """

    def move_values(self, view: "View") -> dict["Move", float]:
        """Return a number for each legal move, the higher the better. Defining this is optional.

        Args:
            view: What this seat may know.

        >>> view = takamatsu.Game().view()
        >>> chances = takamatsu.strategy("neural").move_values(view)
        >>> 0.2 < max(chances.values()) < 0.3
        True
        """
        raise no_values(type(self).__name__)

    def on_game_end(self, result: "GameResult") -> None:  # noqa: B027
        """Receive the result of the game. Defining this is optional.

        Args:
            result: It has this `seat`, and `scores` and `wins` by seat.

        >>> class Diarist(takamatsu.Strategy):
        ...     def choose(self, view):
        ...         return view.moves[0]
        ...     def on_game_end(self, result):
        ...         assert result.wins[result.seat] == 0 or result.scores[result.seat] > 0
        >>> takamatsu.tournament([Diarist], games=4).summary()["complete"]
        True
        """


def no_values(name: str) -> InputError:
    """Return the error to raise when `move_values` is called on a strategy that lacks it."""
    return InputError(
        f"{name} gives no values for moves. Use a built-in or a RatingStrategy, or define "
        "move_values(self, view) in a plain Strategy."
    )


class RatingStrategy(ABC):
    """Subclass this to write a strategy in NumPy, which rates the moves of many games at once.

    `rate` gets a table with a row for each legal move. These are its columns:

        gain, rival_gain, size: As on `Move`.
        own_size: Samurai of the colour to move in the group.
        seat, scorer_seat: Who moves; who takes cards, or -1.
        cards, hidden_cards: How many cards are taken; how many of them lie face down.
        next_gain, own_next_gain: The best gain left for the next colour; for the mover's.
        rivals_next_gain: The best gain left for any opponent's colour.
        hidden_points: The sum of the mover's hidden cards.
        chance: The shipped net's uncalibrated rating of the move for the mover, from 0 to 1.
        origin_distance, destination_distance: Steps to the mover's nearest home.
        marker, scorer_marker, rival_marker: The mover's; the scorer's; the best opponent's.
        round, last_round: As on `View`.
        game: Which of this table's games the row belongs to, from 0.

    >>> class Wary(takamatsu.RatingStrategy):
    ...     def rate(self, moves):
    ...         return moves.gain - 0.5 * moves.rival_gain - 0.4 * moves.next_gain
    >>> takamatsu.compare(Wary, "random", seed=1).verdict
    'stronger'
    """

    @abstractmethod
    def rate(self, moves: "Features") -> Any:
        """Return a number for each row, from that row's game alone. The best is played.

        Numbers within a millionth of the best tie with it, and ties are broken at random.

        Args:
            moves: The table, whose columns are NumPy arrays.
        """


class CompiledStrategy(ABC):
    """Subclass this to write a strategy that numba compiles, and the engine calls without Python.

    >>> from takamatsu import kernel
    >>> class First(takamatsu.CompiledStrategy):
    ...     def pick(self, position, rng, workspace):
    ...         return kernel.moves(position, workspace)[0]
    >>> game = takamatsu.Game()
    >>> takamatsu.strategy(First).choose(game.view()) == game.moves[0]
    True
    """

    @abstractmethod
    def pick(self, position: Any, rng: Any, workspace: Any) -> int:
        """Return a legal move, found through `takamatsu.kernel`.

        Here `self` holds only the attributes that are numbers, booleans or non-empty lists of
        numbers.

        Args:
            position: What the seat to move may know.
            rng: This seat's random number generator.
            workspace: Memory for lists of moves and for games to search in.
        """


@dataclass
class Program:
    """The parameters of `program(...)`, which enters an external program as a strategy."""

    command: str | list[str]
    files: list[str] = field(default_factory=list)


BASES = (Strategy, RatingStrategy, CompiledStrategy)
