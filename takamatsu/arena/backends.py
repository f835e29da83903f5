"""Where tasks run: on this machine's workers, which stay warm, or on a Dask cluster."""

import atexit
import os
import sys
import threading
import uuid
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

from takamatsu.arena.tasks import Caller
from takamatsu.arena.watchdog import Watchdog
from takamatsu.errors import InputError, RunError, missing_extra
from takamatsu.version import PLAY_VERSION, VERSION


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


@atexit.register
def dismiss_workers() -> None:
    while _warm:
        _warm.pop().dismiss()


class Backend(Protocol):
    size: int

    def submit(self, method: str, argument: Any) -> Future[Any]:
        """Call `describe` or `play` of a `Watchdog`. At most `size` tasks may be unfinished."""

    def close(self) -> None: ...


class ThisProcess:
    """No worker and no watchdog, so that a debugger can stop the game."""

    size = 1

    def __init__(self) -> None:
        sys.path.append(str(Path.cwd()))

    def submit(self, method: str, argument: Any) -> Future[Any]:
        from takamatsu.arena import worker

        future: Future[Any] = Future()
        if method == "play":
            future.set_result((worker.play(argument, {}, one_by_one=True), argument.failures))
        else:
            future.set_result(worker.describe(argument))
        return future

    def close(self) -> None:
        sys.path.pop()


class ThisMachine:
    def __init__(self, jobs: int) -> None:
        folder = str(Path.cwd())
        self.caller = Caller(uuid.uuid4().hex, folder, (*sys.path, folder))
        self.jobs = [_idle_job() for _ in range(jobs)]
        self.size = jobs

    def submit(self, method: str, argument: Any) -> Future[Any]:
        job = next(job for job in self.jobs if not job.busy)
        return job.submit(method, self.caller, argument)

    def close(self) -> None:
        for job in reversed(self.jobs):
            if job.busy:
                job.dismiss()
            else:
                _warm.append(job)


class Cluster:
    """Each of the cluster's threads watches a worker process, just as a local job does."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise missing_extra("--scheduler", "cluster") from None
        try:
            self.client = Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"--scheduler {address}: no Dask scheduler answers ({error}). Start one with "
                "`dask scheduler`, and give its address as tcp://HOST:PORT."
            ) from None
        self.executor = self.client.get_executor(pure=False, retries=0)
        self.caller = Caller(uuid.uuid4().hex)
        try:
            self._check_workers(address)
        except BaseException:
            self.close()
            raise

    def _check_workers(self, address: str) -> None:
        def version() -> str:  # Nested, so that it travels whole to a worker without takamatsu.
            try:
                import takamatsu.version as there
            except ImportError:
                return "none"
            return f"{there.VERSION}/{there.PLAY_VERSION}"

        try:
            self.client.wait_for_workers(1, timeout=30)
        except TimeoutError:
            raise RunError(
                f"The cluster has no workers. Start some: dask worker {address}"
            ) from None
        for worker, theirs in self.client.run(version).items():
            _check_version(worker, theirs, _RELEASE)
        self.size = sum(self.client.nthreads().values())

    def submit(self, method: str, argument: Any) -> Future[Any]:
        return self.executor.submit(_on_node, _RELEASE, method, self.caller, argument)

    def close(self) -> None:
        self.executor.shutdown(wait=False)
        self.client.close()


_RELEASE = f"{VERSION}/{PLAY_VERSION}"
_node = threading.local()


def _check_version(worker: str, theirs: str, ours: str) -> None:
    if theirs != ours:
        raise RunError(
            f"The Dask worker {worker} has takamatsu {theirs}, and this machine has {ours} "
            "(version/play version). Install the same one on both."
        )


def _on_node(release: str, method: str, *arguments: Any) -> Any:
    _check_version("that joined the cluster", _RELEASE, release)
    if not hasattr(_node, "watchdog"):
        _node.watchdog = Watchdog()
    return getattr(_node.watchdog, method)(*arguments)
