"""A shared batch is a batch of games in memory that a worker shares with its hosts.

Only one of those processes runs at a time. It plays on for as long as its own players are to move,
and then hands back to the worker, which calls the next; see `arena/coordinator.py`.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any, NamedTuple

import numpy as np

from takamatsu.engine.heartbeat import HURRY, MOVE, NUMBER, SEAT
from takamatsu.engine.jit import generators
from takamatsu.engine.layout import POSITION, Array, offset
from takamatsu.engine.loop import QUEUE, SCHEDULED_GAME, SLOT
from takamatsu.engine.moves import IllegalMove
from takamatsu.errors import RunError
from takamatsu.game.batch import Batch, Slot, Wiring
from takamatsu.game.game import Game
from takamatsu.game.notation import Notation
from takamatsu.game.seat import Seat
from takamatsu.plugins.shared_memory import BATCH_BYTES, shared_memory
from takamatsu.seeds import derive
from takamatsu.strategies.player import Player, clock

_OVER = offset(POSITION, "over")
MOST_SLOTS = 2048
_ALIGNMENT = 64
_BYTES_FOR_GAMES = BATCH_BYTES - MOST_SLOTS * SLOT.itemsize - (1 << 16)  # less the small arrays


class Arrays(NamedTuple):
    queue: Array
    slots: Array
    scheduled: Array
    log: Array
    seconds: Array  # by player, its time in Python
    last_forfeit: Array  # its game and its move


@dataclass(frozen=True)
class SharedBatch:
    """A description of a batch of games, sent to each plugin's process so that it can join in.

    It holds the rules, the seed and the sizes of the arrays. The games themselves are in shared
    memory; see `shared_arrays`.
    """

    notation: Notation
    seed: int
    start: Mapping[str, Any] | None  # the record from which all games go on
    unit: int  # as for a `Batch`
    games: int
    slots: int
    log_shape: tuple[int, int]
    sees_end: tuple[bool, ...]  # by player
    overlaps: bool  # whether many games are played at once
    timed: bool  # whether Python asks even the compiled strategies, to time them

    def shared_arrays(self) -> Arrays:
        shapes = (
            (QUEUE, (1,)),
            (SLOT, (self.slots,)),
            (SCHEDULED_GAME, (self.games,)),
            (np.dtype(np.int64), self.log_shape),
            (np.dtype(float), (len(self.sees_end),)),
            (np.dtype(np.int64), (2,)),
        )
        arrays = []
        start = 0
        for dtype, shape in shapes:
            array = np.frombuffer(shared_memory.batch, dtype, prod(shape), start).reshape(shape)
            arrays.append(array)
            start += array.nbytes + -array.nbytes % _ALIGNMENT
        return Arrays(*arrays)

    def batch(self, arrays: Arrays, players: Mapping[int, Player], slots: int) -> Batch:
        """Return a `Batch` that plays the games in `arrays`, `slots` of them at a time.

        `players` maps numbers to the strategies loaded in this process. The compiled game loop
        calls the compiled ones directly where it safely can, and returns to Python for every other
        move.
        """
        wiring = [Wiring(sees_end=sees_end) for sees_end in self.sees_end]
        for number, player in players.items():
            own = player.wiring(self.notation)
            # Between single games, Python must seed the generators that a plugin may draw from.
            if not self.timed and (own.trusted or self.overlaps):
                wiring[number] = own
        return Batch(
            self.notation,
            self.seed,
            arrays.scheduled,
            wiring,
            slots,
            arrays.log,
            np.asarray(shared_memory.heartbeat),
            self.unit,
            Game.from_record(self.start) if self.start else None,
        )


def games_that_fit(logged_moves: int) -> int:
    """Return how many games fit in a worker's shared memory, with `logged_moves` moves each."""
    return _BYTES_FOR_GAMES // (SCHEDULED_GAME.itemsize + 8 * logged_moves)


class DrewInBatch(RunError):
    """Raised when a plugin used a global random generator while playing many games at once.

    Its moves would depend on the batch, so they do not count.
    """


class GeneratorState(NamedTuple):
    """The state of the global random generators, for passing to another process in mid-game."""

    seeded_for: tuple[int, ...]
    state: generators.State


