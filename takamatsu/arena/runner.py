"""Playing the games of one task: which go one by one, and which many at once."""

from collections.abc import Callable
from functools import partial

import numpy as np

from takamatsu.arena.match import Failure, Failures
from takamatsu.arena.one_by_one import OneByOne
from takamatsu.arena.played import Played
from takamatsu.arena.strikes import first_games_out
from takamatsu.arena.tasks import Chunk, Task
from takamatsu.columns import DISQUALIFIED
from takamatsu.engine.heartbeat import HURRY, IDLE, MANY_GAMES, ONE_GAME, PHASE
from takamatsu.engine.layout import Array
from takamatsu.engine.loop import NEVER, advance
from takamatsu.game.batch import Batch, Wiring, new_fixtures
from takamatsu.game.game import Game
from takamatsu.game.notation import notation_for
from takamatsu.plugins.entrants import Entrant
from takamatsu.plugins.failures import raise_unless_strategys
from takamatsu.plugins.remote import RemotePlayer
from takamatsu.strategies.player import Player
from takamatsu.strategies.stopwatch import clock

_GAMES_AT_ONCE = 512
_MOVES_IN_A_GAME = 100  # roughly
_ENTRANTS_FOR_A_SECOND = 6

speeds: dict[str, tuple[float, int]] = {}
"""For each compiled entrant of this run: the sum of its timings for a move, and their number."""


