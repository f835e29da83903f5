"""`program(...)`: a strategy in any language, in lines of JSON. See docs/programs.md."""

import json
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from subprocess import PIPE, TimeoutExpired
from typing import IO, ClassVar, cast

from takamatsu.engine.moves import IllegalMove
from takamatsu.errors import InputError, one_line, quoted
from takamatsu.game.batch import Wiring
from takamatsu.game.game import View, facts_of, notation_of, owner_of
from takamatsu.game.move import Move
from takamatsu.game.notation import Notation
from takamatsu.game.seat import GameResult, Seat
from takamatsu.plugins.entrants import Entrant, command_words
from takamatsu.plugins.loader import Blueprint
from takamatsu.processes import Child
from takamatsu.seeds import derive
from takamatsu.strategies.player import Crashed, Player

PROTOCOL = 1
LONGEST_ANSWER = 1 << 16  # bytes
SECONDS_TO_START = 5.0


class Process:
    """One copy of a program, which holds one seat at a time."""

    idle: ClassVar[dict[tuple[str, str], list["Process"]]] = defaultdict(list)
    stop_clock: ClassVar[Callable[[int], None]] = staticmethod(lambda change: None)
    """A worker has this tell its watchdog, with 1 and then -1, of time that is no move's."""

    def __init__(self, entrant: Entrant) -> None:
        words = command_words(entrant.argument_values()["command"])
        assert entrant.data
        try:
            self._child = Child(words, cwd=entrant.data.here, stderr=PIPE)
        except OSError as error:
            raise InputError(
                f"{quoted(words[0])} cannot be started ({error.strerror}). Install it, or name it "
                "among files. The command runs with no shell."
            ) from None
        self._asked = 0
        errors = cast(IO[bytes], self._child.process.stderr)
        self._relay = threading.Thread(target=_relay, args=(entrant.label, errors), daemon=True)
        self._relay.start()

    def tell(self, message: str) -> None:
        with suppress(OSError):  # If it is gone, the next answer that is due will show that.
            self._child.input.write(f"{message}\n".encode())
            self._child.input.flush()

    def ask(self, view: str, moves: int) -> int:
        self._asked += 1
        with starting(self._asked == 1):
            self.tell(f'{{"type": "move", "id": {self._asked}, "view": {view}}}')
            while (line := self._child.output.readline(LONGEST_ANSWER)) in (b"\n", b"\r\n"):
                pass
        if not line:
            with suppress(TimeoutExpired):
                self._child.process.wait(0.2)
            raise Crashed(
                f"The program closed its output, with status {self._child.process.poll()}."
            )
        try:
            answer = json.loads(line)
            number, index = answer["id"], answer["move"]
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

    def kill(self) -> None:
        self._child.kill()
        self._relay.join(1)


@contextmanager
def starting(is_first: bool) -> Iterator[None]:
    """Give a new process a few seconds for its first answer, before the move timeout begins."""
    if not is_first:
        yield
        return
    once = threading.Lock()

    def start_clock() -> None:
        if once.acquire(blocking=False):
            Process.stop_clock(-1)

    Process.stop_clock(1)
    timer = threading.Timer(SECONDS_TO_START, start_clock)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        start_clock()


def _relay(label: str, errors: IO[bytes]) -> None:
    with errors, suppress(OSError, ValueError):
        while text := errors.readline(4096).decode(errors="replace"):
            if hasattr(sys.stderr, "show"):  # as in a worker
                sys.stderr.show(label, text)
            else:
                print(f"{one_line(label)}| {text.rstrip()}", file=sys.stderr)


def end_programs() -> None:
    while Process.idle:
        for process in Process.idle.popitem()[1]:
            process.kill()


class ProgramPlayer(Player):
    kind = "program"
    needs_one_game = True

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        entrant = blueprint.entrant
        self._idle = Process.idle[entrant.label, repr((entrant.arguments, entrant.data))]
        self._seated: dict[int, Process] = {}
        if not self._idle:  # so that a command that cannot start is a failure to load
            self._idle.append(Process(entrant))

    def wiring(self, notation: Notation) -> Wiring:
        return Wiring(sees_end=True)

    def begin_game(self, seat: Seat) -> None:
        self._drop(seat.number)
        process = self._idle.pop() if self._idle else Process(self.blueprint.entrant)
        self._seated[seat.number] = process
        start = {
            "type": "start",
            "protocol": PROTOCOL,
            "seat": seat.number,
            "players": seat.notation.players,
        }
        start |= {
            "seed": derive(*seat.seed, seat.number) % 2**31,
            "rules": seat.notation.rules_as_json,
        }
        process.tell(json.dumps(start))

    def choose(self, view: View) -> Move:
        if view.seat not in self._seated:  # as for `takamatsu.strategy`, which knows of no games
            self.begin_game(owner_of(view))
        # This is `view.to_dict()` without the rules, from pieces that are each made only once.
        text_of = notation_of(view).as_json
        lists = (
            ", ".join([text_of(m.code) for m in moves]) for moves in (view.history, view.moves)
        )
        text = '{}, "history": [{}], "moves": [{}]}}'.format(
            json.dumps(facts_of(view))[:-1], *lists
        )
        try:
            return view.moves[self._seated[view.seat].ask(text, len(view.moves))]
        except BaseException:
            self._drop(view.seat)
            raise

    def end_game(self, seat: Seat, result: GameResult) -> None:
        if process := self._seated.pop(seat.number, None):
            process.tell(json.dumps({"type": "end", "scores": result.scores, "wins": result.wins}))
            self._idle.append(process)

    def close(self) -> None:
        for seat in list(self._seated):
            self._drop(seat)

    def _drop(self, seat: int) -> None:
        """A process that left a game halfway cannot be trusted to be in step."""
        if process := self._seated.pop(seat, None):
            process.kill()
