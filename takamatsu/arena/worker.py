"""The code that runs in a worker process, where it does the jobs of `jobs.py` one at a time.

Plugins run only in child processes of the worker. So they leave nothing behind in it, and it can be
reused for the next run.
"""

import importlib
import logging
import os
import sys
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from takamatsu.arena.match import Failures
from takamatsu.arena.runner import Experience, Runner
from takamatsu.arena.tasks import Caller, Chunk, Task
from takamatsu.engine.heartbeat import IDLE, PHASE, PULSE
from takamatsu.errors import InputError
from takamatsu.plugins.data import DataFiles
from takamatsu.plugins.entrants import Entrant
from takamatsu.plugins.failures import printed
from takamatsu.plugins.hosts import Hosts, needs_host
from takamatsu.plugins.loader import load_player
from takamatsu.plugins.program import end_programs
from takamatsu.plugins.shared_memory import shared_memory
from takamatsu.processes import open_closed_streams

T = TypeVar("T")


class Worker:
    """A worker's state during one run. Without a `Caller`, plugins run in this very process."""

    def __init__(self, caller: Caller | None, forks: bool = False) -> None:
        self._experience = Experience()
        if caller is None:
            self._hosts = Hosts(None)
            return
        surroundings = caller.surroundings
        printed.clear()
        importlib.invalidate_caches()  # for the hosts, which inherit them
        DataFiles.on_this_node = surroundings.data_folder
        if surroundings.folder and Path(surroundings.folder).is_dir():
            os.chdir(surroundings.folder)
        path = tuple(dict.fromkeys([*surroundings.path, *sys.path]))
        self._hosts = Hosts(replace(surroundings, path=path), caller.isolate, forks)

    def describe(self, entrant: Entrant) -> Entrant | InputError:
        """Load an entrant, and return it with its parameters, or the InputError if that fails."""
        try:
            if needs_host(entrant):
                return self._hosts.of(entrant).loaded.entrant
            with shared_memory.loading():
                return load_player(entrant).described()
        except InputError as error:
            return error

    def play(self, task: Task) -> tuple[Chunk, Failures]:
        """Play a task's games, and return (their results, all timeouts and crashes known so far).

        Only the first few games are played if the parent process asks for the results early.
        """
        with closing(Runner(task, self._hosts, self._experience)) as runner:
            return runner.play(), task.failures

    def collect(self, work: Callable[[], Iterable[Any]]) -> list[Any]:
        """Call `work`, and return a list of all that it yields."""
        results = []
        for result in work():
            results.append(result)
            shared_memory.heartbeat[PULSE] += 1
        return results

    def end_run(self) -> None:
        """End the processes of this run's external programs and plugins."""
        end_programs()
        self._hosts.close()


def begin(heartbeat: Path, forks: bool) -> None:
    """Set up this process as a worker: its shared memory, standard streams and logging.

    `heartbeat` is the file through which the parent watches its progress. `forks` says whether it
    starts plugins' processes by forking.
    """
    shared_memory.connect(heartbeat, forks)
    open_closed_streams()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    logger = logging.getLogger("takamatsu")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    logger.propagate = logging.raiseExceptions = False


_run = ""
_worker: Worker | None = None


def do(caller: Caller, job: Callable[[Worker], T]) -> T:
    """Call `job` with this process's `Worker`, and return the result.

    `caller` says which run the job is for. If that differs from the last job's, the old run's bot
    processes are ended first, and a new `Worker` is made.
    """
    global _run, _worker
    try:
        if _worker is None or caller.run != _run:
            end_last_run()
            _worker = Worker(caller, forks=shared_memory.path is None)
            _run = caller.run
        return job(_worker)
    finally:
        shared_memory.heartbeat[PHASE] = IDLE


def end_last_run() -> None:
    if _worker:
        _worker.end_run()
