"""Hosts: the processes in which users' Python runs, one for each file and run.

So no plugin can touch another's random numbers, imports, settings, memory or life. On Linux a host
is a fork of its worker, which takes milliseconds and a few megabytes. Elsewhere it is a new Python.
"""

import logging
import os
import pickle
import sys
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from typing import Any, TypeVar

import psutil

from takamatsu.engine.heartbeat import COMPILING, PULSE
from takamatsu.engine.jit.compiler import start_compiler
from takamatsu.engine.layout import MAX_SEATS
from takamatsu.engine.loop import advance
from takamatsu.engine.packing import pack_moves
from takamatsu.errors import RunError, one_line
from takamatsu.game.game import Game
from takamatsu.plugins import hosted
from takamatsu.plugins.data import DataFiles
from takamatsu.plugins.entrants import Entrant
from takamatsu.plugins.failures import PACKAGE, LoadError, PlayerFailed, without_paths
from takamatsu.plugins.guest import Habits
from takamatsu.plugins.output import Output
from takamatsu.plugins.watch import KILLED, WAITS_FOR, watch
from takamatsu.processes import Child, Fork, how_it_ended

T = TypeVar("T")

log = logging.getLogger("takamatsu")

# A field's games are mixed, so with room for only a part of it, hosts restart every few games.
_MOST_HOSTS = 160  # that one worker keeps running; each takes four files
_LEAST_FREE_MEMORY = 0.1  # as a share of the machine's
_PROGRAM = """
import sys
sys.path[:] = sys.argv[1:]
from takamatsu.plugins.hosted import serve
serve()
"""


def is_hosted(entrant: Entrant) -> bool:
    return entrant.origin not in ("built-in", "program")


class HostLost(PlayerFailed):
    """A host has crashed, or the watchdog has killed it.

    Attributes:
        heartbeat: As the host left it.
    """

    heartbeat: list[int]


class Host:
    """A process that runs the functions of `hosted.py` and `guest.py`."""

    def __init__(self, name: str | None, path: Sequence[str], forks: bool) -> None:
        self.habits: dict[str, Habits] = {}  # of the entrants that have played here, by label
        self.is_running = True
        try:
            self.output = Output(name)
            self._process = self._fork() if forks else self._start()
        except OSError as error:
            raise RunError(
                f"A plugin's process could not start ({error}). Try fewer --jobs."
            ) from None
        self.call(hosted.begin, path, DataFiles.on_this_node, watch.path)

    def _fork(self) -> Fork | Child:
        _load_kernels()
        return Fork(hosted.serve, self.output.descriptor)

    def _start(self) -> Fork | Child:
        command = [sys.executable, "-P", "-c", _PROGRAM, *sys.path, str(PACKAGE.parent)]
        environment = os.environ | {"PYTHONHASHSEED": "0"}
        return Child(command, env=environment, stderr=self.output.descriptor)

    def call(self, function: Callable[..., T], *arguments: Any) -> T:
        """Return what a function returns in the host, or raise what it raises, or `HostLost`."""
        watch.heartbeat[WAITS_FOR] = self._process.pid
        try:
            answer = self._exchange((function, arguments))
            while answer == hosted.ASKS_FOR_OUTPUT:
                answer = self._exchange(self.output.last_lines())
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            raise self._lost() from None
        except KeyboardInterrupt:  # Its answer would be taken for that of the next call.
            self.kill()
            raise
        finally:
            watch.heartbeat[WAITS_FOR] = 0
        result, error = answer
        if error:
            raise error
        return result

    def _exchange(self, message: object) -> Any:
        process = self._process
        pickle.dump(message, process.input, protocol=5)
        process.input.flush()
        return pickle.load(process.output)

    def _lost(self) -> HostLost:
        heartbeat = watch.heartbeat
        last_seen, heartbeat[COMPILING] = heartbeat.tolist(), 0
        heartbeat[PULSE] += 1
        with watch.paused():
            if heartbeat[KILLED] == self._process.pid:
                lost = HostLost("timeout", "")
            else:
                lost = HostLost("crash", how_it_ended(self._process.wait(1)))
            self.kill()
        lost.heartbeat = last_seen
        return lost

    def load(self, entrant: Entrant, function: Callable[..., T], *arguments: Any) -> T:
        """Call a function that loads an entrant, and turn a hang or a crash into a `LoadError`."""
        try:
            with watch.loading():
                return self.call(function, entrant, *arguments)
        except HostLost as lost:
            what = "hangs while loading. Look for an endless loop."
            if lost.cause == "crash":
                what = f"ends its process while loading. {lost.summary}"
            printed = without_paths(self.output.last_lines(), entrant)
            message = f"{one_line(entrant.label)} {what}"
            raise LoadError(f"{message}\n{printed}".strip(), f"It {what}") from None

    def kill(self) -> None:
        if self.is_running:
            self.is_running = False
            self._process.kill()
            self.output.close()


@cache
def _load_kernels() -> None:
    """Load what nearly every host needs, so that they share it."""
    _ = advance.call, pack_moves.call, Game().moves


class Hosts:
    """The hosts of one run in one worker. Each starts when it is first needed.

    Args:
        path: The import path for plugins.
        isolate: Whether entrants of one file are parted too.
        forks: Whether this process may be copied. Only a worker on Linux is known to be fit.
    """

    def __init__(self, path: Sequence[str], isolate: bool = False, forks: bool = False) -> None:
        self._path, self._isolate, self._forks = path, isolate, forks
        self._hosts: dict[Hashable, Host] = {}  # the last used comes last
        self._has_warned = False

    def key(self, entrant: Entrant) -> Hashable:
        """Return what the entrants of one host have in common."""
        files = (*entrant.sources.items(), repr(entrant.data)) if entrant.origin == "file" else ()
        return entrant.target, files, entrant.label if self._isolate else None

    def running(self, key: Hashable) -> Host | None:
        host = self._hosts.get(key)
        return host if host and host.is_running else None

    def of(self, entrant: Entrant, key: Hashable = None) -> Host:
        """Return an entrant's host. `key` saves working it out again."""
        key = key or self.key(entrant)
        host = self.running(key)
        self._hosts.pop(key, None)
        if host is None:
            self._make_room()
            if self._forks and any(b"CompiledStrategy" in s for s in entrant.sources.values()):
                with watch.paused():
                    start_compiler()  # here, once for all hosts
            host = self.new(entrant.label)
            host.call(hosted.use_stored_files, entrant)
        self._hosts[key] = host
        return host

    def new(self, name: str | None) -> Host:
        """Return a host that the caller must kill."""
        with watch.paused():
            return Host(name, self._path, self._forks)

    def _make_room(self) -> None:
        """End the host that has been idle longest, if there are too many. A table's all stay."""
        memory = psutil.virtual_memory()
        is_short = memory.available < _LEAST_FREE_MEMORY * memory.total
        if len(self._hosts) < (2 * MAX_SEATS if is_short else _MOST_HOSTS):
            return
        if is_short and not self._has_warned:
            self._has_warned = True
            log.warning(
                "Memory is short, so plugins must restart, which is slow. Try fewer --jobs."
            )
        self._hosts.pop(next(iter(self._hosts))).kill()

    def close(self) -> None:
        while self._hosts:
            self._hosts.popitem()[1].kill()
