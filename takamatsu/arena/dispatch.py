"""The arena has workers load entrants and play games, here or on a cluster.

It cuts each task into chunks, sized by the time that they take, and keeps every worker busy.
"""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from itertools import chain
from math import ceil
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from takamatsu.arena.backends import Backend, ThisMachine, ThisProcess
from takamatsu.arena.cluster import Cluster
from takamatsu.arena.jobs import Collect, Describe, Job, Play
from takamatsu.arena.launch import default_jobs
from takamatsu.arena.match import (
    Failure,
    Failures,
    Match,
    StrategyError,
    describe,
    describe_shared_state,
    save_input,
    settle,
)
from takamatsu.arena.tasks import Chunk, Task
from takamatsu.errors import InputError
from takamatsu.plugins.attachments import with_declared_files
from takamatsu.plugins.entrants import Entrant, sort_out
from takamatsu.plugins.failures import without_paths
from takamatsu.plugins.folders import PluginFolders

log = logging.getLogger("takamatsu")

T = TypeVar("T")

_GAMES_TO_SEARCH = 4096  # for the first game of each plugin

TICK = 0.2  # Waits are short, to notice changes to a cluster, and Ctrl-C on Windows.
_CHUNK_SECONDS = 1.0
_FIRST_CHUNK = 4096  # If that is too many, the watchdog hurries the worker.
_LARGEST_CHUNK = 1 << 15
_LARGEST_LOG = 1 << 22  # moves


class Arena:
    """A context manager that provides worker processes, here or on a cluster, to play games on.

    Args:
        copies: A folder. If given, each plugin's folder is copied into it, and the plugin runs in
            that copy.
    """

    def __init__(
        self,
        jobs: int | None = None,
        scheduler: str | None = None,
        in_process: bool = False,
        isolate: bool = False,
        copies: Path | None = None,
    ) -> None:
        self.folders = PluginFolders(copies)
        if in_process:
            self.backend: Backend = ThisProcess()
        elif scheduler:
            self.backend = Cluster(scheduler, isolate, self.folders.hear_from_node)
        else:
            self.backend = ThisMachine(jobs or default_jobs(), isolate)
        self.isolate = isolate
        self._reported: set[tuple[str, str]] = set()
        self._played_at_home: set[int] = set()  # the ids of those plugins' folders

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with closing(self.folders):
            self.backend.close()
            if "_at_home" in vars(self):
                self._at_home.close()

    @cached_property
    def _at_home(self) -> Backend:
        """Return a backend with one local worker, for use when the games are played on a cluster.

        Plugins run there first, to find out which files they read and so must be sent along.
        """
        return ThisMachine(1, self.isolate)

    def load(self, entrants: Sequence[Entrant]) -> tuple[Entrant, ...]:
        """Load the entrants in workers, and return them with their parameters filled in.

        Raise an InputError if one fails to load. A folder's files without a strategy are skipped.
        """
        field = sort_out(entrants, self.try_loading(entrants))
        for error in field.broken.values():
            raise error
        return field.require_entrants()

    def try_loading(self, entrants: Sequence[Entrant]) -> list[Entrant | InputError]:
        """Load each strategy in a worker, and return a list with one result for each.

        A result is the entrant with its parameters filled in, or the InputError if it does not
        load.
        """
        if self.backend.is_away:
            self._describe([e for e in entrants if e.origin == "file"], self._at_home)
        return self._describe(entrants, self.backend)

    def _describe(
        self, entrants: Sequence[Entrant], backend: Backend
    ) -> list[Entrant | InputError]:
        sent = [prepared(entrant, backend, self.folders) for entrant in entrants]
        answers = list(_ask_each(backend, map(Describe, sent)))
        self.folders.update(in_game=False)
        if [prepared(e, backend, self.folders).location for e in entrants] != [
            e.location for e in sent
        ]:
            return self._describe(entrants, backend)
        return [self._as_loaded(*pair) for pair in zip(entrants, answers)]

    def _as_loaded(self, named: Entrant, answer: Entrant | InputError) -> Entrant | InputError:
        if isinstance(answer, InputError):
            return answer
        loaded = replace(answer, data=named.data, opened=named.opened, location=None)
        try:
            return loaded if named.opened else with_declared_files(loaded)
        except InputError as error:
            return InputError(f"{named.label}: {without_paths(str(error), named)}")

    def collect_each(self, works: Iterable[Callable[[], Iterable[Any]]]) -> Iterator[list[Any]]:
        """Call each of `works` once, in parallel on the workers, and yield their results in order.

        The result of each function is a list of all that it yielded.
        """
        return _ask_each(self.backend, map(Collect, works))

    def play(self, tasks: Iterable[Task]) -> Iterator[tuple[Task, Chunk]]:
        """Play the tasks, and yield each chunk of games with its task as it arrives.

        Raise a StrategyError if a strategy fails in a match that allows no forfeits.
        """
        at_home = []
        others = []
        for task in (task for task in tasks if task.games):
            count = self._games_at_home(task) if self.backend.is_away else 0
            at_home += [replace(task, games=task.games[:count])] if count else []
            others.append(replace(task, games=task.games[count:]))
        if at_home:
            yield from self._play_on(self._at_home, at_home)
        yield from self._play_on(self.backend, others)

    def _play_on(self, backend: Backend, tasks: list[Task]) -> Iterator[tuple[Task, Chunk]]:
        for task, chunk in Work(backend, self.folders, tasks).chunks():
            self._report(task, chunk)
            yield task, chunk

    def _games_at_home(self, task: Task) -> int:
        """Return how many of a task's first games to play on this machine, not on the cluster.

        They are enough for each plugin that has not yet played here to play once. That shows which
        files it reads, which must be sent to the cluster. Return 0 if one of them does not load
        here.
        """
        entrants = task.match.entrants
        folders = {n: id(self.folders.of(e)) for n, e in enumerate(entrants) if e.origin == "file"}
        new = [number for number, folder in folders.items() if folder not in self._played_at_home]
        self._played_at_home.update(folders.values())
        loaded = self._describe([entrants[number] for number in new], self._at_home) if new else []
        if not loaded or any(isinstance(answer, InputError) for answer in loaded):
            return 0  # It may need a library that only the cluster has.
        seating = task.match.schedule.entrants_at(np.array(task.games[:_GAMES_TO_SEARCH]))
        count = max(int((seating == number).any(axis=1).argmax()) + 1 for number in new)
        return count + -count % task.unit

    def results(self, task: Task) -> list[Any]:
        """Play a task's games, and return a list with one result for each chunk, in game order.

        A chunk is a range of games that one worker played. Its result is what `task.finish`
        returns.
        """
        by_start = {chunk.games.start: chunk.result for _, chunk in self.play([task])}
        return [by_start[start] for start in sorted(by_start)]

    def _report(self, task: Task, chunk: Chunk) -> None:
        """Log the warnings that came with a worker's results, each only once.

        They tell of games played again, forfeits, and plugins that change their global variables.
        Forfeits are logged once for each entrant and cause. A `quiet` task tells only of games
        played again.
        """
        for notice in chunk.notices:
            if self._is_news(notice, "notice"):
                log.warning("%s", notice)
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


