"""The backend that runs jobs on a Dask cluster, with a watchdog and a worker for each thread."""

import logging
import platform
import shutil
import tempfile
import threading
import time
import uuid
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from takamatsu.arena.backends import Backend, Watchdog
from takamatsu.arena.jobs import Job
from takamatsu.arena.tasks import Caller
from takamatsu.errors import InputError, RunError, missing_extra
from takamatsu.plugins.audit import Note, NoteReader
from takamatsu.plugins.data import DataFiles
from takamatsu.plugins.entrants import Surroundings
from takamatsu.version import PLAY_VERSION, VERSION

log = logging.getLogger("takamatsu")

_RELEASE = f"{VERSION}/{PLAY_VERSION}"
_SECONDS_BETWEEN_COUNTS = 1.0
_watchdogs: dict[int, tuple[Watchdog, "threading.Lock"]] = {}  # on a node, by thread


class Cluster(Backend):
    is_away = True

    def __init__(self, address: str, isolate: bool, hear: Callable[[list[Note]], None]) -> None:
        """Connect to the Dask scheduler at `address`, and wait up to 30 seconds for a worker.

        `isolate` gives each seat of a plugin its own process. After each job, `hear` is called with
        the notes that say which files the plugins used on the cluster.
        """
        try:
            import distributed
        except ImportError:
            raise missing_extra("--scheduler", "cluster") from None
        self.address = address
        self.caller = Caller(uuid.uuid4().hex, Surroundings(), isolate)
        self._hear = hear
        self._sent: list[str] = []
        self._threads: dict[str, int] = {}  # by worker
        self._counted = 0.0
        self._waits = False
        # Dask logs pages about what is said here in a line.
        loggers = map(logging.getLogger, ("distributed", "distributed.client"))
        self._levels = {logger: logger.level for logger in loggers}
        for logger in self._levels:
            logger.setLevel(logging.CRITICAL + 1)
        try:
            with warnings.catch_warnings(action="ignore"):
                self.client = distributed.Client(address, timeout=10, set_as_default=False)
        except Exception as error:
            self._let_dask_log()
            raise InputError(
                f"--scheduler {address}: no Dask scheduler answers ({_first_line(error)}). Start "
                "one with `dask scheduler`, with this machine's versions of Python and Dask, and "
                "give its address as tcp://HOST:PORT."
            ) from None
        self.executor = self.client.get_executor(pure=False, retries=0)
        try:
            self._wait_for_workers()
        except BaseException:
            self.close()
            raise

    def _wait_for_workers(self) -> None:
        deadline = time.monotonic() + 30
        while not self._count_workers():
            if time.monotonic() > deadline:
                raise RunError(
                    f"The cluster has no workers. Start some: dask worker {self.address}"
                )
            time.sleep(0.2)

    @property
    def size(self) -> int:
        """Return how many jobs may run at once: the cluster's number of threads, and at least 1.

        So if all workers have left, one job waits at the scheduler until another joins.
        """
        if time.monotonic() > self._counted + _SECONDS_BETWEEN_COUNTS:
            self._count_workers()
        return max(1, sum(self._threads.values()))

    def _count_workers(self) -> bool:
        """Count the workers, check the versions of new ones, and return whether there are any."""
        with self._explained():
            if self.client.status != "running":
                raise ConnectionError("the connection is closed")
            threads = self.client.sync(self.client.scheduler.ncores, callback_timeout=10)
            if joined := list(threads.keys() - self._threads.keys()):
                self._check_versions(joined)
        if self._threads.keys() - threads.keys():
            log.warning("A worker has left the cluster. Its unsaved games are played again.")
        if not threads and not self._waits:
            log.warning("The cluster has no workers. Waiting for: dask worker %s", self.address)
        self._threads = threads
        self._counted = time.monotonic()
        self._waits = not threads
        return bool(threads)

    def _check_versions(self, workers: list[str]) -> None:
        def release() -> str:  # Nested, so that it travels whole to a worker without takamatsu.
            try:
                import takamatsu.version as there
            except ImportError:
                return "none"
            return f"{there.VERSION}/{there.PLAY_VERSION}"

        versions = self.client.get_versions()
        ours = _dask_and_python(versions["client"])
        for name, theirs in {"scheduler": versions["scheduler"], **versions["workers"]}.items():
            _check_same(name, _dask_and_python(theirs), ours)
        for name, theirs in self.client.run(release, workers=workers, on_error="ignore").items():
            _check_same(name, f"takamatsu {theirs}", f"takamatsu {_RELEASE}")

    def submit(self, job: Job[Any]) -> Future[Any]:
        with self._explained():
            return self.executor.submit(_on_node, _RELEASE, self.caller, job)

    def send(self, files: DataFiles) -> None:
        """Copy a bot's data files to every Dask worker, including those that join later."""
        from distributed import WorkerPlugin

        if (name := f"takamatsu-{self.caller.run}-{files.key}") in self._sent:
            return
        paths = (path for path in files.here.rglob("*") if path.is_file())
        contents = {
            p.relative_to(files.here).as_posix(): (p.read_bytes(), p.stat().st_mode) for p in paths
        }
        run = self.caller.run
        key = files.key

        class Delivery(WorkerPlugin):  # type: ignore[misc]
            def __init__(self, contents: dict[str, tuple[bytes, int]]) -> None:
                self.contents = contents

            def setup(self, worker: object) -> None:
                _unpack(_data_folder(run) / key, self.contents)
                self.contents = {}

            def teardown(self, worker: object) -> None:
                shutil.rmtree(_data_folder(run), ignore_errors=True)

        with self._explained():
            self.client.register_plugin(Delivery(contents), name=name)
        self._sent.append(name)

    def result(self, future: Future[Any]) -> Any:
        with self._explained():
            result, notes = future.result()
        self._hear(notes)
        return result

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            from_dask = type(error).__module__.startswith("distributed")
            if not (from_dask or isinstance(error, OSError | CancelledError) or self._is_lost):
                raise
            what = "is lost" if self._is_lost or not from_dask else "dropped the work"
            raise RunError(
                f"The scheduler at {self.address} {what} ({_first_line(error)}). See its log."
            ) from None

    @property
    def _is_lost(self) -> bool:
        return self.client.status != "running"

    def close(self) -> None:
        is_lost = self._is_lost
        with suppress(Exception):  # as when the scheduler is gone
            self.executor.shutdown(wait=False)
            if not is_lost:
                self.client.run(_end_run_on_node, self.caller.run, on_error="ignore")
                for name in self._sent:
                    self.client.unregister_worker_plugin(name)
        with suppress(Exception):
            self.client.close(timeout=3)
        if not is_lost:  # Otherwise its attempts to reconnect may go on failing for a while.
            self._let_dask_log()

    def _let_dask_log(self) -> None:
        for logger, level in self._levels.items():
            logger.setLevel(level)


