"""Giving a worker process its jobs, and naming its hangs and crashes."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from takamatsu.arena.early import new_worker
from takamatsu.arena.launch import WorkerProcess
from takamatsu.arena.match import Failure, Failures
from takamatsu.arena.tasks import Caller, Chunk, Strike, Task
from takamatsu.engine.heartbeat import (
    COMPILING,
    HURRY,
    IDLE,
    LOADING,
    MANY_GAMES,
    MOVE,
    NUMBER,
    ONE_GAME,
    PHASE,
    PULSE,
    SEAT,
)
from takamatsu.errors import InputError, RunError
from takamatsu.plugins.entrants import Entrant

_TICK = 0.01
LOADING_SECONDS = 300.0
_OTHER_SECONDS = 300.0  # for starting, compiling and all else that is no strategy's doing
HURRY_SECONDS = 2.0
"""After this long a worker starts no more games of a chunk, so little is ever unsaved."""


@dataclass
class _Lost(Exception):
    cause: str
    heartbeat: list[int]


class Watchdog:
    """Has a worker process of its own, so that a crash takes no other worker down."""

    def __init__(self) -> None:
        self._worker: WorkerProcess | None = None
        self._courier = ThreadPoolExecutor(1, "takamatsu")  # waits on the pipes
        self._retired = False
        self._glimpses: list[tuple[int, int]] = []  # the game and the seat, at each tick of a job

    def start(self) -> WorkerProcess:
        if self._retired:
            raise RunError("The worker was stopped.")
        self._worker = self._worker or new_worker()
        return self._worker

    def kill(self, retire: bool = False) -> None:
        self._retired |= retire
        worker, self._worker = self._worker, None
        if worker:
            worker.kill()

    def end_run(self) -> None:
        """Have the worker end the programs of its last run, and forget its plugins."""
        with suppress(_Lost, RunError):
            if self._worker:
                self._watch(Caller(""), LOADING_SECONDS, "collect", list)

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
        failure: Failure | None
        while task.games:
            try:
                chunk = self._watch(caller, match.move_timeout, "play", task, one_by_one)
                chunk = replace(chunk, thinking=_thinking(task, chunk, self._glimpses))
                return replace(chunk, failures=chunk.failures or stopped_by or ()), task.failures
            except Strike as strike:
                failure = strike.args[0]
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
        worker = self.start()
        heartbeat, self._glimpses = worker.heartbeat, []
        heartbeat[HURRY], heartbeat[PHASE] = 0, IDLE
        heartbeat[NUMBER], heartbeat[SEAT] = -1, 0  # The last job's seat may not exist in this one.
        answer = self._courier.submit(worker.exchange, caller, job)
        seen, stuck, playing, tick = None, 0.0, 0.0, min(_TICK, move_timeout / 2)
        limits = {ONE_GAME: move_timeout, MANY_GAMES: move_timeout, LOADING: LOADING_SECONDS}
        cause = "crash"
        # Time is counted in ticks, so that a suspended run or a sleeping laptop is no timeout.
        while not wait([answer], timeout=tick).done and worker.process.poll() is None:
            phase = IDLE if heartbeat[COMPILING] else heartbeat[PHASE]
            stuck = stuck + tick if seen == (heartbeat[PULSE], phase) else 0.0
            seen = heartbeat[PULSE], phase
            playing += tick * (phase in (ONE_GAME, MANY_GAMES))
            if phase == ONE_GAME:
                self._glimpses.append((heartbeat[NUMBER], heartbeat[SEAT]))
            heartbeat[HURRY] = playing > HURRY_SECONDS
            if stuck > limits.get(phase, _OTHER_SECONDS):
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


def _blame(task: Task, lost: _Lost) -> Failure | None:
    """The move that was being made, unless something else must have killed the worker."""
    if lost.heartbeat[PHASE] != ONE_GAME or lost.heartbeat[NUMBER] not in task.games:
        return None
    game, seat = lost.heartbeat[NUMBER], lost.heartbeat[SEAT]
    entrant = int(task.match.schedule.seating(np.array([game]))[2][0, seat])
    if lost.cause == "crash" and task.match.entrants[entrant].origin == "built-in":
        return None
    return Failure(game, seat, lost.heartbeat[MOVE], entrant, lost.cause)


def _thinking(task: Task, chunk: Chunk, glimpses: list[tuple[int, int]]) -> dict[str, Any]:
    """Add the time of the compiled players, which the game loop does not stop to measure.

    They share what the others have left, by how often the watchdog saw each at its move.
    """
    seconds, moves = chunk.thinking["seconds"].copy(), chunk.thinking["moves"]
    seen = np.full(len(moves), 0.5)
    if glimpses := [(game, seat) for game, seat in glimpses if game in task.games]:
        games, seats = np.array(glimpses).T
        seen += np.bincount(
            task.match.schedule.seating(games)[2][range(len(games)), seats], minlength=len(seen)
        )
    weights = seen * (seconds == 0) * (moves > 0)
    seconds += weights / max(weights.sum(), 1e-9) * max(chunk.thinking["total"] - seconds.sum(), 0)
    return {"seconds": seconds, "moves": moves}
