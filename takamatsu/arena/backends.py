"""Backends run jobs on workers. Those here use this machine; `cluster.py` has one for Dask.

Worker processes are kept alive between calls. Each has a watchdog, which sends it jobs, and finds
out which strategy hung or crashed.
"""

import os
import sys
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

from takamatsu.arena.early import dismiss_unused, new_worker, workers_not_ready
from takamatsu.arena.jobs import EndRun, Job, Play
from takamatsu.arena.launch import WorkerProcess
from takamatsu.arena.match import Failure, Failures, failure_in
from takamatsu.arena.tasks import Caller, Chunk, Task
from takamatsu.engine.heartbeat import (
    COMPILING,
    HURRY,
    IDLE,
    LOADING,
    MANY_GAMES,
    MOVE,
    NUMBER,
    ONE_GAME,
    PHASE,
    PULSE,
    SEAT,
)
from takamatsu.errors import InputError, RunError
from takamatsu.plugins.data import DataFiles
from takamatsu.plugins.entrants import Surroundings
from takamatsu.plugins.shared_memory import GRACE, KILLED, WAITS_FOR
from takamatsu.processes import kill_tree

T = TypeVar("T")

_TICK = 0.01
LOADING_SECONDS = 300.0
_OTHER_SECONDS = 300.0  # for starting, compiling and all else that is no strategy's doing
_MOST_ACCIDENTS = 3  # in one job
_SECONDS_TO_NOTICE = 3.0  # for a worker, that the process which it waits for has been killed
HURRY_SECONDS = 2.0
"""After this long a worker starts no more games of a chunk, so little is ever unsaved."""

_SECONDS_TO_STOP = 1.0  # for the games under way, so that their bots can end as usual


class _WorkerLost(Exception):
    """Raised when a worker has died or hung. `heartbeat` holds what it last wrote there."""

    def __init__(self, has_hung: bool, heartbeat: list[int]) -> None:
        self.has_hung = has_hung
        self.heartbeat = heartbeat


class Watchdog:
    """Runs jobs in one worker process, and kills the worker or a bot's process if it hangs.

    Attributes:
        caller: Identifies the run that the worker last served. It is None once that run is ended.
        in_a_hurry: Set it to have the worker return its finished games as soon as it can.
    """

    def __init__(self) -> None:
        self._worker: WorkerProcess | None = None
        self._retired = False
        self.caller: Caller | None = None
        self.in_a_hurry = False

    def start(self) -> WorkerProcess:
        if self._retired:
            raise RunError("The worker was stopped.")
        self._worker = self._worker or new_worker()
        return self._worker

    def kill(self, retire: bool = False) -> None:
        self._retired |= retire
        worker = self._worker
        self._worker = None
        if worker:
            worker.kill()

    def end_run(self) -> None:
        """Have the worker stop the plugins and external programs of its last run."""
        with suppress(_WorkerLost, RunError):
            if self._worker and self.caller:
                self._watch(self.caller, EndRun(), LOADING_SECONDS)
        self.caller = None
        self.in_a_hurry = False

    def do(self, caller: Caller, job: Job[T]) -> T:
        """Run `job` in the worker process, for the run `caller`, and return its result.

        If the worker dies or hangs, try again in a new one. Raise a RunError if that keeps
        happening.
        """
        if isinstance(job, Play):
            return cast(T, self._play(caller, job.task))
        for _ in range(_MOST_ACCIDENTS):
            with suppress(_WorkerLost):
                return self._watch(caller, job, LOADING_SECONDS)
        raise _lost_too_often("")

    def _play(self, caller: Caller, task: Task) -> tuple[Chunk, Failures]:
        """Have the worker play a task's games, and return (their results, all known failures).

        If the worker dies or hangs, the games begin again in a new one. A hang in a built-in's move
        counts as that strategy's timeout.
        """
        match = task.match
        stopped_by: tuple[Failure, ...] = ()
        notices: list[str] = []
        while task.games:
            try:
                chunk, failures = self._watch(caller, Play(task), match.move_timeout)
            except _WorkerLost as lost:
                failure = _blame(task, lost)
            else:
                notices += chunk.notices
                shown = chunk.failures or stopped_by
                return replace(chunk, failures=shown, notices=tuple(notices)), failures
            if failure is None:
                notices.append(f"A worker was lost. Games from {task.games.start} on begin again.")
                if len(notices) > _MOST_ACCIDENTS:
                    raise _lost_too_often(f" near game {task.games.start}, with no move at fault")
            elif match.on_error == "forfeit":
                task.failures[failure.game, failure.seat] = failure
            else:  # The games before it are played again, to be kept.
                stopped_by = (failure,)
                kept = failure.game - task.games.start
                task = replace(task, games=task.games[: kept - kept % task.unit])
        return Chunk(task.games, failures=stopped_by), task.failures

    def _watch(self, caller: Caller, job: Job[T], move_timeout: float) -> T:
        """Have the worker do a job, and return its answer.

        If the worker dies, or its heartbeat stops for too long, kill it and raise `_WorkerLost`.
        """
        worker = self.start()
        self.caller = caller
        heartbeat = worker.heartbeat
        heartbeat[HURRY] = 0
        heartbeat[PHASE] = IDLE
        heartbeat[NUMBER] = -1
        has_hung = True
        try:
            answer = worker.submit(caller, job)
            if self._wait_while_alive(answer, heartbeat, move_timeout):
                return answer.result()
        except BrokenExecutor:
            has_hung = False
        except (InputError, RunError) as error:
            raise error from None  # The worker's traceback would only bury the message.
        last_seen = heartbeat.tolist()
        self.kill()
        raise _WorkerLost(has_hung, last_seen)

    def _wait_while_alive(
        self, answer: Future[Any], heartbeat: memoryview, move_timeout: float
    ) -> bool:
        """Wait for the future `answer`. Return True once it is done, or False if the worker hangs.

        The worker shows its progress in the shared memory `heartbeat`. If it waits too long for a
        bot's process (`move_timeout` seconds, for a move), that process is killed.

        Time is counted in ticks, so that a suspended run or a sleeping laptop is no timeout.
        """
        tick = min(_TICK, move_timeout / 2)
        limits = {ONE_GAME: move_timeout, MANY_GAMES: move_timeout, LOADING: LOADING_SECONDS}
        seen = None
        stuck = playing = 0.0
        while not wait([answer], timeout=tick).done:
            phase = IDLE if heartbeat[COMPILING] else heartbeat[PHASE]
            stuck = stuck + tick if seen == (heartbeat[PULSE], phase) else 0.0
            seen = heartbeat[PULSE], phase
            if phase in (ONE_GAME, MANY_GAMES):
                playing += tick
            heartbeat[HURRY] = playing > HURRY_SECONDS or self.in_a_hurry
            if stuck > limits.get(phase, _OTHER_SECONDS) + heartbeat[GRACE]:
                late = heartbeat[WAITS_FOR]
                if late in (0, heartbeat[KILLED]):
                    return False
                heartbeat[KILLED] = late
                stuck -= _SECONDS_TO_NOTICE
                kill_tree(late)
        return True


