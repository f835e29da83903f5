"""Cutting orders into chunks, sized by time, and keeping every worker busy with them."""

import logging
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from dataclasses import replace
from typing import Any, Self

from joblib import cpu_count

from takamatsu.arena.crews import Crew, DaskCrew, LocalCrew, ThisProcess
from takamatsu.arena.match import Chunk, Order, StrategyError, describe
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
            self.crew: Crew = ThisProcess()
        elif scheduler:
            self.crew = DaskCrew(scheduler)
        else:
            self.crew = LocalCrew(jobs or cpu_count())
        self._reported: set[tuple[str, str]] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.crew.close()

    def try_loading(self, entrants: Sequence[Entrant]) -> list[Entrant | InputError | None]:
        """Each entrant with its parameters, or why it does not load; None if it is no strategy."""
        tasks: list[Future[Any]] = []
        for entrant in entrants:
            while len(running := [task for task in tasks if not task.done()]) >= self.crew.size:
                _first_done(running)
            tasks.append(self.crew.submit("describe", entrant))
        while running := [task for task in tasks if not task.done()]:
            _first_done(running)
        return [_result(task) for task in tasks]

    def load(self, entrants: Sequence[Entrant]) -> tuple[Entrant, ...]:
        """The entrants with their parameters. All must load."""
        loaded = self.try_loading(entrants)
        for result in loaded:
            if isinstance(result, InputError):
                raise result
        if not any(loaded):
            raise InputError("No file there defines a strategy. Check the folder.")
        return tuple(result for result in loaded if isinstance(result, Entrant))

    def play(self, orders: Iterable[Order]) -> Iterator[tuple[Order, Chunk]]:
        """Every game of the orders, in chunks as they arrive. Raises if a strategy stops it."""
        waiting = deque(order for order in orders if order.games)
        left = sum(len(order.games) for order in waiting)
        share = -(-left // self.crew.size)
        rates: dict[int, float] = {}
        running: dict[Future[Any], Order] = {}

        def keep_busy() -> None:
            nonlocal left
            while waiting and len(running) < self.crew.size:
                order = waiting.popleft()
                size = _chunk_size(order, rates.get(id(order.match)), left / self.crew.size)
                size = -(-min(size, share) // order.unit) * order.unit
                if rest := order.games[size:]:
                    waiting.appendleft(replace(order, games=rest))
                order = replace(order, games=order.games[:size])
                left -= len(order.games)
                running[self.crew.submit("play", order)] = order

        keep_busy()
        while running:
            task = _first_done(running)
            order = running.pop(task)
            chunk, failures = _result(task)
            order.failures.update(failures)
            stopped = order.match.on_error == "stop" and chunk.failures
            if rest := order.games[len(chunk.games) :]:
                waiting.appendleft(replace(order, games=rest))
                left += len(rest)
            rates[id(order.match)] = len(chunk.games) / max(chunk.seconds, 1e-6)
            if not stopped:
                self._report(order, chunk)
                keep_busy()  # before the caller takes its time over the chunk
            if chunk.games:
                yield order, chunk
            if stopped:
                yield from _finish_earlier(running, order, chunk)

    def results(self, order: Order) -> list[Any]:
        """What the workers make of an order's chunks, in the order of the games."""
        by_start = {chunk.games.start: chunk.result for _, chunk in self.play([order])}
        return [by_start[start] for start in sorted(by_start)]

    def _report(self, order: Order, chunk: Chunk) -> None:
        """Show the first forfeit of each kind for each entrant."""
        for failure in (*chunk.failures, *list(order.failures.values())):
            kind = order.match.entrants[failure.entrant].label, failure.cause
            if kind not in self._reported and failure.game in chunk.games and not order.quiet:
                self._reported.add(kind)
                log.warning("Forfeit: %s", describe(order.match, failure))


def _finish_earlier(
    running: dict[Future[Any], Order], order: Order, chunk: Chunk
) -> Iterator[tuple[Order, Chunk]]:
    """Keep what the other workers finish soon, and then raise the earliest failure."""
    errors = [StrategyError(order.match, chunk.failures[0])]
    for task in wait(running, timeout=3).done:
        if task.exception() is None:
            other, _ = task.result()
            errors += [StrategyError(running[task].match, f) for f in other.failures]
            if other.games:
                yield running[task], other
    raise min(errors, key=lambda error: error.failure.game)


def _chunk_size(order: Order, rate: float | None, fair_share: float) -> int:
    """A second's worth of games, and less near the end so that the workers finish together."""
    size = _FIRST_CHUNK if rate is None else min(rate * _CHUNK_SECONDS, max(fair_share, rate / 20))
    logged = _LARGEST_LOG // order.match.longest_game if order.keep_moves else _LARGEST_CHUNK
    return max(1, int(min(size, logged, _LARGEST_CHUNK)))


def _first_done(tasks: Iterable[Future[Any]]) -> Future[Any]:
    """Waits in short steps, since on Windows an endless wait does not notice Ctrl-C."""
    while not (done := wait(tasks, timeout=0.2, return_when=FIRST_COMPLETED).done):
        pass
    return done.pop()


def _result(task: Future[Any]) -> Any:
    try:
        return task.result()
    except Exception as error:
        from_dask = type(error).__module__.startswith("distributed")
        if not from_dask and not isinstance(error, CancelledError):
            raise
        raise RunError(f"The cluster dropped the work ({error!r}). Check the scheduler.") from None