class Runner:
    """Plays a task until it is done, the parent hurries, or a failure stops the match.

    `printed` returns the last lines that this process has printed.
    """

    def __init__(
        self,
        task: Task,
        load: Callable[[Entrant], Player],
        heartbeat: Array,
        printed: Callable[[], str] = str,
    ) -> None:
        match, schedule = task.match, task.match.schedule
        self.task, self.heartbeat, self.printed = task, heartbeat, printed
        self.notation = notation_for(match.rules, schedule.players)
        self.start = Game.from_record(match.start) if match.start else None
        numbers = np.arange(task.games.start, task.games.stop)
        deals, self.lineups, self.seating = schedule.seating(numbers)
        self.fixtures = new_fixtures(numbers, deals, self.seating)
        self.fixtures["trial_move"] = match.trial_move
        self.failures: Failures = {}
        self.seconds = [0.0] * schedule.entrants  # that each has spent in Python
        self.stopped_by: Failure | None = None
        self.players = {
            entrant: load(match.entrants[entrant]) for entrant in self._apply_forfeits()
        }
        self.is_split = any(isinstance(player, RemotePlayer) for player in self.players.values())
        rows = len(numbers) if task.keep_moves or self.is_split else 0  # A host needs the history.
        self.log = np.empty((rows, match.longest_game), np.int64)
        advance.compile_unless_busy()  # So the workers share a first compilation.
        for player in reversed(self.players.values()):  # The later tend to take longer.
            player.compile_unless_busy()
        self.wiring = self._wiring()
        self.compiled = [entrant for entrant in self.players if self.wiring[entrant].pick]

    def _apply_forfeits(self) -> list[int]:
        """Mark the seats that are known to forfeit, and return the entrants that still move."""
        games, seats = self.task.games, self.seating.shape[1]
        first_moves = np.zeros(seats, int) if self.start else np.arange(seats)
        for entrant, first in first_games_out(self.task.failures, games).items():
            is_out = (self.seating == entrant) & (self.fixtures["number"][:, None] >= first)
            for place, seat in np.argwhere(is_out).tolist():
                failure = Failure(games[place], seat, int(first_moves[seat]), entrant, DISQUALIFIED)
                self.failures[failure.game, seat] = failure
        self.failures |= {key: f for key, f in self.task.failures.items() if f.game in games}
        for (game, seat), failure in self.failures.items():
            self.fixtures["forfeit_at"][game - games.start, seat] = failure.move
        moves = self.fixtures["forfeit_at"][:, :seats] > first_moves
        return np.flatnonzero(np.bincount(self.seating[moves])).tolist()

    def _wiring(self) -> list[Wiring]:
        return [
            self.players[entrant].wiring(self.notation) if entrant in self.players else Wiring()
            for entrant in range(len(self.seconds))
        ]

    def play(self, one_by_one: bool) -> Chunk:
        began, trials = clock(), self._trial_games()
        stop = self._play_some(np.arange(trials), partial(self._one_by_one, timed=True))
        if stop >= trials and not self.stopped_by:
            if trials:
                self._observe()
            stop = len(self.fixtures)
            if not one_by_one and any(player.likes_many_games for player in self.players.values()):
                stop = self._play_some(np.flatnonzero(self._may_overlap()), self._all_at_once)
            self._play_some(np.flatnonzero(self.fixtures["moves"][:stop] == 0), self._one_by_one)
        return self._chunk(began)

    def _trial_games(self) -> int:
        """Return how many games come first, one by one and with every move timed.

        They show how plugins behave, and how long compiled players think.
        """
        if not (self.task.timed or self.is_split):
            return 0
        unknown = [entrant for entrant in self.compiled if self._name(entrant) not in speeds]
        unknown += [entrant for entrant, player in self.players.items() if player.needs_trial]
        firsts = [int((self.seating == entrant).any(axis=1).argmax()) + 1 for entrant in unknown]
        least = self.seating.shape[1] if self.compiled or unknown else 0
        return min(max([least, *firsts]), len(self.fixtures))

    def _name(self, entrant: int) -> str:
        described = self.task.match.entrants[entrant]
        return f"{described.label} {described.arguments}"

    def _observe(self) -> dict[str, list[str]]:
        """Learn what the games so far have shown, and return each entrant's shared state."""
        shared = {player.entrant.label: player.observe() for player in self.players.values()}
        self.wiring = self._wiring()
        return {label: names for label, names in shared.items() if names}

    def _seconds_per_move(self, entrant: int) -> float | None:
        if entrant not in self.compiled:
            return self.players[entrant].seconds_per_move()
        total, timings = speeds.get(self._name(entrant), (0.0, 0))
        return total / timings if timings else None

    def _chunk(self, began: float) -> Chunk:
        task = self.task
        if self.stopped_by:  # which may have been after the game's last move
            self.fixtures["moves"][self.stopped_by.game - task.games.start] = 0
        count = int(np.append(self.fixtures["moves"], 0).argmin())
        count -= count % task.unit
        games, log = task.games[:count], self.log[: count if task.keep_moves else 0]
        rows = self.fixtures[:count], self.lineups[:count], log
        failures = {key: f for key, f in sorted(self.failures.items()) if f.game in games}
        played = Played(task.match, self.notation, *rows, failures, self.start)
        result, shared_state = task.finish(played) if count else None, self._observe()
        examples = {(f.entrant, f.cause): f for f in reversed(failures.values()) if f.summary}
        shown = (self.stopped_by,) if self.stopped_by else tuple(sorted(examples.values()))
        overlaps = self.is_split and any(p.likes_many_games for p in self.players.values())
        notes = self._thinking(count), shared_state, self._games_at_once() if overlaps else 0
        return Chunk(games, result, clock() - began, shown, *notes)

    def _thinking(self, count: int) -> dict[str, Array]:
        """Return the seconds and the moves of each entrant, in the first `count` games."""
        fixtures, seating = self.fixtures[:count], self.seating[:count]
        seats, start = seating.shape[1], self.task.match.start
        until = fixtures["moves"][:, None].repeat(seats, axis=1)
        for (game, forfeited), failure in self.failures.items():
            if (row := game - self.task.games.start) < count:
                until[row, forfeited] = min(until[row, forfeited], failure.move)
        before = len(start["moves"]) if start else 0
        seat = np.arange(seats)  # It makes the moves with its number, modulo the seats.
        by_seat = ((until - 1 - seat) // seats - (before - 1 - seat) // seats).clip(0)
        moves = np.bincount(seating.ravel(), by_seat.ravel(), len(self.seconds))
        seconds = np.array(self.seconds)
        for entrant in self.players:
            if (speed := self._seconds_per_move(entrant)) is not None:
                seconds[entrant] = speed * moves[entrant]
            elif entrant in self.compiled:
                moves[entrant] = 0  # Nothing is known of it.
        return {"seconds": seconds, "moves": moves}

    def close(self) -> None:
        for player in self.players.values():
            player.close()

    def _may_overlap(self) -> Array:
        """Return, by game, whether it is still to be played and is better played with others."""
        likes = [entrant for entrant, player in self.players.items() if player.likes_many_games]
        forbids = [entrant for entrant, player in self.players.items() if player.needs_one_game]
        wanted = np.isin(self.seating, likes).any(axis=1) & (self.fixtures["moves"] == 0)
        allowed = ~np.isin(self.seating, forbids).any(axis=1)
        return np.asarray(wanted & allowed & (self.fixtures["forfeit_at"] == NEVER).all(axis=1))

    def _play_some(self, places: Array, play: Callable[[Array, Array], int]) -> int:
        """Play the games at these places of the task. Return the first place that was not begun."""
        begun = 0
        if len(places) and places[-1] - places[0] == len(places) - 1:
            span = slice(places[0], places[-1] + 1)
            begun = play(self.fixtures[span], self.log[span])
        elif len(places):
            fixtures = self.fixtures[places]
            log = np.empty((len(places) if len(self.log) else 0, self.log.shape[1]), np.int64)
            begun = play(fixtures, log)
            self.fixtures[places] = fixtures
            if len(log):
                longest = fixtures["moves"].max()
                self.log[places, :longest] = log[:, :longest]
        self.heartbeat[PHASE] = IDLE
        return int(np.append(places, len(self.fixtures))[begun])

    def _batch(self, fixtures: Array, log: Array, size: int, wiring: list[Wiring]) -> Batch:
        seed, watch = self.task.match.schedule.seed, (self.heartbeat, self.task.unit)
        return Batch(self.notation, seed, fixtures, wiring, size, log, *watch, self.start)

    def _one_by_one(self, fixtures: Array, log: Array, timed: bool = False) -> int:
        if not len(log) and self.task.match.has_users_bots:
            log = np.empty((1, log.shape[1]), np.int64)  # for `view.history`, and for failures
        # Without an address, the loop asks Python for a compiled player's move, which times it.
        wiring = [Wiring(sees_end=wire.sees_end) for wire in self.wiring] if timed else self.wiring
        batch = self._batch(fixtures, log, 1, wiring)
        games = OneByOne(
            self.task, batch, self.players, self.failures, self.heartbeat, self.printed
        )
        self.heartbeat[PHASE] = ONE_GAME
        self.stopped_by = games.play(self.seconds)
        for entrant in self.compiled if timed else ():
            if (speed := self.players[entrant].seconds_per_move()) is not None:
                total, timings = speeds.get(self._name(entrant), (0.0, 0))
                speeds[self._name(entrant)] = total + speed, timings + 1
        return batch.begun

    def _all_at_once(self, fixtures: Array, log: Array) -> int:
        batch = self._batch(fixtures, log, min(len(fixtures), self._games_at_once()), self.wiring)
        self.heartbeat[PHASE] = MANY_GAMES
        try:
            while batch.advance():
                slots = batch.waiting()
                # Where turns have very many moves, only the earliest games get replies. The
                # others would take too long, and are left for the next chunk.
                if self._ask_many(batch, slots) < len(slots) and self.heartbeat[HURRY]:
                    first = int(batch.slots["fixture"][slots].min())
                    if (
                        first
                        and fixtures["number"][first] >= self.task.games.start + self.task.unit
                    ):
                        return first
        except BaseException as error:
            raise_unless_strategys(error)
            return len(fixtures)  # The unfinished games are played one by one, to name the game.
        return batch.begun

    def _ask_many(self, batch: Batch, slots: Array) -> int:
        """Get the moves that are due in these slots, and return how many came."""
        entrants, replies = batch.players_to_move(slots), 0
        for entrant in np.flatnonzero(np.bincount(entrants)).tolist():
            asked = clock()
            replies += self.players[entrant].reply_to_many(batch, slots[entrants == entrant])
            self.seconds[entrant] += clock() - asked
        return replies

    def _games_at_once(self) -> int:
        """Return how many games can overlap and still all end within about a second.

        A large field in hosts gets longer, or each message to a host would carry only a few turns.
        """
        one_move_each = (
            self._seconds_per_move(entrant) or 0.0
            for entrant, player in self.players.items()
            if not (player.needs_one_game or player.kind == "rating")
        )
        seconds = _MOVES_IN_A_GAME * max(one_move_each, default=0.0)
        allowed = max(1, len(self.seconds) / _ENTRANTS_FOR_A_SECOND) if self.is_split else 1
        return max(1, int(allowed / max(seconds, 1 / _GAMES_AT_ONCE)))
