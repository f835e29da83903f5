"""Play the games that a run or a journal still lacks, and tell how much of that work is done."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from math import ceil
from typing import Any, Protocol

from takamatsu.arena.dispatch import Arena
from takamatsu.arena.tasks import Chunk, Task
from takamatsu.pages.progress import Progress

_PILOT_SHARE = 1 / 25  # of the games of each kind


class SavedGames(Protocol):
    """The interface of anything that saves finished games, so that interrupted work can resume."""

    def saved(self) -> list[range]:
        """Return the ranges of game numbers that are already saved, in order."""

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
    if progress and progress.forecast:
        tasks = costs.pilots_first()
    for task, chunk in arena.play(tasks):
        task.tag.add(chunk.games, chunk.result)
        if also:
            also(chunk)
        if progress:
            costs.add(task, chunk)
            progress.advance(len(chunk.games), chunk.seconds, costs.share_spent())


def _kind_of(task: Task) -> str:
    """Return a key that is equal for tasks whose games should take about equally long.

    It is made of the strategies, the player count and whether moves are kept, but not the rules.
    """
    strategies = [(entrant.target, entrant.arguments) for entrant in task.match.entrants]
    return repr((strategies, task.match.schedule.players, task.keep_moves))


class _Costs:
    """Estimates how long the tasks will take, by timing each kind of game separately.

    A kind is a set of strategies and a player count. Kinds may differ a thousandfold in speed.
    """

    def __init__(self, tasks: Sequence[Task]) -> None:
        self._tasks = tasks
        self._wanted = Counter[str]()  # games, by their kind
        for task in tasks:
            self._wanted[_kind_of(task)] += len(task.games)
        self._played = dict.fromkeys(self._wanted, 0)
        self._seconds = dict.fromkeys(self._wanted, 0.0)

    def pilots_first(self) -> list[Task]:
        """Return the tasks, split and reordered so that a few games of each kind are played first.

        A kind is a set of strategies and a player count. Timing each early gives a good forecast.
        """
        if len(self._wanted) == 1:
            return list(self._tasks)
        sizes = {kind: ceil(games * _PILOT_SHARE) for kind, games in self._wanted.items()}
        pilots = []
        rests = []
        for task in self._tasks:
            size = sizes.pop(_kind_of(task), 0)
            size += -size % task.unit
            pilots.append(replace(task, games=task.games[:size]))
            rests.append(replace(task, games=task.games[size:]))
        return [task for task in pilots + rests if task.games]

    def add(self, task: Task, chunk: Chunk) -> None:
        self._played[_kind_of(task)] += len(chunk.games)
        self._seconds[_kind_of(task)] += chunk.seconds

    def share_spent(self) -> float:
        """Return the time spent so far, as a fraction of the time that all games should take.

        It is 0 until games of each kind (strategies and player count) have been timed.
        """
        if not all(self._played.values()):
            return 0.0
        expected = sum(
            self._seconds[kind] * wanted / self._played[kind]
            for kind, wanted in self._wanted.items()
        )
        return sum(self._seconds.values()) / expected if expected else 0.0
