"""What plugins print in a worker. It goes to stderr under the entrant's name, up to a limit."""

import io
import os
import signal
import sys
import threading
from collections import Counter
from contextlib import suppress

from takamatsu.errors import one_line
from takamatsu.plugins.world import current_world

MAX_PRINTED = 20_000
"""Characters that one entrant may print, in each worker of each run."""


class Output(io.TextIOWrapper):
    """Stands in for `sys.stdout` and `sys.stderr`."""

    def __init__(self, stderr: int) -> None:
        super().__init__(io.FileIO(2, "w", closefd=False), errors="backslashreplace")
        self.descriptor, self._lock = stderr, threading.RLock()
        self._unfinished: str | None = None  # whose line has not ended yet
        self.printed = Counter[str]()

    def write(self, text: str) -> int:
        world = current_world()
        self.show(world.label if world else "worker", text)
        return len(text)

    def show(self, label: str, text: str) -> None:
        left = MAX_PRINTED - self.printed[label]
        if left < 0:
            return
        with self._lock:
            shown = ""
            for line in text[:left].splitlines(keepends=True):
                if self._unfinished != label:
                    shown += "\n" * (self._unfinished is not None) + f"{one_line(label)}| "
                shown, self._unfinished = shown + line, None if line.endswith("\n") else label
            self.printed[label] += max(len(text), len(shown))
            if self.printed[label] > MAX_PRINTED:
                shown += (
                    f"\n{one_line(label)} prints too much; the rest of its output is cut off.\n"
                )
                self._unfinished = None
            with suppress(OSError):  # No game depends on whether anyone reads it.
                os.write(self.descriptor, shown.encode(self.encoding, "backslashreplace"))


def capture_output() -> Output:
    """Route all that this process and its children print through one `Output`."""
    sys.stdout = sys.stderr = output = Output(os.dup(2))
    if sys.platform != "win32":
        _capture_descriptors(output)
    os.dup2(2, 1)
    return output


def _capture_descriptors(output: Output) -> None:
    """Catch `os.write`, libraries in C and child processes, which know nothing of `sys.stdout`.

    They write to a pipe that signals this process. Python handles the signal before the plugin
    that wrote has returned, so the text gets the right name, and silence costs nothing.
    """
    import fcntl

    def drain(*_: object) -> None:
        with suppress(BlockingIOError):
            while data := os.read(pipe, 1 << 16):
                output.write(data.decode(errors="replace"))

    pipe, entrance = os.pipe()
    os.dup2(entrance, 2)
    os.close(entrance)
    signal.signal(signal.SIGIO, drain)
    fcntl.fcntl(pipe, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(pipe, fcntl.F_SETFL, os.O_ASYNC | os.O_NONBLOCK)
    with suppress(AttributeError, OSError):  # Code in C may write much before Python runs again.
        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 1 << 20)
