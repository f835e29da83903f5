"""Cutting tasks into chunks, sized by time, and keeping every worker busy with them."""

import logging
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import nullcontext
from dataclasses import replace
from itertools import chain
from typing import Any, Self

from takamatsu.arena.backends import Backend, ThisMachine, ThisProcess
from takamatsu.arena.cluster import Cluster
from takamatsu.arena.launch import default_jobs
from takamatsu.arena.match import (
    Failure,
    Failures,
    StrategyError,
    describe,
    describe_shared_state,
    save_input,
)
from takamatsu.arena.strikes import settle
from takamatsu.arena.tasks import Chunk, Task
from takamatsu.errors import InputError
from takamatsu.plugins.attachments import with_declared_files, with_opened_files
from takamatsu.plugins.entrants import Entrant
from takamatsu.plugins.failures import without_paths
from takamatsu.plugins.field import sort_out
from takamatsu.plugins.opened import may_open_files, mentioned_files

log = logging.getLogger("takamatsu")

_TICK = 0.2  # Waits are short, to notice changes to a cluster, and Ctrl-C on Windows.
_CHUNK_SECONDS = 1.0
_FIRST_CHUNK = 4096  # If that is too many, the watchdog hurries the worker.
_LARGEST_CHUNK = 1 << 15
_LARGEST_LOG = 1 << 22  # moves


class Arena:
    """Workers for the length of a `with` block."""

    def __init__(
        self,
        jobs: int | None = None,
        scheduler: str | None = None,
        in_process: bool = False,
        isolate: bool = False,
    ) -> None:
        if in_process:
            self.backend: Backend = ThisProcess()
        elif scheduler:
            self.backend = Cluster(scheduler, isolate)
        else:
            self.backend = ThisMachine(jobs or default_jobs(), isolate)
        self.isolate = isolate
        self._reported: set[tuple[str, str]] = set()
        self._with_files: dict[str, Entrant] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.backend.close()

    def try_loading(self, entrants: Sequence[Entrant]) -> list[Entrant | InputError]:
        """Return each entrant with its parameters and all its files, or why it does not load."""
        loaded = self._describe(self.with_files(entrants))
        for place, entrant in enumerate(loaded):
            try:
                # Files that its class names in a way that could not be read from the source:
                if (
                    isinstance(entrant, Entrant)
                    and (whole := with_declared_files(entrant)) is not entrant
                ):
                    (loaded[place],) = self._describe([whole])
            except InputError as error:
                loaded[place] = InputError(
                    f"{entrants[place].label}: {without_paths(str(error), entrants[place])}"
                )
        return loaded

    def with_files(self, entrants: Sequence[Entrant]) -> list[Entrant]:
        """Return the entrants with the undeclared files beside them that they open."""
        if isinstance(self.backend, ThisProcess):
            return list(entrants)
        keys = [_files_key(entrant) for entrant in entrants]
        new = {key: e for key, e in zip(keys, entrants) if key and key not in self._with_files}
        needs_local = new and isinstance(self.backend, Cluster)  # Only this machine has the files.
        with Arena(jobs=1) if needs_local else nullcontext(self) as arena:
            trials = arena.ask_each("try_files", [replace(e, data=None) for e in new.values()])
            for (key, entrant), (read, written) in zip(new.items(), trials):
                names = read | (mentioned_files(entrant) - written)
                self._with_files[key] = with_opened_files(entrant, names)
        found = (self._with_files.get(key, entrant) for key, entrant in zip(keys, entrants))
        return [replace(e, data=f.data, undeclared=f.undeclared) for e, f in zip(entrants, found)]

    def _describe(self, entrants: Sequence[Entrant]) -> list[Entrant | InputError]:
        self._send_files(entrants)
        results = zip(entrants, self.ask_each("describe", entrants))
        # The copy of the files lasts only as long as the object that stands for it.
        return [replace(r, data=e.data) if isinstance(r, Entrant) else r for e, r in results]

    def _send_files(self, entrants: Iterable[Entrant]) -> None:
        for entrant in entrants:
            if entrant.data:
                self.backend.send(entrant.data)

    def ask_each(self, method: str, arguments: Iterable[Any]) -> Iterator[Any]:
        """Call a method of `Watchdog` with each argument, on all workers. Answers come in order."""
        waiting, futures = deque(arguments), deque[Future[Any]]()
        while waiting or futures:
            running = [future for future in futures if not future.done()]
            if waiting and len(running) < self.backend.size:
                futures.append(self.backend.submit(method, waiting.popleft()))
            elif futures[0].done():
                yield self.backend.result(futures.popleft())
            else:
                wait(running, _TICK, FIRST_COMPLETED)

    def load(self, entrants: Sequence[Entrant]) -> tuple[Entrant, ...]:
        """Return the entrants with their parameters. All must load."""
        field = sort_out(entrants, self.try_loading(entrants))
        for error in field.broken.values():
            raise error
        return field.require_entrants()

    def play(self, tasks: Iterable[Task]) -> Iterator[tuple[Task, Chunk]]:
        """Yield the games of the tasks, in chunks as they arrive. Raise if a strategy stops it."""
        work = _Work(self.backend, tasks)
        self._send_files(entrant for task in work.waiting for entrant in task.match.entrants)
        while work.keep_busy():
            for future in wait(work.running, _TICK, FIRST_COMPLETED).done:
                task, chunk = work.collect(future)
                if task.match.on_error == "stop" and chunk.failures:
                    yield from _finish_earlier(work.running, task, chunk)
                settled = work.settled()
                work.keep_busy()  # before the caller takes its time over the chunks
                for task, chunk in settled:
                    self._report(task, chunk)
                    yield task, chunk

    def results(self, task: Task) -> list[Any]:
        """Return what the workers make of a task's chunks, in the order of the games."""
        by_start = {chunk.games.start: chunk.result for _, chunk in self.play([task])}
        return [by_start[start] for start in sorted(by_start)]

    def _report(self, task: Task, chunk: Chunk) -> None:
        """Tell of each entrant's shared state, and of its first forfeit of each kind."""
        if task.quiet:
            return
        match = task.match
        for failure in chunk.failures:
            if self._is_news(match.entrants[failure.entrant].label, failure.cause):
                note = save_input(match, failure, task.folder)
                log.warning("Forfeit: %s%s", describe(match, failure), note)
        for label, names in chunk.shared_state.items():
            if not task.timed and self._is_news(label, "state"):  # A run's standings say it.
                log.warning("%s", describe_shared_state(label, names))

    def _is_news(self, label: str, topic: str) -> bool:
        is_news = (label, topic) not in self._reported
        self._reported.add((label, topic))
        return is_news


