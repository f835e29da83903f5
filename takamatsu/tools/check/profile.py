"""`check --profile`: where a Python plugin's time goes, by function."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from takamatsu.plugins.entrants import Entrant
from takamatsu.plugins.libraries import PACKAGE
from takamatsu.tools.check.result import Profiled

_MOST_PROFILE_ROWS = 12
_METHODS = ("choose", "rate")

Function = tuple[str, int, str]
"""A function as cProfile identifies it: by its file, its line and its name."""


def profile_rows(entrant: Entrant, stats: Mapping[Function, Any], moves: float) -> list[Profiled]:
    """Return a row for each of the plugin's slowest functions, including those that it calls.

    `stats` is cProfile's, of games in which the plugin made that many `moves`.
    """
    files = {file for file, _, name in stats if name in _METHODS and not _is_in_takamatsu(file)}
    files |= {str(entrant.folder / name) for name in entrant.sources}
    rows = []
    total = 0.0
    for function, (_, calls, own, whole, callers) in stats.items():
        if function[0] in files:
            # The plugin's total time is that of the calls that takamatsu makes into it.
            total += sum(
                times[3] for (file, *_), times in callers.items() if _is_in_takamatsu(file)
            )
        elif from_plugin := [times for (file, *_), times in callers.items() if file in files]:
            calls, _, own, whole = map(sum, zip(*from_plugin))
        else:
            continue
        rows.append((whole, own, calls, function))
    return [
        Profiled(
            function=re.sub(r"^<built-in method (?:builtins\.)?(.*)>$", r"\1", name),
            place=_place(file, line, files),
            calls_per_move=calls / moves,
            share=min(whole / total, 1),
            own_share=own / total,
        )
        for whole, own, calls, (file, line, name) in sorted(rows, reverse=True)[:_MOST_PROFILE_ROWS]
        if total
    ]


def _is_in_takamatsu(file: str) -> bool:
    return Path(file).is_relative_to(PACKAGE)


def _place(file: str, line: int, own_files: set[str]) -> str:
    if file in own_files:
        return f"{Path(file).name}:{line}"
    if _is_in_takamatsu(file):
        return "takamatsu"
    return "Python" if file == "~" else Path(file).name
