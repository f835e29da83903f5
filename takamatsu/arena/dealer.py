"""Playing one batch of games: the worker passes the turn to whichever process is to move.

It moves for built-ins and programs itself, and sees to the end of each game and to forfeits.
"""

import json
from collections.abc import Callable
from typing import Any

import numpy as np

from takamatsu.arena.match import Failure, Failures, Match, failure_in
from takamatsu.arena.played import game_of
from takamatsu.arena.players import Players
from takamatsu.engine.groups import NO_MOVE
from takamatsu.engine.heartbeat import MOVE, NUMBER, PULSE, SEAT
from takamatsu.engine.layout import POSITION, Array, offset
from takamatsu.engine.loop import NEVER, VACANT
from takamatsu.engine.moves import IllegalMove
from takamatsu.errors import InputError, RunError, one_line
from takamatsu.game.seat import GameResult
from takamatsu.plugins.failures import (
    PlayerFailed,
    failure_from,
    raise_unless_strategys,
    without_paths,
)
from takamatsu.plugins.hosted import Hosted
from takamatsu.plugins.hosts import Host
from takamatsu.plugins.table import Arrays, DrewInBatch, GeneratorState, Table, Turns
from takamatsu.plugins.watch import watch
from takamatsu.seeds import derive

_OVER = offset(POSITION, "over")


class Stopped(Exception):
    """A failure has ended the batch: its process is lost, or the match allows no forfeit."""

    def __init__(self, failure: Failure) -> None:
        self.failure = failure


class FailedInBatch(Exception):
    """An entrant failed, or drew at random, in one of many games at once. No one knows in which."""

    def __init__(self, entrant: int, error: BaseException) -> None:
        self.entrant = entrant
        self.error = error


