"""`--isolate`: a plugin in a process of its own, as a program is. It plays the very same games.

The worker holds an `IsolatedPlayer`, and the other process a `Guest` with the real player. For
each move the guest gets the public part of the game's slot, and the state of the global chance.
"""

import random
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from takamatsu.arena.launch import WorkerProcess
from takamatsu.arena.tasks import Caller
from takamatsu.engine.layout import Array
from takamatsu.engine.moves import IllegalMove
from takamatsu.errors import InputError, TooManyMoves
from takamatsu.game.batch import Batch, Slot, Wiring, new_fixtures
from takamatsu.game.game import View
from takamatsu.game.move import Move
from takamatsu.game.notation import Notation
from takamatsu.game.seat import GameResult, Seat
from takamatsu.plugins.entrants import Entrant
from takamatsu.plugins.kinds import load_player
from takamatsu.plugins.loader import own_traceback
from takamatsu.plugins.program import starting
from takamatsu.strategies.player import Crashed, Player, RaisedElsewhere


class IsolatedPlayer(Player):
    needs_one_game = True
    processes: ClassVar[dict[str, WorkerProcess]] = {}  # by label, for the length of a run

    def __init__(self, entrant: Entrant, caller: Caller, path: list[str], stderr: int) -> None:
        self._entrant, self._caller, self._is_new = entrant, replace(caller, isolate=False), False
        if entrant.label not in self.processes:
            self.processes[entrant.label], self._is_new = WorkerProcess(path, stderr=stderr), True
        try:
            self._described: Entrant = self._call("load", entrant)
        except Crashed:
            raise InputError(
                f"{entrant.label} ends its process while loading. Run the file to see why."
            ) from None

    def _call(self, method: str, *arguments: Any) -> Any:
        chance = random.getstate(), np.random.get_state()
        answer = self.processes[self._entrant.label].exchange(
            self._caller, ("host", chance, method, *arguments)
        )
        if answer is None:
            self.processes.pop(self._entrant.label).kill()
            raise Crashed
        if answer[1]:
            raise answer[1]
        chance, result = answer[0]
        _set_chance(chance)
        return result

    def described(self) -> Entrant:
        return self._described

    def observations(self) -> tuple[dict[str, int], list[str]]:
        return self._call("observations")

    def wiring(self, notation: Notation) -> Wiring:
        self._notation = notation
        return Wiring(sees_end=self._call("prepare", notation))

    def begin_game(self, seat: Seat) -> None:
        self._call("begin_game", seat.number, seat.seed)

    def choose(self, view: View) -> Move:
        raise NotImplementedError("only the arena isolates players, and it calls reply")

    def reply(self, slot: Slot, seat: Seat, move: int) -> None:
        position, stream = bytes(slot.position), slot.record["streams"][seat.number]
        with starting(self._is_new):
            self._is_new = False
            answer = self._call(
                "reply", seat.number, position, int(stream["state"]), slot.history(move)
            )
        slot.record["reply"], stream["state"] = answer

    def end_game(self, seat: Seat, result: GameResult) -> None:
        self._call("end_game", result)


def end_isolated_players() -> None:
    while IsolatedPlayer.processes:
        IsolatedPlayer.processes.popitem()[1].kill()


def _set_chance(chance: tuple[Any, Any]) -> None:
    random.setstate(chance[0])
    np.random.set_state(chance[1])


class Guest:
    """The other end. It has a batch of one game, which only ever mirrors the worker's."""

    def serve(self, chance: tuple[Any, Any], method: str, *arguments: Any) -> Any:
        _set_chance(chance)
        try:
            result = getattr(self, method)(*arguments)
        except (IllegalMove, TooManyMoves):
            raise
        except BaseException as error:
            raise (error if method == "load" else RaisedElsewhere(own_traceback(error))) from None
        return (random.getstate(), np.random.get_state()), result

    def load(self, entrant: Entrant) -> Entrant:
        self._player = load_player(entrant)
        return self._player.described()

    def observations(self) -> tuple[dict[str, int], list[str]]:
        return self._player.observations()

    def prepare(self, notation: Notation) -> bool:
        wiring, first = self._player.wiring(notation), np.zeros(1, int)
        fixtures = new_fixtures(first, first, np.zeros((1, notation.players), int))
        self._log: Array = np.zeros(
            (1, notation.rules.scoring.last_round * notation.turns), np.int64
        )
        self._slot = Slot(Batch(notation, 0, fixtures, [wiring], 1, self._log), 0)
        self._slot.record["fixture"] = 0
        self._seats = self._slot.seats()
        return wiring.sees_end

    def begin_game(self, number: int, seed: tuple[int, ...]) -> None:
        self._seats[number] = Seat(self._slot.notation, number, *seed)
        self._player.begin_game(self._seats[number])

    def reply(self, number: int, position: bytes, state: int, history: bytes) -> tuple[int, int]:
        slot, moves = self._slot, np.frombuffer(history, np.int64)
        slot.position[:], self._log[0, : len(moves)] = position, moves
        slot.record["game"]["position"]["components"] = slot.notation.address
        slot.record["streams"][number]["state"] = state
        self._player.reply(slot, self._seats[number], len(moves))
        return int(slot.record["reply"]), int(slot.record["streams"][number]["state"])

    def end_game(self, result: GameResult) -> None:
        self._player.end_game(self._seats[result.seat], result)
