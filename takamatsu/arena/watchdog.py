"""Giving a worker its jobs, and naming the hangs and crashes of the strategies in them."""

from collections.abc import Callable, Iterable
from concurrent.futures import BrokenExecutor, Future, wait
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from takamatsu.arena.early import new_worker
from takamatsu.arena.launch import WorkerProcess
from takamatsu.arena.match import Failure, Failures, failure_in
from takamatsu.arena.tasks import Caller, Chunk, Lost, Strike, Task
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
from takamatsu.plugins.watch import GRACE, KILLED, WAITS_FOR
from takamatsu.processes import kill_tree

_TICK = 0.01
LOADING_SECONDS = 300.0
_OTHER_SECONDS = 300.0  # for starting, compiling and all else that is no strategy's doing
_TRIAL_MOVE_SECONDS = 5.0
_SECONDS_TO_NOTICE = 3.0  # for a worker, that the process which it waits for has been killed
HURRY_SECONDS = 2.0
"""After this long a worker starts no more games of a chunk, so little is ever unsaved."""


class Watchdog:
    """Has a worker process of its own, so that a crash takes no other worker down.

    Attributes:
        run: The run that its worker last served, until that is ended.
    """

    def __init__(self) -> None:
        self._worker: WorkerProcess | None = None
        self._retired, self.run = False, ""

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
        """Have the worker end the programs and hosts of its last run."""
        with suppress(Lost, RunError):
            if self._worker and self.run:
                self._watch(Caller(""), LOADING_SECONDS, "collect", list)

    def describe(self, caller: Caller, entrant: Entrant) -> Entrant | InputError:
        for _ in range(2):  # An idle worker may have died since its last task.
            with suppress(Lost):
                return self._watch(caller, LOADING_SECONDS, "describe", entrant)
        return InputError(
            f"{entrant.label} ends its worker while loading. Run the file to see why."
        )

    def try_files(self, caller: Caller, entrant: Entrant) -> tuple[set[str], set[str]]:
        for _ in range(2):
            with suppress(Lost):
                return self._watch(caller, _TRIAL_MOVE_SECONDS, "try_files", entrant)
        return set(), set()  # `describe` or the first game will say what is wrong.

    def collect(self, caller: Caller, work: Callable[[], Iterable[Any]]) -> list[Any]:
        """Return all that a function of the package yields in the worker."""
        for _ in range(2):
            with suppress(Lost):
                return self._watch(caller, LOADING_SECONDS, "collect", work)
        raise RunError(
            "A worker was lost twice. The machine may be short of memory; try fewer --jobs."
        )

    def play(self, caller: Caller, task: Task) -> tuple[Chunk, Failures]:
        """Play a task, starting again after each hang or crash with that seat's fate known."""
        match, one_by_one, accidents = task.match, False, 0
        stopped_by: tuple[Failure, ...] = ()
        failure: Failure | None
        while task.games:
            try:
                chunk = self._watch(caller, match.move_timeout, "play", task, one_by_one)
                return replace(chunk, failures=chunk.failures or stopped_by), task.failures
            except Strike as strike:
                failure = strike.args[0]
            except Lost as lost:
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
                stopped_by = (self._with_record(caller, task, failure),)
                kept = failure.game - task.games.start
                task = replace(task, games=task.games[: kept - kept % task.unit])
        return Chunk(task.games, failures=stopped_by), task.failures

    def _with_record(self, caller: Caller, task: Task, failure: Failure) -> Failure:
        """Add the game so far to a failure whose process took it along, by playing up to there."""
        game, seats = failure.game, range(task.match.schedule.players)
        others = Failure(game, 0, failure.move, failure.entrant, "error")
        known = {(game, seat): others._replace(seat=seat) for seat in seats}
        known[game, failure.seat] = failure
        again = Task(task.match, range(game, game + 1), bool, failures=known)
        with suppress(Lost):
            chunk = self._watch(caller, task.match.move_timeout, "play", again, True)
            return next((f for f in chunk.failures if f[:5] == failure[:5]), failure)
        return failure

    def _watch(self, caller: Caller, move_timeout: float, *job: Any) -> Any:
        """Have the worker do a job. Raises `Lost` if it dies, or if its pulse stops for long."""
        worker, self.run = self.start(), caller.run
        heartbeat, cause = worker.heartbeat, "timeout"
        heartbeat[HURRY], heartbeat[PHASE] = 0, IDLE
        heartbeat[NUMBER], heartbeat[SEAT] = -1, 0  # The last job's seat may not exist in this one.
        try:
            answer = worker.submit(caller, *job)
            if _wait_while_alive(answer, heartbeat, move_timeout):
                return answer.result()
        except BrokenExecutor:
            cause = "crash"
        except (InputError, RunError) as error:
            raise error from None  # The worker's traceback would only bury the message.
        last_seen = heartbeat.tolist()
        self.kill()
        raise Lost(cause, last_seen)


def _wait_while_alive(answer: Future[Any], heartbeat: memoryview, move_timeout: float) -> bool:
    """Wait for an answer, and kill any host or program that is late. False if the worker hangs.

    Time is counted in ticks, so that a suspended run or a sleeping laptop is no timeout.
    """
    seen, stuck, playing, tick = None, 0.0, 0.0, min(_TICK, move_timeout / 2)
    limits = {ONE_GAME: move_timeout, MANY_GAMES: move_timeout, LOADING: LOADING_SECONDS}
    while not wait([answer], timeout=tick).done:
        phase = IDLE if heartbeat[COMPILING] else heartbeat[PHASE]
        stuck = stuck + tick if seen == (heartbeat[PULSE], phase) else 0.0
        seen = heartbeat[PULSE], phase
        if phase in (ONE_GAME, MANY_GAMES):
            playing += tick
        heartbeat[HURRY] = playing > HURRY_SECONDS
        if stuck > limits.get(phase, _OTHER_SECONDS) + heartbeat[GRACE]:
            late = heartbeat[WAITS_FOR]
            if late in (0, heartbeat[KILLED]):
                return False
            heartbeat[KILLED], stuck = late, stuck - _SECONDS_TO_NOTICE
            kill_tree(late)
    return True


def _blame(task: Task, lost: Lost) -> Failure | None:
    """Return the move that was being made, unless something else must have ended the process."""
    if lost.heartbeat[PHASE] != ONE_GAME or lost.heartbeat[NUMBER] not in task.games:
        return None
    game, seat, move = (lost.heartbeat[field] for field in (NUMBER, SEAT, MOVE))
    entrant = int(task.match.schedule.seating(np.array([game]))[2][0, seat])
    if lost.cause == "crash" and task.match.entrants[entrant].origin == "built-in":
        return None
    failure = Failure(
        game, seat, move, entrant, lost.cause, lost.summary, lost.summary, lost.printed
    )
    return failure_in(task.match, failure)
