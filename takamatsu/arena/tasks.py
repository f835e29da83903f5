"""A task is the games that a worker is sent, and a chunk is the results that come back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from takamatsu.arena.match import Failure, Failures, Match
from takamatsu.columns import encode
from takamatsu.plugins.entrants import Surroundings

if TYPE_CHECKING:
    from takamatsu.arena.played import Played


@dataclass(frozen=True)
class Caller:
    """The run that a job belongs to, and the environment in which its plugins are to play."""

    run: str
    surroundings: Surroundings
    isolate: bool = False


@dataclass(frozen=True)
class Task:
    """A range of games for a worker to play, with the function that encodes their results."""

    match: Match
    games: range
    finish: Callable[["Played"], Any]
    keep_moves: bool = False
    whole_deals: bool = False
    tag: Any = None  # the caller's own; it is not sent
    quiet: bool = False  # whether forfeits and shared state go unannounced
    folder: Path | None = None  # of its run, for the input that led to a failure
    timed: bool = False  # whether the thinking time of compiled players is wanted
    profiled: bool = False  # whether to play under cProfile
    # Forfeits that are known beforehand. The arena adds the timeouts and crashes that it sees, so
    # tasks that share this dict count strikes together.
    failures: Failures = field(default_factory=dict)

    @property
    def unit(self) -> int:
        """Return the step in which this task's games may be split among workers.

        It is the number of games in one deal if the task needs `whole_deals`, and otherwise 1.
        """
        return self.match.schedule.games_per_deal if self.whole_deals else 1


@dataclass(frozen=True)
class Chunk:
    """A worker's answer to a task: the results of all its games, or of the first few."""

    games: range
    result: Any = None
    seconds: float = 0.0
    failures: tuple[Failure, ...] = ()  # Under `stop`, one; else an example of each kind.
    thinking: Mapping[str, Any] = field(default_factory=dict)  # "seconds" and "moves", by entrant
    shared_state: Mapping[str, list[str]] = field(default_factory=dict)  # by label
    games_at_once: int = 0  # that share each message to a host, so that fewer would be no quicker
    profile: Mapping[Any, Any] = field(default_factory=dict)  # cProfile's `stats`
    notices: tuple[str, ...] = ()  # of games that were played again


def as_parquet(played: "Played", kinds: Sequence[str] = ("games",)) -> dict[str, bytes]:
    """Return the games' tables of these `kinds` as Parquet bytes, by kind.

    This runs in the worker, so that the parent only writes bytes.
    """
    tables = {"games": played.games, "moves": played.moves, "records": played.records}
    return {kind: encode(tables[kind]()) for kind in kinds}


def as_rows_and_record(played: "Played") -> tuple[bytes, dict[str, Any]]:
    """Return the rows of one finished game as Parquet, and its record."""
    return encode(played.games()), played.record(0)
