"""A host is a process in which a user's Python runs. In a run, each worker has one per plugin.

So no plugin can touch another's random numbers, imports, settings, memory or life. On Linux a host
is a fork of its worker, which takes milliseconds and a few megabytes. Elsewhere it is a new Python.
Outside the arena, a `RemotePlayer` asks a host for single moves.
"""

import logging
import os
import pickle
import sys
import threading
import time
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, Concatenate, ParamSpec, TypeVar

from takamatsu.engine.heartbeat import COMPILING, PULSE
from takamatsu.engine.jit.compiler import start_compiler
from takamatsu.engine.layout import MAX_SEATS
from takamatsu.engine.loop import advance
from takamatsu.errors import InputError, RunError, one_line
from takamatsu.game.game import Game, View, notation_of, owner_of, position_of
from takamatsu.game.move import Move
from takamatsu.game.seat import GameResult, Seat
from takamatsu.plugins.entrants import Entrant, Surroundings
from takamatsu.plugins.failures import LoadError, Output, PlayerFailed, without_paths
from takamatsu.plugins.inside_host import (
    PICKLE,
    TAKE_TURNS,
    UNDER_WAY,
    EntrantRunner,
    Loaded,
    serve,
)
from takamatsu.plugins.loader import clashes_here, load_player
from takamatsu.plugins.resources import is_memory_short, most_processes
from takamatsu.plugins.shared_memory import KILLED, WAITS_FOR, shared_memory
from takamatsu.plugins.sources import PACKAGE
from takamatsu.processes import Child, Fork, how_it_ended
from takamatsu.strategies.player import FailureOutput, Player

log = logging.getLogger("takamatsu")

P = ParamSpec("P")
T = TypeVar("T")

SECONDS_TO_END = 10.0
"""For a plugin's threads and `atexit` handlers, after its last game."""

_PROGRAM = """
import sys
sys.path[:] = sys.argv[1:]
from takamatsu.plugins.inside_host import serve
serve()
"""


def needs_host(entrant: Entrant) -> bool:
    return entrant.origin not in ("built-in", "program")


class HostLost(PlayerFailed):
    """Raised when a plugin's process has crashed, or was killed for taking too long."""


class _CrashedWhileLoading(LoadError):
    pass


class Host:
    """Runs one entrant in the calling process, as under `--debug`. `HostProcess` uses a child."""

    loaded: Loaded

    def __init__(self, entrant: Entrant) -> None:
        self.entrant = entrant
        self.is_running = True
        self.last_used = shared_memory.heartbeat[PULSE]
        self.plays_singly = False  # since it has drawn from the global generators

    def load(self) -> None:
        """Import the entrant, or raise an `InputError` that says why it does not load."""
        self._runner = EntrantRunner()
        self.loaded = self.call(EntrantRunner.load, self.entrant, False)

    def call(
        self, method: Callable[Concatenate[EntrantRunner, P], T], *arguments: P.args, **_: P.kwargs
    ) -> T:
        """Call an `EntrantRunner` method where the entrant runs, and return its result or raise."""
        return self._runner.answer(method, arguments)

    def take_turns(self) -> bool:
        """Let the strategy make its moves in the current games, until another process must act.

        Return True if a game is still under way, and False if all games of the batch are over.
        """
        return self.call(EntrantRunner.take_turns)

    def serves(self, entrant: Entrant) -> bool:
        """Return whether this object runs the strategy `entrant`, and has not been stopped."""
        known = map(_identity, (self.entrant, self.loaded.entrant))
        return self.is_running and _identity(entrant) in known

    def last_lines(self) -> str:
        """Return the last lines that the strategy printed, or "" if it runs in this process."""
        return ""

    def ask_to_end(self) -> None:
        self.is_running = False

    def kill(self, patience: float = 0) -> None:
        """Stop the host. If it is a process, give it `patience` seconds to exit before the kill."""
        self.is_running = False


def _identity(entrant: Entrant) -> object:
    return entrant.target, entrant.identity, entrant.pickled, entrant.location


