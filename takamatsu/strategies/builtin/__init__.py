"""The base classes of the built-ins. To add a built-in, add a file with a subclass of `BuiltIn`."""

from dataclasses import dataclass, field, fields
from typing import ClassVar, TypeVar

import numpy as np

from takamatsu import kernel
from takamatsu.engine.jit.compiler import inlined
from takamatsu.engine.layout import MAX_SEATS, Stream
from takamatsu.errors import InputError, quoted
from takamatsu.strategies.base import CompiledStrategy

N = TypeVar("N", int, float)


def between(low: N, high: N, default: N) -> N:
    """Return a dataclass field for a parameter that must lie from `low` to `high`."""
    return field(default=default, metadata={"limits": (low, high)})


@dataclass(kw_only=True)
class BuiltIn(CompiledStrategy):
    """The base class of the built-in strategies, which checks their parameters' limits.

    When the flag `explains` is set, a subclass's `pick` must not only return a move, but also write
    its rating of each legal move to `workspace.values`, in the order of `kernel.moves`.
    """

    explains: ClassVar[bool] = False
    rung: ClassVar[int]  # its place in lists, the weakest first
    noise: float = between(0.0, 1.0, default=0.0)

    def __post_init__(self) -> None:
        for member in (member for member in fields(self) if "limits" in member.metadata):
            value = getattr(self, member.name)
            low, high = member.metadata["limits"]
            if type(value) not in (int, type(low)) or not low <= value <= high:
                kind = "a whole number" if isinstance(low, int) else "a number"
                raise InputError(
                    f"{member.name} is {quoted(value)}. It must be {kind} from {low:,} to {high:,}."
                )


@inlined
def moves_at_random(noise: float, rng: Stream) -> bool:
    """Return True with probability `noise`, in which case the caller plays a random move."""
    return noise > 0 and kernel.uniform(rng) < noise


_OPTIONAL = {"optional": True}  # see `StrategyFactory.described`


@dataclass(kw_only=True)
class WithCares(BuiltIn):
    """The base class of the built-in strategies that can play to help or harm other seats.

    The parameter `cares` weights each seat's result, starting with the strategy's own. `pick` reads
    it as `weights`, which is scaled so that the largest magnitude is 1, and padded to a fixed
    length so that `pick` is compiled only once.
    """

    hidden_from_pick: ClassVar[frozenset[str]] = frozenset({"cares"})
    cares: list[float] | None = field(default=None, metadata=_OPTIONAL)  # a weight for each seat
    when_hopeless: bool = field(default=False, metadata=_OPTIONAL)  # use `cares` only then

    def __post_init__(self) -> None:
        super().__post_init__()
        cares = [1] if self.cares is None else self.cares
        is_list = isinstance(cares, list | tuple) and len(cares) <= MAX_SEATS
        if not (is_list and all(type(care) in (int, float) and abs(care) <= 1e6 for care in cares)):
            raise InputError(
                f"cares is {quoted(cares)}. Give a number for each seat, as in cares=[1, 0, 1]."
            )
        if not any(cares):
            raise InputError("cares is all zeros, so no move would matter. Give [1] for itself.")
        if type(self.when_hopeless) is not bool:
            raise InputError(f"when_hopeless is {quoted(self.when_hopeless)}. Give True or False.")
        self.has_cares = self.cares is not None
        self.weights = np.pad(np.array(cares, float), (0, MAX_SEATS - len(cares)))
        self.weights /= abs(self.weights).max()


@dataclass(kw_only=True)
class Learned(WithCares):
    """The base class of the built-ins that rate moves by a net's chances to win."""

    net: str | None = None  # a file, or "fitted"; by default the shipped net
    address: ClassVar[int] = 0  # In `pick`, that of the net as loaded for this game's rules.

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.net, str | None):
            raise InputError(
                f'net is {quoted(self.net)}. Give "fitted", or a file such as "my.npz".'
            )