def _blame(task: Task, lost: _WorkerLost) -> Failure | None:
    """Return a timeout `Failure` if the `lost` worker hung in a built-in strategy's move.

    Return None if it crashed, or hung anywhere else.
    """
    game, seat, move = (lost.heartbeat[field] for field in (NUMBER, SEAT, MOVE))
    is_playing = lost.heartbeat[PHASE] in (ONE_GAME, MANY_GAMES) and game in task.games
    if not (lost.has_hung and is_playing):
        return None
    entrant = int(task.match.schedule.entrants_at(np.array([game]))[0, seat])
    if task.match.entrants[entrant].origin != "built-in":
        return None
    return failure_in(task.match, Failure(game, seat, move, entrant, "timeout"))


def _lost_too_often(where: str) -> RunError:
    return RunError(
        f"A worker was lost again and again{where}. The machine may be short of memory; try fewer "
        "--jobs."
    )


class _Lane:
    """One of the `--jobs` workers, with the thread that sends it jobs and watches it for hangs."""

    def __init__(self) -> None:
        self.watchdog = Watchdog()
        self.thread = ThreadPoolExecutor(1, "takamatsu")
        self.future: Future[Any] | None = None

    @property
    def busy(self) -> bool:
        return self.future is not None and not self.future.done()

    def submit(self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        self.future = self.thread.submit(function, *arguments)
        return self.future

    def dismiss(self) -> None:
        self.watchdog.kill(retire=True)
        self.thread.shutdown(wait=False, cancel_futures=True)


_warm: list[_Lane] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_warm.clear)


def _idle_lane() -> _Lane:
    with suppress(IndexError):
        return _warm.pop()
    lane = _Lane()
    lane.watchdog.start()
    return lane


def dismiss_workers() -> None:
    """End the workers that are kept alive between calls. Otherwise they end when Python exits."""
    dismiss_unused()
    while _warm:
        _warm.pop().dismiss()


class Backend(ABC):
    is_away = False  # whether its workers are on other machines

    @property
    def size(self) -> int:
        return 1

    @property
    def full_size(self) -> int:
        """Return the number of workers that there will be once all have started."""
        return self.size

    @abstractmethod
    def submit(self, job: Job[Any]) -> Future[Any]:
        """Give a job to an idle worker, and return the future of its answer.

        At most `size` jobs may be unfinished.
        """

    def send(self, files: DataFiles) -> None:  # noqa: B027
        """Make these files readable for the workers."""

    def result(self, future: Future[Any]) -> Any:
        return future.result()

    @abstractmethod
    def close(self) -> None: ...


class ThisProcess(Backend):
    """A backend for debugging, which runs jobs in the calling process with no timeout."""

    def __init__(self) -> None:
        from takamatsu.arena.worker import Worker

        self._worker = Worker(None)
        self._folder = str(Path.cwd())
        sys.path.append(self._folder)

    def submit(self, job: Job[Any]) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(job(self._worker))
        return future

    def close(self) -> None:
        self._worker.end_run()
        with suppress(ValueError):
            sys.path.remove(self._folder)


class ThisMachine(Backend):
    def __init__(self, jobs: int, isolate: bool) -> None:
        self.caller = Caller(uuid.uuid4().hex, Surroundings.of_this_process(), isolate)
        self._wanted = jobs
        self.lanes = [_idle_lane() for _ in range(self.size)]

    @property
    def size(self) -> int:
        return max(1, self._wanted - workers_not_ready())

    @property
    def full_size(self) -> int:
        return self._wanted

    def submit(self, job: Job[Any]) -> Future[Any]:
        if all(lane.busy for lane in self.lanes):
            self.lanes.append(_idle_lane())
        lane = next(lane for lane in self.lanes if not lane.busy)
        return lane.submit(lane.watchdog.do, self.caller, job)

    def close(self) -> None:
        for lane in self.lanes:
            lane.watchdog.in_a_hurry = True
        wait([lane.future for lane in self.lanes if lane.future], timeout=_SECONDS_TO_STOP)
        idle = []
        for lane in reversed(self.lanes):
            if lane.busy:
                lane.dismiss()
            else:
                lane.submit(lane.watchdog.end_run)
                idle.append(lane)
        while any(lane.busy for lane in idle):
            wait([lane.future for lane in idle if lane.future], timeout=0.2)
        _warm.extend(idle)