class _Work:
    """Tasks on their way: waiting, running, and then played but not yet settled."""

    def __init__(self, backend: Backend, tasks: Iterable[Task]) -> None:
        self.backend, self.waiting = backend, deque(task for task in tasks if task.games)
        self.running: dict[Future[Any], Task] = {}
        self._played: list[tuple[Task, Chunk, Failures]] = []
        self._total = self._left = sum(len(task.games) for task in self.waiting)
        self._last: dict[int, Chunk] = {}  # by match, without its result

    def keep_busy(self) -> bool:
        """Give each idle worker a chunk, and return whether any is at work."""
        workers = self.backend.full_size
        while self.waiting and len(self.running) < self.backend.size:
            task = self.waiting.popleft()
            size = _chunk_size(task, self._last.get(id(task.match)), self._left / workers)
            size = -(-min(size, -(-self._total // workers)) // task.unit) * task.unit
            self._left -= len(task.games)
            self._put_back(task, task.games[size:])
            task = replace(task, games=task.games[:size])
            known = {  # The explanations of other chunks' failures need not travel.
                key: failure if failure.game in task.games else Failure(*failure[:5])
                for key, failure in task.failures.items()
            }
            sent = replace(task, failures=known, tag=None)
            self.running[self.backend.submit("play", sent)] = task
        return bool(self.running)

    def _put_back(self, task: Task, games: range) -> None:
        if games:
            self.waiting.appendleft(replace(task, games=games))
            self._left += len(games)

    def collect(self, future: Future[Any]) -> tuple[Task, Chunk]:
        task, (chunk, failures) = self.running.pop(future), self.backend.result(future)
        self._put_back(task, task.games[len(chunk.games) :])
        self._last[id(task.match)] = replace(chunk, result=None)
        if chunk.games:
            self._played.append((task, chunk, failures))
        return task, chunk

    def settled(self) -> list[tuple[Task, Chunk]]:
        """Return the chunks that no earlier game can change any more; see `strikes.py`."""
        played, self._played, ready = sorted(self._played, key=lambda p: p[1].games.start), [], []
        for task, chunk, failures in played:
            if task.match.on_error == "forfeit" and self._has_earlier_games(task):
                self._played.append((task, chunk, failures))
            elif settle(task.failures, failures, chunk.games):
                ready.append((task, chunk))
            else:
                self._put_back(task, chunk.games)
        return ready

    def _has_earlier_games(self, task: Task) -> bool:
        unsettled = chain(self.running.values(), self.waiting)
        return any(
            t.failures is task.failures and t.games.start < task.games.start for t in unsettled
        )


def _finish_earlier(
    running: dict[Future[Any], Task], task: Task, chunk: Chunk
) -> Iterator[tuple[Task, Chunk]]:
    """Keep what the other workers finish soon, and then raise the earliest failure."""
    errors = [StrategyError(task.match, chunk.failures[0])]
    if chunk.games:
        yield task, chunk
    for future in wait(running, timeout=3).done:
        if future.exception() is None:
            other, _ = future.result()
            errors += [StrategyError(running[future].match, f) for f in other.failures]
            if other.games:
                yield running[future], other
    raise min(errors, key=lambda error: error.failure.game)


def _chunk_size(task: Task, last: Chunk | None, fair_share: float) -> int:
    """Return a second's worth of games, and less near the end so that workers finish together."""
    size: float = _FIRST_CHUNK
    if last:
        rate = len(last.games) / max(last.seconds, 1e-6)
        size = max(min(rate * _CHUNK_SECONDS, max(fair_share, rate / 20)), last.games_at_once)
    if task.keep_moves or task.match.has_users_bots:
        size = min(size, _LARGEST_LOG // task.match.longest_game)
    return max(1, int(min(size, _LARGEST_CHUNK)))


def _files_key(entrant: Entrant) -> str:
    """Return what decides the files that an entrant opens, or nothing if none are to be sought."""
    if entrant.kind or not may_open_files(entrant):  # A loaded or stored one has them already.
        return ""
    texts = [text for text in entrant.arguments.values() if "'" in text or '"' in text]
    return repr((entrant.target, entrant.class_name, texts, entrant.files))
