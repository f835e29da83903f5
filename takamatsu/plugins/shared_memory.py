"""A worker's shared memory: its progress, which its parent watches, and the games in play."""

import mmap
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from takamatsu.engine.heartbeat import COMPILING, HEARTBEAT_FIELDS, LOADING, PHASE, PULSE
from takamatsu.errors import RunError
from takamatsu.files import MEGABYTE

# Three more fields follow those that the game loop knows:
WAITS_FOR = HEARTBEAT_FIELDS  # the id of the host or program whose answer is due, or 0
KILLED = WAITS_FOR + 1  # the id of the last one that the watchdog killed for being late
GRACE = KILLED + 1  # seconds that this answer may take beyond the limit
HEARTBEAT_BYTES = 8 * (GRACE + 1)
BATCH_BYTES = 36 * MEGABYTE


def fill(path: Path, size: int) -> None:
    """Write a file of zeros for processes to map. On a full disk, a sparse one would crash them."""
    try:
        path.touch(0o600)
        path.write_bytes(bytes(size))
    except OSError as error:
        path.unlink(missing_ok=True)
        raise RunError(
            f"{path.parent}: cannot be written ({error.strerror}). Free some space, or name "
            "another folder in TMPDIR."
        ) from None


def mapped(path: Path) -> memoryview:
    with path.open("r+b") as file:
        return memoryview(mmap.mmap(file.fileno(), 0))


def batch_file(heartbeat: Path) -> Path:
    """Return the path of the file through which a worker shares its games with plugin processes.

    It is the path `heartbeat` with "-batch" added. Forked processes need no such file.
    """
    return heartbeat.with_name(f"{heartbeat.name}-batch")


class SharedMemory:
    """Gives access to a worker's shared memory: its progress (`heartbeat`) and games (`batch`).

    Until `connect` is called, both are private to this process.
    """

    def __init__(self) -> None:
        self.path: Path | None = None  # of the heartbeat, for a host that is no fork
        self.heartbeat = memoryview(bytearray(HEARTBEAT_BYTES)).cast("q")

    def connect(self, path: Path, forks: bool = False) -> None:
        """Memory-map the file `path` as `heartbeat`, where a worker reports its progress.

        Unless `forks` says that plugin processes will be forked, and so inherit the mapping, `path`
        is also kept for them to open.
        """
        from takamatsu.engine.jit.compiler import watch_compiler

        self.heartbeat = mapped(path).cast("q")
        self.path = None if forks else path
        watch_compiler(self._stop_clock, self._start_clock)

    @cached_property
    def batch(self) -> memoryview:
        """Return the shared memory that holds a batch of games; see `shared_batch.py`.

        A worker must have it before it starts a host.
        """
        if self.path is None:
            return memoryview(mmap.mmap(-1, BATCH_BYTES))
        path = batch_file(self.path)
        if not path.exists():
            fill(path, BATCH_BYTES)
        return mapped(path)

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
        """Within the block, apply the time limit for loading a strategy, not that for a move."""
        before = self.heartbeat[PHASE]
        self.heartbeat[PHASE] = LOADING
        try:
            yield
        finally:
            self.heartbeat[PULSE] += 1
            self.heartbeat[PHASE] = before


shared_memory = SharedMemory()
