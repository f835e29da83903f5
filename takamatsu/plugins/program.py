"""`program(...)` runs a strategy in any language as a process, and sends it lines of JSON.

The protocol is in docs/programs.md. Most of a message is moves and rooms that have been sent
before, so their texts are cached.
"""

import atexit
import json
import os
import sys
import threading
import time
from array import array
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from takamatsu.engine.groups import MOVE_BITS, group_of
from takamatsu.engine.jit.compiler import in_python
from takamatsu.engine.jit.object_table import CAPACITY
from takamatsu.engine.layout import POSITION, fields
from takamatsu.engine.moves import IllegalMove
from takamatsu.errors import InputError, quoted
from takamatsu.game.batch import Slot
from takamatsu.game.game import FACTS, View, notation_of, owner_of, position_of
from takamatsu.game.move import Move, with_gains
from takamatsu.game.notation import Notation
from takamatsu.game.seat import GameResult, Seat
from takamatsu.plugins.attachments import command_to_run
from takamatsu.plugins.entrants import Entrant
from takamatsu.plugins.failures import Output, PlayerFailed
from takamatsu.plugins.resources import most_processes
from takamatsu.plugins.shared_memory import GRACE, KILLED, WAITS_FOR, shared_memory
from takamatsu.processes import Child, how_it_ended
from takamatsu.seeds import derive
from takamatsu.strategies.factory import StrategyFactory
from takamatsu.strategies.player import FailureOutput, Player

LONGEST_ANSWER = 1 << 16  # bytes
SECONDS_TO_START = 5
_MESSAGES_KEPT = 500  # of one game, beside its `start`

SECONDS_TO_END = 3.0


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
        """Store the message that starts a game, to send it with the first request for a move."""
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
        """Return the JSON lines sent to the program in this game, less the middle of a long one."""
        return b"".join([self._start, *self._sent])

    def ask(self, view: str, moves: int) -> int:
        """Send the program `view`, a position as JSON, and return the index of the move it chooses.

        `moves` is the number of legal moves. Raise if the answer is invalid, late or missing.
        """
        self._asked += 1
        heartbeat = shared_memory.heartbeat
        outer = heartbeat[WAITS_FOR]
        heartbeat[WAITS_FOR] = self._child.pid
        heartbeat[GRACE] = SECONDS_TO_START if self._asked == 1 else 0
        try:
            self.tell(f'{{"type": "move", "id": {self._asked}, "view": {view}}}')
            while (line := self._child.output.readline(LONGEST_ANSWER)) in (b"\n", b"\r\n"):
                pass
            is_late = heartbeat[KILLED] == self._child.pid
            if is_late or not line:
                with shared_memory.paused():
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
        """Test whether the program answers only once its input is closed, and then kill it.

        Return that late answer to the first request for a move in `messages`, or b"" if there is
        none.
        """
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
        """Wait up to `patience` seconds for the program to exit, then kill it and its children."""
        with shared_memory.paused():
            self._child.wait(patience)
            self._child.kill()
            self.output.close()


def _check_script(path: Path) -> None:
    """Raise an InputError that says why the script at `path` cannot run, if it cannot.

    Its `#!` line may be missing, end in CRLF or name a missing interpreter, or the file may not be
    executable. The system's own message would mislead. Only an absolute path is checked, and none
    on Windows.
    """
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


_idle: dict[tuple[str, str], list[ProgramProcess]] = defaultdict(list)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)

PROTOCOL = 1
_group_of = in_python(group_of)
_SMALL_FACTS = [name for name in FACTS if name != "board"]


@atexit.register
def end_programs() -> None:
    """Close the input of every idle program, and give them a moment before they are killed."""
    processes = [process for same in _idle.values() for process in same]
    _idle.clear()
    for process in processes:
        process.close_input()
    deadline = time.monotonic() + SECONDS_TO_END
    for process in processes:
        process.kill(patience=max(deadline - time.monotonic(), 0))


def _start(entrant: Entrant) -> ProgramProcess:
    """Start a program, after ending an idle one if there are too many."""
    if sum(map(len, _idle.values())) >= max(1, most_processes()):
        longest = max(_idle.values(), key=len)
        process = longest.pop(0)
        process.close_input()
        process.kill(patience=SECONDS_TO_END)
    return ProgramProcess(entrant)


