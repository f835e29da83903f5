"""Cutting tasks into chunks, sized by time, and keeping every worker busy with them."""

import logging
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from dataclasses import replace
from typing import Any, Self

from joblib import cpu_count

from takamatsu.arena.backends import Backend, Cluster, ThisMachine, ThisProcess
from takamatsu.arena.match import StrategyError, describe
from takamatsu.arena.tasks import Chunk, Task
from takamatsu.errors import InputError, RunError
from takamatsu.strategies.entrants import Entrant

log = logging.getLogger("takamatsu")

_CHUNK_SECONDS = 1.0
_FIRST_CHUNK = 4096  # If that is too many, the watchdog hurries the worker.
_LARGEST_CHUNK = 1 << 15
_LARGEST_LOG = 1 << 22  # moves


class Arena:
    """Workers for the length of a `with` block."""

    def __init__(
        self, jobs: int | None = None, scheduler: str | None = None, in_process: bool = False
    ) -> None:
        if in_process:
            self.backend: Backend = ThisProcess()
        elif scheduler:
            self.backend = Cluster(scheduler)
        else:
            self.backend = ThisMachine(jobs or cpu_count())
        self._reported: set[tuple[str, str]] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.backend.close()

    def try_loading(self, entrants: Sequence[Entrant]) -> list[Entrant | InputError | None]:
        """Each entrant with its parameters, or why it does not load; None if it is no strategy."""
        futures: list[Future[Any]] = []
        for entrant in entrants:
            while (
                len(running := [future for future in futures if not future.done()])
                >= self.backend.size
            ):
                _first_done(running)
            futures.append(self.backend.submit("describe", entrant))
        while running := [future for future in futures if not future.done()]:
            _first_done(running)
        return [_result(future) for future in futures]

    def load(self, entrants: Sequence[Entrant]) -> tuple[Entrant, ...]:
        """The entrants with their parameters. All must load."""
        loaded = self.try_loading(entrants)
        for result in loaded:
            if isinstance(result, InputError):
                raise result
        if not any(loaded):
            raise InputError("No file there defines a strategy. Check the folder.")
        return tuple(result for result in loaded if isinstance(result, Entrant))

    def play(self, tasks: Iterable[Task]) -> Iterator[tuple[Task, Chunk]]:
        """Every game of the tasks, in chunks as they arrive. Raises if a strategy stops it."""
        waiting = deque(task for task in tasks if task.games)
        left = sum(len(task.games) for task in waiting)
        share = -(-left // self.backend.size)
        rates: dict[int, float] = {}
        running: dict[Future[Any], Task] = {}

        def keep_busy() -> None:
            nonlocal left
            while waiting and len(running) < self.backend.size:
                task = waiting.popleft()
                size = _chunk_size(task, rates.get(id(task.match)), left / self.backend.size)
                size = -(-min(size, share) // task.unit) * task.unit
                if rest := task.games[size:]:
                    waiting.appendleft(replace(task, games=rest))
                task = replace(task, games=task.games[:size])
                left -= len(task.games)
                running[self.backend.submit("play", task)] = task

        keep_busy()
        while running:
            future = _first_done(running)
            task = running.pop(future)
            chunk, failures = _result(future)
            task.failures.update(failures)
            stopped = task.match.on_error == "stop" and chunk.failures
            if rest := task.games[len(chunk.games) :]:
                waiting.appendleft(replace(task, games=rest))
                left += len(rest)
            rates[id(task.match)] = len(chunk.games) / max(chunk.seconds, 1e-6)
            if not stopped:
                self._report(task, chunk)
                keep_busy()  # before the caller takes its time over the chunk
            if chunk.games:
                yield task, chunk
            if stopped:
                yield from _finish_earlier(running, task, chunk)

    def results(self, task: Task) -> list[Any]:
        """What the workers make of a task's chunks, in the order of the games."""
        by_start = {chunk.games.start: chunk.result for _, chunk in self.play([task])}
        return [by_start[start] for start in sorted(by_start)]

    def _report(self, task: Task, chunk: Chunk) -> None:
        """Show the first forfeit of each kind for each entrant."""
        for failure in (*chunk.failures, *list(task.failures.values())):
            kind = task.match.entrants[failure.entrant].label, failure.cause
            if kind not in self._reported and failure.game in chunk.games and not task.quiet:
                self._reported.add(kind)
                log.warning("Forfeit: %s", describe(task.match, failure))


def _finish_earlier(
    running: dict[Future[Any], Task], task: Task, chunk: Chunk
) -> Iterator[tuple[Task, Chunk]]:
    """Keep what the other workers finish soon, and then raise the earliest failure."""
    errors = [StrategyError(task.match, chunk.failures[0])]
    for future in wait(running, timeout=3).done:
        if future.exception() is None:
            other, _ = future.result()
            errors += [StrategyError(running[future].match, f) for f in other.failures]
            if other.games:
                yield running[future], other
    raise min(errors, key=lambda error: error.failure.game)


def _chunk_size(task: Task, rate: float | None, fair_share: float) -> int:
    """A second's worth of games, and less near the end so that the workers finish together."""
    size = _FIRST_CHUNK if rate is None else min(rate * _CHUNK_SECONDS, max(fair_share, rate / 20))
    logged = _LARGEST_LOG // task.match.longest_game if task.keep_moves else _LARGEST_CHUNK
    return max(1, int(min(size, logged, _LARGEST_CHUNK)))


def _first_done(futures: Iterable[Future[Any]]) -> Future[Any]:
    """Waits in short steps, since on Windows an endless wait does not notice Ctrl-C."""
    while not (done := wait(futures, timeout=0.2, return_when=FIRST_COMPLETED).done):
        pass
    return done.pop()


def _result(future: Future[Any]) -> Any:
    try:
        return future.result()
    except Exception as error:
        from_dask = type(error).__module__.startswith("distributed")
        if not from_dask and not isinstance(error, CancelledError):
            raise
        raise RunError(f"The cluster dropped the work ({error!r}). Check the scheduler.") from None