def _ask_each(backend: Backend, jobs: Iterable[Job[T]]) -> Iterator[T]:
    """Run these jobs on all the workers at once, and yield their answers in the jobs' order."""
    waiting = deque(jobs)
    futures = deque[Future[Any]]()
    while waiting or futures:
        running = [future for future in futures if not future.done()]
        if waiting and len(running) < backend.size:
            futures.append(backend.submit(waiting.popleft()))
        elif futures[0].done():
            yield backend.result(futures.popleft())
        else:
            wait(running, TICK, FIRST_COMPLETED)


def prepared(entrant: Entrant, backend: Backend, folders: PluginFolders) -> Entrant:
    """Make a strategy's files available to the backend's workers, and return the entrant to send.

    For a plugin, the returned entrant has its `location` set to the folder in which it will run.
    """
    placed = folders.placed(entrant, backend.is_away)
    if files := (placed.location.copy if placed.location else placed.data):
        backend.send(files)
    return placed


class _Running(NamedTuple):
    task: Task
    sent: Match  # whose entrants have their `location`


class Work:
    """Splits tasks into chunks of games, hands them to a backend's workers, and collects them."""

    def __init__(self, backend: Backend, folders: PluginFolders, tasks: Iterable[Task]) -> None:
        self._backend = backend
        self._folders = folders
        self._waiting = deque(task for task in tasks if task.games)
        self._running: dict[Future[Any], _Running] = {}
        self._played: list[tuple[Task, Chunk, Failures]] = []
        self._total = self._left = sum(len(task.games) for task in self._waiting)
        self._last: dict[int, Chunk] = {}  # by match, without its result

    def chunks(self) -> Iterator[tuple[Task, Chunk]]:
        """Yield the games in chunks as they arrive. Raise if a strategy stops its match."""
        while self._keep_busy():
            for future in wait(self._running, TICK, FIRST_COMPLETED).done:
                task, chunk = self._collect(future)
                if task.match.on_error == "stop" and chunk.failures:
                    yield from self._finish_earlier(task, chunk)
                settled = self._settled()
                self._keep_busy()  # before the caller takes its time over the chunks
                yield from settled

    def _keep_busy(self) -> bool:
        """Give each idle worker a chunk, and return whether any is at work."""
        workers = self._backend.full_size
        while self._waiting and len(self._running) < self._backend.size:
            task = self._waiting.popleft()
            size = _chunk_size(task, self._last.get(id(task.match)), self._left / workers)
            size = min(size, ceil(self._total / workers))
            size += -size % task.unit
            self._left -= len(task.games)
            self._put_back(task, task.games[size:])
            self._submit(replace(task, games=task.games[:size]))
        return bool(self._running)

    def _submit(self, task: Task) -> None:
        known = {  # The explanations of other chunks' failures need not travel.
            key: failure if failure.game in task.games else Failure(*failure[:5])
            for key, failure in task.failures.items()
        }
        match = self._as_sent(task.match)
        job = Play(replace(task, match=match, failures=known, tag=None))
        self._running[self._backend.submit(job)] = _Running(task, match)

    def _as_sent(self, match: Match) -> Match:
        entrants = (prepared(entrant, self._backend, self._folders) for entrant in match.entrants)
        return replace(match, entrants=tuple(entrants))

    def _put_back(self, task: Task, games: range) -> None:
        if games:
            self._waiting.appendleft(replace(task, games=games))
            self._left += len(games)

    def _collect(self, future: Future[Any]) -> tuple[Task, Chunk]:
        """Return (task, results) from a worker's finished `future`, and requeue unplayed games.

        If a plugin's files were edited meanwhile, the results are empty and all games are requeued.
        """
        task, sent = self._running.pop(future)
        try:
            chunk, failures = self._backend.result(future)
        except InputError:  # A plugin that does not load may have been half edited.
            if not self._has_moved(task.match, sent):
                raise
            chunk = Chunk(task.games[:0])
            failures = {}
        if self._has_moved(task.match, sent):
            log.info("Games from %s on are played again.", task.games.start)
            chunk = Chunk(task.games[:0])
        else:
            self._last[id(task.match)] = replace(chunk, result=None)
        self._put_back(task, task.games[len(chunk.games) :])
        if chunk.games:
            self._played.append((task, chunk, failures))
        return task, chunk

    def _has_moved(self, match: Match, sent: Match) -> bool:
        self._folders.update(in_game=True)
        now = self._as_sent(match).entrants
        return [entrant.location for entrant in now] != [
            entrant.location for entrant in sent.entrants
        ]

    def _settled(self) -> list[tuple[Task, Chunk]]:
        """Remove and return the played (task, chunk) pairs whose results are now final.

        A chunk is final once no failure in an earlier game can disqualify one of its entrants. One
        that was played with the wrong entrants disqualified is queued again; see `match.py`.
        """
        played = sorted(self._played, key=lambda entry: entry[1].games.start)
        self._played = []
        ready = []
        for task, chunk, failures in played:
            if task.match.on_error == "forfeit" and self._has_earlier_games(task):
                self._played.append((task, chunk, failures))
            elif settle(task.failures, failures, chunk.games):
                ready.append((task, chunk))
            else:
                log.info(
                    "Games from %s on are played again, for a disqualification.", chunk.games[0]
                )
                self._put_back(task, chunk.games)
        return ready

    def _has_earlier_games(self, task: Task) -> bool:
        unsettled = chain((running.task for running in self._running.values()), self._waiting)
        return any(
            other.failures is task.failures and other.games.start < task.games.start
            for other in unsettled
        )

    def _finish_earlier(self, task: Task, chunk: Chunk) -> Iterator[tuple[Task, Chunk]]:
        """Wind up after a strategy failed in `chunk`, in a match that allows no forfeits.

        Yield the games of that chunk and of those that finish within three seconds, so that they
        can be saved. Then raise a StrategyError for the failure in the earliest game.
        """
        answers = [(task, chunk)]
        for future in wait(self._running, timeout=3).done:
            if future.exception() is None:
                answers.append(self._collect(future))
        for task, chunk in answers:
            if chunk.games:
                yield task, replace(chunk, failures=())
        errors = (StrategyError(task.match, f) for task, chunk in answers for f in chunk.failures)
        raise min(errors, key=lambda error: error.failure.game)


def _chunk_size(task: Task, last: Chunk | None, fair_share: float) -> int:
    """Return how many games to give a worker next: about a second's worth at the speed of `last`.

    `fair_share` is the number of games left for each worker. Near the end it limits the size, so
    that the workers finish together. With no `last`, the size is a fixed guess.
    """
    size: float = _FIRST_CHUNK
    if last:
        rate = len(last.games) / max(last.seconds, 1e-6)
        size = max(min(rate * _CHUNK_SECONDS, max(fair_share, rate / 20)), last.games_at_once)
    if task.keep_moves or task.match.has_users_bots:
        size = min(size, _LARGEST_LOG // task.match.longest_game)
    return max(1, int(min(size, _LARGEST_CHUNK)))
