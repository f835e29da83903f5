"""Why a league's entrants forfeited: each error, with its count and a command that shows it."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

import pandas as pd

from takamatsu.columns import DISQUALIFIED
from takamatsu.errors import command
from takamatsu.plugins.failures import cut_paths
from takamatsu.stats.rows import Row
from takamatsu.tools.league.runs import LeagueRun

_EXCEPTION_AND_LINE = re.compile(r"(\w+)\b.*(\(.+, line \d+\))")
_PARTICULARS = re.compile(r"^.* is not legal: |\d+|'[^']*'|\"[^\"]*\"")


@dataclass(frozen=True)
class _Example:
    """One forfeit that illustrates an error, with the command that replays its game."""

    reason: str | None  # A run of 0.1 has none.
    command: str
    is_first: bool  # whether it is its game's first failure, which is where --debug stops


class ErrorCount:
    """Counts forfeits by entrant, cause and kind of error, and keeps an example of each."""

    def __init__(self) -> None:
        self._seats = Counter[tuple[str, str, str]]()
        self._examples: dict[tuple[str, str, str], _Example] = {}
        self._run: LeagueRun | None = None
        self._reasons: dict[tuple[int, int], str] = {}  # of that run, by game and seat

    def add(self, run: LeagueRun, games: pd.DataFrame) -> None:
        """Count the forfeits in these rows of one run."""
        forfeits = games[games.forfeit.notna()]
        if forfeits.empty:
            return
        if run is not self._run:
            self._run = run
            self._reasons = {(e.game, e.seat): e.summary for e in run.saved.chunks.explanations()}
        # Under --debug a disqualified entrant plays again, and may fail before anyone else.
        earliest = forfeits.groupby("game").forfeit_move.transform("min")
        forfeits = forfeits.assign(is_first=forfeits.forfeit_move == earliest)
        for row in forfeits[forfeits.forfeit != DISQUALIFIED].itertuples():
            reason = self._reasons.get((row.game, row.seat))
            error = row.strategy, row.forfeit, _kind_of(reason or "")
            self._seats[error] += 1
            known = self._examples.get(error)
            if known is None or (row.is_first and not known.is_first):
                replay = command("replay", run.path, row.game, debug=row.is_first)
                self._examples[error] = _Example(reason and cut_paths(reason), replay, row.is_first)

    def rows(self) -> list[Row]:
        """Return a row for each kind of error, by entrant and with the most frequent first."""
        rows = []
        for error, seats in self._seats.most_common():
            name, cause, _ = error
            example = self._examples[error]
            row = {"name": name, "cause": cause, "seats": seats}
            rows.append(row | {"reason": example.reason, "command": example.command})
        return sorted(rows, key=lambda row: str(row["name"]))


@lru_cache(maxsize=1024)
def _kind_of(reason: str) -> str:
    """Strip the details that vary between games from an error message, to group it by bug."""
    if raised := _EXCEPTION_AND_LINE.fullmatch(reason):
        return " ".join(raised.groups())
    return _PARTICULARS.sub("", reason)
