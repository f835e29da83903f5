"""Sorting loaded entrants into those that can play, those that are broken, and skipped files."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from takamatsu.errors import InputError, one_line
from takamatsu.plugins.entrants import Entrant

log = logging.getLogger("takamatsu")

MAX_ENTRANTS = 500

NO_STRATEGY = "it defines no strategy. Subclass Strategy, RatingStrategy or CompiledStrategy."


class NoStrategy(InputError):
    """The file loads, but has no class that could play."""


@dataclass(frozen=True)
class Field:
    entrants: tuple[Entrant, ...]
    broken: dict[str, InputError]  # by label
    skipped: dict[str, str]  # files of a folder that are neither strategies nor their helpers

    def require_entrants(self) -> tuple[Entrant, ...]:
        if not self.entrants:
            raise InputError("No file there defines a strategy. Check the folder.")
        return self.entrants


def sort_out(named: Sequence[Entrant], loaded: Sequence[Entrant | InputError]) -> Field:
    """Sort the results of loading, and name each file that is skipped."""
    helpers = {e.folder / name for e in named for name in list(e.sources)[1:]}
    broken = {}
    skipped = {file: why for e in named for file, why in e.passed_over.items()}
    for entrant, result in zip(named, loaded):
        if entrant.from_folder and isinstance(result, NoStrategy):
            if entrant.folder / entrant.main_file not in helpers:
                skipped[Path(entrant.target).name] = NO_STRATEGY
        elif isinstance(result, InputError):
            broken[entrant.label] = result
    for file, why in skipped.items():
        log.warning("Skipped %s: %s", one_line(file), why)
    return Field(tuple(result for result in loaded if isinstance(result, Entrant)), broken, skipped)


@lru_cache(MAX_ENTRANTS)
def notice_once(text: str) -> None:
    log.warning(text)
