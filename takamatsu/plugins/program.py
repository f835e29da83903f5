"""`program(...)`: a strategy in any language, in lines of JSON. See docs/programs.md."""

import atexit
import os
import time
from array import array
from collections import defaultdict
from collections.abc import Sequence

from takamatsu.engine.groups import MOVE_BITS
from takamatsu.game.batch import Slot
from takamatsu.game.game import View, notation_of, owner_of
from takamatsu.game.move import Move
from takamatsu.game.seat import GameResult, Seat
from takamatsu.plugins.entrants import Entrant
from takamatsu.plugins.messages import messages_for
from takamatsu.plugins.program_process import ProgramProcess
from takamatsu.plugins.resources import most_processes
from takamatsu.strategies.blueprint import Blueprint
from takamatsu.strategies.player import Evidence, Player

SECONDS_TO_END = 3.0

_idle: dict[tuple[str, str], list[ProgramProcess]] = defaultdict(list)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)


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
