"""`Player`: the one way to get moves from a strategy.

A new kind of strategy is a subclass, which needs only `choose`, and a line in `plugins/kinds.py`.
The arena, `play` and `takamatsu.strategy` then take it as they take the others.
"""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import NamedTuple

from takamatsu.engine.layout import Array
from takamatsu.game.batch import Batch, Slot, Wiring
from takamatsu.game.game import View
from takamatsu.game.move import Move
from takamatsu.game.notation import Notation
from takamatsu.game.seat import GameResult, Seat
from takamatsu.plugins.entrants import Entrant
from takamatsu.strategies.base import Strategy, no_values
from takamatsu.strategies.blueprint import Blueprint


class Evidence(NamedTuple):
    """What a player can tell of its last failure."""

    printed: str = ""  # its last lines
    sent: bytes = b""  # the messages of that game, if it is a program


class Player(ABC):
    """A strategy that is ready to play. One player may hold several seats, in several games."""

    kind: str  # as manifests and `check` name it
    needs_one_game = False  # whether its games must not overlap
    likes_many_games = False  # whether it is quicker with `reply_to_many`
    sees_end = False  # whether the arena is to call `end_game`

    def __init__(self, blueprint: Blueprint) -> None:
        self.blueprint, self.entrant, self.instance = blueprint, blueprint.entrant, blueprint.new()

    def begin_game(self, seat: Seat) -> None:  # noqa: B027
        """Take a seat. This comes just before that seat's first move."""

    @abstractmethod
    def choose(self, view: View) -> Move:
        """Return one of `view.moves`."""

    def move_values(self, view: View) -> dict[Move, float]:
        """Return a number for each legal move, the higher the better."""
        raise no_values(self.entrant.label)

    def end_game(self, seat: Seat, result: GameResult) -> None:  # noqa: B027
        """Hear how a game ended. The arena says so only if `sees_end` is set."""

    def close(self) -> None:  # noqa: B027
        """Let go of whatever the player holds outside this process."""

    def compile_unless_busy(self) -> None:  # noqa: B027
        """Compile what `wiring` will need, unless another process is doing so."""

    def wiring(self, notation: Notation) -> Wiring:
        """Return how the compiled loop reaches this player, in games of these rules."""
        return Wiring(sees_end=self.sees_end)

    def reply(self, slot: Slot, seat: Seat, move: int) -> None:
        """Make move number `move` in a game of a batch."""
        slot.ask(self.choose, seat, move)

    def reply_to_many(self, batch: Batch, slots: Array) -> int:
        """Move in these games or the first few, and return in how many; see `likes_many_games`."""
        raise NotImplementedError

    def as_strategy(self) -> Strategy | None:
        """Return the plain `Strategy` that this player is, if it is one."""
        return None

    def seconds_per_move(self) -> float | None:
        """Return its mean thinking time, if it measures that itself and has done so."""
        return None

    def evidence(self) -> Evidence:
        return Evidence()

    def described(self) -> Entrant:
        """Return the entrant with its kind and all its parameters, as a manifest holds it."""
        return replace(self.blueprint.described(), kind=self.kind)
