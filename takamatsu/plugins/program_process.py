"""One running copy of a program: starting it, asking it, and finding out why it did not answer."""

import json
import os
import sys
import threading
from collections import deque
from contextlib import suppress
from pathlib import Path

from takamatsu.engine.moves import IllegalMove
from takamatsu.errors import InputError, quoted
from takamatsu.plugins.attachments import command_to_run
from takamatsu.plugins.entrants import Entrant
from takamatsu.plugins.failures import PlayerFailed
from takamatsu.plugins.output import Output
from takamatsu.plugins.watch import GRACE, KILLED, WAITS_FOR, watch
from takamatsu.processes import Child, how_it_ended

LONGEST_ANSWER = 1 << 16  # bytes
SECONDS_TO_START = 5
_MESSAGES_KEPT = 500  # of one game, beside its `start`


class ProgramProcess:
    """One process of an external program, which plays one seat of one game at a time."""

    def __init__(self, entrant: Entrant, is_shown: bool = True) -> None:
        assert entrant.data
        self._entrant = entrant
        self._files = sorted(entrant.data.digests)
        words = command_to_run(entrant)
        _check_script(Path(words[0]))
        self.output = Output(entrant.label if is_shown else None)
        try:
            self._child = Child(words, cwd=entrant.data.here, stderr=self.output.descriptor)
        except OSError as error:
            self.output.close()
            raise InputError(
                f"{quoted(Path(words[0]).name)} cannot be started ({error.strerror}). Install it, "
                "or name it among files. The command runs with no shell."
            ) from None
        self._asked = 0
        self._start = b""
        self._sent = deque[bytes](maxlen=_MESSAGES_KEPT)

    def begin_game(self, message: str) -> None:
        """Tell it of a game. The message goes out with the first question."""
        self._start = f"{message}\n".encode()
        self._sent.clear()

    def tell(self, message: str) -> None:
        line = f"{message}\n".encode()
        self._write(line if self._sent else self._start + line)
        self._sent.append(line)

    def _write(self, data: bytes) -> None:
        with suppress(OSError):  # If it is gone, the next answer that is due will show that.
            self._child.input.write(data)
            self._child.input.flush()

    def transcript(self) -> bytes:
        """Return the messages of its current game."""
        return b"".join([self._start, *self._sent])

    def ask(self, view: str, moves: int) -> int:
        """Return the index of the move that it chooses."""
        self._asked += 1
        heartbeat = watch.heartbeat
        outer = heartbeat[WAITS_FOR]
        heartbeat[WAITS_FOR] = self._child.pid
        heartbeat[GRACE] = SECONDS_TO_START if self._asked == 1 else 0
        try:
            self.tell(f'{{"type": "move", "id": {self._asked}, "view": {view}}}')
            while (line := self._child.output.readline(LONGEST_ANSWER)) in (b"\n", b"\r\n"):
                pass
            is_late = heartbeat[KILLED] == self._child.pid
            if is_late or not line:
                with watch.paused():
                    raise self._why_late() if is_late else self._why_gone()
        finally:
            heartbeat[WAITS_FOR] = outer
            heartbeat[GRACE] = 0
        return self._index_in(line, moves)

    def _index_in(self, line: bytes, moves: int) -> int:
        try:
            answer = json.loads(line)
            number = answer["id"]
            index = answer["move"]
        except (ValueError, TypeError, KeyError, RecursionError):
            text = (
                "a line without end"
                if len(line) == LONGEST_ANSWER
                else quoted(line.decode(errors="replace").strip())
            )
            raise IllegalMove(
                f'It answered {text}. Write a line such as {{"id": {self._asked}, "move": 0}}, and '
                "send all else to stderr."
            ) from None
        if type(number) is not int or number != self._asked:
            raise IllegalMove(
                f"It answered id {quoted(number)}, but {self._asked} was asked. Repeat the id."
            )
        if type(index) is not int or not 0 <= index < moves:
            raise IllegalMove(
                f"It answered move {quoted(index)}. Give an index from 0 to {moves - 1}."
            )
        return index

    def _why_gone(self) -> PlayerFailed:
        status = self._child.wait(0.5)
        why = how_it_ended(status)
        if status == 0:
            why += " A program must read on until its input ends, through game after game."
        elif self._asked == 1:
            why += (
                f" It never answered. It runs in a folder that holds only {quoted(self._files)}, "
                "so name any other file that it needs in files=[...]."
            )
        return PlayerFailed("crash", why)

    def _why_late(self) -> PlayerFailed:
        if self._asked == 1 and self._has_unread_input():
            return PlayerFailed(
                "timeout",
                "It was still starting, and had not read its input. A program has "
                f"{SECONDS_TO_START} s to start, beyond the time for its first move.",
            )
        with suppress(InputError):
            if answer := ProgramProcess(self._entrant, False).answers_at_end(self.transcript()):
                fix = "flush its output" if answer.endswith(b"\n") else "end it with a newline"
                return PlayerFailed(
                    "timeout",
                    f"Its answer comes only when its input ends. It must {fix} at once, and must "
                    "not wait for more input than one line.",
                )
        return PlayerFailed("timeout", "")

    def _has_unread_input(self) -> bool:
        if sys.platform == "win32":
            return False
        import fcntl
        import termios

        return any(fcntl.ioctl(self._child.input, termios.FIONREAD, bytes(4)))

    def answers_at_end(self, messages: bytes) -> bytes:
        """Return what this new process writes if, and only if, its input is closed."""
        lines: list[bytes] = []
        reader = threading.Thread(
            target=lambda: lines.append(self._child.output.readline(LONGEST_ANSWER)), daemon=True
        )
        reader.start()
        start, question, *_ = messages.splitlines(keepends=True)
        threading.Thread(target=self._write, args=(start + question,), daemon=True).start()
        reader.join(1)
        answered_at_once = bool(lines)
        if not answered_at_once and not self._has_unread_input():
            self.close_input()
            reader.join(0.5)
        answer = b"" if answered_at_once else b"".join(lines)
        self.kill()
        return answer if b'"move"' in answer else b""

    def close_input(self) -> None:
        self._child.close_input()

    def kill(self, patience: float = 0) -> None:
        """End the process, unless it ends by itself within that many seconds."""
        with watch.paused():
            self._child.wait(patience)
            self._child.kill()
            self.output.close()


def _check_script(path: Path) -> None:
    """Refuse a file that the system will not run, since its own message would mislead."""
    if sys.platform == "win32" or not (path.is_absolute() and os.access(path, os.R_OK)):
        return
    with suppress(OSError), path.open("rb") as file:
        head = file.read(256)
        first = head.partition(b"\n")[0]
        name = quoted(path.name)
        if first.startswith(b"#!") and first.endswith(b"\r"):
            raise InputError(
                f"{name} has Windows line ends (CRLF), which spoil its #! line. Save it with LF."
            )
        if not first.startswith(b"#!") and b"\0" not in head:
            raise InputError(
                f"{name} does not begin with a #! line, such as #!/usr/bin/env python3. Add one, "
                "or put its interpreter first in the command."
            )
        if not os.access(path, os.X_OK):
            raise InputError(f"{name} is not executable. Make it so, with chmod +x.")
        for interpreter in first[2:].split()[:1] if first.startswith(b"#!") else ():
            if not Path(os.fsdecode(interpreter)).exists():
                raise InputError(
                    f"The interpreter in the #! line of {name} is not installed there."
                )
