"""The start of a command, when this process and its workers all have libraries to load.

A short tournament takes less time than that. So workers start first, and play while this process
loads what it needs for the results. That keeps a core busy, whose worker starts afterwards and is
given nothing until it is ready.
"""

import atexit
import sys
from concurrent.futures import Future
from contextlib import suppress
from importlib import import_module
from threading import Thread

from takamatsu.arena.launch import WorkerProcess
from takamatsu.errors import RunError

_started: list[WorkerProcess] = []  # and not yet taken
_last: Future[WorkerProcess] | None = None  # the one that waits for this process's core


def start_workers(jobs: int | None) -> None:
    """Call this before the command's own imports, and `load_meanwhile` after them."""
    global _last
    _start()
    from joblib import cpu_count

    cores = cpu_count()
    wanted = min(jobs or cores, cores)
    if wanted == cores > 1:
        _last, wanted = Future(), wanted - 1
    for _ in range(1, wanted):
        _start()


def load_meanwhile(*modules: str) -> None:
    """Import these in a thread, and then start the last worker."""

    def load() -> None:
        with suppress(Exception):  # Whoever needs a module meets its error again.
            for module in modules:
                import_module(module)
        with suppress(RunError):  # The others can do its share.
            if _last and not _last.done():
                _last.set_result(_start())

    Thread(target=load).start()


def workers_not_ready() -> int:
    return int(_last is not None and (not _last.done() or _last.result().is_starting))


def _start() -> WorkerProcess:
    _started.append(worker := WorkerProcess(sys.path))
    return worker


def new_worker() -> WorkerProcess:
    try:
        return _started.pop()
    except IndexError:
        return WorkerProcess(sys.path)


@atexit.register
def _dismiss_unused() -> None:
    while _started:
        _started.pop().kill()
