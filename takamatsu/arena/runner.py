"""Playing the games of one task in a worker: the batch, its players, and their failures."""

import random
import signal
from bdb import BdbQuit
from collections.abc import Callable
from functools import cached_property

import numpy as np

from takamatsu.arena.match import Failure, Failures
from takamatsu.arena.played import Played
from takamatsu.arena.stopwatch import clock
from takamatsu.arena.strikes import first_games_out
from takamatsu.arena.tasks import Chunk, Strike, Task
from takamatsu.columns import DISQUALIFIED
from takamatsu.engine.groups import NO_MOVE
from takamatsu.engine.heartbeat import (
    HURRY,
    IDLE,
    MANY_GAMES,
    MOVE,
    NUMBER,
    ONE_GAME,
    PHASE,
    PULSE,
    SEAT,
)
from takamatsu.engine.layout import POSITION, Array, offset
from takamatsu.engine.loop import NEVER, VACANT, advance
from takamatsu.engine.moves import IllegalMove
from takamatsu.errors import TooManyMoves
from takamatsu.game.batch import Batch, Slot, Wiring, new_fixtures
from takamatsu.game.game import Game
from takamatsu.game.notation import notation_for
from takamatsu.plugins.entrants import Entrant, built_in
from takamatsu.plugins.kinds import load_player
from takamatsu.plugins.loader import own_traceback
from takamatsu.seeds import derive
from takamatsu.strategies.player import Crashed, Player, RaisedElsewhere

_GAMES_AT_ONCE = 512
_OVER = offset(POSITION, "over")


