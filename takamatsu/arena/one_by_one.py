"""Playing games one after another, so that each failure is known by its game, seat and move."""

import json
from collections.abc import Callable, Mapping
from functools import cached_property

from takamatsu.arena.match import Failure, Failures, failure_in
from takamatsu.arena.played import game_of
from takamatsu.arena.tasks import Strike, Task
from takamatsu.engine.groups import NO_MOVE
from takamatsu.engine.heartbeat import MOVE, NUMBER, PULSE, SEAT
from takamatsu.engine.layout import POSITION, Array, offset
from takamatsu.engine.loop import NEVER, VACANT
from takamatsu.engine.moves import IllegalMove
from takamatsu.errors import one_line
from takamatsu.game.batch import Batch, Slot
from takamatsu.plugins.entrants import built_in
from takamatsu.plugins.failures import (
    PlayerFailed,
    failure_from,
    raise_unless_strategys,
    without_paths,
)
from takamatsu.plugins.kinds import load_player
from takamatsu.plugins.watch import watch
from takamatsu.seeds import derive
from takamatsu.strategies.player import Player
from takamatsu.strategies.stopwatch import clock

_OVER = offset(POSITION, "over")


class OneByOne:
    """The games of a batch with one slot. New forfeits are added to `failures`."""

    def __init__(
        self,
        task: Task,
        batch: Batch,
        players: Mapping[int, Player],
        failures: Failures,
        heartbeat: Array,
        printed: Callable[[], str],
    ) -> None:
        self.match, self.slot, self.players = task.match, Slot(batch, 0), players
        self.failures, self.heartbeat, self.printed = failures, heartbeat.data, printed
        self.game = -1
        self._has_record = {(f.entrant, f.cause) for f in failures.values() if f.sent}

    def play(self, seconds: list[float]) -> Failure | None:
        """Add each entrant's thinking time to `seconds`. Return any failure that stops play."""
        while True:
            try:
                self._ask_players(seconds)
                return None
            except BaseException as error:
                raise_unless_strategys(error)
                with watch.paused():
                    failure = self._explain(error)
            if self.match.on_error == "stop":
                return failure
            if failure.cause in ("crash", "timeout"):
                raise Strike(failure)
            self.failures[failure.game, failure.seat] = failure
            self._forfeit(failure.seat, failure.move)

    def _ask_players(self, seconds: list[float]) -> None:
        """The hot path of a plain Strategy, which is why it holds its names in locals."""
        slot, advance, heartbeat = self.slot, self.slot.batch.advance, self.heartbeat
        position = slot.position
        while advance():
            if heartbeat[NUMBER] != self.game:
                self._begin_game()
            seat, move = heartbeat[SEAT], heartbeat[MOVE]
            if position[_OVER]:
                self._end_game(move)
            elif move >= self.forfeit_at[seat]:
                self.failures[self.game, seat] = self._with_record(self.failures[self.game, seat])
                self._forfeit(seat, move)
            else:
                asked = clock()
                player = self.seated[seat] or self._take_seat(seat)
                player.reply(slot, self.seats[seat], move)
                seconds[self.entrants[seat]] += clock() - asked

    def _begin_game(self) -> None:
        record = self.slot.record
        self.game, self.seats = self.heartbeat[NUMBER], self.slot.seats()
        self.forfeit_at: list[int] = record["forfeit_at"].tolist()
        entrants = self.slot.batch.fixtures["entrants"][record["fixture"]]
        self.entrants: list[int] = entrants.tolist()[: len(self.seats)]
        self.seated: list[Player | None] = [None] * len(self.seats)
        self._seed_generators()

    def _take_seat(self, seat: int) -> Player:
        self.seated[seat] = player = self.players[self.entrants[seat]]
        player.begin_game(self.seats[seat])
        return player

    def _seed_generators(self, *occasion: int) -> None:
        players = (self.players[entrant] for entrant in self.entrants if entrant in self.players)
        for generators in {player.generators for player in players}:
            generators.seed(self.slot.batch.seat_key, self.game, "globals", *occasion)

    def _end_game(self, move: int) -> None:
        # A failure in `on_game_end` itself comes too late to change what the others are told.
        failures = (self.failures.get((self.game, seat.number)) for seat in self.seats)
        forfeited = [failure is not None and failure.move < move for failure in failures]
        sees_end = self.slot.record["players"]["sees_end"]
        for seat, player in zip(self.seats, self.seated):
            if player and sees_end[seat.number] and move < self.forfeit_at[seat.number]:
                self.heartbeat[SEAT], self.seated[seat.number] = seat.number, None
                self.heartbeat[PULSE] += 1
                player.end_game(seat, self.slot.result(seat, forfeited))
        self.slot.record["fixture"] = VACANT

    def _explain(self, error: BaseException) -> Failure:
        """Return the failure of the move that raised `error`."""
        game, seat, move = (self.heartbeat[field] for field in (NUMBER, SEAT, MOVE))
        if game != self.game:
            self._begin_game()
        number = self.entrants[seat]
        entrant, evidence = self.match.entrants[number], self.players[number].evidence()
        if isinstance(error, IllegalMove):
            reply = int(self.slot.record["reply"])
            reason = str(error) or self.slot.notation.explain(self.slot.position, reply)
            failed = PlayerFailed("illegal", one_line(without_paths(reason, entrant)))
        else:
            failed = failure_from(error, entrant)
        printed = without_paths(evidence.printed or self.printed(), entrant)
        why = failed.cause, failed.summary, failed.detail, printed
        failure = failure_in(self.match, Failure(game, seat, move, number, *why))
        return self._with_record(failure, evidence.sent)

    def _with_record(self, failure: Failure, messages: bytes = b"") -> Failure:
        """Give the first failure of each entrant and cause the input that led to it."""
        kind, batch = (failure.entrant, failure.cause), self.slot.batch
        is_program = self.match.entrants[failure.entrant].origin == "program"
        if kind in self._has_record or not (failure.summary and len(batch.log)):
            return failure
        self._has_record.add(kind)
        if is_program:
            return failure._replace(sent=messages or failure.sent)
        with watch.paused():
            deal = int(batch.fixtures["deal"][self.slot.record["fixture"]])
            codes = memoryview(self.slot.history(failure.move)).cast("q")
            record = game_of(self.match, batch.start, deal, codes).record()
        return failure._replace(sent=f"{json.dumps(record)}\n".encode())

    def _forfeit(self, seat: int, move: int) -> None:
        """Hand the seat to `random`.

        All random numbers start afresh. So the rest of the game does not depend on how far the
        failing call got, and a replay need not make that call.
        """
        record = self.slot.record
        record["players"][seat] = self._substitute.wiring(self.slot.notation)
        record["streams"][seat] = derive(self.slot.batch.seat_key, self.game, "forfeit", seat)
        record["forfeit_at"][seat] = self.forfeit_at[seat] = NEVER
        record["reply"], self.seated[seat] = NO_MOVE, None
        self._seed_generators(move)

    @cached_property
    def _substitute(self) -> Player:
        return load_player(built_in("random"))
