"""A worker's process, which joblib's loky starts, feeds and reports the death of.

Each worker has an executor to itself, since an executor can only be killed whole. This module
imports little, so that a command can start a worker before it loads the rest.
"""

import atexit
import gc
import math
import multiprocessing
import os
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.util import Finalize
from pathlib import Path
from typing import Any

import joblib
from joblib.externals.loky import ProcessPoolExecutor, process_executor

from takamatsu.errors import RunError
from takamatsu.plugins.watch import SHARED_BYTES, open_shared
from takamatsu.processes import ProcessGroup, kill_tree, open_closed_streams

_ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_SAFE_PATH = "PYTHONSAFEPATH"  # Without it, a random.py in the working folder replaces Python's.
_starting = threading.Lock()


def default_jobs() -> int:
    """Return the `n_jobs` of `joblib.parallel_config`, or else the number of cores."""
    jobs = joblib.parallel.get_active_backend()[1] or -1
    return jobs if jobs > 0 else max(joblib.cpu_count() + 1 + jobs, 1)


class WorkerProcess:
    def __init__(self) -> None:
        home, here = Path(__file__).parents[2], Path.cwd()
        path = [entry for entry in sys.path if here == home or Path(entry).resolve() != here]
        threads = {name: "1" for name in _ONE_THREAD if name not in os.environ}
        open_closed_streams()
        try:
            shared = _new_shared_file()
            (self.heartbeat, _), group = open_shared(shared), ProcessGroup()
            self._tidy_up = Finalize(self, _tidy_up, (group, Path(shared)), exitpriority=30)
            with _ready_to_start(threads):
                self._executor = ProcessPoolExecutor(
                    1,
                    initializer=_begin,
                    initargs=([*path, str(home)], shared, group.id, os.getpid()),
                    env=threads | {"PYTHONHASHSEED": "0", _SAFE_PATH: "1"},
                )
                self._started = self._executor.submit(int)
        except OSError as error:
            raise RunError(f"A worker could not start ({error}). Try fewer --jobs.") from None
        self._last: Future[Any] = self._started
        self._submitting = threading.Lock()

    @property
    def is_starting(self) -> bool:
        return not self._started.done()

    def submit(self, *job: Any) -> Future[Any]:
        """Have it call `worker.do`. If it dies, this or the future raises `BrokenProcessPool`."""
        with self._submitting:
            self._last = self._executor.submit(_do, *job)
            return self._last

    def kill(self) -> None:
        with self._submitting:
            # Loky prints a traceback if it is killed with a job that it has not yet passed on.
            deadline = time.monotonic() + 1
            while not (self._last.running() or self._last.done()) and time.monotonic() < deadline:
                time.sleep(0.001)
            self._executor.shutdown(kill_workers=True)
        self._tidy_up()


def _new_shared_file() -> str:
    descriptor, name = tempfile.mkstemp(prefix="takamatsu-")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(bytes(SHARED_BYTES))  # On a full disk, a sparse file would crash a host.
    except OSError as error:
        Path(name).unlink()
        raise RunError(
            f"{Path(name).parent}: cannot be written ({error.strerror}). Free some space, or name "
            "another folder in TMPDIR."
        ) from None
    return name


def _tidy_up(group: ProcessGroup, heartbeat: Path) -> None:
    group.kill()
    with suppress(OSError):
        heartbeat.unlink()


@contextmanager
def _ready_to_start(environment: dict[str, str]) -> Iterator[None]:
    """Put this process in the state that loky needs and that its children should inherit."""
    with _starting, ExitStack() as undo:
        _start_trackers(environment)
        process = multiprocessing.current_process()
        undo.callback(setattr, process, "daemon", process.daemon)
        process.daemon = False  # Dask's workers are daemons, which may have no children.
        if sys.platform != "win32":  # Until the worker ignores Ctrl-C, it must not hear it.
            before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            undo.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
        yield


def _start_trackers(environment: dict[str, str]) -> None:
    """Start the helpers that remove loky's semaphores after a kill, and have them do so quietly.

    They take no settings but this process's environment.
    """
    from multiprocessing import resource_tracker

    from joblib.externals.loky.backend import resource_tracker as lokys_tracker

    changes = environment | {_SAFE_PATH: "1", "PYTHONWARNINGS": "ignore"}
    before = {name: os.environ[name] for name in changes if name in os.environ}
    os.environ.update(changes)
    try:
        lokys_tracker.ensure_running()
        if sys.platform != "win32":
            resource_tracker.ensure_running()
    finally:
        for name in changes:
            del os.environ[name]
        os.environ.update(before)


def _begin(path: list[str], heartbeat: str, group: int, parent: int) -> None:
    """Make a new process a worker. It imports this very package, and nothing of the user's."""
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
    # Loky would take compiled code and caches for a leak, and replace the worker in mid-run.
    vars(process_executor).update(_MAX_MEMORY_LEAK_SIZE=math.inf)
    from takamatsu.arena import worker

    worker.begin(heartbeat)
    atexit.register(os._exit, 0)  # There is nothing to save, and the parent waits for this.
    gc.freeze()  # Collections need not look through numba's many objects again and again.
    gc.enable()


def _end_with(parent: int) -> None:
    import psutil

    with suppress(psutil.Error):
        psutil.Process(parent).wait()
    for child in psutil.Process().children():
        kill_tree(child.pid)
    os._exit(1)


def _do(*job: Any) -> Any:
    """Call `worker.do`, which the parent cannot name without importing numba."""
    from takamatsu.arena import worker

    return worker.do(*job)
