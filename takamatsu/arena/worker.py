"""The program that a worker runs: it does what its parent sends, one job at a time.

Jobs and answers are pickles on standard input and output. `watchdog.py` is the other end.
"""

import gc
import io
import logging
import mmap
import os
import pickle
import signal
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TextIO

import cloudpickle
import numpy as np

from takamatsu.arena.runner import Runner
from takamatsu.arena.tasks import IDLE, LOADING, Bans, Caller, Chunk, Task
from takamatsu.engine.jit.compiler import watch_compiler
from takamatsu.engine.layout import COMPILING, HEARTBEAT_FIELDS, PHASE, PULSE
from takamatsu.errors import InputError, RunError
from takamatsu.strategies.entrants import Entrant
from takamatsu.strategies.loader import NoStrategy
from takamatsu.strategies.players import Player, load_player

MAX_PRINTED = 20_000
"""Characters that plugins may print, in each worker of each run."""

heartbeat = np.zeros(HEARTBEAT_FIELDS, np.int64)  # In a worker, `main` shares it with the parent.


class _Printer(io.TextIOWrapper):
    """Passes what plugins print on to stderr, until it becomes a flood."""

    allowance = MAX_PRINTED
    run = ""

    def write(self, text: str) -> int:
        if self.allowance >= 0:
            super().write(text[: self.allowance])
            self.allowance -= len(text)
            if self.allowance < 0:
                super().write("\nA plugin prints too much; the rest of its output is cut off.\n")
        return len(text)


def main(heartbeat_path: str) -> None:
    global heartbeat
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    with Path(heartbeat_path).open("r+b") as file:
        heartbeat = np.frombuffer(mmap.mmap(file.fileno(), 0), np.int64)
    with suppress(OSError):  # The parent may be killed, and cannot then remove it.
        Path(heartbeat_path).unlink()
    jobs, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    _shield_streams()
    watch_compiler(lambda: _count_compilers(1), lambda: _count_compilers(-1))
    gc.freeze()  # Collections need not look through numba's many objects again and again.
    while jobs.peek(1):
        caller, job = pickle.load(jobs)
        answers.write(_answer(caller, job))
        answers.flush()


def _count_compilers(change: int) -> None:
    """Tell the parent when numba is at work, which does not count against a move's time."""
    heartbeat[COMPILING] += change
    heartbeat[PULSE] += heartbeat[COMPILING] == 0


def _shield_streams() -> None:
    """Keep plugins away from the pipes to the parent."""
    logger = logging.getLogger("takamatsu")
    logger.addHandler(logging.StreamHandler(sys.stderr))
    logger.setLevel(logging.INFO)
    logger.propagate = False
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    stderr = io.FileIO(2, "w", closefd=False)
    sys.stdout = sys.stderr = _Printer(stderr, errors="backslashreplace", line_buffering=True)
    sys.breakpointhook = _no_debugger


def _no_debugger(*args: object, **kwargs: object) -> None:
    raise RuntimeError("breakpoint() needs a terminal, so it works only with --debug")


def _answer(caller: Caller, job: bytes) -> bytes:
    """Do a job from the parent's folder and with its import path. Return its result or error."""
    if caller.folder and Path(caller.folder).is_dir():
        os.chdir(caller.folder)
    sys.path += [entry for entry in caller.path if entry not in sys.path]
    printer: TextIO = sys.stdout
    if isinstance(printer, _Printer) and printer.run != caller.run:
        printer.run, printer.allowance = caller.run, MAX_PRINTED
    try:
        name, *arguments = pickle.loads(job)
        return bytes(cloudpickle.dumps((JOBS[name](*arguments), None)))
    except Exception as error:
        if not isinstance(error, InputError | RunError):
            error.add_note(f"In the worker:\n{traceback.format_exc()}")
        return bytes(cloudpickle.dumps((None, error)))
    finally:
        heartbeat[PHASE] = IDLE
        printer.flush()


def _load(entrant: Entrant) -> Player:
    heartbeat[PULSE] += 1
    heartbeat[PHASE] = LOADING
    return load_player(entrant, afresh=True)


def describe(entrant: Entrant) -> Entrant | InputError | None:
    """Return the entrant as loaded, or why it does not load, or None for a helper in a folder."""
    try:
        return _load(entrant).described()
    except InputError as error:
        return None if entrant.from_folder and isinstance(error, NoStrategy) else error


def play(task: Task, bans: Bans, one_by_one: bool) -> Chunk:
    return Runner(task, _load, bans, heartbeat).play(one_by_one)


JOBS: dict[str, Callable[..., Any]] = {"describe": describe, "play": play}
