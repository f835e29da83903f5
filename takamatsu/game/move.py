"""A move, in the names of the ruleset."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from takamatsu.errors import one_line
from takamatsu.schema import FrozenDict


@dataclass(frozen=True, slots=True, init=False, eq=False, repr=False)
class Move:
    """A group of samurai going from one room to another.

    Args:
        origin: The room that it leaves.
        destination: The room that it ends in.
        group: Colour to the number of its samurai that go.

    Attributes:
        size: How many samurai go.
        scorer: The colour that takes cards, or None.
        gain: What it adds to the mover's score now, with a hidden card at their mean.
        rival_gain: The same for the opponent who scores.

    The last three describe the position that offered the move. They are None and 0 on a move
    made by hand, and play no part in equality.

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
    code: int  # The engine's priced move, which holds only under `codebook`.
    codebook: object

    def __init__(self, origin: str, destination: str, group: Mapping[str, int]) -> None:
        counts = FrozenDict({colour: count for colour, count in group.items() if count})
        _fill(self, origin, destination, counts, sum(counts.values()), None, 0.0, 0.0, 0, None)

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


def _fill(move: Move, *values: object) -> None:
    for name, value in zip(Move.__slots__, values):
        object.__setattr__(move, name, value)


class _Unfrozen:
    __slots__ = Move.__slots__


def new_move(*values: object) -> Move:
    """Make a `Move` of all its fields. It avoids a call for each, which a frozen one needs."""
    move: Any = _Unfrozen()
    (
        move.origin, move.destination, move.group, move.size, move.scorer,
        move.gain, move.rival_gain, move.code, move.codebook,
    ) = values  # fmt: skip
    move.__class__ = Move
    return move


def describe_group(group: Mapping[str, int]) -> str:
    return " + ".join(f"{count} {colour}" for colour, count in group.items())


def as_step(move: Move) -> dict[str, Any]:
    """Return the move as a record holds it."""
    return {"origin": move.origin, "destination": move.destination, "group": dict(move.group)}


def with_gains(move: Move) -> dict[str, Any]:
    """Return the move as a program is sent it."""
    gains = {"gain": move.gain, "rival_gain": move.rival_gain, "scorer": move.scorer}
    return as_step(move) | gains
