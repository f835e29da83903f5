"""What the built-ins that play by a net have in common."""

from dataclasses import dataclass
from typing import ClassVar

from takamatsu.errors import InputError, quoted
from takamatsu.strategies.builtin import BuiltIn


@dataclass(kw_only=True)
class Learned(BuiltIn):
    """Its `pick` leaves the mover's chance after each legal move in `workspace.values`."""

    net: str | None = None  # a file; by default the shipped net for the number of players
    address: ClassVar[int] = 0  # In `pick`, that of the net as loaded for this game's rules.

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.net, str | None):
            raise InputError(f'net is {quoted(self.net)}. Name a file, as in net="mine.npz".')
