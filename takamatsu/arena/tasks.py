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
    """Says which run a worker's job belongs to, and with what environment to start its plugins."""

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
        """Return the block size in which this task's games may be split among workers.

        It is 1, or with `whole_deals` the schedule's `games_per_deal`: a game for each line-up and
        seat.
        """
        return self.match.schedule.games_per_deal if self.whole_deals else 1


@dataclass(frozen=True)
class Chunk:
    """The results that a worker returns for its range of games, or for the first few of them."""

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
    """Return {table name: Parquet bytes} for the finished games in `played`.

    `kinds` names the tables, from "games", "moves" and "records". This runs in the worker, so that
    the parent process only writes bytes.
    """
    tables = {"games": played.games, "moves": played.moves, "records": played.records}
    return {kind: encode(tables[kind]()) for kind in kinds}


def as_rows_and_record(played: "Played") -> tuple[bytes, dict[str, Any]]:
    """Return (Parquet bytes of the `games` table, replayable record) for one finished game."""
    return encode(played.games()), played.record(0)
