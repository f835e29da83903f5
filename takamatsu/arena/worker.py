"""One worker process, and the watchdog that names its hangs and crashes."""

import mmap
import multiprocessing
import os
import signal
import tempfile
from concurrent.futures import BrokenExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from joblib.externals.loky import ProcessPoolExecutor

from takamatsu.arena.match import (
    IDLE,
    IN_FLIGHT,
    LOADING,
    PLAYING,
    Chunk,
    Failure,
    Order,
    struck_out,
)
from takamatsu.engine.layout import BEACON_SLOTS, COMPILING, HURRY, MOVE, NUMBER, PHASE, PULSE, SEAT
from takamatsu.errors import InputError, RunError
from takamatsu.strategies.entrants import Entrant

LOADING_SECONDS = 300.0
HURRY_SECONDS = 2.0
"""After this long a worker starts no more games of a chunk, so little is ever unsaved."""

_ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


@dataclass(frozen=True)
class Caller:
    """Where a task comes from: which run, and how its strategies find their files."""

    run: str
    folder: str = ""
    path: tuple[str, ...] = ()


@dataclass
class _Lost(Exception):
    cause: str
    beacon: list[int]


def _inside(function: str, *arguments: Any) -> Any:
    """Runs in the worker. Going by name spares the parent from importing numba."""
    return getattr(import_module("takamatsu.arena.inside"), function)(*arguments)


class Worker:
    """A process of its own for one job, so that a crash takes no other job down.

    Use it from one thread that outlives it, since on Linux it dies with that thread.
    """

    def __init__(self) -> None:
        self._executor: Any = None
        self._retired = False

    def start(self) -> None:
        if self._executor:
            return
        if self._retired:
            raise RunError("The worker was stopped.")
        handle, path = tempfile.mkstemp(prefix="takamatsu-")
        try:
            os.write(handle, bytes(8 * BEACON_SLOTS))
            self._beacon = memoryview(mmap.mmap(handle, 0)).cast("q")
            if hasattr(signal, "pthread_sigmask"):  # It starts deaf to Ctrl-C.
                signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            multiprocessing.current_process().daemon = False  # Dask's workers are daemons.
            environment = {name: os.environ.get(name, "1") for name in _ONE_THREAD}
            # As a task, settling in would never reach a worker whose parent is killed first.
            self._executor = executor = ProcessPoolExecutor(
                1,
                initializer=_inside,
                initargs=("settle_in", path, os.getpid()),
                env={**environment, "PYTHONHASHSEED": "0"},
            )
            settled = executor.submit(os.getpid)
            while not wait([settled], timeout=0.05).done and not self._retired:
                pass
            if self._retired:
                self._executor = executor
                raise BrokenExecutor("it was stopped")
            settled.result()
        except (OSError, BrokenExecutor) as error:
            self.kill()
            raise RunError(f"A worker could not start ({error}). Try fewer --jobs.") from None
        finally:
            os.close(handle)
            with suppress(OSError):
                Path(path).unlink()

    def kill(self, retire: bool = False) -> None:
        self._retired |= retire
        executor, self._executor = self._executor, None
        if executor:
            for process in list((executor._processes or {}).values()):
                with suppress(OSError):
                    os.kill(process.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
            executor.shutdown(wait=False)

    def describe(self, caller: Caller, entrant: Entrant) -> Entrant | InputError | None:
        for last_try in (False, True):  # An idle worker may have died since its last task.
            try:
                return self._watch(caller, LOADING_SECONDS, "describe", entrant)  # type: ignore[no-any-return]
            except _Lost as lost:
                if lost.cause == "timeout":
                    return InputError(
                        f"{entrant.label} hangs while loading. Look for an endless loop."
                    )
                if last_try or lost.beacon[PHASE] == LOADING:
                    break
        return InputError(
            f"{entrant.label} ends its process while loading. Run the file to see why."
        )

    def play(self, caller: Caller, order: Order) -> tuple[Chunk, dict[tuple[int, int], Failure]]:
        """Play an order, starting again after each hang or crash with that seat's fate known."""
        match, one_by_one, accidents = order.match, False, 0
        bans: dict[int, tuple[int, str]] = {}
        stopped_by, reached = None, order.games.start
        while order.games:
            for entrant, cause in struck_out(order.failures).items():
                bans.setdefault(entrant, (reached, cause))
            sent = replace(order, failures=dict(order.failures))
            try:
                chunk = self._watch(caller, match.move_timeout, "play", sent, bans, one_by_one)
                return replace(chunk, failures=chunk.failures or stopped_by or ()), order.failures
            except _Lost as lost:
                failure = _blame(order, lost)
                one_by_one |= lost.beacon[PHASE] == IN_FLIGHT
            if failure is None:
                if (accidents := accidents + 1) > 3:
                    raise RunError(
                        f"A worker was lost again and again near game {order.games.start}, and no "
                        "move was at fault. The machine may be short of memory; try fewer --jobs."
                    )
            elif match.on_error == "forfeit":
                order.failures[failure.game, failure.seat] = failure
                reached = failure.game + 1
            else:  # The games before it are played again, to be kept.
                kept = failure.game - order.games.start
                order = replace(order, games=order.games[: kept - kept % order.unit])
                stopped_by = (failure,)
        return Chunk(order.games, failures=stopped_by or ()), order.failures

    def _watch(self, caller: Caller, move_timeout: float, *task: Any) -> Any:
        self.start()
        beacon = self._beacon
        beacon[HURRY], beacon[PHASE] = 0, IDLE
        try:
            future = self._executor.submit(
                _inside, "perform", caller.run, caller.folder, caller.path, *task
            )
            seen, stuck, playing, tick = None, 0.0, 0.0, min(0.05, move_timeout / 2)
            # Time is counted in ticks, so that a suspended run or a sleeping laptop is no timeout.
            while not wait([future], timeout=tick).done:
                phase = LOADING if beacon[COMPILING] else beacon[PHASE]
                stuck = stuck + tick if seen == (beacon[PULSE], phase) else 0.0
                seen = beacon[PULSE], phase
                playing += tick * (phase in (PLAYING, IN_FLIGHT))
                beacon[HURRY] = playing > HURRY_SECONDS
                if stuck > (move_timeout if phase in (PLAYING, IN_FLIGHT) else LOADING_SECONDS):
                    cause = "timeout"
                    break
            else:
                return future.result()
        except BrokenExecutor:
            cause = "crash"
        last_seen = beacon.tolist()
        self.kill()
        raise _Lost(cause, last_seen)


def _blame(order: Order, lost: _Lost) -> Failure | None:
    """The move that was being made, unless something else must have killed the worker."""
    if lost.beacon[PHASE] != PLAYING or lost.beacon[NUMBER] not in order.games:
        return None
    game, seat = lost.beacon[NUMBER], lost.beacon[SEAT]
    entrant = int(order.match.schedule.seating(np.array([game]))[2][0, seat])
    if lost.cause == "crash" and order.match.entrants[entrant].origin == "built-in":
        return None
    return Failure(game, seat, lost.beacon[MOVE], entrant, lost.cause)
