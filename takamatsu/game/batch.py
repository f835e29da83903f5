"""A batch plays many games at once in compiled code, and pauses each where Python is to move.

while batch.advance():                  # compiled players move by themselves
    legal = batch.legal_moves(batch.waiting())
    batch.step(legal.slots, ...)        # one move for each of those games
"""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from takamatsu.engine import loop
from takamatsu.engine.entries import ENOUGH_ROWS, list_rows, reply_with_best
from takamatsu.engine.groups import MOVE_BITS
from takamatsu.engine.heartbeat import HEARTBEAT_FIELDS
from takamatsu.engine.layout import (
    MAX_MOVES,
    POSITION,
    STREAM,
    Array,
    fields,
    offset,
    scratch,
)
from takamatsu.engine.loop import NEVER, PLAYER, QUEUE, SCHEDULED_GAME, SLOT, VACANT
from takamatsu.engine.moves import IllegalMove
from takamatsu.errors import InputError
from takamatsu.game.game import Game, View, log_of, state_of
from takamatsu.game.move import Move
from takamatsu.game.notation import Notation
from takamatsu.game.seat import Seat, standing
from takamatsu.seeds import derive

_ADDRESS_BYTES = offset(QUEUE, "deal_key")  # The addresses of a queue come before that field.


class Wiring(NamedTuple):
    """Tells the game loop how to get one player's moves: from compiled code, or from Python.

    `pick` and `parameters` are the addresses of a compiled strategy and its `self`. With the
    defaults, the loop pauses for Python to move. See `loop.PlayerWiring` for all fields.
    """

    pick: int = 0
    parameters: int = 0
    trusted: bool = False
    sees_end: bool = False


class LegalMoves(NamedTuple):
    """The legal moves of several games, in one array. Those of `slots[i]` end at `ends[i]`."""

    slots: Array
    positions: Array
    ends: Array
    moves: Array  # with their gains; see `engine.groups`


def moves_in(notation: Notation, position: bytes, slots: Array) -> LegalMoves:
    """Return the legal moves of one position as a `LegalMoves` that holds just that game.

    `slots` is an array of one slot index, which is passed through to the result.
    """
    codes = notation.codes(position)
    return LegalMoves(slots, np.frombuffer(position, POSITION), np.array([len(codes)]), codes)


def _empty_legal_moves(slots: Array) -> LegalMoves:
    """Return a `LegalMoves` for these slots with uninitialized arrays, for `list_rows` to fill."""
    positions = np.empty(len(slots), POSITION)
    ends = np.empty(len(slots), np.int64)
    return LegalMoves(slots, positions, ends, np.empty(ENOUGH_ROWS + MAX_MOVES, np.int64))


def address_of(game: Game | None) -> int:
    """Return the address of a game's `GameState`, or 0 for no game."""
    return np.frombuffer(state_of(game), np.uint8).ctypes.data if game else 0


def new_scheduled_games(numbers: Array, deals: Array, seating: Array) -> Array:
    """Return an array of unplayed `ScheduledGame` records, with these game and deal numbers.

    `seating[game, seat]` is the index of the player in that seat.
    """
    scheduled = np.zeros(len(numbers), SCHEDULED_GAME)
    scheduled["number"] = numbers
    scheduled["deal"] = deals
    scheduled["forfeit_at"] = NEVER
    scheduled["entrants"][:, : seating.shape[1]] = seating
    return scheduled


