"""Where tasks run: on this machine's workers, which stay warm. See also `cluster.py`."""

import os
import sys
import uuid
from abc import ABC, abstractmethod
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import Any

from takamatsu.arena.early import dismiss_unused, workers_not_ready
from takamatsu.arena.tasks import Caller
from takamatsu.arena.watchdog import Watchdog
from takamatsu.plugins.data import DataFiles


class _Job:
    """One of `--jobs`: a watchdog with its worker, and the thread in which it watches."""

    def __init__(self) -> None:
        self.watchdog, self.thread = Watchdog(), ThreadPoolExecutor(1, "takamatsu")
        self.future: Future[Any] | None = None

    @property
    def busy(self) -> bool:
        return self.future is not None and not self.future.done()

    def submit(self, method: str, *arguments: Any) -> Future[Any]:
        self.future = self.thread.submit(getattr(self.watchdog, method), *arguments)
        return self.future

    def dismiss(self) -> None:
        self.watchdog.kill(retire=True)
        self.thread.shutdown(wait=False, cancel_futures=True)


_warm: list[_Job] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_warm.clear)


def _idle_job() -> _Job:
    with suppress(IndexError):
        return _warm.pop()
    job = _Job()
    job.watchdog.start()
    return job


def dismiss_workers() -> None:
    """End the warm workers now. Otherwise loky ends them when Python exits."""
    dismiss_unused()
    while _warm:
        _warm.pop().dismiss()


class Backend(ABC):
    @property
    def size(self) -> int:
        return 1

    @property
    def full_size(self) -> int:
        """The size once every worker that is on its way has come."""
        return self.size

    @abstractmethod
    def submit(self, method: str, argument: Any) -> Future[Any]:
        """Call that method of a `Watchdog`. At most `size` tasks may be unfinished."""

    def send(self, files: DataFiles) -> None:  # noqa: B027
        """Make these files readable for the workers."""

    def result(self, future: Future[Any]) -> Any:
        return future.result()

    @abstractmethod
    def close(self) -> None: ...


class ThisProcess(Backend):
    """No worker and no watchdog, so that a debugger can stop the game."""

    def __init__(self) -> None:
        self.folder = str(Path.cwd())
        sys.path.append(self.folder)

    def submit(self, method: str, argument: Any) -> Future[Any]:
        from takamatsu.arena import worker

        future: Future[Any] = Future()
        if method == "play":
            future.set_result((worker.play(argument, True, in_process=True), argument.failures))
        else:
            future.set_result(worker.describe(argument, in_process=True))
        return future

    def close(self) -> None:
        from takamatsu.plugins.program import end_programs

        end_programs()
        sys.path.remove(self.folder)


class ThisMachine(Backend):
    def __init__(self, jobs: int, isolate: bool) -> None:
        folder = str(Path.cwd())
        self.caller = Caller(uuid.uuid4().hex, folder, (*sys.path, folder), isolate)
        self._wanted = jobs
        self.jobs = [_idle_job() for _ in range(self.size)]

    @property
    def size(self) -> int:
        return max(1, self._wanted - workers_not_ready())

    @property
    def full_size(self) -> int:
        return self._wanted

    def submit(self, method: str, argument: Any) -> Future[Any]:
        if all(job.busy for job in self.jobs):
            self.jobs.append(_idle_job())
        job = next(job for job in self.jobs if not job.busy)
        return job.submit(method, self.caller, argument)

    def close(self) -> None:
        idle = []
        for job in reversed(self.jobs):
            if job.busy:
                job.dismiss()
            else:
                job.submit("end_run")
                idle.append(job)
        while any(job.busy for job in idle):  # Programs get a moment to end.
            wait([job.future for job in idle if job.future], timeout=0.2)
        _warm.extend(idle)
