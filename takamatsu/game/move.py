"""`Move` names a move's rooms and colours. This module also converts it to text and JSON."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NoReturn

from takamatsu.errors import one_line
from takamatsu.schema import FrozenDict


@dataclass(frozen=True, slots=True, init=False, eq=False, repr=False)
class Move:
    """A move takes a group of samurai from one room to another.

    Args:
        origin: The room that it leaves.
        destination: The room that it ends in.
        group: Colour to the number of its samurai that go.

    Attributes:
        size: How many samurai go.
        scorer: The colour that takes cards, or None.
        gain: What it adds to the mover's score now, with a hidden card at their mean.
        rival_gain: The same for the opponent who scores.

    Gains count only the cards in the row, and not what a steal takes from its victim. The last
    three attributes describe the position that offered the move, and play no part in equality. A
    move made by hand has no position, so reading them is an error. `code` and `codebook` are for
    the package's own use.

    >>> print(takamatsu.Move("hall", "outer2", {"blue": 1, "red": 1}))
    1 blue + 1 red from hall to outer2
    """

    origin: str
    destination: str
    group: Mapping[str, int]
    size: int
    scorer: str | None
    gain: float
    rival_gain: float
    code: int  # The engine's code of the move, which is valid only for the rules `codebook`.
    codebook: object

    def __init__(self, origin: str, destination: str, group: Mapping[str, int]) -> None:
        counts = FrozenDict({colour: count for colour, count in group.items() if count})
        _fill(self, origin, destination, counts, sum(counts.values()), None, 0.0, 0.0, 0, None)
        if type(self) is Move:
            object.__setattr__(self, "__class__", HandMadeMove)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Move):
            return NotImplemented
        same_way = self.origin == other.origin and self.destination == other.destination
        return same_way and self.group == other.group

    def __hash__(self) -> int:
        return hash((self.origin, self.destination, frozenset(self.group.items())))

    def __repr__(self) -> str:
        return f"Move({self.origin!r}, {self.destination!r}, {self.group!r})"

    def __str__(self) -> str:
        return one_line(f"{describe_group(self.group)} from {self.origin} to {self.destination}")

    def __getstate__(self) -> tuple[Any, ...]:
        return (*(getattr(self, name) for name in Move.__slots__[:-1]), None)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        _fill(self, *state)


class HandMadeMove(Move):
    """The class of a move that is made by calling `Move(...)`. Reading its gain is an error.

    It is a subclass because a check in `Move` itself would slow every read of a gain.
    """

    __slots__ = ()

    def _refuse(self) -> NoReturn:
        raise AttributeError(
            "A Move made by hand has no gain, rival_gain or scorer, since those depend on the "
            "position. Read them from the legal move: view.moves[view.moves.index(move)]."
        )

    gain = rival_gain = scorer = property(_refuse)

    def __reduce__(self) -> tuple[Any, ...]:
        return Move, (self.origin, self.destination, dict(self.group))


_SETTERS = [getattr(Move, name).__set__ for name in Move.__slots__]


def _fill(move: Move, *values: object) -> None:
    """Set the fields of the frozen dataclass `move` to `values`, in the order they are declared."""
    for set_field, value in zip(_SETTERS, values):
        set_field(move, value)


def new_move(*values: object) -> Move:
    """Return a `Move` whose fields, gains included, are `values` in the order they are declared."""
    move = object.__new__(Move)
    _fill(move, *values)
    return move


def describe_group(group: Mapping[str, int]) -> str:
    return " + ".join(f"{count} {colour}" for colour, count in group.items())


def as_step(move: Move) -> dict[str, Any]:
    """Return the move as a dict of origin, destination and group, as in a game's record."""
    return {"origin": move.origin, "destination": move.destination, "group": dict(move.group)}


def with_gains(move: Move) -> dict[str, Any]:
    """Return the move as a dict that also has its gains and scorer, for external programs."""
    gains = {"gain": move.gain, "rival_gain": move.rival_gain, "scorer": move.scorer}
    return as_step(move) | gains
