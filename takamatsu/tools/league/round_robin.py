"""This module builds a league's round robin out of separate tournaments (runs), old and new.

A rating depends on whom an entrant met, because strength is not transitive. So the standings weigh
every line-up (combination of entrants at a table) equally, as a new tournament would.

Line-ups are grouped by their newest member. A newcomer then only has to play its own group, against
the earlier entrants, and the other groups need no new games. If a group has been played more often
than the others, as when the league was smaller, only an even sample of its games counts.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import comb
from pathlib import Path

import numpy as np
import pandas as pd

from takamatsu.arena.saved_games import missing
from takamatsu.arena.schedule import tables_of_all
from takamatsu.stats import tables
from takamatsu.stats.rows import Row
from takamatsu.stats.tallies import numbers
from takamatsu.tools.league.file import League, version_of
from takamatsu.tools.tournament.saved import SavedRun, open_run
from takamatsu.work.stored import schedule_of

_ENOUGH = Fraction(9, 10)  # of the games that are wanted
_TOO_FEW = Fraction(1, 2)  # Games lost by withdrawals are replaced only below this share.
_FEWEST_TABLES = 8  # for an entrant whose line-ups are drawn, so that it is in some
_GOLDEN_RATIO = (5**0.5 - 1) / 2  # Its multiples spread evenly, whatever the schedule's period.


@dataclass(frozen=True)
class LeagueRun:
    """One saved tournament in a league's folder, seen against the league's current entrants.

    It says whose games in it still count for the standings, and which games are yet to be played.
    """

    path: Path
    saved: SavedRun
    league: League

    @cached_property
    def members(self) -> frozenset[str]:
        """Return the names of the entrants whose games in this run still count for the standings.

        They are still in the league, unchanged, and not affected by a change of the move timeout.
        """
        current = {version_of(entrant) for entrant in self.league.entrants}
        names = {e.label for e in self.saved.manifest.entrants if version_of(e) in current}
        return frozenset(names - self._affected_by_new_timeout() if names else ())

    def _affected_by_new_timeout(self) -> set[str]:
        """Return the entrants whose saved games may be invalid as the move timeout has changed.

        If it was raised, those are the ones that timed out. If it was lowered, they are the others
        that may have needed longer than the new limit.
        """
        then = self.saved.manifest.move_timeout
        now = self.league.move_timeout
        if now == then:
            return set()
        timed_out = {
            name
            for games, *_ in self.saved.batches("games")
            for name in games.strategy[games.forfeit == "timeout"]
        }
        if now > then:
            return timed_out
        # Single moves are not timed, so only a total below the new limit shows that each kept it.
        return {row["name"] for row in self.thinking if row["seconds"] > now} - timed_out

    @cached_property
    def thinking(self) -> list[Row]:
        times = tables.thinking(self.saved.chunks.thinking.tally, self.saved.manifest.labels)
        return list(times.to_dict("records"))

    @property
    def challenger(self) -> str | None:
        """Return the entrant that plays in every game if the run is a gauntlet, or else None."""
        return self.saved.manifest.labels[0] if self.saved.manifest.schedule.gauntlet else None

    @cached_property
    def gaps(self) -> list[range]:
        """Return the ranges of game numbers that the run has not played yet."""
        return missing(self.saved.chunks.held(), self.saved.manifest.games)

    @cached_property
    def repeats(self) -> Fraction:
        """Return how many deals (shuffles) the run has finished, per possible line-up of entrants.

        It is an average, and so a fraction if each deal is played by only some of the line-ups.
        """
        manifest = self.saved.manifest
        size = self.saved.manifest.games_per_deal
        spans = (range(gap.start // size, gap[-1] // size + 1) for gap in self.gaps)
        deals = manifest.schedule.deals - len(set().union(*spans))
        return Fraction(deals * manifest.schedule.lineups, schedule_of(manifest).all_lineups)


def open_runs(folder: Path, league: League) -> list[LeagueRun]:
    paths = sorted(path.parent for path in folder.glob("runs/*/manifest.json"))
    return [LeagueRun(path, open_run(path), league) for path in paths]


def with_found_files(league: League, runs: Sequence[LeagueRun]) -> League:
    """Return a copy of the league that adds the files each entrant read or wrote in `runs`."""
    entrants = {version_of(entrant): entrant for entrant in league.entrants}
    for seen in (entrant for run in runs for entrant in run.saved.manifest.entrants):
        if known := entrants.get(version_of(seen)):
            files = {
                "found": seen.found | known.found,
                "written": tuple(sorted({*seen.written, *known.written})),
                "starts_in": known.starts_in or seen.starts_in,
            }
            entrants[version_of(seen)] = known.model_copy(update=files)
    return league.model_copy(update={"entrants": tuple(entrants.values())})


def run_path(folder: Path, number: int) -> Path:
    return folder / "runs" / f"{number:04}"


def next_run_number(folder: Path) -> int:
    """Return the number after that of the last run that has a manifest or games."""
    begun = (*folder.glob("runs/*/manifest.json"), *folder.glob("runs/*/games"))
    names = (path.parent.name for path in begun)
    return max((int(name) for name in names if name.isdecimal()), default=0) + 1


@dataclass(frozen=True)
class PlannedRun:
    """A run that the league still needs to play."""

    names: Sequence[str]
    is_gauntlet: bool  # of the first name
    repeats: Fraction  # of each line-up


class RoundRobin:
    """Plans the tournaments that a league lacks, and selects the games for its standings.

    `order` lists the entrants from oldest to newest. Line-ups (combinations of entrants at a table)
    are grouped by their newest member, and a group is known by that member's index in `order`.
    """

    def __init__(self, league: League, runs: Sequence[LeagueRun]) -> None:
        self._league = league
        self.runs = runs
        self.order = sorted(league.names, key=self._when_joined)
        players = league.players
        entrants = len(self.order)
        if entrants >= players:
            self._sizes = {n: comb(n, players - 1) for n in range(players - 1, entrants)}
            self._lineups_of_one = comb(entrants - 1, players - 1)
        else:  # Some take several seats, and all are at every table.
            self._lineups_of_one = len(tables_of_all(range(entrants), players))
            self._sizes = {entrants - 1: self._lineups_of_one} if entrants > 1 else {}
        self._groups_in = [self._whole_groups(run) for run in runs]
        self._repeats = dict.fromkeys(self._sizes, Fraction(0))
        for run, groups in zip(runs, self._groups_in):
            for group in groups:
                self._repeats[group] += run.repeats

    def _when_joined(self, name: str) -> tuple[int, bool]:
        for number, run in enumerate(self.runs):
            if name in run.members:
                return number, name == run.challenger
        return len(self.runs), False

    def _whole_groups(self, run: LeagueRun) -> list[int]:
        """Return the numbers of the groups of line-ups for which this run counts in the standings.

        A line-up is the entrants at one table, and group `n` has those whose newest entrant is
        `self.order[n]`. The run must cover the whole group evenly, with its entrants unchanged
        since.
        """
        players = self._league.players
        seated = len(run.saved.manifest.entrants)
        if len(self.order) < players and seated != len(self.order):
            return []
        absent = (index for index, name in enumerate(self.order) if name not in run.members)
        first_absent = next(absent, len(self.order))
        return [
            group
            for group in self._sizes
            if group < first_absent and run.challenger in (None, self.order[group])
        ]

    def plan(self, in_full: bool) -> list[PlannedRun]:
        """Return the new tournaments (runs) that would give each entrant `League.games` games.

        The list is empty if every combination of entrants has about 90% of its games already. If
        `in_full` is false, half is enough.
        """
        if not self._sizes:
            return []
        tables = Fraction(self._league.games, self._league.players)
        wanted = max(tables, Fraction(min(_FEWEST_TABLES, self._lineups_of_one)))
        wanted /= self._lineups_of_one
        if min(self._repeats.values()) >= wanted * (_ENOUGH if in_full else _TOO_FEW):
            return []
        planned = []
        repeats = dict(self._repeats)
        while short := {g: wanted - had for g, had in repeats.items() if had < wanted * _ENOUGH}:
            short_lineups = sum(self._sizes[group] for group in short)
            is_most = len(short) > 1 and 3 * short_lineups > 2 * sum(self._sizes.values())
            if is_most or len(repeats) == 1:
                planned.append(PlannedRun(self.order, False, min(short.values())))
                repeats = {group: had + planned[-1].repeats for group, had in repeats.items()}
            else:
                group = min(short)
                names = [self.order[group], *self.order[:group]]
                planned.append(PlannedRun(names, True, short[group]))
                repeats[group] = wanted
        return planned

    def games(self) -> Iterator[tuple[LeagueRun, pd.DataFrame]]:
        """Yield batches of the games that count for the standings, each with its run.

        A run is one of the league's tournaments. The column `deal`, which identifies a game's
        shuffle, is renumbered to be unique across runs.
        """
        players = self._league.players
        earlier_deals = 0
        fewest = min(self._repeats.values(), default=0)
        for run, groups in zip(self.runs, self._groups_in):
            # Entrants that have left come after the current ones, so their groups get no share.
            names = [*self.order, *(set(run.saved.manifest.labels) - set(self.order))]
            shares = np.zeros(len(names))
            shares[groups] = [fewest / self._repeats[group] if fewest else 0 for group in groups]
            for games, *_ in run.saved.batches("games") if shares.any() else ():
                group = numbers(games.strategy, names).reshape(-1, players).max(axis=1)
                table = games.game.to_numpy()[::players] // players
                is_sampled = table * _GOLDEN_RATIO % 1 < shares[group]
                if is_sampled.any():
                    games = games[is_sampled.repeat(players)]
                    strategy = games.strategy.astype(str)
                    yield run, games.assign(deal=games.deal + earlier_deals, strategy=strategy)
            earlier_deals += run.saved.manifest.schedule.deals