class HostProcess(Host):
    """A host that runs its entrant in a child process.

    A crash raises `HostLost`. So does a hang, but only in a worker, whose watchdog kills the host.
    """

    def __init__(self, entrant: Entrant, surroundings: Surroundings, forks: bool) -> None:
        super().__init__(entrant)
        self.is_busy = False
        self._killing = threading.Lock()  # In `play`, another thread may end a call.
        self._surroundings = surroundings
        try:
            with shared_memory.paused():
                self._output = Output(entrant.label)
                self._process = self._fork(entrant) if forks else self._start()
        except OSError as error:
            raise RunError(
                f"A plugin's process could not start ({error}). Try fewer --jobs."
            ) from None

    def _fork(self, entrant: Entrant) -> Fork | Child:
        _load_kernels()
        if any(b"CompiledStrategy" in source for source in entrant.sources.values()):
            start_compiler()  # here, once for all hosts
        return Fork(serve, self._output.descriptor)

    def _start(self) -> Fork | Child:
        command = [sys.executable, "-P", "-c", _PROGRAM, *sys.path, str(PACKAGE.parent)]
        environment = {**(self._surroundings.environment or os.environ), "PYTHONHASHSEED": "0"}
        return Child(command, env=environment, stderr=self._output.descriptor)

    def load(self) -> None:
        try:
            with shared_memory.loading():
                self.call(
                    EntrantRunner.move_in, self._surroundings, self.entrant, shared_memory.path
                )
                self.loaded = self.call(EntrantRunner.load, self.entrant, True)
        except HostLost as lost:
            raise self._load_error(lost) from None
        except InputError:
            end_hosts([self])
            raise

    def _load_error(self, lost: HostLost) -> LoadError:
        if lost.cause == "crash":
            kind: type[LoadError] = _CrashedWhileLoading
            what = f"ends its process while loading. {lost.summary}"
        else:
            kind = LoadError
            what = "hangs while loading. Look for an endless loop."
        printed = without_paths(self.last_lines(), self.entrant)
        return kind(f"{one_line(self.entrant.label)} {what}\n{printed}".strip(), f"It {what}")

    def call(
        self, method: Callable[Concatenate[EntrantRunner, P], T], *arguments: P.args, **_: P.kwargs
    ) -> T:
        return self._exchange(PICKLE + pickle.dumps((method, arguments), protocol=5))

    def take_turns(self) -> bool:
        return bool(self._exchange(TAKE_TURNS))

    def _exchange(self, call: bytes) -> Any:
        process = self._process
        heartbeat = shared_memory.heartbeat
        self.last_used = heartbeat[PULSE]
        self.is_busy = True
        heartbeat[WAITS_FOR] = process.pid
        try:
            process.input.write(call)
            process.input.flush()
            if os.read(process.output.fileno(), 1) == UNDER_WAY:
                return True
            result, error = pickle.load(process.output)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            raise self._lost() from None
        except KeyboardInterrupt:  # Its answer would be taken for that of the next call.
            self.kill()
            raise
        finally:
            self.is_busy = False
            heartbeat[WAITS_FOR] = 0
        if error:
            raise error
        return result

    def _lost(self) -> HostLost:
        shared_memory.heartbeat[COMPILING] = 0  # It may have died while its clock stood still.
        with shared_memory.paused():
            if shared_memory.heartbeat[KILLED] == self._process.pid:
                cause = "timeout"
                why = ""
            else:
                cause = "crash"
                why = how_it_ended(self._process.wait(1))
            self.kill()
        return HostLost(cause, why)

    def last_lines(self) -> str:
        return self._output.last_lines()

    def ask_to_end(self) -> None:
        self.is_running = False
        self._process.close_input()

    def kill(self, patience: float = 0) -> None:
        self.is_running = False
        if patience and self._process.wait(patience) is None:
            log.warning(
                "%s did not end after its last game, and is killed.", one_line(self.entrant.label)
            )
        with self._killing:
            self._process.kill()
            self._output.close()


@cache
def _load_kernels() -> None:
    """Load the kernels that nearly every host needs, so that forked hosts share them."""
    _ = advance.call, Game().moves


