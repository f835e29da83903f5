"""The built-in strategies. To add one, add a file here with one subclass of `BuiltIn`."""

from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, TypeVar

from takamatsu import kernel
from takamatsu.engine.jit.compiler import inlined
from takamatsu.errors import InputError, quoted
from takamatsu.strategies.base import CompiledStrategy

N = TypeVar("N", int, float)


def between(low: N, high: N, default: N) -> N:
    return field(default=default, metadata={"limits": (low, high)})


@dataclass(kw_only=True)
class BuiltIn(CompiledStrategy):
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
def slips(noise: float, rng: Any) -> bool:
    """Whether this move is to be a random one, as a casual player's sometimes is."""
    return noise > 0 and kernel.uniform(rng) < noise
