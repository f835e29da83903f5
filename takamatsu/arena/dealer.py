"""Running the game loop in a worker, and serving the seats that wait for Python."""

import random
from bdb import BdbQuit
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

import numpy as np

from takamatsu.arena.match import IDLE, IN_FLIGHT, PLAYING, Failure, Failures, Order
from takamatsu.arena.played import Played
from takamatsu.engine.groups import NO_MOVE
from takamatsu.engine.layout import (
    MOVE,
    NUMBER,
    PHASE,
    POSITION,
    SEAT,
    STREAM,
    Array,
    Record,
    blank,
    offset,
    scratch,
)
from takamatsu.engine.loop import BATCH, FIXTURE, NEVER, PLAYER, TABLE, VACANT, advance
from takamatsu.engine.moves import IllegalMove, TooManyMoves
from takamatsu.errors import InputError
from takamatsu.game.box import open_box
from takamatsu.game.view import Seat, View
from takamatsu.seeds import derive
from takamatsu.strategies.bots import Bot, own_traceback
from takamatsu.strategies.entrants import Entrant, built_in
from takamatsu.strategies.features import reply_by_rating

_TABLES_IN_FLIGHT = 512
_ONLY_TABLE = np.zeros(1, np.int64)

Bans = dict[int, tuple[int, str]]
"""For each entrant that is out: the first game that it forfeits at once, and the cause."""


def _player(bot: Bot | None) -> tuple[int, int, bool]:
    if bot is None or bot.kind != "compiled":
        return 0, 0, False
    return bot.pick.address, bot.numbers.ctypes.data, bot.built_in


class Dealer:
    """Plays the games of one order."""

    def __init__(
        self, order: Order, load: Callable[[Entrant], Bot], bans: Bans, beacon: Array
    ) -> None:
        self.order, self.beacon = order, beacon
        schedule = order.match.schedule
        self.box = open_box(order.match.rules, schedule.players)
        self.keys = derive(schedule.seed, "deals"), derive(schedule.seed, "seats")
        self.fixtures = np.zeros(len(order.games), FIXTURE)
        self.fixtures["number"] = numbers = np.arange(order.games.start, order.games.stop)
        self.fixtures["deal"], self.lineups, self.seating = schedule.seating(numbers)
        self.fixtures["entrants"][:, : schedule.players] = self.seating
        self.fixtures["forfeit_at"] = NEVER
        self.log = np.empty((len(numbers) * order.keep_moves, order.match.longest_game), np.int64)
        self.failures: Failures = {}
        self.stopped_by: Failure | None = None
        for entrant, (first, cause) in bans.items():
            for game, seat in np.argwhere((self.seating == entrant) & (numbers[:, None] >= first)):
                self._preset(Failure(order.games[game], int(seat), int(seat), entrant, cause))
        for failure in order.failures.values():
            if failure.game in order.games:
                self._preset(failure)
        asked = self.fixtures["forfeit_at"][:, : schedule.players] > np.arange(schedule.players)
        needed = np.bincount(self.seating[asked], minlength=schedule.entrants)
        self.bots: list[Any] = [
            load(e) if n else None for e, n in zip(order.match.entrants, needed)
        ]
        self.players = np.array([_player(bot) for bot in self.bots], PLAYER)
        self.advance = advance.call

    def _preset(self, failure: Failure) -> None:
        self.failures[failure.game, failure.seat] = failure
        self.fixtures["forfeit_at"][failure.game - self.order.games.start, failure.seat] = (
            failure.move
        )

    def play(self, one_by_one: bool) -> Played:
        """Play until all is done, the parent hurries, or a failure stops the match."""
        kinds = np.array([bot.kind if bot else "" for bot in self.bots])
        stop = len(self.fixtures)
        if "rating" in kinds and not one_by_one:
            # A plain Strategy may use the global `random`, so its games cannot overlap.
            flies = (kinds == "rating")[self.seating].any(axis=1)
            flies &= ~(kinds == "python")[self.seating].any(axis=1)
            flies &= (self.fixtures["forfeit_at"] == NEVER).all(axis=1)
            stop = self._play_some(np.flatnonzero(flies), _Flight)
        self._play_some(np.flatnonzero(self.fixtures["moves"][:stop] == 0), _Table)
        count = int(np.append(self.fixtures["moves"], 0).argmin())
        count -= count % self.order.unit
        played = self.fixtures[:count], self.lineups[:count], self.log[:count]
        return Played(self.order.match, self.box, self.keys[0], *played, self.failures)

    def _play_some(self, chosen: Array, kind: type["_Table | _Flight"]) -> int:
        """Returns how many of the order's games come before the first chosen one not begun."""
        if len(chosen) == len(self.fixtures):
            begun = kind(self, self.fixtures, self.log).play()
        elif len(chosen):
            fixtures = self.fixtures[chosen]
            log = np.empty((len(chosen) * self.order.keep_moves, self.log.shape[1]), np.int64)
            begun = kind(self, fixtures, log).play()
            self.fixtures[chosen] = fixtures
            if len(log):
                self.log[chosen] = log
        self.beacon[PHASE] = IDLE
        return int(np.append(chosen, len(self.fixtures))[begun if len(chosen) else 0])

    @cached_property
    def substitute(self) -> Bot:
        return Bot(built_in("random"))