class Batch:
    """A runner that plays the games in `scheduled`, `size` at a time, and writes each result there.

    `log` gets the moves, in a row for each game. If `start` is a game, all begin from its position.
    Through the shared array `heartbeat`, another process can watch the progress and ask for an
    early stop, which comes before the next game whose number is a multiple of `unit`.
    """

    def __init__(
        self,
        notation: Notation,
        seed: int,
        scheduled: Array,
        players: Sequence[Wiring],
        size: int,
        log: Array,
        heartbeat: Array | None = None,
        unit: int = 1,
        start: Game | None = None,
    ) -> None:
        self.notation = notation
        self.scheduled = scheduled
        self.log = log
        self.seat_key = derive(seed, "seats")
        self.start = start  # The kernels hold its address.
        if start and len(log):
            earlier = np.frombuffer(log_of(start), np.int64)
            log[:, : len(earlier)] = earlier
        self._players = np.array(players, PLAYER)
        self._heartbeat = np.zeros(HEARTBEAT_FIELDS, np.int64) if heartbeat is None else heartbeat
        queue = np.zeros(1, QUEUE)
        queue["components"] = notation.address
        queue["start"] = address_of(start)
        queue["deal_key"] = derive(seed, "deals")
        queue["seat_key"] = self.seat_key
        queue["stop"] = len(scheduled)
        queue["unit"] = unit
        self._addresses = queue.tobytes()[:_ADDRESS_BYTES]
        slots = np.zeros(size, SLOT)
        slots["game_index"] = VACANT
        self.use_state(queue, slots)

    def use_state(self, queue: Array, slots: Array) -> None:
        """Keep the batch's state in these arrays from now on. They may be in shared memory."""
        self.queue = queue
        self.slots = slots
        self._queue = queue.view(np.uint8).data
        self._games = self._queue, slots, self.scheduled, self._players
        self.advance = partial(
            loop.advance.call, *self._games, self.log, self._heartbeat, scratch.workspace
        )
        """Play on, and return how many games now wait for Python."""

    def claim(self) -> None:
        """Write this process's addresses of the rules and the starting game into `self.queue`.

        Call this after another process has used the batch in shared memory, and left its own there.
        """
        self._queue[:_ADDRESS_BYTES] = self._addresses

    @property
    def begun(self) -> int:
        """Return the number of games that `advance` has started."""
        return int(fields(self._queue, QUEUE)["next"])

    def reset(self, slot: int) -> None:
        """Start the game `scheduled[slot]` afresh in slot number `slot`, replacing the game there.

        From then on, `advance` starts no further games by itself.
        """
        fields(self._queue, QUEUE)["stop"] = self.begun
        loop.begin_in.call(*self._games, slot)

    def waiting(self) -> Array:
        """Return the indexes of the slots with an unfinished game, the earliest game first."""
        scheduled = self.slots["game_index"]
        is_over = self.slots["game"]["position"]["over"]
        slots = np.flatnonzero((scheduled != VACANT) & ~is_over)
        return slots[scheduled[slots].argsort()]

    def waiting_for(self, player: int) -> Array:
        """Return the indexes of the slots whose unfinished game has this player to move.

        `player` is an index into the batch's list of players.
        """
        slots = self.waiting()
        return slots[self.players_to_move(slots) == player]

    def players_to_move(self, slots: Array) -> Array:
        seats = self.slots["game"]["position"]["seat"][slots]
        return np.asarray(self.slots["players"][slots, seats])

    def legal_moves(self, slots: Array) -> LegalMoves:
        """Return the legal moves of the games in `slots`, together in one `LegalMoves`.

        Once it has `ENOUGH_ROWS` moves, it leaves out the remaining games. Its `slots` says which
        are in.
        """
        _, positions, ends, moves = _empty_legal_moves(slots)
        count = list_rows.call(self.slots, slots, positions, ends, moves)
        return LegalMoves(slots[:count], positions[:count], ends[:count], moves[: ends[count - 1]])

    def step(self, slots: Array, moves: Array) -> None:
        """Set the next move in each of these slots. The next `advance` checks and plays them.

        The moves of a `trusted` player are not checked.
        """
        self.slots["reply"][slots] = moves & MOVE_BITS

    def step_with_best(self, legal: LegalMoves, ratings: Array) -> None:
        """Choose each game's move in `legal` with the highest rating, for `advance` to play next.

        `ratings` has a number for each of `legal.moves`. Ratings within a millionth of the highest
        tie with it, and ties are broken at random.
        """
        reply_with_best.call(self.slots, legal.slots, legal.ends, legal.moves, ratings)


class Slot:
    """A handle on one of a batch's games in progress, to read it and to give it its next move."""

    def __init__(self, batch: Batch, index: int) -> None:
        self.batch = batch
        self.notation = batch.notation
        self.indexes = np.array([index])
        self.record = batch.slots[index]
        memory = batch.slots[index : index + 1].view(np.uint8).data
        self._game = memory[offset(SLOT, "game") :]
        self.position = self._game[: POSITION.itemsize]
        starts = range(offset(SLOT, "streams"), len(memory), STREAM.itemsize)
        self.streams = [memory[start:] for start in starts[: self.notation.players]]
        self._reply = memory[offset(SLOT, "reply") :][:8].cast("q")
        self.players = batch.slots["players"][index].data  # by seat
        self.forfeit_at = batch.slots["forfeit_at"][index].data
        self._listed = listed = _empty_legal_moves(self.indexes)
        self._first = cache(lambda count: listed._replace(moves=listed.moves[:count]))

    def begin_game(self) -> None:
        """Look up where the moves of this slot's new game are logged. Call this before `ask`."""
        log = self.batch.log
        self._history = memoryview(log[self.record["game_index"] % len(log)] if len(log) else b"")

    def seat(self, number: int, game: int) -> Seat:
        """Return a new `Seat` for seat `number`, with a random generator seeded by it and `game`.

        `game` is the game's number in the schedule.
        """
        return Seat(self.notation, number, derive(self.batch.seat_key, game, number))

    def ask(self, choose: Callable[[View], Move], seat: Seat, move: int) -> None:
        """Ask the function `choose` for a move, and store it for the game loop to play next.

        `choose` gets the `View` of `seat`. `move` is the number of moves played so far.
        """
        notation = self.notation
        history = self._history[:move].tobytes()
        moves = notation.moves(self.position, self.streams[seat.number])
        chosen = choose(View(seat, self.position.tobytes(), history, moves))
        try:
            self._reply[0] = notation.code(chosen)
        except InputError as error:
            raise IllegalMove(str(error)) from None

    def legal_moves(self) -> LegalMoves:
        """Return the legal moves of the seat to move. The next call overwrites them."""
        _, positions, ends, moves = self._listed
        list_rows.call(self.batch.slots, self.indexes, positions, ends, moves)
        return self._first(ends.item())

    def answer(self, code: int) -> None:
        """Set the game's next move, which the next `advance` checks and plays."""
        self._reply[0] = code

    def history(self, moves: int) -> bytes:
        """Return the first `moves` moves of this slot's game as bytes, a 64-bit int for each."""
        return bytes(self._history[:moves])

    def standing(self, forfeited: Sequence[bool]) -> tuple[list[int], list[float]]:
        """Return two lists by seat: the scores, and the shares of the win.

        A seat that is marked in `forfeited` wins nothing.
        """
        return standing(self.notation, self._game, np.array(forfeited))
