"""What a bot prints. It goes to stderr under the bot's name, and its last lines are kept."""

import os
import sys
import threading
from collections import Counter, deque
from contextlib import suppress

from takamatsu.errors import one_line

MAX_PRINTED = 20_000
"""Characters that one entrant may print, in each worker of each run."""
_LINES_KEPT = 30
_WIDTH_KEPT = 300
_LONGEST_LINE = 4096
_MARK = b"\0takamatsu\0"  # Once this has come through the pipe, so has all that was before it.

printed = Counter[str]()
"""How many characters have been shown, by name."""


class Output:
    """The pipe into which one process prints, and a thread that reads it.

    Without a name, nothing is shown.
    """

    def __init__(self, name: str | None) -> None:
        self.name = name
        self._closed = False
        self._lines = deque[bytes](maxlen=_LINES_KEPT)
        self._marks = threading.Semaphore(0)
        pipe, self.descriptor = os.pipe()
        threading.Thread(target=self._read, args=(pipe,), daemon=True).start()

    def last_lines(self) -> str:
        """Return the end of all that has been printed up to now."""
        if not self._closed:
            os.write(self.descriptor, _MARK + b"\n")
            self._marks.acquire(timeout=1)
        return "\n".join(_as_text(line)[:_WIDTH_KEPT] for line in self._lines.copy())

    def close(self) -> None:
        if not self._closed:
            self.last_lines()
            self._closed = True
            os.close(self.descriptor)

    def _read(self, pipe: int) -> None:
        unfinished = b""
        while data := os.read(pipe, 1 << 16):
            *lines, unfinished = (unfinished + data).split(b"\n")
            if len(unfinished) > _LONGEST_LINE:
                lines.append(unfinished[: -len(_MARK)])
                unfinished = unfinished[-len(_MARK) :]
            for line in lines:
                if line != _MARK:
                    self._take(line.removesuffix(_MARK)[:_LONGEST_LINE])
                if line.endswith(_MARK):
                    self._marks.release()
        os.close(pipe)

    def _take(self, line: bytes) -> None:
        self._lines.append(line)
        if (name := self.name) is None or printed[name] > MAX_PRINTED:
            return
        text = f"{one_line(name)}| {_as_text(line)}\n"
        printed[name] += len(text)
        if printed[name] > MAX_PRINTED:
            text += f"{one_line(name)} prints too much; the rest of its output is cut off.\n"
        with suppress(OSError, ValueError):  # No game depends on whether anyone reads it.
            sys.stderr.write(text)
            sys.stderr.flush()


def _as_text(line: bytes) -> str:
    """Return a line with its control characters spelled out, so that it cannot steer a terminal."""
    return one_line(line.decode(errors="replace").removesuffix("\r").expandtabs())
