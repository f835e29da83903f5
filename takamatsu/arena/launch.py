"""Starting a worker's process with joblib's loky, which sends it jobs and reports its death.

Each worker has an executor to itself, since an executor can only be killed whole. This module
imports little, so that a command can start a worker before it loads the rest.
"""

import atexit
import gc
import multiprocessing
import os
import signal
import sys
import tempfile
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.util import Finalize
from pathlib import Path
from typing import Any, TypeVar

import joblib
from joblib.externals.loky import ProcessPoolExecutor

from takamatsu.errors import RunError
from takamatsu.plugins.shared_memory import HEARTBEAT_BYTES, batch_file, fill, mapped
from takamatsu.processes import ProcessGroup, kill_tree, one_thread_each, open_closed_streams

T = TypeVar("T")

FORKS = sys.platform == "linux"
"""Whether a worker's hosts are forks of it. On macOS, the system's libraries do not survive one."""

_SAFE_PATH = "PYTHONSAFEPATH"  # Without it, a random.py in the working folder replaces Python's.
_starting = threading.Lock()

# Between two jobs, loky replaces a worker whose memory has grown much. No game is affected.
warnings.filterwarnings("ignore", "A worker stopped while some jobs were given to the executor")


def default_jobs() -> int:
    """Return the `n_jobs` of `joblib.parallel_config`, or else the number of cores."""
    jobs = joblib.parallel.get_active_backend()[1] or -1
    return jobs if jobs > 0 else max(joblib.cpu_count() + 1 + jobs, 1)


class WorkerProcess:
    def __init__(self) -> None:
        home = Path(__file__).parents[2]
        here = Path.cwd()
        path = [entry for entry in sys.path if here == home or Path(entry).resolve() != here]
        open_closed_streams()
        try:
            shared = _new_heartbeat_file()
            files = shared, batch_file(shared)
            self.heartbeat = mapped(shared).cast("q")
            group = ProcessGroup(*files)
            self._tidy_up = Finalize(self, _tidy_up, (group, files), exitpriority=30)
            with _starting:
                with _environment_for_helpers():
                    self._executor = ProcessPoolExecutor(
                        1,
                        initializer=_begin,
                        initargs=([*path, str(home)], shared, FORKS, group.id, os.getpid()),
                        env=one_thread_each() | {"PYTHONHASHSEED": "0", _SAFE_PATH: "1"},
                    )
                with _ready_to_start():
                    self._started = self._executor.submit(int)
        except OSError as error:
            raise RunError(f"A worker could not start ({error}). Try fewer --jobs.") from None
        self._last: Future[Any] = self._started
        self._submitting = threading.Lock()

    @property
    def is_starting(self) -> bool:
        return not self._started.done()

    def submit(self, caller: object, job: Callable[[Any], T]) -> Future[T]:
        """Send a job to the worker, and return the future of its answer.

        If the worker dies, this call or the future raises `BrokenProcessPool`.
        """
        with self._submitting:
            self._last = self._executor.submit(_do, caller, job)
            return self._last

    def kill(self) -> None:
        with self._submitting:
            # Loky prints a traceback if it is killed with a job that it has not yet passed on.
            deadline = time.monotonic() + 1
            while not (self._last.running() or self._last.done()) and time.monotonic() < deadline:
                time.sleep(0.001)
            self._executor.shutdown(kill_workers=True)
        self._tidy_up()


def _new_heartbeat_file() -> Path:
    descriptor, name = tempfile.mkstemp(prefix="takamatsu-")
    os.close(descriptor)
    fill(Path(name), HEARTBEAT_BYTES)
    return Path(name)


def _tidy_up(group: ProcessGroup, files: tuple[Path, ...]) -> None:
    group.kill()
    for file in files:
        with suppress(OSError):
            file.unlink()


@contextmanager
def _environment_for_helpers() -> Iterator[None]:
    """Set environment variables, within the block, that silence the resource tracker processes.

    multiprocessing and loky start those to remove leftover semaphores after a kill. They start with
    the first executor, and take no settings but this process's environment.
    """
    from multiprocessing import resource_tracker

    changes = one_thread_each() | {_SAFE_PATH: "1", "PYTHONWARNINGS": "ignore"}
    before = {name: os.environ[name] for name in changes if name in os.environ}
    os.environ.update(changes)
    try:
        if sys.platform != "win32":
            resource_tracker.ensure_running()
        yield
    finally:
        for name in changes:
            del os.environ[name]
        os.environ.update(before)


@contextmanager
def _ready_to_start() -> Iterator[None]:
    """Let this process start a worker within the block: clear its daemon flag, and block Ctrl-C.

    The worker inherits the blocked signal. The daemon flag stays cleared afterwards.
    """
    multiprocessing.current_process().daemon = False  # Dask's are daemons, which have no children.
    with ExitStack() as undo:
        if sys.platform != "win32":  # Until the worker ignores Ctrl-C, it must not hear it.
            before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            undo.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
        yield


def _begin(path: list[str], heartbeat: Path, forks: bool, group: int, parent: int) -> None:
    """Initialize a new worker process: ignore Ctrl-C, join process `group`, and load the engine.

    `path` becomes `sys.path`, and `parent` is the parent's process id. `heartbeat` is the file in
    which the worker shows its progress. `forks` says whether it starts plugins by forking.
    """
    gc.disable()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    if sys.platform == "win32":
        threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    else:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
        with suppress(OSError):
            os.setpgid(0, group)
        if os.getppid() != parent:  # It died before there was a worker in the group to kill.
            os._exit(1)
    del os.environ[_SAFE_PATH]  # A program in Python must find its neighbours.
    sys.path[:] = path
    from takamatsu.arena import worker

    worker.begin(heartbeat, forks)
    atexit.register(_leave, os.getpid(), worker.end_last_run)
    gc.freeze()  # Collections need not look through numba's many objects again and again.
    gc.enable()


def _leave(pid: int, end_last_run: Callable[[], None]) -> None:
    """At a worker's exit, call `end_last_run` and then skip Python's slow shutdown.

    It does nothing unless this is process `pid`, since the worker's forks inherit this handler.
    """
    if os.getpid() == pid:
        end_last_run()
        os._exit(0)


def _end_with(parent: int) -> None:
    import psutil

    with suppress(psutil.Error):
        psutil.Process(parent).wait()
    for child in psutil.Process().children():
        kill_tree(child.pid)
    os._exit(1)


def _do(caller: Any, job: Callable[[Any], T]) -> T:
    """In the worker process, run `job` for the run `caller`, and return its result.

    This only forwards to `worker.do`, which the parent cannot import without loading numba.
    """
    from takamatsu.arena import worker

    return worker.do(caller, job)
