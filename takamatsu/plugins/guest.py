"""An entrant in its host, answering for games that another process plays; see `remote.py`."""

import sys
from typing import Any, NamedTuple

import numpy as np

from takamatsu.engine.heartbeat import PULSE
from takamatsu.engine.layout import POSITION, Array, offset
from takamatsu.engine.moves import IllegalMove
from takamatsu.errors import InputError, RunError
from takamatsu.game.batch import Batch, new_fixtures
from takamatsu.game.game import View, notation_of, owner_of
from takamatsu.game.notation import Notation
from takamatsu.game.seat import GameResult, Seat
from takamatsu.plugins.entrants import Entrant
from takamatsu.plugins.failures import failure_from, raise_unless_strategys
from takamatsu.plugins.hosted import load
from takamatsu.plugins.watch import watch
from takamatsu.strategies import generators
from takamatsu.strategies.base import Strategy
from takamatsu.strategies.players import PythonPlayer
from takamatsu.strategies.stopwatch import clock

_SEAT, _ADDRESS_BYTES = offset(POSITION, "seat"), 8  # A position begins with an address.


class Habits(NamedTuple):
    """What a host has learned of an entrant from its games so far."""

    kind: str
    sees_end: bool
    needs_one_game: bool
    shared_state: list[str]
    seconds_per_move: float | None


Turn = tuple[int, tuple[int, ...] | None, bytes, bytes, bytes]
"""The slot, the seat's seed if this is its first move, its stream, the position and the history."""


class DrewInBatch(RunError):
    """A plugin used the global generators while games overlapped, so its moves do not count."""


class _Draws:
    """Notices whether the plugins of this process use the global generators."""

    def __init__(self) -> None:
        self._noticed, self._state = False, object()

    def noticed(self) -> bool:
        self._noticed = self._noticed or generators.snapshot() != self._state
        return self._noticed

    def forgive(self) -> None:
        """Do not count what has been drawn since the last look, as while loading."""
        if not self._noticed:
            self._state = generators.snapshot()

    def set_state(self, state: int | bytes) -> None:
        self.noticed()
        generators.set_state(state)
        self.forgive()


_draws, _guests = _Draws(), dict[str, "Guest"]()


class Guest:
    """An entrant that moves in games which another process plays."""

    def __init__(self, entrant: Entrant, notation: Notation) -> None:
        self.entrant, self._player, self._notation = entrant, load(entrant), notation
        self._wiring = self._player.wiring(notation)
        self._seated: dict[tuple[int, int], tuple[Seat, Strategy]] = {}  # by slot and seat
        self._mirror: Batch | None = None
        self.seconds, self.moves = 0.0, 0
        _draws.forgive()

    def observe(self) -> Habits:
        player, sees_end = self._player, self._wiring.sees_end
        names = player.observe()
        keeps_state = isinstance(player, PythonPlayer) and player.shared_state.is_used
        alone = _draws.noticed() or sees_end or keeps_state
        speed = self.seconds / self.moves if self.moves else None
        return Habits(player.kind, sees_end, alone, names, speed)

    def _take_seat(self, slot: int, seat: Seat) -> None:
        self._seated[slot, seat.number] = seat, self._player.blueprint.new()

    def choose(self, view: View, is_new: bool) -> int:
        """Return the code of the move for a view."""
        if is_new:
            self._player.begin_game(owner_of(view))
        return notation_of(view).code(self._player.choose(view))

    def answer_turns(self, turns: list[Turn], overlap: bool) -> list[tuple[int, bytearray]]:
        """Return a plain strategy's move for each turn, and the seat's stream after it."""
        notation, heartbeat, answers = self._notation, watch.heartbeat, []
        address, began = notation.address.to_bytes(_ADDRESS_BYTES, sys.byteorder), clock()
        for slot, seed, state, position, history in turns:
            heartbeat[PULSE] += 1
            position, stream = address + position[_ADDRESS_BYTES:], bytearray(state)
            if seed:
                self._take_seat(slot, Seat(notation, position[_SEAT], *seed))
            seat, strategy = self._seated[slot, position[_SEAT]]
            move = strategy.choose(View(seat, position, history, notation.moves(position, stream)))
            try:
                answers.append((notation.code(move), stream))
            except InputError as error:
                raise IllegalMove(str(error)) from None
        self._count(len(turns), began, overlap)
        return answers

    def answer_positions(self, positions: Array, states: Array, overlap: bool) -> tuple[Array, ...]:
        """Return a rating or compiled strategy's moves, and the streams' states after them."""
        count, began = len(states), clock()
        if not self._mirror or len(self._mirror.slots) < count:
            none = np.zeros(0, np.int64)
            fixtures, log = new_fixtures(none, none, none[:, None]), none[:, None]
            self._mirror = Batch(self._notation, 0, fixtures, [self._wiring], 2 * count, log)
        slots, places = self._mirror.slots[:count], np.arange(count)
        self._mirror.positions()[:count] = positions
        position, streams = slots["game"]["position"], slots["streams"]["state"]
        position["components"], streams[places, position["seat"]] = self._notation.address, states
        done = self._player.reply_to_many(self._mirror, places)  # perhaps only the first few
        self._count(done, began, overlap)
        return slots["reply"][:done].copy(), streams[places, position["seat"]][:done]

    def _count(self, moves: int, began: float, overlap: bool) -> None:
        self.seconds, self.moves = self.seconds + clock() - began, self.moves + moves
        if overlap and _draws.noticed():
            raise DrewInBatch

    def end_game(self, seat: Seat, result: GameResult) -> None:
        if (0, seat.number) in self._seated:
            self._seated.pop((0, seat.number))[1].on_game_end(result)
        else:
            self._player.end_game(seat, result)


def prepare(entrant: Entrant, notation: Notation, saves_memory: bool) -> Habits:
    """Load an entrant for a task."""
    Notation.saves_memory = saves_memory
    _guests[entrant.label] = guest = Guest(entrant, notation)
    return guest.observe()


def ask(
    entrant: str, method: str, state: int | bytes | None, returns_state: bool, *arguments: Any
) -> tuple[Any, bytes | None]:
    """Call a method of a `Guest`, with the global generators set to `state` if that is given."""
    guest = _guests[entrant]
    if state is not None:
        _draws.set_state(state)
    try:
        result = getattr(guest, method)(*arguments)
    except (IllegalMove, DrewInBatch):
        raise
    except BaseException as error:
        raise_unless_strategys(error)
        raise failure_from(error, guest.entrant) from None
    return result, generators.get_state() if returns_state else None
