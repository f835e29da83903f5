"""Running the game loop, and serving the seats that wait for Python."""

import random
import signal
from bdb import BdbQuit
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from takamatsu.arena.match import IN_FLIGHT, PLAYING, Failure
from takamatsu.engine.groups import NO_MOVE
from takamatsu.engine.layout import (
    MOVE,
    NUMBER,
    PHASE,
    POSITION,
    SEAT,
    STREAM,
    Array,
    blank,
    fields,
    offset,
    scratch,
)
from takamatsu.engine.loop import BATCH, NEVER, TABLE, VACANT
from takamatsu.engine.moves import IllegalMove, TooManyMoves
from takamatsu.errors import InputError
from takamatsu.game.view import Seat, View
from takamatsu.seeds import derive
from takamatsu.strategies.bots import Bot, own_traceback
from takamatsu.strategies.features import reply_by_rating

if TYPE_CHECKING:
    from takamatsu.arena.dealer import Dealer

_TABLES_IN_FLIGHT = 512
_ONLY_TABLE = np.zeros(1, np.int64)


def as_player(bot: Bot | None) -> tuple[int, int, bool]:
    if bot is None or bot.kind != "compiled":
        return 0, 0, False
    return *bot.addresses, bot.built_in


class _Loop:
    """The arguments of the compiled loop, for some fixtures."""

    def __init__(self, dealer: "Dealer", fixtures: Array, log: Array, tables: int) -> None:
        self.dealer, self.fixtures, self.log = dealer, fixtures, log
        self.tables = np.zeros(tables, TABLE)
        self.tables["fixture"], self.tables["reply"] = VACANT, NO_MOVE
        self.batch = blank(BATCH)
        values = (dealer.box.address, *dealer.keys, 0, len(fixtures), dealer.order.unit)
        np.frombuffer(self.batch, BATCH)[0] = values
        shared = dealer.players, log, dealer.beacon, scratch.workspace
        self.advance = partial(dealer.advance, self.batch, self.tables, fixtures, *shared)

    @property
    def begun(self) -> int:
        return int(fields(self.batch, BATCH)["next"])


class Flight(_Loop):
    """Many games at once, so that a RatingStrategy is called once for all of them."""

    def __init__(self, dealer: "Dealer", fixtures: Array, log: Array) -> None:
        super().__init__(dealer, fixtures, log, min(len(fixtures), _TABLES_IN_FLIGHT))

    def play(self) -> int:
        tables, dealer = self.tables, self.dealer
        dealer.beacon[PHASE] = IN_FLIGHT
        # What a failure leaves unfinished is played again one by one, which names the game.
        with suppress(BaseException):
            while self.advance():
                waiting = np.flatnonzero(tables["fixture"] != VACANT)
                seats = tables["game"]["position"]["seat"][waiting]
                entrants = self.fixtures["entrants"][tables["fixture"][waiting], seats]
                for entrant in np.unique(entrants):
                    strategy = dealer.bots[entrant].instance
                    reply_by_rating(strategy, dealer.box, tables, waiting[entrants == entrant])
            return self.begun
        return len(self.fixtures)