class Turns:
    """Makes the moves of this process's players, in a batch of games that processes share.

    Args:
        players: The players that run in this process, by number.
        salt: Mixed into the seed of the global random generators, so that each entrant gets
            different random numbers. With None, they are not seeded.
    """

    def __init__(
        self,
        batch: Batch,
        arrays: Arrays,
        players: Mapping[int, Player],
        salt: tuple[int, ...] | None,
    ) -> None:
        self.batch = batch
        self.players = players
        self.seated: dict[int, Seat] = {}  # the seats that have moved here in the current game
        self._salt = salt
        self._seconds: Any = arrays.seconds.data  # A memoryview is quicker to add to.
        self._last_forfeit = arrays.last_forfeit.data
        self._game = -1
        self._seeded_for: tuple[int, ...] = ()

    @cached_property
    def slot(self) -> Slot:
        return Slot(self.batch, 0)

    def play_one_game_at_a_time(self) -> bool:
        """Make the moves of this process's players in game after game, until another must act.

        Return True if a game is still under way, and False if all games of the batch are over.
        Attributes are copied to local variables for speed.
        """
        slot = self.slot
        advance = self.batch.advance
        heartbeat = shared_memory.heartbeat
        position = slot.position
        at_seat = slot.players
        forfeit_at = slot.forfeit_at
        players = self.players
        seconds = self._seconds
        seeded_game = -1
        self.batch.claim()
        try:
            while advance():
                seat = heartbeat[SEAT]
                move = heartbeat[MOVE]
                number = at_seat[seat]
                if number not in players or position[_OVER] or move >= forfeit_at[seat]:
                    return True
                if heartbeat[NUMBER] != seeded_game:
                    seeded_game = self.enter_game()
                asked = clock()
                players[number].reply(slot, self.seated.get(seat) or self._sit(seat), move)
                seconds[number] += clock() - asked
        except IllegalMove as error:
            reason = str(error) or slot.notation.explain(position, int(slot.record["reply"]))
            raise IllegalMove(reason) from None
        return False

    def enter_game(self) -> int:
        """Prepare this process for the game that is being played, and return that game's number.

        If the game is new, forget the last one's seats. Seed the global random generators once as a
        game begins, and again after each forfeit.
        """
        game = shared_memory.heartbeat[NUMBER]
        if game != self._game:
            self._game = game
            self.seated.clear()
            self.slot.begin_game()
        occasion = (game, self._last_forfeit[1]) if self._last_forfeit[0] == game else (game,)
        if occasion != self._seeded_for and self._salt is not None:
            self._seeded_for = occasion
            generators.seed(
                derive(self.batch.seat_key, game, "globals", *occasion[1:], *self._salt)
            )
        return game

    def _sit(self, number: int) -> Seat:
        seat = self.seated[number] = self.slot.seat(number, self._game)
        self.players[self.slot.players[number]].begin_game(seat)
        return seat

    def seat_in_this_game(self, number: int) -> Seat | None:
        """Return the `Seat` with this number, or None if this process has not moved for it yet.

        Only moves in the current game count.
        """
        self.enter_game()
        return self.seated.get(number)

    def save_generators(self) -> GeneratorState:
        return GeneratorState(self._seeded_for, generators.get_state())

    def restore_generators(self, saved: GeneratorState | None) -> None:
        self._seeded_for = saved.seeded_for if saved else ()
        if saved:
            generators.set_state(saved.state)

    def play_many_games(self, number: int) -> bool:
        """Make the moves of player `number` in all games until none waits for it, and return True.

        Return False to stop early. That happens if the parent process asks for the finished games,
        while the waiting games have too many legal moves for the player to answer in one call.
        """
        batch = self.batch
        player = self.players[number]
        untouched = generators.snapshot()
        batch.claim()
        while True:
            waiting = batch.advance()
            if generators.snapshot() != untouched:
                raise DrewInBatch
            if not waiting or not len(slots := batch.waiting_for(number)):
                return True
            asked = clock()
            replies = player.reply_to_many(batch, slots)
            self._seconds[number] += clock() - asked
            is_late = shared_memory.heartbeat[HURRY] and batch.scheduled["moves"][0]
            if replies < len(slots) and is_late and generators.snapshot() == untouched:
                return False
