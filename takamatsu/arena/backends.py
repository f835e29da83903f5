"""Where tasks run: on this machine's workers, which stay warm. See also `cluster.py`."""

import os
import sys
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from takamatsu.arena.early import dismiss_unused, workers_not_ready
from takamatsu.arena.jobs import Job
from takamatsu.arena.tasks import Caller
from takamatsu.arena.watchdog import Watchdog
from takamatsu.plugins.data import DataFiles
from takamatsu.plugins.entrants import Surroundings

T = TypeVar("T")

_SECONDS_TO_STOP = 1.0  # for the games under way, so that their bots can end as usual


class _Lane:
    """One of `--jobs`: a watchdog with its worker, and the thread in which it watches."""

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
    """End the warm workers now. Otherwise loky ends them when Python exits."""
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
        """The size once every worker that is on its way has come."""
        return self.size

    @abstractmethod
    def submit(self, job: Job[Any]) -> Future[Any]:
        """Give a job to an idle worker. At most `size` may be unfinished."""

    def send(self, files: DataFiles) -> None:  # noqa: B027
        """Make these files readable for the workers."""

    def result(self, future: Future[Any]) -> Any:
        return future.result()

    @abstractmethod
    def close(self) -> None: ...


class ThisProcess(Backend):
    """Runs jobs in this process and with no timeout, so that a debugger can stop them."""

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
