"""What the built-ins that play by a net have in common."""

from dataclasses import dataclass
from typing import ClassVar

from takamatsu.errors import InputError, quoted
from takamatsu.strategies.builtin._loyal import Loyal


@dataclass(kw_only=True)
class Learned(Loyal):
    """A move's value is the mover's chance to win after it, or the chances that it cares for."""

    net: str | None = None  # a file, or "fitted"; by default the shipped net
    address: ClassVar[int] = 0  # In `pick`, that of the net as loaded for this game's rules.

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.net, str | None):
            raise InputError(
                f'net is {quoted(self.net)}. Give "fitted", or a file such as "my.npz".'
            )
