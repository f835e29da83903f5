"""Life inside a worker process."""

import ctypes
import gc
import io
import logging
import mmap
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TextIO

import numpy as np
from joblib.externals.loky import process_executor
from numba.core import event

from takamatsu.arena.dealer import Bans, Dealer
from takamatsu.arena.match import IDLE, LOADING, Chunk, Order
from takamatsu.engine.layout import BEACON_SLOTS, COMPILING, PHASE, PULSE
from takamatsu.errors import InputError
from takamatsu.strategies.bots import Bot, NoStrategy
from takamatsu.strategies.entrants import Entrant

MAX_PRINTED = 20_000
"""Characters that plugins may print, in each worker of each run."""

_PR_SET_PDEATHSIG = 1
beacon = np.zeros(BEACON_SLOTS, np.int64)  # In a worker, `settle_in` shares it with the parent.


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


class _CompilerWatch(event.Listener):  # type: ignore[misc]
    """Tells the parent when numba is at work, which does not count against a move's time."""

    def on_start(self, _: object) -> None:
        beacon[COMPILING] += 1

    def on_end(self, _: object) -> None:
        beacon[COMPILING] -= 1
        beacon[PULSE] += beacon[COMPILING] == 0


def settle_in(beacon_path: str, parent: int) -> None:
    """The first thing that a worker runs."""
    global beacon
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    with Path(beacon_path).open("r+b") as file:
        beacon = np.frombuffer(mmap.mmap(file.fileno(), 0), np.int64)
    with suppress(OSError):  # The parent may be gone, and cannot then remove it.
        Path(beacon_path).unlink()
    _die_with(parent)
    # loky would replace a worker whose memory has grown with one that has no beacon.
    process_executor._MEMORY_LEAK_CHECK_DELAY = float("inf")
    event.register("numba:compiler_lock", _CompilerWatch())
    logger = logging.getLogger("takamatsu")
    logger.addHandler(logging.StreamHandler(sys.stderr))
    logger.setLevel(logging.INFO)
    logger.propagate = False
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    stderr = io.FileIO(2, "w", closefd=False)
    sys.stdout = sys.stderr = _Printer(stderr, errors="backslashreplace", line_buffering=True)
    sys.breakpointhook = _no_debugger
    gc.freeze()  # Collections need not look through numba's many objects again and again.


def _no_debugger(*args: object, **kwargs: object) -> None:
    raise RuntimeError("breakpoint() needs a terminal, so it works only with --debug")


def _die_with(parent: int) -> None:
    if sys.platform == "linux":  # This works even while a plugin holds the interpreter.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)

    def watch() -> None:
        if sys.platform == "win32":  # There a child is never given a new parent.
            kernel = ctypes.windll.kernel32
            kernel.WaitForSingleObject(kernel.OpenProcess(0x100000, False, parent), -1)
        else:
            while os.getppid() == parent:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def perform(run: str, folder: str, path: list[str], task: str, *arguments: Any) -> Any:
    """Do one of this module's tasks, from the parent's folder and with its import path."""
    if folder and Path(folder).is_dir():
        os.chdir(folder)
    sys.path += [entry for entry in path if entry not in sys.path]
    printer: TextIO = sys.stdout
    if isinstance(printer, _Printer) and printer.run != run:
        printer.run, printer.allowance = run, MAX_PRINTED
    try:
        return _TASKS[task](*arguments)
    finally:
        beacon[PHASE] = IDLE
        printer.flush()


def _load(entrant: Entrant) -> Bot:
    beacon[PULSE] += 1
    beacon[PHASE] = LOADING
    return Bot(entrant, afresh=True)


def describe(entrant: Entrant) -> Entrant | InputError | None:
    """The entrant as loaded, or why it does not load, or None for a helper in a folder."""
    try:
        return _load(entrant).described()
    except InputError as error:
        return None if entrant.from_folder and isinstance(error, NoStrategy) else error


def play(order: Order, bans: Bans, one_by_one: bool) -> Chunk:
    dealer = Dealer(order, _load, bans, beacon)
    start = time.perf_counter()
    played = dealer.play(one_by_one)
    count = len(played.fixtures)
    result = order.finish(played) if count else None
    examples = {(f.entrant, f.cause): f for f in reversed(dealer.failures.values()) if f.detail}
    failures = (dealer.stopped_by,) if dealer.stopped_by else tuple(examples.values())
    return Chunk(order.games[:count], result, time.perf_counter() - start, failures)


_TASKS: dict[str, Callable[..., Any]] = {"describe": describe, "play": play}