class _Loop:
    """The arguments of the compiled loop, for some fixtures."""

    def __init__(self, dealer: Dealer, fixtures: Array, log: Array, tables: int) -> None:
        self.dealer, self.fixtures, self.log = dealer, fixtures, log
        self.tables = np.zeros(tables, TABLE)
        self.tables["fixture"], self.tables["reply"] = VACANT, NO_MOVE
        self.batch = blank(BATCH)
        values = (dealer.box.address, *dealer.keys, 0, len(fixtures), dealer.order.unit)
        np.frombuffer(self.batch.data, BATCH)[0] = values
        shared = dealer.players, log, dealer.beacon, scratch.workspace
        self.advance = partial(dealer.advance, self.batch, self.tables, fixtures, *shared)

    @property
    def begun(self) -> int:
        return int(self.batch.fields(BATCH)["next"])


class _Flight(_Loop):
    """Many games at once, so that a RatingStrategy is called once for all of them."""

    def __init__(self, dealer: Dealer, fixtures: Array, log: Array) -> None:
        super().__init__(dealer, fixtures, log, min(len(fixtures), _TABLES_IN_FLIGHT))

    def play(self) -> int:
        tables, dealer = self.tables, self.dealer
        dealer.beacon[PHASE] = IN_FLIGHT
        # What a failure leaves unfinished is played again one by one, which names the game.
        with suppress(Exception, SystemExit):
            while self.advance():
                waiting = np.flatnonzero(tables["fixture"] != VACANT)
                seats = tables["game"]["position"]["seat"][waiting]
                entrants = self.fixtures["entrants"][tables["fixture"][waiting], seats]
                for entrant in np.unique(entrants):
                    strategy = dealer.bots[entrant].instance
                    reply_by_rating(strategy, dealer.box, tables, waiting[entrants == entrant])
            return self.begun
        return len(self.fixtures)


class _Table(_Loop):
    """One game at a time."""

    def __init__(self, dealer: Dealer, fixtures: Array, log: Array) -> None:
        if not len(log) and any(bot and bot.kind == "python" for bot in dealer.bots):
            log = np.empty((1, log.shape[1]), np.int64)  # for `view.history`
        super().__init__(dealer, fixtures, log, 1)
        self.table, memory = self.tables[0], self.tables.view(np.uint8).data
        self.position = Record(memory[offset(TABLE, "game") :][: POSITION.itemsize])
        starts = range(offset(TABLE, "streams"), len(memory), STREAM.itemsize)
        self.streams = [Record(memory[start:]) for start in starts[: dealer.box.players]]
        self.game = -1

    def play(self) -> int:
        self.dealer.beacon[PHASE] = PLAYING
        while True:
            try:
                self._serve()
                return self.begun
            except (TooManyMoves, KeyboardInterrupt, BdbQuit):
                raise
            except BaseException as error:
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
                view = View(sitter[1], bytes(position.data), bytes(self.history[:move]), moves)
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
        self.table["players"][seat] = _player(self.dealer.substitute)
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
