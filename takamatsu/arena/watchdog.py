"""Starting a worker process, giving it jobs, and naming its hangs and crashes."""

import mmap
import os
import pickle
import sys
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

from takamatsu.arena.match import Failure, Failures
from takamatsu.arena.tasks import IDLE, LOADING, MANY_GAMES, ONE_GAME, Caller, Chunk, Task
from takamatsu.engine.layout import (
    COMPILING,
    HEARTBEAT_FIELDS,
    HURRY,
    MOVE,
    NUMBER,
    PHASE,
    PULSE,
    SEAT,
)
from takamatsu.errors import InputError, RunError
from takamatsu.processes import Child, open_closed_streams
from takamatsu.strategies.entrants import Entrant

LOADING_SECONDS = 300.0
HURRY_SECONDS = 2.0
"""After this long a worker starts no more games of a chunk, so little is ever unsaved."""

_ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


# The worker imports this very package, and nothing from the working folder until it is sent a job.
_PROGRAM = """
import sys
sys.path[:] = sys.argv[2:]
from takamatsu.arena.worker import main
main(sys.argv[1])
"""


@dataclass
class _Lost(Exception):
    cause: str
    heartbeat: list[int]


class Watchdog:
    """Has a worker process of its own, so that a crash takes no other worker down."""

    def __init__(self) -> None:
        self._worker: Child | None = None
        self._courier = ThreadPoolExecutor(1, "takamatsu")  # waits on the pipes
        self._retired = False

    def start(self) -> Child:
        if self._retired:
            raise RunError("The worker was stopped.")
        if self._worker is None:
            environment = {**dict.fromkeys(_ONE_THREAD, "1"), **os.environ, "PYTHONHASHSEED": "0"}
            home, here = Path(__file__).parents[2], Path.cwd()
            paths = [path for path in sys.path if here == home or Path(path).resolve() != here]
            open_closed_streams()
            try:
                with tempfile.NamedTemporaryFile(prefix="takamatsu-", delete=False) as file:
                    file.truncate(8 * HEARTBEAT_FIELDS)
                    self._heartbeat = memoryview(mmap.mmap(file.fileno(), 0)).cast("q")
                self._heartbeat_path = Path(file.name)
                program = [sys.executable, "-P", "-c", _PROGRAM, file.name, *paths, str(home)]
                self._worker = Child(program, env=environment)
            except OSError as error:
                raise RunError(f"A worker could not start ({error}). Try fewer --jobs.") from None
        return self._worker

    def kill(self, retire: bool = False) -> None:
        self._retired |= retire
        worker, self._worker = self._worker, None
        if worker:
            worker.kill()
            with suppress(OSError):
                self._heartbeat_path.unlink()

    def describe(self, caller: Caller, entrant: Entrant) -> Entrant | InputError:
        for last_try in (False, True):  # An idle worker may have died since its last task.
            try:
                return self._watch(caller, LOADING_SECONDS, "describe", entrant)
            except _Lost as lost:
                if lost.cause == "timeout":
                    return InputError(
                        f"{entrant.label} hangs while loading. Look for an endless loop."
                    )
                if last_try or lost.heartbeat[PHASE] == LOADING:
                    break
        return InputError(
            f"{entrant.label} ends its process while loading. Run the file to see why."
        )

    def collect(self, caller: Caller, work: Callable[[], Iterable[Any]]) -> list[Any]:
        """Return all that a function of the package yields in the worker."""
        for _ in range(2):  # An idle worker may have died since its last task.
            with suppress(_Lost):
                return self._watch(caller, LOADING_SECONDS, "collect", work)
        raise RunError(
            "A worker was lost twice. The machine may be short of memory; try fewer --jobs."
        )

    def play(self, caller: Caller, task: Task) -> tuple[Chunk, Failures]:
        """Play a task, starting again after each hang or crash with that seat's fate known."""
        match, one_by_one, accidents = task.match, False, 0
        stopped_by = None
        while task.games:
            try:
                chunk = self._watch(caller, match.move_timeout, "play", task, one_by_one)
                return replace(chunk, failures=chunk.failures or stopped_by or ()), task.failures
            except _Lost as lost:
                failure = _blame(task, lost)
                one_by_one |= lost.heartbeat[PHASE] == MANY_GAMES
            if failure is None:
                if (accidents := accidents + 1) > 3:
                    raise RunError(
                        f"A worker was lost again and again near game {task.games.start}, and no "
                        "move was at fault. The machine may be short of memory; try fewer --jobs."
                    )
            elif match.on_error == "forfeit":
                task.failures[failure.game, failure.seat] = failure
            else:  # The games before it are played again, to be kept.
                kept = failure.game - task.games.start
                task = replace(task, games=task.games[: kept - kept % task.unit])
                stopped_by = (failure,)
        return Chunk(task.games, failures=stopped_by or ()), task.failures

    def _watch(self, caller: Caller, move_timeout: float, *job: Any) -> Any:
        """Have the worker do a job. Raises `_Lost` if it dies, or if its pulse stops for long."""
        worker, heartbeat = self.start(), self._heartbeat
        heartbeat[HURRY], heartbeat[PHASE] = 0, IDLE
        answer = self._courier.submit(_exchange, worker, (caller, cloudpickle.dumps(job)))
        seen, stuck, playing, tick = None, 0.0, 0.0, min(0.05, move_timeout / 2)
        cause = "crash"
        # Time is counted in ticks, so that a suspended run or a sleeping laptop is no timeout.
        while not wait([answer], timeout=tick).done and worker.process.poll() is None:
            phase = LOADING if heartbeat[COMPILING] else heartbeat[PHASE]
            stuck = stuck + tick if seen == (heartbeat[PULSE], phase) else 0.0
            seen = heartbeat[PULSE], phase
            playing += tick * (phase in (ONE_GAME, MANY_GAMES))
            heartbeat[HURRY] = playing > HURRY_SECONDS
            if stuck > (move_timeout if phase in (ONE_GAME, MANY_GAMES) else LOADING_SECONDS):
                cause = "timeout"
                break
        if answer.done() and (reply := answer.result()):
            result, error = reply
            if error:
                raise error
            return result
        last_seen = heartbeat.tolist()
        self.kill()
        raise _Lost(cause, last_seen)


def _exchange(worker: Child, message: object) -> tuple[Any, Exception | None] | None:
    """Send a job, and return its result and its error; or None if the worker is gone."""
    with suppress(OSError, EOFError, ValueError, pickle.UnpicklingError):
        pickle.dump(message, worker.input)
        worker.input.flush()
        return pickle.load(worker.output)
    return None


def _blame(task: Task, lost: _Lost) -> Failure | None:
    """The move that was being made, unless something else must have killed the worker."""
    if lost.heartbeat[PHASE] != ONE_GAME or lost.heartbeat[NUMBER] not in task.games:
        return None
    game, seat = lost.heartbeat[NUMBER], lost.heartbeat[SEAT]
    entrant = int(task.match.schedule.seating(np.array([game]))[2][0, seat])
    if lost.cause == "crash" and task.match.entrants[entrant].origin == "built-in":
        return None
    return Failure(game, seat, lost.heartbeat[MOVE], entrant, lost.cause)
