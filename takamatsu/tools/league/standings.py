"""This module computes a league's standings, and keeps their history.

The tables are ratings, match-ups, thinking times, and the errors behind forfeits. The league's
`history/` folder has a snapshot of the standings after each change.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from takamatsu.columns import DISQUALIFIED
from takamatsu.errors import command
from takamatsu.files import read_json, write_whole
from takamatsu.pages.export import as_json
from takamatsu.plugins.failures import cut_paths
from takamatsu.schema import Format, Model, validate
from takamatsu.stats import tables
from takamatsu.stats.rows import Row, select
from takamatsu.stats.sums import Tally, add
from takamatsu.stats.tables import rate
from takamatsu.stats.tallies import MatchInfo, tally_entrants, tally_totals
from takamatsu.tools.league.file import League, version_of
from takamatsu.tools.league.round_robin import LeagueRun, RoundRobin
from takamatsu.version import FORMAT

_EXCEPTION_AND_LINE = re.compile(r"(\w+)\b.*(\(.+, line \d+\))")
_PARTICULARS = re.compile(r"^.* is not legal: |\d+|'[^']*'|\"[^\"]*\"")


@dataclass(frozen=True)
class Standings:
    games: int = 0
    strategies: list[Row] = field(default_factory=list)
    matchups: list[Row] = field(default_factory=list)
    failures: list[Row] = field(default_factory=list)
    errors: list[Row] = field(default_factory=list)
    thinking: list[Row] = field(default_factory=list)


def standings_of(league: League, round_robin: RoundRobin) -> Standings:
    entrants = MatchInfo(league.rules, league.players, league.names)
    tally = Tally()
    error_count = ErrorCount()
    for run, games in round_robin.games():
        tally = add([tally, tally_totals(games, entrants) | tally_entrants(games, entrants)])
        error_count.add(run, games)
    if not tally:
        return Standings()
    ratings = rate(tally, entrants, (games for _, games in round_robin.games()))
    ranked = enumerate(as_json(tables.standings(tally, entrants, ratings)), 1)
    errors = error_count.rows()
    return Standings(
        games=int(tally["games"]),
        strategies=[{"rank": rank} | row for rank, row in ranked],
        matchups=as_json(tables.matchups(tally, entrants)),
        failures=[_with_example(row, errors) for row in as_json(tables.forfeits(tally, entrants))],
        errors=errors,
        thinking=_thinking(league, round_robin.runs),
    )


def _with_example(failure: Row, errors: list[Row]) -> Row:
    """Return `failure`, a row with one entrant's forfeits of one cause, with an example added.

    The example is the message and replay command of that entrant's commonest error of that cause.
    `errors` must list the commonest first.
    """
    commonest, *_ = select(errors, name=failure["name"], cause=failure["cause"]) or [{}]
    return failure | {key: commonest.get(key) for key in ("reason", "command")}


def _thinking(league: League, runs: Sequence[LeagueRun]) -> list[Row]:
    totals = {"seconds": np.zeros(len(league.names)), "moves": np.zeros(len(league.names))}
    for run in runs:
        for row in run.thinking if run.members else ():
            if row["name"] in run.members:
                for key, total in totals.items():
                    total[league.names.index(row["name"])] += row[key]
    return as_json(tables.thinking(totals, league.names))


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
        """Count the forfeits in these rows of one run, except those by disqualification."""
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


class EntrantStanding(Model):
    """One entrant's entry in the league's history: a hash of its version, its rank and rating.

    The rank and rating are None if it has no games.
    """

    version: str
    rank: int | None = None
    rating: float | None = None
    rating_low: float | None = None
    rating_high: float | None = None


class Update(Model):
    """The league's ranks and ratings at one date, stored as one JSON file in its `history/`."""

    format: Format = FORMAT
    date: datetime
    entrants: dict[str, EntrantStanding]
    left_out: tuple[str, ...]


def _files(folder: Path) -> list[Path]:
    files = (path for path in folder.glob("history/*.json") if path.stem.isdecimal())
    return sorted(files, key=lambda path: int(path.stem))


def read_history(folder: Path) -> list[Update]:
    return [validate(Update, read_json(path), str(path)) for path in _files(folder)]


def record_update(folder: Path, league: League, strategies: Sequence[Row], date: datetime) -> None:
    """Save these standings as a new snapshot, unless they are the same as the latest one."""
    figures = EntrantStanding.model_fields.keys() - {"version"}
    rated = {row["name"]: {key: row[key] for key in figures} for row in strategies}
    update = Update(
        date=date.astimezone().replace(microsecond=0),
        entrants={
            entrant.label: EntrantStanding(
                version=version_of(entrant), **rated.get(entrant.label, {})
            )
            for entrant in league.entrants
        },
        left_out=tuple(sorted(league.left_out)),
    )
    number = 1
    if files := _files(folder):
        last = validate(Update, read_json(files[-1]), str(files[-1]))
        if _comparable(last) == _comparable(update):
            return
        number = int(files[-1].stem) + 1
    write_whole(folder / "history" / f"{number:04}.json", update.model_dump_json() + "\n")


def _comparable(update: Update) -> object:
    """Return a snapshot's contents for comparison: without its date, and with ratings rounded."""
    by_name = {
        name: [round(value, 1) if isinstance(value, float) else value for _, value in standing]
        for name, standing in update.entrants.items()
    }
    return by_name, update.left_out


def _version_numbers(updates: Sequence[Update]) -> dict[str, int]:
    """Number each entrant's versions from 1 in order of appearance, and return them by hash."""
    numbers = dict[str, int]()
    counts = dict[str, int]()
    for name, standing in (item for update in updates for item in update.entrants.items()):
        if standing.version not in numbers:
            numbers[standing.version] = counts[name] = counts.get(name, 0) + 1
    return numbers


def ratings_over_time(updates: Sequence[Update]) -> list[Row]:
    numbers = _version_numbers(updates)
    return [
        {"update": number, "date": update.date.isoformat(), "name": name}
        | standing.model_dump()
        | {"version": numbers[standing.version]}
        for number, update in enumerate(updates, 1)
        for name, standing in update.entrants.items()
    ]


def latest_changes(updates: Sequence[Update]) -> list[Row]:
    """Return a row for each time that an entrant entered, resubmitted, left or was left out.

    The changes are found by comparing each of the saved standings in `updates` with the one before.
    """
    numbers = _version_numbers(updates)
    return [
        {"update": number, "date": now.date.isoformat()} | row
        for number, (before, now) in enumerate(pairwise(updates), 2)
        for row in _differences(before, now, numbers)
    ]


def _differences(before: Update, now: Update, numbers: Mapping[str, int]) -> Iterator[Row]:
    for name in sorted({*before.entrants, *now.entrants, *now.left_out}):
        old = before.entrants.get(name)
        new = now.entrants.get(name)
        if old and new:
            change = "resubmitted" if old.version != new.version else None
        elif new:
            change = "entered"
        elif name in now.left_out:
            change = None if name in before.left_out else "left out"
        else:
            change = "withdrawn"
        if change:
            yield {
                "name": name,
                "change": change,
                "version": numbers[new.version] if new else None,
                "rating": new.rating if new else None,
                "version_before": numbers[old.version] if old else None,
                "rating_before": old.rating if old else None,
            }
