"""The game behind the web page: it makes the person's changes, and lets the opponents move.

Nothing slow is done under the lock. Opponents and the coach work in jobs, on a position that no one
changes. So a request is answered at once, whatever they do.
"""

import uuid
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from functools import partial
from threading import RLock, Thread
from typing import Any

from takamatsu.errors import InputError, RunError, printable
from takamatsu.game.game import Game
from takamatsu.pages.progress import Progress, watching
from takamatsu.tools.play.opponent import Opponent
from takamatsu.tools.play.person import GameWithPerson
from takamatsu.tools.play.sitting import Sitting
from takamatsu.tools.play.state import game_at, table_state

Coaching = Callable[[GameWithPerson, Game], Any]


class MovedOn(Exception):
    """A request comes from a page that does not show the person's last change."""


class Job:
    """A call that runs in a background thread, so that no request has to wait for it.

    The thread is a daemon. An executor's would keep Python from ending while a plugin hangs.

    Attributes:
        has_raised: Whether it has failed, and `result` has passed that on.
    """

    def __init__(self, work: Callable[[], Any]) -> None:
        self.has_raised = False
        self._future: Future[Any] = Future()
        self._steps: list[Progress] = []
        Thread(target=self._run, args=(work,), daemon=True).start()

    def _run(self, work: Callable[[], Any]) -> None:
        try:
            with watching(self._steps):
                result = work()
        except BaseException as error:
            self._future.set_exception(error)
        else:
            self._future.set_result(result)

    def is_done_within(self, seconds: float) -> bool:
        return bool(wait([self._future], seconds).done)

    def result(self) -> Any:
        """Return what the call returned, or raise what it raised."""
        self.has_raised = self._future.exception() is not None
        return self._future.result()

    @property
    def progress(self) -> float | None:
        """The share of the current step that is done, or None if that step has no progress bar."""
        step = self._steps[-1] if self._steps else None
        return step.done / step.total if step and step.done < step.total else None


class LiveGame:
    """The state that every tab shows, with a version number that each change counts up."""

    def __init__(self, sitting: Sitting, port: int) -> None:
        self.sitting = sitting
        self._port = port
        self._lock = RLock()
        self._state: dict[str, Any] = {"version": 0, "server": uuid.uuid4().hex}
        self._last_change = 1  # the version that the person's last change led to
        self._thinker: Opponent | None = None  # whose move is waited for
        self._thinking: Job | None = None
        self._coaching: dict[Hashable, Job] = {}
        with self._lock:
            self._advance()

    @property
    def state(self) -> dict[str, Any]:
        return self._state | {"progress": self._thinking and self._thinking.progress}

    @property
    def table(self) -> GameWithPerson:
        if not self.sitting.table:
            raise InputError("No game has begun yet.")
        return self.sitting.table

    @contextmanager
    def change(self, version: int | None) -> Iterator[None]:
        """Let the `with` block change the game, and then have the opponents answer.

        An opponent that was still thinking about the old position is ended.

        Args:
            version: That of the state which the page showed. None accepts any.
        """
        with self._lock:
            if version is not None:
                self._check_version(version)
            yield
            self._end_thinker()
            self._advance()
            self._last_change = self._state["version"]

    def position(self, version: int, at: int | None) -> tuple[GameWithPerson, Game]:
        """Return the current table, and the position on it that a page asks about."""
        with self._lock:
            self._check_version(version)
            return self.table, game_at(self.table, at)

    def coach(self, version: int, at: int | None, question: Hashable, work: Coaching) -> Job:
        """Return the job that answers a question about a position, and start it if need be."""
        with self._lock:
            table, game = self.position(version, at)
            key = (table.game, at, question)
            if key not in self._coaching or self._coaching[key].has_raised:
                self._coaching[key] = Job(partial(work, table, game))
            return self._coaching[key]

    def _check_version(self, version: int) -> None:
        # Opponents may have moved since, as Undo and New game mean the same whatever they did.
        if not self._last_change <= version <= self._state["version"]:
            raise MovedOn

    def _publish(self, failure: str = "") -> None:
        table = self.sitting.table
        reopen = table and self.sitting.command_to_reopen(table, port=self._port, no_browser=True)
        self._state = self._state | {
            "version": self._state["version"] + 1,
            "game": table and table_state(table),
            "reopen": reopen and printable(reopen),
            "has_finished_game": bool(self.sitting.finished),
            "failure": printable(failure),
        }

    def _advance(self) -> None:
        """Publish the game, and start whatever the opponents have to do in it."""
        self._publish()
        table = self.sitting.table
        if table and table.waits_for_opponent:
            self._thinker = table.opponent(table.game.seat)
            self._thinking = Job(partial(self._await_move, table, table.game, self._thinker))
        elif table and table.game.is_over:
            Job(partial(self._tell_result, table))

    def _await_move(self, table: GameWithPerson, game: Game, opponent: Opponent) -> None:
        try:
            move = opponent.choose(game)
            with self._lock:
                if not opponent.is_closed:
                    table.advance(move)
                    self._thinker = None
                    self._advance()
        except (InputError, RunError) as error:
            with self._lock:
                if not opponent.is_closed:
                    self._end_thinker()
                    self._publish(failure=str(error))

    def _tell_result(self, table: GameWithPerson) -> None:
        try:
            table.tell_result()
        except RunError as error:
            with self._lock:
                if table is self.sitting.table:
                    self._publish(failure=str(error))

    def _end_thinker(self) -> None:
        if self._thinker:
            self._thinker.close()
        self._thinker = None
        self._thinking = None

    def close(self) -> None:
        """Let no opponent move any more, so that the record stays as it is."""
        with self._lock:
            self._end_thinker()
