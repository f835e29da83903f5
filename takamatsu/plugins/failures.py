"""Explaining to a bot's author why it failed, and what it printed.

What a bot prints goes to stderr under the bot's name, and its last lines are kept for the report.
"""

import functools
import importlib
import os
import re
import signal
import sys
import threading
import traceback
from bdb import BdbQuit
from collections import Counter, deque
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from takamatsu.errors import InputError, TooManyMoves, one_line, suggest
from takamatsu.plugins.entrants import Entrant
from takamatsu.plugins.sources import LIBRARIES, PACKAGE

_MACHINERY = (f"{PACKAGE}{os.sep}", importlib.__path__[0] + os.sep, functools.__file__, "<frozen")

# The folders of an absolute path: in quotes, where they may hold spaces, or bare.
_FOLDERS = re.compile(
    r"""(?<=['"])(?:/|(?:\.\./)+|[A-Za-z]:[\\/])[^'"\n]*[\\/]"""
    r"""|(?<![\w./\\])(?:file://|\.\.|[A-Za-z]:)?/(?:[^\s'"/]+/)+"""
    r"""|\b[A-Za-z]:\\+(?:[^\s'"\\]+\\+)+"""
)

MAX_PRINTED = 20_000
"""Characters of one entrant's output that are shown, in each worker of each run."""
_LINES_KEPT = 30
_WIDTH_KEPT = 300
_LONGEST_LINE = 4096
_MARK = b"\0takamatsu\0"  # Once this has come through the pipe, so has all that was before it.

printed = Counter[str]()
"""How many characters have been shown, by name."""


class PlayerFailed(Exception):
    """Raised when a player fails to give a move.

    Attributes:
        cause: One of `columns.CAUSES`.
        summary: One line, which holds none of the bot's source.
        detail: All that is known, such as a traceback.
    """

    def __init__(self, cause: str, summary: str, detail: str = "") -> None:
        super().__init__(cause, summary, detail)
        self.cause = cause
        self.summary = summary
        self.detail = detail or summary

    def __str__(self) -> str:
        return self.detail


class LoadError(InputError):
    """Raised when an entrant does not load. The message may quote its source; `summary` cannot."""

    def __init__(self, message: str, summary: str) -> None:
        super().__init__(message, summary)
        self.summary = summary

    def __str__(self) -> str:
        return str(self.args[0])


def summary_of(error: InputError) -> str:
    """Return why an entrant does not load, in one line that may be published."""
    return error.summary if isinstance(error, LoadError) else str(error).partition("\n")[0]


def failure_from(error: BaseException, entrant: Entrant) -> PlayerFailed:
    """Return a `PlayerFailed` that explains an exception which an entrant's code raised."""
    if isinstance(error, PlayerFailed):
        return error
    summary = _summary(error)
    detail = own_traceback(error)
    return PlayerFailed("error", without_paths(summary, entrant), without_paths(detail, entrant))


def raise_unless_strategys(error: BaseException) -> None:
    """Return if `error` counts as a strategy's failure, as even `SystemExit` does. Else raise.

    `TooManyMoves` is raised again, as the rules' fault. In the user's own process, as under
    `--debug`, Ctrl-C or quitting the debugger raises `KeyboardInterrupt`.
    """
    if isinstance(error, TooManyMoves):
        raise error
    in_debugger = signal.getsignal(signal.SIGINT) is not signal.SIG_IGN
    if in_debugger and isinstance(error, KeyboardInterrupt | BdbQuit):
        raise KeyboardInterrupt from None


def own_traceback(error: BaseException) -> str:
    """Return the traceback without the frames of this package, numba and the import system.

    Only its last 10,000 characters are kept.
    """
    if isinstance(error, PlayerFailed):
        return error.detail
    text = "".join(_report(error).format()).rstrip()[-10_000:]
    if (
        isinstance(error, AttributeError)
        and type(error.obj).__module__.startswith("takamatsu.")
        and "Did you mean" not in text  # Newer Pythons say so themselves.
    ):
        names = (name for name in dir(error.obj) if not name.startswith("_"))
        text += f". {suggest(error.name, names)}"
    return text


def _report(error: BaseException) -> traceback.TracebackException:
    report = traceback.TracebackException.from_exception(error)
    machinery = (*_MACHINERY, *(f"{path}{os.sep}" for path in sys.modules["numba"].__path__))
    frames = [frame for frame in report.stack if not frame.filename.startswith(machinery)]
    report.stack = traceback.StackSummary.from_list(frames)
    return report


def _summary(error: BaseException) -> str:
    """Return the exception's first line, and the last place in the bot's own code."""
    report = _report(error)
    frames = [frame for frame in report.stack if not frame.filename.startswith(LIBRARIES)]
    message = str(report)
    locations = [(frame.filename, frame.lineno) for frame in frames]
    if isinstance(error, SyntaxError) and error.filename:
        message = error.msg
        locations = [(error.filename, error.lineno)]
    text = f"{type(error).__name__}: {message.strip()}".partition("\n")[0].removesuffix(": ")
    where = f" ({Path(locations[-1][0]).name}, line {locations[-1][1]})" if locations else ""
    return one_line(text[:300] + where)


def without_paths(text: str, entrant: Entrant) -> str:
    """Return `text`, such as a traceback, with its absolute paths hidden.

    Paths in the entrant's folder become relative to it, and others become `.../name`.
    """
    own = [entrant.data.here] if entrant.data else []
    if entrant.origin == "file":
        own += [entrant.folder_in_use, entrant.folder]
    return cut_paths(text, own)


def cut_paths(text: str, own: Iterable[Path] = ()) -> str:
    """Return `text` with its absolute paths hidden.

    Paths in one of the `own` folders become relative to it, and others become `.../name`.
    """
    for folders, stand_in in ((own, ""), ([Path.cwd(), Path.home()], "/elsewhere/")):
        for folder in (folder for folder in folders if folder.resolve().name):
            for prefix in (f"{folder.resolve()}{os.sep}", f"{folder.absolute()}{os.sep}"):
                text = text.replace(f"file://{prefix}", stand_in).replace(prefix, stand_in)
    return _FOLDERS.sub(".../", text)


class Output:
    """The pipe into which one bot's process prints, with a thread that reads it.

    What it reads goes to stderr under the bot's name, up to `MAX_PRINTED` characters. Without a
    name, nothing is shown.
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
