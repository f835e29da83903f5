"""The built-in strategies. To add one, add a file here with one subclass of `BuiltIn`."""

from dataclasses import dataclass, field, fields
from typing import ClassVar, TypeVar

from takamatsu import kernel
from takamatsu.engine.jit.compiler import inlined
from takamatsu.engine.layout import Stream
from takamatsu.errors import InputError, quoted
from takamatsu.strategies.base import CompiledStrategy

N = TypeVar("N", int, float)


def between(low: N, high: N, default: N) -> N:
    """Declare a parameter that must lie from `low` to `high`."""
    return field(default=default, metadata={"limits": (low, high)})


@dataclass(kw_only=True)
class BuiltIn(CompiledStrategy):
    """When `explains` is set, `pick` leaves each legal move's value in `workspace.values`.

    They are in the order of `kernel.moves`.
    """

    explains: ClassVar[bool] = False
    rung: ClassVar[int]  # its place in lists, the weakest first
    noise: float = between(0.0, 1.0, default=0.0)

    def __post_init__(self) -> None:
        for member in (member for member in fields(self) if "limits" in member.metadata):
            value, (low, high) = getattr(self, member.name), member.metadata["limits"]
            if type(value) not in (int, type(low)) or not low <= value <= high:
                kind = "a whole number" if isinstance(low, int) else "a number"
                raise InputError(
                    f"{member.name} is {quoted(value)}. It must be {kind} from {low:,} to {high:,}."
                )


@inlined
def moves_at_random(noise: float, rng: Stream) -> bool:
    """Return True with probability `noise`: this move is then to be a random one."""
    return noise > 0 and kernel.uniform(rng) < noise
