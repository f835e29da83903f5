"""This module starts worker processes early, so that they load while a command does its imports.

The imports keep one core busy, so the worker for that core starts only after them. On two cores
this saves about a quarter of a default tournament's time.
"""

from concurrent.futures import Future
from contextlib import suppress
from importlib import import_module
from threading import Thread

from joblib import cpu_count

from takamatsu.arena.launch import WorkerProcess

_unused: list[WorkerProcess] = []
_last: Future[WorkerProcess] | None = None  # the one that waits for this process's core


def start_workers(jobs: int | None) -> None:
    """Start up to `jobs` worker processes (by default one per core), before a command's imports.

    If they would fill several cores and leave none free, one is held back for `load_meanwhile`.
    """
    global _last
    _start()
    cores = cpu_count()
    wanted = min(jobs or cores, cores)
    if wanted == cores > 1:
        _last = Future()
        wanted = wanted - 1
    for _ in range(1, wanted):
        _start()


def load_meanwhile(*modules: str) -> None:
    """Import these modules in a background thread, then start the worker that was held back.

    `start_workers` holds one worker back if the imports need its core.
    """

    def load() -> None:
        with suppress(Exception):  # Whoever needs a module meets its error again.
            for module in modules:
                import_module(module)
        with suppress(RuntimeError):  # The others can do its share.
            if _last and not _last.done():
                _last.set_result(_start())

    Thread(target=load).start()


def workers_not_ready() -> int:
    return int(_last is not None and (not _last.done() or _last.result().is_starting))


def _start() -> WorkerProcess:
    _unused.append(worker := WorkerProcess())
    return worker


def new_worker() -> WorkerProcess:
    """Return a worker that was started early, or else start one."""
    try:
        return _unused.pop()
    except IndexError:
        return WorkerProcess()


def dismiss_unused() -> None:
    global _last
    _last = None
    while _unused:
        _unused.pop().kill()
