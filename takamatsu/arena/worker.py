"""The program that a worker runs: it does what its parent sends, one job at a time.

Jobs and answers are pickles on standard input and output. `watchdog.py` is the other end.
"""

import gc
import importlib
import logging
import mmap
import os
import pickle
import signal
import sys
import traceback
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

from takamatsu.arena.isolation import Guest, IsolatedPlayer, end_isolated_players
from takamatsu.arena.output import Output, capture_output
from takamatsu.arena.runner import Runner
from takamatsu.arena.tasks import Caller, Chunk, Task
from takamatsu.engine.heartbeat import (
    COMPILING,
    HEARTBEAT_FIELDS,
    IDLE,
    LOADING,
    PHASE,
    PULSE,
)
from takamatsu.engine.jit.compiler import watch_compiler
from takamatsu.engine.moves import IllegalMove
from takamatsu.errors import InputError, RunError
from takamatsu.plugins.data import DataFiles
from takamatsu.plugins.entrants import Entrant
from takamatsu.plugins.kinds import load_player
from takamatsu.plugins.modules import forget_plugins
from takamatsu.plugins.program import Process, end_programs
from takamatsu.plugins.world import World, forget_users_modules
from takamatsu.processes import open_closed_streams
from takamatsu.strategies.player import Player

heartbeat = np.zeros(HEARTBEAT_FIELDS, np.int64)  # In a worker, `main` shares it with the parent.
_entrant_packages: set[str] = set()  # those that were named as module:Class in this run
_isolated: Callable[[Entrant], Player] | None = None  # loads a plugin, in a run with --isolate


def main(heartbeat_path: str) -> None:
    global heartbeat
    open_closed_streams()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    with Path(heartbeat_path).open("r+b") as file:
        heartbeat = np.frombuffer(mmap.mmap(file.fileno(), 0), np.int64)
    with suppress(OSError):  # The parent may be killed, and cannot then remove it.
        Path(heartbeat_path).unlink()
    jobs, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    output, own_path, run = _shield_streams(), sys.path.copy(), None
    sys.dont_write_bytecode = True  # Python would miss an edit within a second of the last.
    watch_compiler(lambda: _stop_clock(1), lambda: _stop_clock(-1))
    Process.stop_clock = _stop_clock
    gc.freeze()  # Collections need not look through numba's many objects again and again.
    gc.enable()
    heartbeat[PULSE] += 1  # It has started.
    while jobs.peek(1):
        caller, job = pickle.load(jobs)
        if caller.run != run:
            _begin_run(caller, own_path, output)
            run = caller.run
        answers.write(_answer(job))
        answers.flush()


def _stop_clock(change: int) -> None:
    """Tell the parent, with 1 and then -1, of time that is no move's: compiling, or starting."""
    heartbeat[COMPILING] += change
    heartbeat[PULSE] += heartbeat[COMPILING] == 0


def _shield_streams() -> Output:
    """Keep plugins away from the pipes to the parent."""
    logger = logging.getLogger("takamatsu")
    logger.addHandler(logging.StreamHandler(os.fdopen(os.dup(2), "w", errors="backslashreplace")))
    logger.setLevel(logging.INFO)
    logger.propagate = logging.raiseExceptions = False
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    sys.breakpointhook = _no_debugger
    return capture_output()


def _no_debugger(*args: object, **kwargs: object) -> None:
    raise RuntimeError("breakpoint() needs a terminal, so it works only with --debug")


def _begin_run(caller: Caller, own_path: list[str], output: Output) -> None:
    """Become as a new worker would be, in the parent's folder and with its import path."""
    global _isolated
    end_programs()
    end_isolated_players()
    DataFiles.on_this_node = caller.data_folder
    _isolated = (
        partial(IsolatedPlayer, caller=caller, path=own_path, stderr=output.descriptor)
        if caller.isolate
        else None
    )
    forget_plugins()
    forget_users_modules(_entrant_packages)
    _entrant_packages.clear()
    if caller.folder and Path(caller.folder).is_dir():
        os.chdir(caller.folder)
    World.shared_path = list(dict.fromkeys([*own_path, *caller.path]))
    sys.path[:] = World.shared_path
    importlib.invalidate_caches()
    output.printed.clear()


def _answer(job: bytes) -> bytes:
    """Do a job, and return its result or its error."""
    try:
        name, *arguments = pickle.loads(job)
        return bytes(cloudpickle.dumps((JOBS[name](*arguments), None)))
    except Exception as error:
        if not isinstance(error, InputError | RunError | IllegalMove):
            error.add_note(f"In the worker:\n{traceback.format_exc()}")
        return bytes(cloudpickle.dumps((None, error)))
    finally:
        heartbeat[PHASE] = IDLE


def _load(entrant: Entrant) -> Player:
    heartbeat[PULSE] += 1
    heartbeat[PHASE] = LOADING
    if _isolated and entrant.origin not in ("built-in", "program"):
        return _isolated(entrant)
    if entrant.origin == "module":
        _entrant_packages.add(entrant.target.partition(".")[0])
    return load_player(entrant)


def describe(entrant: Entrant) -> Entrant | InputError:
    """Return the entrant as loaded, or why it does not load."""
    try:
        return _load(entrant).described()
    except InputError as error:
        return error


def play(task: Task, one_by_one: bool) -> Chunk:
    with closing(Runner(task, _load, heartbeat)) as runner:
        return runner.play(one_by_one)


def collect(work: Callable[[], Iterable[Any]]) -> list[Any]:
    results = []
    for result in work():
        results.append(result)
        heartbeat[PULSE] += 1
    return results


JOBS: dict[str, Callable[..., Any]] = {
    "describe": describe,
    "play": play,
    "collect": collect,
    "host": Guest().serve,
}
