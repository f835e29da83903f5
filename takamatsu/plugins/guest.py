"""An entrant in its host, answering for games that another process plays; see `remote.py`."""

from typing import Any, NamedTuple

import numpy as np

from takamatsu.engine.heartbeat import PULSE
from takamatsu.engine.layout import POSITION, STREAM, offset
from takamatsu.engine.loop import SLOT
from takamatsu.engine.moves import IllegalMove
from takamatsu.errors import InputError, RunError
from takamatsu.game.batch import Batch, new_fixtures
from takamatsu.game.game import View, notation_of, owner_of
from takamatsu.game.notation import Notation
from takamatsu.game.seat import GameResult, Seat
from takamatsu.plugins.desk import desk
from takamatsu.plugins.entrants import Entrant
from takamatsu.plugins.failures import failure_from, raise_unless_strategys
from takamatsu.plugins.hosted import load
from takamatsu.plugins.watch import watch
from takamatsu.strategies import generators
from takamatsu.strategies.base import Strategy
from takamatsu.strategies.players import PythonPlayer
from takamatsu.strategies.stopwatch import clock

_GAME, _STREAMS, _SEAT = offset(SLOT, "game"), offset(SLOT, "streams"), offset(POSITION, "seat")


class Habits(NamedTuple):
    """What a host has learned of an entrant from its games so far."""

    kind: str
    sees_end: bool
    needs_one_game: bool
    shared_state: list[str]
    seconds_per_move: float | None


Seeds = dict[tuple[int, int], tuple[int, ...]]
"""By slot and seat, the seed of each seat that has a new game."""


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
        none = np.zeros(0, np.int64)
        fixtures = new_fixtures(none, none, none[:, None])
        self._batch = Batch(notation, 0, fixtures, [self._wiring], 0, none[:, None])
        self._batch.slots = slots = desk().slots
        positions, self._replies = slots["game"]["position"], slots["reply"]
        self._addresses, self._lengths = positions["components"], positions["move_count"]
        self.seconds, self.moves = 0.0, 0
        _draws.forgive()

    def observe(self) -> Habits:
        player, sees_end = self._player, self._wiring.sees_end
        names = player.observe()
        keeps_state = isinstance(player, PythonPlayer) and player.shared_state.is_used
        alone = _draws.noticed() or sees_end or keeps_state
        speed = self.seconds / self.moves if self.moves else None
        return Habits(player.kind, sees_end, alone, names, speed)

    def choose(self, view: View, is_new: bool) -> int:
        """Return the code of the move for a view."""
        if is_new:
            self._player.begin_game(owner_of(view))
        return notation_of(view).code(self._player.choose(view))

    def answer_in_turn(self, slots: list[int], seeds: Seeds, overlap: bool) -> None:
        """Have a plain strategy answer the turns on the desk, which come from these slots."""
        notation, heartbeat, seated, began = self._notation, watch.heartbeat, self._seated, clock()
        for (slot, number), seed in seeds.items():
            heartbeat[PULSE] += 1
            seated[slot, number] = Seat(notation, number, *seed), self._player.blueprint.new()
        self._addresses[: len(slots)] = notation.address  # which differs from process to process
        memory, histories, codes = watch.desk, desk().histories.data, list[int]()
        start, end, size, stream_size = 0, 0, POSITION.itemsize, STREAM.itemsize
        for slot, length in zip(slots, self._lengths[: len(slots)].tolist()):
            heartbeat[PULSE] += 1
            position = memory[start + _GAME : start + _GAME + size].tobytes()
            seat, strategy = seated[slot, position[_SEAT]]
            moves = notation.moves(position, memory[start + _STREAMS + stream_size * seat.number :])
            move = strategy.choose(
                View(seat, position, histories[end : end + length].tobytes(), moves)
            )
            try:
                codes.append(notation.code(move))
            except InputError as error:
                raise IllegalMove(str(error)) from None
            start, end = start + SLOT.itemsize, end + length
        self._replies[: len(slots)] = codes
        self._count(len(slots), began, overlap)

    def answer_at_once(self, count: int, overlap: bool) -> int:
        """Have a rating or compiled strategy answer the turns on the desk, or the first few."""
        began, self._addresses[:count] = clock(), self._notation.address
        done = self._player.reply_to_many(self._batch, np.arange(count))
        self._count(done, began, overlap)
        return done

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
