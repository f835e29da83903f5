"""The memory that a worker shares with its hosts: the heartbeat, and the desk of `desk.py`."""

import mmap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from takamatsu.engine.heartbeat import COMPILING, HEARTBEAT_FIELDS, LOADING, PHASE, PULSE

# Three more fields follow those that the game loop knows:
WAITS_FOR = HEARTBEAT_FIELDS  # the id of the host or program whose answer is due, or 0
KILLED = WAITS_FOR + 1  # the id of the last one that the watchdog killed for being late
GRACE = KILLED + 1  # seconds that this answer may take beyond the limit
_HEARTBEAT_BYTES, _DESK_BYTES = 8 * (GRACE + 1), 4 << 20
SHARED_BYTES = _DESK_BYTES + _HEARTBEAT_BYTES


def open_shared(path: str) -> tuple[memoryview, memoryview]:
    """Return the heartbeat and the desk in a file of `SHARED_BYTES`."""
    with Path(path).open("r+b") as file:
        return _parts_of(mmap.mmap(file.fileno(), 0))


def _parts_of(memory: mmap.mmap) -> tuple[memoryview, memoryview]:
    return memoryview(memory)[_DESK_BYTES:].cast("q"), memoryview(memory)[:_DESK_BYTES]


class Watch:
    """This process's end. Until it is connected, no one reads what it writes."""

    def __init__(self) -> None:
        self.path = ""
        self.heartbeat, self.desk = _parts_of(mmap.mmap(-1, SHARED_BYTES, access=mmap.ACCESS_COPY))

    def connect(self, path: str) -> None:
        from takamatsu.engine.jit.compiler import watch_compiler

        self.path, (self.heartbeat, self.desk) = path, open_shared(path)
        watch_compiler(self._stop_clock, self._start_clock)

    def _stop_clock(self) -> None:
        self.heartbeat[COMPILING] += 1

    def _start_clock(self) -> None:
        self.heartbeat[COMPILING] -= 1
        if self.heartbeat[COMPILING] == 0:
            self.heartbeat[PULSE] += 1

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Keep the time of this block from counting against a move."""
        self._stop_clock()
        try:
            yield
        finally:
            self._start_clock()

    @contextmanager
    def loading(self) -> Iterator[None]:
        """Put this block under the time limit for loading."""
        before, self.heartbeat[PHASE] = self.heartbeat[PHASE], LOADING
        try:
            yield
        finally:
            self.heartbeat[PULSE] += 1
            self.heartbeat[PHASE] = before


watch = Watch()
