"""Keeping one's place in long work. Runs and studies alike are played through this module.

Work is a function of its options and its seed. So to go on after an interruption, it starts
again from the top, and plays only the games that its record of progress lacks.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

from filelock import FileLock, Timeout

from takamatsu.arena.dispatch import Arena
from takamatsu.arena.match import StrategyError
from takamatsu.arena.tasks import Task
from takamatsu.errors import InputError, RunError, TooManyMoves
from takamatsu.files import check_writable
from takamatsu.render.progress import Progress


class SavedGames(Protocol):
    """A record of progress: the `Chunks` of a run, or a `Page` of a study's journal."""

    def saved(self) -> list[range]:
        """Return the games that it holds, in order."""

    def add(self, games: range, result: Any) -> None: ...


def missing(record: SavedGames, total: int) -> list[range]:
    """Return the games up to `total` that the record lacks."""
    gaps, reached = [], 0
    for games in [*record.saved(), range(total, total)]:
        gaps.append(range(reached, min(games.start, total)))
        reached = max(reached, games.stop)
    return [games for games in gaps if games]


def play_missing(
    arena: Arena,
    work: Iterable[tuple[Task, SavedGames]],
    progress: Progress | None,
    thinking: SavedGames | None = None,
) -> None:
    """Play the games of each task that its record lacks, and add them to it as they arrive."""
    tasks = []
    for task, record in work:
        first, gaps = task.games.start, missing(record, task.games.stop)
        gaps = [range(max(first, gap.start), gap.stop) for gap in gaps if gap.stop > first]
        tasks += [replace(task, games=games, tag=record) for games in gaps]
        if progress:
            progress.skip(len(task.games) - sum(map(len, gaps)))
    for task, chunk in arena.play(tasks):
        task.tag.add(chunk.games, chunk.result)
        if thinking:
            thinking.add(chunk.games, dict(chunk.thinking))
        if progress:
            progress.advance(len(chunk.games), chunk.seconds)


def is_begun(marker: Path) -> bool:
    """Whether work was begun in the folder of this marker file. Refuses one with other files."""
    check_writable(marker)
    folder = marker.parent
    if not marker.exists() and folder.exists() and set(os.listdir(folder)) - {".lock"}:  # noqa: PTH208
        raise InputError(f"{folder}: is not empty. Name a new folder.")
    return marker.exists()


@contextmanager
def holding(folder: Path) -> Iterator[None]:
    """Hold the right to write in `folder`. The system takes it back if the process dies."""
    lock = FileLock(folder / ".lock", timeout=0)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise RunError(
            f"{folder}: another process is playing it. Wait, or stop that one."
        ) from None
    except OSError as error:
        raise InputError(f"{folder}: cannot be written ({error.strerror}). Use another.") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def resumable(onward: Callable[..., str]) -> Iterator[None]:
    """If the block is cut short, tell the user that nothing is lost.

    `onward(**options)` gives the command that goes on.
    """
    try:
        yield
    except TooManyMoves:
        raise
    except (KeyboardInterrupt, RunError, InputError) as error:
        failed = isinstance(error, StrategyError)
        how = f" with forfeits: {onward(on_error='forfeit')}" if failed else f": {onward()}"
        fixed = "Once the strategy is fixed, start afresh. " * failed
        error.add_note(f"{fixed}What was played is saved. To go on{how}")
        raise