class Runner:
    """Plays a task until it is done, the parent hurries, or a failure stops the match."""

    def __init__(self, task: Task, load: Callable[[Entrant], Player], heartbeat: Array) -> None:
        self.task, self.heartbeat, schedule = task, heartbeat, task.match.schedule
        self.notation = notation_for(task.match.rules, schedule.players)
        self.start = Game.from_record(task.match.start) if task.match.start else None
        # The first move that each seat can be asked for.
        opening = np.arange(schedule.players) * (self.start is None)
        numbers = np.arange(task.games.start, task.games.stop)
        deals, self.lineups, self.seating = schedule.seating(numbers)
        self.fixtures = new_fixtures(numbers, deals, self.seating)
        self.log = np.empty((len(numbers) * task.keep_moves, task.match.longest_game), np.int64)
        self.failures: Failures = {}
        self.seconds = [0.0] * schedule.entrants  # that each has spent in Python
        self.stopped_by: Failure | None = None
        for entrant, first in first_games_out(task.failures, task.games).items():
            for game, seat in np.argwhere((self.seating == entrant) & (numbers[:, None] >= first)):
                self._expect(
                    Failure(task.games[game], int(seat), int(opening[seat]), entrant, DISQUALIFIED)
                )
        for failure in task.failures.values():
            if failure.game in task.games:
                self._expect(failure)
        # An entrant that forfeits every game before its first move is not even loaded.
        asked = self.fixtures["forfeit_at"][:, : schedule.players] > opening
        needed = np.flatnonzero(np.bincount(self.seating[asked])).tolist()
        self.players = {entrant: load(task.match.entrants[entrant]) for entrant in needed}
        advance.compile_unless_busy()  # So the workers share a first compilation.
        for player in reversed(self.players.values()):  # The later tend to take longer.
            player.compile_unless_busy()
        self.wiring = [
            self.players[entrant].wiring(self.notation) if entrant in self.players else Wiring()
            for entrant in range(schedule.entrants)
        ]

    def _expect(self, failure: Failure) -> None:
        self.failures[failure.game, failure.seat] = failure
        place = failure.game - self.task.games.start
        self.fixtures["forfeit_at"][place, failure.seat] = failure.move

    def play(self, one_by_one: bool) -> Chunk:
        start, stop = clock(), len(self.fixtures)
        if not one_by_one and any(player.likes_many_games for player in self.players.values()):
            stop = self._play_some(np.flatnonzero(self._may_overlap()), self._all_at_once)
        self._play_some(np.flatnonzero(self.fixtures["moves"][:stop] == 0), self._one_by_one)
        thinking = {"seconds": np.array(self.seconds), "total": clock() - start}
        if self.stopped_by:  # which may have been after the game's last move
            self.fixtures["moves"][self.stopped_by.game - self.task.games.start] = 0
        count = int(np.append(self.fixtures["moves"], 0).argmin())
        count -= count % self.task.unit
        games = self.fixtures[:count], self.lineups[:count], self.log[:count]
        played = Played(
            self.task.match, self.notation, *games, self.failures, self.players, self.start
        )
        result = self.task.finish(played) if count else None
        examples = {(f.entrant, f.cause): f for f in reversed(self.failures.values()) if f.detail}
        failures = (self.stopped_by,) if self.stopped_by else tuple(examples.values())
        thinking["moves"] = self._moves_by_entrant(count)
        return Chunk(self.task.games[:count], result, clock() - start, failures, thinking)

    def close(self) -> None:
        for player in self.players.values():
            player.close()

    def _moves_by_entrant(self, count: int) -> Array:
        fixtures, seating = self.fixtures[:count], self.seating[:count]
        until = np.minimum(
            fixtures["moves"][:, None], fixtures["forfeit_at"][:, : seating.shape[1]]
        )
        earlier = len(self.task.match.start["moves"]) if self.task.match.start else 0
        moves = (until - earlier).clip(0) / seating.shape[1]
        return np.bincount(seating.ravel(), moves.ravel(), len(self.seconds))

    def _may_overlap(self) -> Array:
        """By game: whether it is better played together with others."""
        likes = [entrant for entrant, player in self.players.items() if player.likes_many_games]
        forbids = [entrant for entrant, player in self.players.items() if player.needs_one_game]
        wanted = np.isin(self.seating, likes).any(axis=1)
        allowed = ~np.isin(self.seating, forbids).any(axis=1)
        return np.asarray(wanted & allowed & (self.fixtures["forfeit_at"] == NEVER).all(axis=1))

    def _play_some(self, chosen: Array, play: Callable[[Array, Array], int]) -> int:
        """Play the chosen games. Return the place in the task of the first that was not begun."""
        begun = 0
        if len(chosen) == len(self.fixtures):
            begun = play(self.fixtures, self.log)
        elif len(chosen):
            fixtures = self.fixtures[chosen]
            log = np.empty((len(chosen) * self.task.keep_moves, self.log.shape[1]), np.int64)
            begun = play(fixtures, log)
            self.fixtures[chosen] = fixtures
            if len(log):
                self.log[chosen] = log
        self.heartbeat[PHASE] = IDLE
        return int(np.append(chosen, len(self.fixtures))[begun])

    def _batch(self, fixtures: Array, log: Array, size: int) -> Batch:
        seed, watch = self.task.match.schedule.seed, (self.heartbeat, self.task.unit)
        return Batch(self.notation, seed, fixtures, self.wiring, size, log, *watch, self.start)

    def _all_at_once(self, fixtures: Array, log: Array) -> int:
        batch = self._batch(fixtures, log, min(len(fixtures), _GAMES_AT_ONCE))
        self.heartbeat[PHASE] = MANY_GAMES
        try:
            while batch.advance():
                slots = batch.waiting()
                entrants = batch.players_to_move(slots)
                replies = 0
                for entrant in np.unique(entrants).tolist():
                    asked = clock()
                    replies += self.players[entrant].reply_to_many(
                        batch, slots[entrants == entrant]
                    )
                    self.seconds[entrant] += clock() - asked
                # Where turns have very many moves, only the earliest games get replies. The
                # others would take too long, and are left for the next chunk.
                if replies < len(slots) and self.heartbeat[HURRY]:
                    first = int(batch.slots["fixture"][slots].min())
                    if (
                        fixtures["number"][first] >= self.task.games.start + self.task.unit
                        and first
                    ):
                        return first
        except BaseException as error:
            _raise_unless_strategys(error)
            return len(fixtures)  # The unfinished games are played one by one, to name the game.
        return batch.begun

    def _one_by_one(self, fixtures: Array, log: Array) -> int:
        if not len(log) and any(player.needs_one_game for player in self.players.values()):
            log = np.empty((1, log.shape[1]), np.int64)  # for `view.history`
        self.slot, self.game = Slot(self._batch(fixtures, log, 1), 0), -1
        self.heartbeat[PHASE] = ONE_GAME
        while self.stopped_by is None:
            try:
                self._ask_players()
                break
            except BaseException as error:
                _raise_unless_strategys(error)
                self._blame(error)
        return self.slot.batch.begun

    def _ask_players(self) -> None:
        """The hot path of a plain Strategy, which is why it holds its names in locals."""
        slot, advance, heartbeat = self.slot, self.slot.batch.advance, self.heartbeat.data
        position, seconds = slot.position, self.seconds
        while advance():
            if heartbeat[NUMBER] != self.game:
                self._begin_game()
            seat, move = heartbeat[SEAT], heartbeat[MOVE]
            if position[_OVER]:
                self._end_game(move)
            elif move >= self.forfeit_at[seat]:
                self._forfeit(seat, move)
            else:
                asked = clock()
                player = self.seated[seat] or self._take_seat(seat)
                player.reply(slot, self.seats[seat], move)
                seconds[self.entrants[seat]] += clock() - asked

    def _end_game(self, move: int) -> None:
        forfeited = [(self.game, seat.number) in self.failures for seat in self.seats]
        # A failure in this very hook comes too late to change what the others are told.
        forfeited = [
            lost and self.failures[self.game, s].move < move for s, lost in enumerate(forfeited)
        ]
        for seat, player in zip(self.seats, self.seated):
            if (
                player
                and self.wiring[self.entrants[seat.number]].sees_end
                and move < self.forfeit_at[seat.number]
            ):
                self.heartbeat[SEAT], self.seated[seat.number] = seat.number, None
                self.heartbeat[PULSE] += 1
                player.end_game(seat, self.slot.result(seat, forfeited))
        self.slot.record["fixture"] = VACANT

    def _begin_game(self) -> None:
        self.game, self.seats = int(self.heartbeat[NUMBER]), self.slot.seats()
        self.forfeit_at: list[int] = self.slot.record["forfeit_at"].tolist()
        self.entrants: list[int] = self.seating[self.game - self.task.games.start].tolist()
        self.seated: list[Player | None] = [None] * len(self.seats)
        self._seed_globals()

    def _take_seat(self, seat: int) -> Player:
        self.seated[seat] = player = self.players[self.entrants[seat]]
        player.begin_game(self.seats[seat])
        return player

    def _seed_globals(self, *occasion: int) -> None:
        key = derive(self.slot.batch.seat_key, self.game, "globals", *occasion)
        random.seed(key)
        np.random.seed(key % 2**32)

    def _blame(self, error: BaseException) -> None:
        """Stop the match for the move that raised `error`, or make its seat forfeit."""
        game, seat, move = self.heartbeat[[NUMBER, SEAT, MOVE]].tolist()
        if game != self.game:
            self._begin_game()
        cause, detail = "error", own_traceback(error)
        if isinstance(error, Crashed | RaisedElsewhere):
            cause, detail = "crash" if isinstance(error, Crashed) else "error", str(error)
        elif isinstance(error, IllegalMove):
            reply = int(self.slot.record["reply"])
            cause, detail = (
                "illegal",
                str(error) or self.notation.explain(self.slot.position, reply),
            )
        failure = Failure(game, seat, move, self.entrants[seat], cause, detail)
        if self.task.match.on_error == "stop":
            self.stopped_by = failure
        elif cause == "crash":
            raise Strike(failure)
        else:
            self.failures[game, seat] = failure
            self._forfeit(seat, move)

    def _forfeit(self, seat: int, move: int) -> None:
        """Hand the seat to `random`. All chance starts afresh, so that the rest of the game does
        not depend on how far the failing call got, and a replay need not make that call."""
        record = self.slot.record
        record["players"][seat] = self._substitute.wiring(self.notation)
        record["streams"][seat] = derive(self.slot.batch.seat_key, self.game, "forfeit", seat)
        record["forfeit_at"][seat] = self.forfeit_at[seat] = NEVER
        record["reply"], self.seated[seat] = NO_MOVE, None
        self._seed_globals(move)

    @cached_property
    def _substitute(self) -> Player:
        return load_player(built_in("random"))


def _raise_unless_strategys(error: BaseException) -> None:
    """Let through what is no strategy's fault. All else is, even `sys.exit`."""
    if isinstance(error, TooManyMoves):
        raise error
    in_debugger = signal.getsignal(signal.SIGINT) is not signal.SIG_IGN
    if in_debugger and isinstance(error, KeyboardInterrupt | BdbQuit):
        raise KeyboardInterrupt from None
