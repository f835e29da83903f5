"""What the built-ins that can play for or against other seats have in common."""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from takamatsu.engine.layout import MAX_SEATS
from takamatsu.errors import InputError, quoted
from takamatsu.strategies.builtin import BuiltIn

_OPTIONAL = {"optional": True}  # see `Blueprint.described`


@dataclass(kw_only=True)
class Loyal(BuiltIn):
    """`pick` sees `cares` as `weights`, which has one length and so needs one compilation."""

    hidden_from_pick: ClassVar[frozenset[str]] = frozenset({"cares"})
    cares: list[float] | None = field(default=None, metadata=_OPTIONAL)  # from its own seat on
    when_hopeless: bool = field(default=False, metadata=_OPTIONAL)  # Only then does `cares` hold.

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
        self.is_loyal = self.cares is not None
        self.weights = np.pad(np.array(cares, float), (0, MAX_SEATS - len(cares)))
        self.weights /= abs(self.weights).max()