class Hosts:
    """Starts and keeps the hosts, the processes in which plugins run, for one worker and run.

    Args:
        surroundings: The import path, environment and working folder to give each host. With None,
            plugins run in this process instead.
        isolate: Whether each seat of an entrant gets a host of its own.
        forks: Whether to start hosts by forking, which is known to be safe only in a Linux worker.
    """

    def __init__(
        self, surroundings: Surroundings | None, isolate: bool = False, forks: bool = False
    ) -> None:
        self.isolate = isolate
        self.are_processes = surroundings is not None
        self._surroundings = surroundings
        self._forks = forks
        self._hosts: dict[tuple[str, int], Host] = {}
        self._has_warned = False

    def of(self, entrant: Entrant, seat: int = 0) -> Host:
        """Return an entrant's host, and start it if need be.

        Under `--isolate`, `seat` says which of the entrant's seats at a table is meant, from 0.
        """
        key = entrant.label, seat
        if key in self._hosts and not self._hosts[key].serves(entrant):
            end_hosts([self._hosts.pop(key)])
        if key not in self._hosts:
            self._make_room()
            try:
                self._hosts[key] = self._start(entrant)
            except _CrashedWhileLoading:  # Only a crash that repeats is the entrant's.
                self._hosts[key] = self._start(entrant)
        return self._hosts[key]

    def _start(self, entrant: Entrant) -> Host:
        _ = shared_memory.batch
        if self._surroundings is None:
            host = Host(entrant)
        else:
            host = HostProcess(entrant, self._surroundings, self._forks)
        host.load()
        return host

    def _make_room(self) -> None:
        """End the plugin process that has been idle longest, if too many run or memory is short.

        Enough are always kept for the games in play.
        """
        if len(self._hosts) < 2 * MAX_SEATS:
            return
        is_short = is_memory_short()
        if len(self._hosts) < most_processes() and not is_short:
            return
        if not self._has_warned:
            self._has_warned = True
            cause = "Memory is short" if is_short else "There are very many plugins"
            fix = "Try fewer --jobs." if is_short else f"A worker keeps {most_processes()} running."
            log.warning("%s, so they must restart, which is slow. %s", cause, fix)
        idlest = min(self._hosts, key=lambda key: self._hosts[key].last_used)
        end_hosts([self._hosts.pop(idlest)])

    def close(self) -> None:
        hosts = list(self._hosts.values())
        self._hosts.clear()
        end_hosts(hosts)


def end_hosts(hosts: Iterable[Host]) -> None:
    """Ask these hosts to exit normally, and kill those that take too long."""
    running = [host for host in hosts if host.is_running]
    with shared_memory.paused():
        for host in running:
            host.ask_to_end()
        deadline = time.monotonic() + SECONDS_TO_END
        for host in running:
            host.kill(patience=max(deadline - time.monotonic(), 0.1))


class RemotePlayer(Player):
    """A player that runs a plugin in a child process, started on first use and again if it ends."""

    kind = "remote"
    needs_one_game = True
    sees_end = True

    def __init__(self, entrant: Entrant) -> None:
        self.entrant = entrant
        self._host: HostProcess | None = None
        self._seated: set[int] = set()

    def _running_host(self) -> HostProcess:
        if self._host and self._host.is_running:
            return self._host
        self._seated.clear()
        host = self._host = HostProcess(self.entrant, Surroundings.of_this_process(), forks=False)
        host.load()
        return host

    def described(self) -> Entrant:
        return self._running_host().loaded.entrant

    def begin_game(self, seat: Seat) -> None:
        self._running_host().call(EntrantRunner.begin_game, seat)
        self._seated.add(seat.number)

    def _host_for(self, view: View) -> HostProcess:
        host = self._running_host()
        if view.seat not in self._seated:
            self.begin_game(owner_of(view))
        return host

    def choose(self, view: View) -> Move:
        code, rng = self._host_for(view).call(EntrantRunner.choose, view)
        view.rng.setstate(rng.getstate())
        return notation_of(view).legal_move(position_of(view), code)

    def move_values(self, view: View) -> dict[Move, float]:
        values = self._host_for(view).call(EntrantRunner.move_values, view)
        notation = notation_of(view)
        return {notation.legal_move(position_of(view), code): values[code] for code in values}

    def end_game(self, seat: Seat, result: GameResult) -> None:
        if self._host and self._host.is_running and seat.number in self._seated:
            self._seated.remove(seat.number)
            self._host.call(EntrantRunner.end_game, seat, result)

    def failure_output(self) -> FailureOutput:
        return FailureOutput(self._host.last_lines() if self._host else "")

    def close(self) -> None:
        """End the player's process: gently if it is idle, and by a kill if it is busy."""
        if self._host and self._host.is_busy:
            self._host.kill()
        elif self._host:
            end_hosts([self._host])


def load_here_if_possible(entrant: Entrant) -> Player:
    """Return an entrant's player, loaded in this process if that is possible.

    A plugin gets a process of its own if a module that it imports from its folder has a name that
    is taken here.
    """
    if entrant.origin == "file" and clashes_here(entrant):
        player = RemotePlayer(entrant)
        player.described()  # so that a failure to load is known at once
        return player
    return load_player(entrant)


def load_apart(entrant: Entrant) -> Player:
    """Return a `Player` for the entrant, which runs a plugin's Python in a separate process.

    That process starts at the first call, such as `described`. Another thread can end it with
    `close`, even while it loads or chooses a move.
    """
    return RemotePlayer(entrant) if needs_host(entrant) else load_player(entrant)