class Dealer:
    """Plays the games in `arrays`. New forfeits are added to `failures`."""

    def __init__(
        self, match: Match, players: Players, table: Table, arrays: Arrays, failures: Failures
    ) -> None:
        self._match = match
        self._players = players
        self._table = table
        self._arrays = arrays
        self._failures = failures
        self.batch = table.batch(arrays, players.local, table.slots)
        arrays.queue[:] = self.batch.queue
        arrays.slots[:] = self.batch.slots
        arrays.seconds[:] = 0
        arrays.last_forfeit[:] = -1
        self.batch.use_state(arrays.queue, arrays.slots)
        self._turns = Turns(self.batch, arrays, players.local, salt=None)
        self._hosts: dict[int, Host] = {}  # that have sat down at this table, by player
        self._generators: dict[tuple[int, ...], GeneratorState] = {}  # on their way, by salt

    def _host(self, player: int) -> Host:
        host = self._hosts.get(player)
        if host is None or not host.is_running:
            host = self._hosts[player] = self._players.host(player)
            with watch.loading():
                host.call(Hosted.sit, self._table, self._players.seating(player))
        return host

    def play_many_at_once(self) -> None:
        """Play overlapping games, in which only built-ins and hosted entrants sit."""
        batch = self.batch
        while batch.advance():
            waiting = np.bincount(batch.players_to_move(batch.waiting()))
            for player in np.flatnonzero(waiting).tolist():
                try:
                    goes_on = self._host(player).call(Hosted.take_many_turns)
                except (PlayerFailed, IllegalMove, DrewInBatch) as error:
                    raise FailedInBatch(self._players.entrant_of(player), error) from None
                if not goes_on:
                    return
            batch.claim()

    def play_one_by_one(self) -> None:
        """Play games one after another, so that each failure is known by its game and seat."""
        while True:
            try:
                self._pass_turns()
                return
            except (InputError, RunError):  # A host reports its entrant's own as `PlayerFailed`.
                raise
            except BaseException as error:
                raise_unless_strategys(error)
                with watch.paused():
                    failure = self._explain(error)
            if self._match.on_error == "stop" or failure.cause in ("crash", "timeout"):
                raise Stopped(failure)
            self._failures[failure.game, failure.seat] = failure
            self._forfeit(failure.seat, failure.move)

    def _pass_turns(self) -> None:
        """Give the turn to whichever process is to move, until the batch is over.

        This is a hot path, which is why it holds its names in locals.
        """
        slot = self._turns.slot
        heartbeat = watch.heartbeat
        position = slot.position
        at_seat = slot.players
        forfeit_at = slot.forfeit_at
        play_here = self._turns.play_one_game_at_a_time
        shares_generators = self._players.share_generators
        local = self._players.local
        # `play_here` also points the position at this process's copy of the rules.
        while play_here():
            seat = heartbeat[SEAT]
            if position[_OVER]:
                self._end_game()
            elif heartbeat[MOVE] >= forfeit_at[seat]:
                key = heartbeat[NUMBER], seat
                self._failures[key] = self._with_record(self._failures[key])
                self._forfeit(seat, heartbeat[MOVE])
            elif shares_generators:
                self._call(at_seat[seat], Hosted.take_turns)
            else:  # One host follows another, until this process has something to do.
                while self._host(at_seat[seat]).take_turns():
                    seat = heartbeat[SEAT]
                    forfeits = heartbeat[MOVE] >= forfeit_at[seat]
                    if at_seat[seat] in local or position[_OVER] or forfeits:
                        break

    def _call(self, player: int, method: Callable[..., object], *arguments: Any) -> None:
        """Call a method in a player's host, with its generators as another host has left them."""
        host = self._host(player)
        if self._players.share_generators:
            salt = self._players.seating(player).salt
            state = self._generators.get(salt)
            self._generators[salt] = host.call(Hosted.with_generators, state, method, *arguments)
        else:
            host.call(method, *arguments)

    def _end_game(self) -> None:
        """Tell each seat that wants to know how its game ended."""
        slot = self._turns.slot
        heartbeat = watch.heartbeat
        game = heartbeat[NUMBER]
        move = heartbeat[MOVE]
        seats = range(self._table.notation.players)
        # A failure in `on_game_end` itself comes too late to change what the others are told.
        failures = [self._failures.get((game, seat)) for seat in seats]
        scores, wins = slot.standing(
            [bool(failure and failure.move < move) for failure in failures]
        )
        for seat in seats:
            player = slot.players[seat]
            if self._table.sees_end[player] and move < slot.forfeit_at[seat]:
                heartbeat[SEAT] = seat
                heartbeat[PULSE] += 1
                slot.forfeit_at[seat] = move  # It is not told again after another's failure.
                self._tell(player, GameResult(seat, scores.copy(), wins.copy()))
        slot.record["fixture"] = VACANT

    def _tell(self, player: int, result: GameResult) -> None:
        if player not in self._players.local:
            self._call(player, Hosted.hear_result, result)
        elif seat := self._turns.seat_in_this_game(result.seat):
            self._players.local[player].end_game(seat, result)

    def _explain(self, error: BaseException) -> Failure:
        """Return the failure of the move that raised `error`."""
        game, seat, move = (watch.heartbeat[field] for field in (NUMBER, SEAT, MOVE))
        player = self._turns.slot.players[seat]
        number = self._players.entrant_of(player)
        entrant = self._match.entrants[number]
        if isinstance(error, IllegalMove):
            failed = PlayerFailed("illegal", one_line(without_paths(str(error), entrant)))
        else:
            failed = failure_from(error, entrant)
        printed = ""
        messages = b""
        if player in self._players.local:
            printed, messages = self._players.local[player].evidence()
        elif player in self._hosts:
            printed = self._hosts[player].last_lines()
        why = failed.cause, failed.summary, failed.detail, without_paths(printed, entrant)
        failure = failure_in(self._match, Failure(game, seat, move, number, *why))
        return self._with_record(failure, messages)

    def _with_record(self, failure: Failure, messages: bytes = b"") -> Failure:
        """Give the first failure of each entrant and cause the input that led to it."""
        batch = self.batch
        recorded = ((known.entrant, known.cause) for known in self._failures.values() if known.sent)
        if not (failure.summary and len(batch.log)) or (failure.entrant, failure.cause) in recorded:
            return failure
        if self._match.entrants[failure.entrant].origin == "program":
            return failure._replace(sent=messages or failure.sent)
        with watch.paused():
            fixture = int(np.searchsorted(batch.fixtures["number"], failure.game))
            codes: Array = batch.log[fixture % len(batch.log), : failure.move]
            deal = int(batch.fixtures["deal"][fixture])
            record = game_of(self._match, batch.start, deal, codes.tolist()).record()
        return failure._replace(sent=f"{json.dumps(record)}\n".encode())

    def _forfeit(self, seat: int, move: int) -> None:
        """Hand the seat to `random`.

        All random numbers start afresh. So the rest of the game does not depend on how far the
        failing call got, and a replay need not make that call.
        """
        record = self._turns.slot.record
        game = watch.heartbeat[NUMBER]
        record["players"][seat] = self._players.substitute
        record["streams"][seat] = derive(self.batch.seat_key, game, "forfeit", seat)
        record["forfeit_at"][seat] = NEVER
        record["reply"] = NO_MOVE
        self._arrays.last_forfeit[:] = game, move