class ProgramPlayer(Player):
    """A player that asks an external program. Each seat has a process, which later games reuse."""

    kind = "program"
    needs_one_game = True
    sees_end = True

    def __init__(self, factory: StrategyFactory) -> None:
        super().__init__(factory)
        entrant = factory.entrant
        self._idle = _idle[entrant.label, repr((entrant.arguments, entrant.data))]
        self._seated: dict[int, ProgramProcess] = {}
        self._failure_output = FailureOutput()
        if not self._idle:  # so that a command that cannot start is a failure to load
            self._idle.append(_start(entrant))

    def begin_game(self, seat: Seat) -> None:
        self._drop(seat.number)
        process = self._idle.pop() if self._idle else _start(self.entrant)
        self._seated[seat.number] = process
        process.begin_game(messages_for(seat.notation).start(seat))

    def choose(self, view: View) -> Move:
        if view.seat not in self._seated:  # as for `takamatsu.strategy`, which knows of no games
            self.begin_game(owner_of(view))
        history, moves = ([move.code for move in moves] for moves in (view.history, view.moves))
        return view.moves[self._ask(view, array("q", history).tobytes(), moves)]

    def reply(self, slot: Slot, seat: Seat, move: int) -> None:
        """Ask the program for the move of `seat` in the game in `slot`, and store it in the slot.

        `move` is the number of moves made so far. Unlike `choose`, this makes no `Move` objects.
        """
        history = slot.history(move)
        codes = slot.notation.codes(slot.position, slot.streams[seat.number]).tolist()
        view = View(seat, bytes(slot.position), history, [])
        slot.answer(codes[self._ask(view, history, codes)] & MOVE_BITS)

    def _ask(self, view: View, history: bytes, moves: Sequence[int]) -> int:
        process = self._seated[view.seat]
        try:
            return process.ask(
                messages_for(notation_of(view)).view(view, history, moves), len(moves)
            )
        except BaseException:
            self._drop(view.seat)
            self._failure_output = FailureOutput(process.output.last_lines(), process.transcript())
            raise

    def end_game(self, seat: Seat, result: GameResult) -> None:
        if process := self._seated.pop(seat.number, None):
            process.tell(messages_for(seat.notation).end(result))
            self._idle.append(process)

    def failure_output(self) -> FailureOutput:
        return self._failure_output

    def close(self) -> None:
        for seat in list(self._seated):
            self._drop(seat)

    def _drop(self, seat: int) -> None:
        """Kill the process that plays `seat`, if any, as its game was left unfinished."""
        if process := self._seated.pop(seat, None):
            process.kill()


class Messages(dict[int, str]):
    """Writes the JSON messages for one ruleset. As a dict, it caches the text of each move."""

    def __init__(self, notation: Notation) -> None:
        self.notation = notation
        self._rules_text = json.dumps(notation.rules.model_dump(mode="json"))
        self._group = lru_cache(None)(lambda word: json.dumps(notation.group(word)))
        self._ways: dict[int, tuple[str, str]] = {}
        self._last_history = b"", ""  # as a log and as text
        rooms = (json.dumps(room).replace("%", "%%") for room in notation.rooms)
        self._board = ", ".join(f"{room}: %s" for room in rooms)

    def __missing__(self, code: int) -> str:
        if len(self) >= CAPACITY:
            self.clear()
        word = _group_of(code)
        if code - word not in self._ways:  # Keep the text before and after the group.
            text = json.dumps(with_gains(self.notation[code]) | {"group": None})
            before, _, after = text.partition('"group": null')
            self._ways[code - word] = f'{before}"group": ', after
        before, after = self._ways[code - word]
        self[code] = text = before + self._group(word) + after
        return text

    def moves(self, codes: Iterable[int]) -> str:
        return ", ".join(map(self.__getitem__, codes))

    def _history(self, log: bytes) -> str:
        """Return the moves in `log`, which holds 64-bit codes, as JSON objects joined by commas.

        The last call's text is reused if `log` continues that call's log.
        """
        known, text = self._last_history if log.startswith(self._last_history[0]) else (b"", "")
        new = self.moves(memoryview(log)[len(known) :].cast("q"))
        self._last_history = log, f"{text}, {new}" if text and new else text or new
        return self._last_history[1]

    def start(self, seat: Seat) -> str:
        seed = derive(*seat.seed, seat.number) % 2**31
        return (
            f'{{"type": "start", "protocol": {PROTOCOL}, "seat": {seat.number}, '
            f'"players": {self.notation.players}, "seed": {seed}, "rules": {self._rules_text}}}'
        )

    def view(self, view: View, history: bytes, moves: Iterable[int]) -> str:
        """Return the position `view` as JSON for an external program: `view.to_dict()` less rules.

        `history` holds the moves made so far as 64-bit codes, and `moves` the legal moves' codes.
        """
        facts = json.dumps({name: getattr(view, name) for name in _SMALL_FACTS})
        rooms = fields(position_of(view), POSITION)["board"][: len(self.notation.rooms)]
        board = self._board % tuple(map(self._group, rooms.tolist()))
        return (
            f'{facts[:-1]}, "board": {{{board}}}, "history": [{self._history(history)}], '
            f'"moves": [{self.moves(moves)}]}}'
        )

    def end(self, result: GameResult) -> str:
        return json.dumps({"type": "end", "scores": result.scores, "wins": result.wins})


_last: list[Messages] = []


def messages_for(notation: Notation) -> Messages:
    """Return the `Messages` that writes programs' JSON for these rules. The latest is cached."""
    if not _last or _last[0].notation is not notation:
        _last[:] = [Messages(notation)]
    return _last[0]
