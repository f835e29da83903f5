"""The runs in a league's folder, and which of their entrants still count."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path

from takamatsu.arena.driver import missing
from takamatsu.arena.stored import schedule_of
from takamatsu.stats import tables
from takamatsu.stats.rows import Row
from takamatsu.tools.league.file import League, version_of
from takamatsu.tools.tournament.saved import SavedRun, open_run


@dataclass(frozen=True)
class LeagueRun:
    """One of the runs in a league's folder, and how much of it still counts."""

    path: Path
    saved: SavedRun
    league: League

    @cached_property
    def members(self) -> frozenset[str]:
        """The entrants whose games in this run still count, as they would play the same now."""
        current = {version_of(entrant) for entrant in self.league.entrants}
        names = {e.label for e in self.saved.manifest.entrants if version_of(e) in current}
        return frozenset(names - self._affected_by_new_timeout() if names else ())

    def _affected_by_new_timeout(self) -> set[str]:
        """Return the entrants whose games might differ under the league's current move timeout."""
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
        """The entrant that is at every table, if the run is a gauntlet."""
        return self.saved.manifest.labels[0] if self.saved.manifest.schedule.gauntlet else None

    @cached_property
    def gaps(self) -> list[range]:
        """The ranges of game numbers that the run has not played yet."""
        return missing(self.saved.chunks.held(), self.saved.manifest.games)

    @cached_property
    def repeats(self) -> Fraction:
        """How many times each line-up has played, on average, counting only complete deals."""
        manifest = self.saved.manifest
        size = self.saved.manifest.games_per_deal
        spans = (range(gap.start // size, gap[-1] // size + 1) for gap in self.gaps)
        deals = manifest.schedule.deals - len(set().union(*spans))
        return Fraction(deals * manifest.schedule.lineups, schedule_of(manifest).all_lineups)


def open_runs(folder: Path, league: League) -> list[LeagueRun]:
    paths = sorted(path.parent for path in folder.glob("runs/*/manifest.json"))
    return [LeagueRun(path, open_run(path), league) for path in paths]


def with_found_files(league: League, runs: Sequence[LeagueRun]) -> League:
    """Return the league, adding to each entrant the files that it used during these runs."""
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
