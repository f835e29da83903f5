"""Play the games that a run or a journal still lacks, and tell how much of that work is done."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, Protocol

from takamatsu.arena.dispatch import Arena
from takamatsu.arena.tasks import Chunk, Task
from takamatsu.pages.progress import Progress

_PILOT_SHARE = 1 / 25  # of each task's games


class SavedGames(Protocol):
    """A store of finished games to resume from: a run's `Chunks`, or a journal."""

    def saved(self) -> list[range]:
        """Return the games that it holds, in order."""

    def add(self, games: range, result: Any) -> None: ...


def missing(saved: Iterable[range], total: int) -> list[range]:
    """Return the ranges of game numbers below `total` that are not in `saved`, which is sorted."""
    gaps = []
    reached = 0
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
    """Play each task's games that are not among its saved games, and save them as they arrive.

    `also` is then called with each chunk.
    """
    tasks = []
    for task, record in work:
        first = task.games.start
        gaps = missing(record.saved(), task.games.stop)
        gaps = [range(max(first, gap.start), gap.stop) for gap in gaps if gap.stop > first]
        tasks += [replace(task, games=games, tag=record) for games in gaps]
        if progress:
            progress.skip(len(task.games) - sum(map(len, gaps)))

    costs = _Costs(tasks)
    if progress and progress.forecast and costs.may_differ:
        tasks = _pilots_first(tasks)
    for task, chunk in arena.play(tasks):
        task.tag.add(chunk.games, chunk.result)
        if also:
            also(chunk)
        if progress:
            costs.add(task, chunk)
            progress.advance(len(chunk.games), chunk.seconds, costs.share_spent())


def _pilots_first(tasks: Sequence[Task]) -> list[Task]:
    """Cut a few games off each task and put those first, so that each one's speed is soon known."""
    pilots = []
    rests = []
    for task in tasks:
        size = max(1, round(len(task.games) * _PILOT_SHARE))
        size += -size % task.unit
        pilots.append(replace(task, games=task.games[:size]))
        rests.append(replace(task, games=task.games[size:]))
    return pilots + rests


class _Costs:
    """The measured time of each match's games, which may differ a thousandfold."""

    def __init__(self, tasks: Iterable[Task]) -> None:
        self._wanted = Counter[int]()  # games, by the id of their match
        for task in tasks:
            self._wanted[id(task.match)] += len(task.games)
        self._played = dict.fromkeys(self._wanted, 0)
        self._seconds = dict.fromkeys(self._wanted, 0.0)
        self.may_differ = len(self._wanted) > 1

    def add(self, task: Task, chunk: Chunk) -> None:
        self._played[id(task.match)] += len(chunk.games)
        self._seconds[id(task.match)] += chunk.seconds

    def share_spent(self) -> float:
        """Return the seconds played so far, as a fraction of the estimated total for all games.

        It is 0 until some games of every match have been timed.
        """
        if not all(self._played.values()):
            return 0.0
        expected = sum(
            self._seconds[match] * wanted / self._played[match]
            for match, wanted in self._wanted.items()
        )
        return sum(self._seconds.values()) / expected if expected else 0.0