def _first_line(error: Exception) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0][:200]


def _dask_and_python(versions: dict[str, Any]) -> str:
    packages = versions["packages"]
    python = ".".join(str(packages.get("python", platform.python_version())).split(".")[:2])
    return f"Python {python} and Dask {packages.get('distributed')}"


def _check_same(machine: str, theirs: str, ours: str) -> None:
    if theirs != ours:
        name = "scheduler" if machine == "scheduler" else f"worker {machine}"
        raise RunError(
            f"The Dask {name} has {theirs}, and this machine has {ours}. Install the same on both."
        )


@cache
def _node_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="takamatsu-files-", ignore_cleanup_errors=True)


def _data_folder(run: str) -> Path:
    return Path(_node_folder().name, run)


def _unpack(folder: Path, contents: dict[str, tuple[bytes, int]]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, (data, mode) in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
        (folder / name).chmod(mode)


def _on_node(release: str, caller: Caller, job: Job[Any]) -> tuple[Any, list[Note]]:
    _check_same("that joined the cluster", f"takamatsu {_RELEASE}", f"takamatsu {release}")
    thread = threading.get_ident()
    watchdog, in_use = _watchdogs.setdefault(thread, (Watchdog(), threading.Lock()))
    folder = _data_folder(caller.run)
    here = replace(caller, surroundings=Surroundings(data_folder=str(folder)))
    with in_use:
        return watchdog.do(here, job), _reader_for(thread, folder).new_notes()


@lru_cache(1024)
def _reader_for(thread: int, folder: Path) -> NoteReader:
    """Return the cached `NoteReader` of `thread` for the log of plugins' file use in `folder`.

    Each thread has its own, so that every job's answer comes with all notes written up to then.
    """
    return NoteReader(folder)


def _end_run_on_node(run: str) -> None:
    """On a cluster machine, end the processes of the plugins and programs of the run with this id.

    A worker that is busy is skipped. It ends them when its next run begins.
    """
    for watchdog, in_use in list(_watchdogs.values()):
        if watchdog.caller and watchdog.caller.run == run and in_use.acquire(blocking=False):
            try:
                watchdog.end_run()
            finally:
                in_use.release()
