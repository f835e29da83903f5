"""`program(...)`: a strategy in any language, and the lines of JSON that it is sent.

The protocol is in docs/programs.md. Most of a message is moves and rooms that have been sent
before, so their texts are cached.
"""

import atexit
import json
import os
import time
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

from takamatsu.engine.groups import MOVE_BITS, group_of
from takamatsu.engine.jit.compiler import in_python
from takamatsu.engine.jit.object_table import CAPACITY
from takamatsu.engine.layout import POSITION, fields
from takamatsu.game.batch import Slot
from takamatsu.game.game import FACTS, View, notation_of, owner_of, position_of
from takamatsu.game.move import Move, with_gains
from takamatsu.game.notation import Notation
from takamatsu.game.seat import GameResult, Seat
from takamatsu.plugins.entrants import Entrant
from takamatsu.plugins.program_process import ProgramProcess
from takamatsu.plugins.resources import most_processes
from takamatsu.seeds import derive
from takamatsu.strategies.blueprint import Blueprint
from takamatsu.strategies.player import Evidence, Player

SECONDS_TO_END = 3.0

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
    """Plays by an external program, with a process for each seat that is reused in later games."""

    kind = "program"
    needs_one_game = True
    sees_end = True

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        entrant = blueprint.entrant
        self._idle = _idle[entrant.label, repr((entrant.arguments, entrant.data))]
        self._seated: dict[int, ProgramProcess] = {}
        self._evidence = Evidence()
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
        """Choose a move as `choose` does, but without making `Move` objects."""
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
            self._evidence = Evidence(process.output.last_lines(), process.transcript())
            raise

    def end_game(self, seat: Seat, result: GameResult) -> None:
        if process := self._seated.pop(seat.number, None):
            process.tell(messages_for(seat.notation).end(result))
            self._idle.append(process)

    def evidence(self) -> Evidence:
        return self._evidence

    def close(self) -> None:
        for seat in list(self._seated):
            self._drop(seat)

    def _drop(self, seat: int) -> None:
        """Kill a process that left a game halfway, as it may no longer be in step."""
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
        """Return the text of a game's moves so far, which mostly goes on from the last one."""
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
        """Return `view.to_dict()` without the rules, given its game's log and its moves' codes."""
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
    """Return the writer for these rules, which is kept for as long as they are played."""
    if not _last or _last[0].notation is not notation:
        _last[:] = [Messages(notation)]
    return _last[0]
