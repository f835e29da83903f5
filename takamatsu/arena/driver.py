"""Playing only the games that a run or a journal lacks."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, Protocol

from takamatsu.arena.dispatch import Arena
from takamatsu.arena.tasks import Chunk, Task
from takamatsu.pages.progress import Progress


class SavedGames(Protocol):
    """A store of finished games, from which work can resume: a run's `Chunks`, or a journal."""

    def saved(self) -> list[range]:
        """Return the games that it holds, in order."""

    def add(self, games: range, result: Any) -> None: ...


def missing(saved: Iterable[range], total: int) -> list[range]:
    """Return the games up to `total` that are not among the saved ones, which are in order."""
    gaps, reached = [], 0
    for games in [*saved, range(total, total)]:
        gaps.append(range(reached, min(games.start, total)))
        reached = max(reached, games.stop)
    return [games for games in gaps if games]


def play_missing(
    arena: Arena,
    work: Iterable[tuple[Task, SavedGames]],
    progress: Progress | None,
    also: Callable[[Chunk], None] | None = None,
) -> None:
    """Play the games of each task that its record lacks, and add them to it as they arrive.

    `also` is then called with each chunk.
    """
    tasks = []
    for task, record in work:
        first, gaps = task.games.start, missing(record.saved(), task.games.stop)
        gaps = [range(max(first, gap.start), gap.stop) for gap in gaps if gap.stop > first]
        tasks += [replace(task, games=games, tag=record) for games in gaps]
        if progress:
            progress.skip(len(task.games) - sum(map(len, gaps)))
    for task, chunk in arena.play(tasks):
        task.tag.add(chunk.games, chunk.result)
        if also:
            also(chunk)
        if progress:
            progress.advance(len(chunk.games), chunk.seconds)