class Table(_Loop):
    """One game at a time."""

    def __init__(self, dealer: "Dealer", fixtures: Array, log: Array) -> None:
        if not len(log) and any(bot and bot.kind == "python" for bot in dealer.bots):
            log = np.empty((1, log.shape[1]), np.int64)  # for `view.history`
        super().__init__(dealer, fixtures, log, 1)
        self.table, memory = self.tables[0], self.tables.view(np.uint8).data
        self.position = memory[offset(TABLE, "game") :][: POSITION.itemsize]
        starts = range(offset(TABLE, "streams"), len(memory), STREAM.itemsize)
        self.streams = [memory[start:] for start in starts[: dealer.box.players]]
        self.game = -1

    def play(self) -> int:
        self.dealer.beacon[PHASE] = PLAYING
        while True:
            try:
                self._serve()
                return self.begun
            except TooManyMoves:
                raise
            except BaseException as error:
                in_debugger = signal.getsignal(signal.SIGINT) is not signal.SIG_IGN
                if in_debugger and isinstance(error, KeyboardInterrupt | BdbQuit):
                    raise KeyboardInterrupt from None
                failure = self._failure(error)
            if self.dealer.order.match.on_error == "stop":
                self.dealer.stopped_by = failure
                return self.begun
            self.dealer.failures[failure.game, failure.seat] = failure
            self._forfeit(failure.seat, failure.move)

    def _serve(self) -> None:
        """The hot path of a plain Strategy, which is why it holds its names in locals."""
        advance, box, position, streams = self.advance, self.dealer.box, self.position, self.streams
        beacon, replies = memoryview(self.dealer.beacon), self.tables["reply"].data
        while advance():
            if beacon[NUMBER] != self.game:
                self._new_game(beacon[NUMBER])
            seat, move = beacon[SEAT], beacon[MOVE]
            if move >= self.forfeit_at[seat]:
                self._forfeit(seat, move)
            elif sitter := self.sitters[seat] or self._sit_down(seat):
                moves = box.moves(position, streams[seat])
                view = View(sitter[1], bytes(position), bytes(self.history[:move]), moves)
                chosen = sitter[0](view)
                try:
                    replies[0] = box.code(chosen)
                except InputError as error:
                    raise IllegalMove(str(error)) from None
            else:
                reply_by_rating(self.bots[seat].instance, box, self.tables, _ONLY_TABLE)

    def _new_game(self, number: int) -> None:
        dealer, place = self.dealer, int(self.table["fixture"])
        self.game, self.forfeit_at = number, self.table["forfeit_at"].tolist()
        entrants = self.fixtures["entrants"][place, : dealer.box.players].tolist()
        self.bots: list[Any] = [dealer.bots[entrant] for entrant in entrants]
        self.sitters: list[Any] = [None] * len(entrants)
        self.history = memoryview(self.log[place % len(self.log)] if len(self.log) else b"")
        self._seed_globals()

    def _sit_down(self, seat: int) -> tuple[Any, Seat] | None:
        if self.bots[seat].kind == "python":
            private = Seat(self.dealer.box, seat, derive(self.dealer.keys[1], self.game, seat))
            self.sitters[seat] = self.bots[seat].new().choose, private
        return self.sitters[seat]  # type: ignore[no-any-return]

    def _seed_globals(self, *occasion: int) -> None:
        key = derive(self.dealer.keys[1], self.game, "globals", *occasion)
        random.seed(key)
        np.random.seed(key % 2**32)

    def _forfeit(self, seat: int, move: int) -> None:
        """Hand the seat to `random`. All chance starts afresh, so that the rest of the game does
        not depend on how far the failing call got, and a replay need not make that call."""
        if self.dealer.beacon[NUMBER] != self.game:
            self._new_game(int(self.dealer.beacon[NUMBER]))
        self.table["players"][seat] = as_player(self.dealer.substitute)
        self.table["streams"][seat] = derive(self.dealer.keys[1], self.game, "forfeit", seat)
        self.table["forfeit_at"][seat] = self.forfeit_at[seat] = NEVER
        self.table["reply"] = NO_MOVE
        self._seed_globals(move)

    def _failure(self, error: BaseException) -> Failure:
        game, seat, move = self.dealer.beacon[[NUMBER, SEAT, MOVE]].tolist()
        entrant = int(self.fixtures["entrants"][self.table["fixture"], seat])
        if not isinstance(error, IllegalMove):
            return Failure(game, seat, move, entrant, "error", own_traceback(error))
        detail = str(error) or self.dealer.box.explain(self.position, int(self.table["reply"]))
        return Failure(game, seat, move, entrant, "illegal", detail)
