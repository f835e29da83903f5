"""Cutting tasks into chunks, sized by time, and keeping every worker busy with them."""

import logging
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace
from itertools import chain
from math import ceil
from typing import Any, NamedTuple

from takamatsu.arena.backends import Backend
from takamatsu.arena.jobs import Play
from takamatsu.arena.match import Failure, Failures, Match, StrategyError
from takamatsu.arena.strikes import settle
from takamatsu.arena.tasks import Chunk, Task
from takamatsu.errors import InputError
from takamatsu.plugins.entrants import Entrant
from takamatsu.plugins.folders import PluginFolders

log = logging.getLogger("takamatsu")

TICK = 0.2  # Waits are short, to notice changes to a cluster, and Ctrl-C on Windows.
_CHUNK_SECONDS = 1.0
_FIRST_CHUNK = 4096  # If that is too many, the watchdog hurries the worker.
_LARGEST_CHUNK = 1 << 15
_LARGEST_LOG = 1 << 22  # moves


def prepared(entrant: Entrant, backend: Backend, folders: PluginFolders) -> Entrant:
    """Return an entrant as a worker gets it, and see that its files are there."""
    placed = folders.placed(entrant, backend.is_away)
    if files := (placed.place.copy if placed.place else placed.data):
        backend.send(files)
    return placed


class _Running(NamedTuple):
    task: Task
    sent: Match  # whose entrants have their places


class Work:
    """Tasks on their way: waiting, running, and then played but not yet settled."""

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
        """Take a worker's answer. It is void if a plugin's files have since proved to be others."""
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
        return [entrant.place for entrant in now] != [entrant.place for entrant in sent.entrants]

    def _settled(self) -> list[tuple[Task, Chunk]]:
        """Return the chunks that no earlier game can change any more; see `strikes.py`."""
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
        """Keep what the other workers finish soon, and then raise the earliest failure."""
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
    """Return a second's worth of games, and less near the end so that workers finish together."""
    size: float = _FIRST_CHUNK
    if last:
        rate = len(last.games) / max(last.seconds, 1e-6)
        size = max(min(rate * _CHUNK_SECONDS, max(fair_share, rate / 20)), last.games_at_once)
    if task.keep_moves or task.match.has_users_bots:
        size = min(size, _LARGEST_LOG // task.match.longest_game)
    return max(1, int(min(size, _LARGEST_CHUNK)))
