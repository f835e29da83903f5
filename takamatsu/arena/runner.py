"""A runner plays the games of one task.

It decides which go one by one, which many at once, and which must be played again.
"""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from takamatsu.arena.coordinator import Coordinator, FailedInBatch, Players, Stopped
from takamatsu.arena.match import STRIKES, Failure, Failures, first_games_out
from takamatsu.arena.played import Played
from takamatsu.arena.tasks import Chunk, Task
from takamatsu.columns import DISQUALIFIED
from takamatsu.engine.heartbeat import HURRY, IDLE, MANY_GAMES, ONE_GAME, PHASE
from takamatsu.engine.layout import Array
from takamatsu.engine.loop import NEVER, QUEUE, SLOT
from takamatsu.errors import one_line
from takamatsu.game.batch import new_scheduled_games
from takamatsu.game.game import Game
from takamatsu.game.notation import notation_for
from takamatsu.plugins.hosts import Hosts
from takamatsu.plugins.inside_host import Report
from takamatsu.plugins.shared_batch import (
    MOST_SLOTS,
    Arrays,
    DrewInBatch,
    SharedBatch,
    games_that_fit,
)
from takamatsu.plugins.shared_memory import shared_memory
from takamatsu.strategies.player import clock

_GAMES_AT_ONCE = 512
_MOVES_IN_A_GAME = 100  # roughly
_ENTRANTS_FOR_A_SECOND = 6
_NO_HURRY = 2**62  # As a batch's unit, it lets no game be the last.


@dataclass
class Experience:
    """What a worker remembers between a run's tasks: each entrant's speed and its crashes."""

    speeds: dict[str, list[float]] = field(default_factory=dict)  # seconds for a compiled move
    crashes: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))  # the games


class Runner:
    """Plays a task until it is done, the parent asks for its results, or a failure stops it.

    Timeouts and crashes that forfeit a seat are added to the task's `failures`. In the methods, an
    `index` counts from the task's first game.
    """

    def __init__(self, task: Task, hosts: Hosts, experience: Experience) -> None:
        match = task.match
        schedule = task.match.schedule
        self._task = task
        self._experience = experience
        self._notation = notation_for(match.rules, schedule.players)
        self._start = Game.from_record(match.start) if match.start else None
        numbers = np.arange(task.games.start, task.games.stop)
        deals, self._lineups, self._seating = schedule.seating(numbers)
        self._scheduled = new_scheduled_games(numbers, deals, self._seating)
        self._scheduled["forced_move"] = match.forced_move
        self._log = np.empty((len(numbers) if task.keep_moves else 0, match.longest_game), np.int64)
        self._failures: Failures = {}
        self._seconds = np.zeros(schedule.entrants)  # that each has spent in Python
        self._notices: list[str] = []
        self._stopped_by: Failure | None = None
        self._end = len(numbers)  # the index of that failure
        self._least = 1  # games that are played even in a hurry
        self._apply_forfeits()
        self._players = Players(task, self._notation, self._movers(), hosts)

    def close(self) -> None:
        self._players.close()

    @property
    def _first_moves(self) -> Array:
        seats = self._seating.shape[1]
        return np.zeros(seats, int) if self._start else np.arange(seats)

    def _apply_forfeits(self) -> None:
        """Schedule a forfeit for each seat whose strategy is known to fail or is disqualified.

        If such a game was already played without that forfeit, it is marked to be played again.
        """
        games = self._task.games
        due = {key: f for key, f in self._task.failures.items() if f.game in games}
        for entrant, first in first_games_out(self._task.failures, games).items():
            is_out = (self._seating == entrant) & (self._scheduled["number"][:, None] >= first)
            for index, seat in np.argwhere(is_out).tolist():
                move = int(self._first_moves[seat])
                failure = Failure(games[index], seat, move, entrant, DISQUALIFIED)
                due.setdefault((failure.game, seat), failure)
        for game in {game for game, _ in due.keys() - self._failures.keys()}:
            self._void(game - games.start)
        for (game, seat), failure in due.items():
            self._failures.setdefault((game, seat), failure)
            self._scheduled["forfeit_at"][game - games.start, seat] = failure.move

    def _void(self, index: int) -> None:
        """Forget a game's result, and the failures that were seen in it."""
        self._scheduled["moves"][index] = 0
        for seat in range(self._seating.shape[1]):
            self._failures.pop((self._task.games[index], seat), None)

    def _movers(self) -> list[int]:
        """Return the numbers of the entrants that make at least one move in this runner's games.

        That leaves out any that has no seat in them, or always forfeits before its first move.
        """
        seats = self._seating.shape[1]
        has_move = self._scheduled["forfeit_at"][:, :seats] > self._first_moves
        return np.flatnonzero(np.bincount(self._seating[has_move])).tolist()

    def play(self) -> Chunk:
        began = clock()
        timed = self._games_to_time()
        while (first := self._games_finished()) < self._end and not self._may_stop_at(first):
            unplayed = np.flatnonzero(self._scheduled["moves"][: self._end] == 0)
            if first < timed:
                self._play_batch(unplayed[unplayed < timed], timed=True)
                self._note_speeds()
            else:
                self._play_next(unplayed)
        return self._chunk(began)

    def _games_finished(self) -> int:
        """Return how many games are finished before the first unfinished one."""
        return int(np.append(self._scheduled["moves"][: self._end], 0).argmin())

    def _may_stop_at(self, index: int) -> bool:
        """Return whether to stop before game `index`, because the parent process wants results now.

        It is False if a later game is already played, and would be wasted. It is also False amid
        the games of one deal of cards, if the task needs those together.
        """
        is_due = (
            shared_memory.heartbeat[HURRY] and index >= self._least and index % self._task.unit == 0
        )
        return bool(is_due) and not self._scheduled["moves"][index:].any()

    def _play_next(self, indexes: Array) -> None:
        """Play some or all of the games at `indexes`, many at once where their players allow."""
        overlaps = self._may_overlap(indexes)
        if overlaps.all() or not overlaps.any():
            self._play_batch(indexes, overlaps=bool(overlaps[0]))
            return
        # Of the next games, the single ones go first. The others are played up to where those got.
        end = indexes[0] + self._games_at_once()
        end += -end % self._task.unit
        single = indexes[~overlaps & (indexes < end)]
        if len(single):
            self._play_batch(single)
            end = min([end, self._end, *single[self._scheduled["moves"][single] == 0][:1]])
        if len(together := indexes[self._may_overlap(indexes) & (indexes < end)]):
            self._play_batch(together, overlaps=True, unit=_NO_HURRY)

    def _may_overlap(self, indexes: Array) -> Array:
        """Return a bool for each game at `indexes`: whether it can be played side by side.

        It can if a plugin in it chooses moves for many games in one call, no player in it needs one
        game at a time, and no seat is due to forfeit.
        """
        if not self._players.overlapping:
            return np.zeros(len(indexes), bool)
        seating = self._seating[indexes]
        is_wanted = np.isin(seating, list(self._players.overlapping)).any(axis=1)
        is_forbidden = np.isin(seating, list(self._players.one_game_only)).any(axis=1)
        has_forfeit = (self._scheduled["forfeit_at"][indexes] != NEVER).any(axis=1)
        return np.asarray(is_wanted & ~is_forbidden & ~has_forfeit)

    def _play_batch(
        self, indexes: Array, overlaps: bool = False, timed: bool = False, unit: int = 0
    ) -> None:
        """Play the games at `indexes` as one batch, and store their results and any failure.

        Only the first few are played if shared memory is too small, or the parent process asks for
        results early. Such an early stop comes after a multiple of `unit` games (by default
        `Task.unit`). `overlaps` plays the games side by side, and `timed` times compiled moves.
        """
        match = self._task.match
        if self._players.hosted:
            indexes = indexes[: games_that_fit(match.longest_game if len(self._log) else 0)]
        # A single game of a user's bot needs its moves for `view.history`, and for failures.
        log_rows = len(indexes) if len(self._log) else int(match.has_users_bots and not overlaps)
        shared_batch = SharedBatch(
            self._notation,
            match.schedule.seed,
            match.start,
            unit or self._task.unit,
            games=len(indexes),
            slots=min(len(indexes), self._games_at_once()) if overlaps else 1,
            log_shape=(log_rows, match.longest_game),
            sees_end=self._players.sees_end,
            overlaps=overlaps,
            timed=timed,
        )
        arrays = self._lay_out(shared_batch, indexes)
        coordinator = Coordinator(match, self._players, shared_batch, arrays, self._failures)
        shared_memory.heartbeat[PHASE] = MANY_GAMES if overlaps else ONE_GAME
        trouble: Stopped | FailedInBatch | None = None
        try:
            if overlaps:
                coordinator.play_many_at_once()
            else:
                coordinator.play_one_by_one()
        except (Stopped, FailedInBatch) as error:
            trouble = error
        shared_memory.heartbeat[PHASE] = IDLE
        self._collect(arrays, indexes)
        if isinstance(trouble, Stopped):
            self._answer_failure(trouble.failure)
        elif trouble:
            self._answer_failure_in_batch(trouble, indexes[: coordinator.batch.begun])

    def _lay_out(self, shared_batch: SharedBatch, indexes: Array) -> Arrays:
        """Return the arrays that hold the state, seats and moves of the games at `indexes` in play.

        They are in shared memory if a plugin's process takes part.
        """
        if self._players.hosted:
            arrays = shared_batch.shared_arrays()
            arrays.scheduled[:] = self._scheduled[indexes]
            seating = self._players.at_seats(self._seating[indexes])
            arrays.scheduled["entrants"][:, : seating.shape[1]] = seating
            return arrays
        span = slice(indexes[0], indexes[-1] + 1)  # With no host, they are played in place.
        log = self._log[span] if len(self._log) else np.empty(shared_batch.log_shape, np.int64)
        seconds = np.zeros(len(shared_batch.sees_end))
        queue = np.zeros(1, QUEUE)
        slots = np.zeros(1, SLOT)
        return Arrays(queue, slots, self._scheduled[span], log, seconds, np.zeros(2, np.int64))

    def _collect(self, arrays: Arrays, indexes: Array) -> None:
        """Copy the results, moves and thinking times of a finished batch from `arrays` to `self`.

        `indexes` says which of this runner's games the batch held.
        """
        self._seconds += arrays.seconds[:-1].reshape(-1, len(self._seconds)).sum(axis=0)
        if not self._players.hosted:
            return
        self._scheduled[indexes] = arrays.scheduled
        self._scheduled["entrants"][indexes, : self._seating.shape[1]] = self._seating[indexes]
        if len(self._log):
            longest = arrays.scheduled["moves"].max()
            self._log[indexes, :longest] = arrays.log[:, :longest]

    def _answer_failure(self, failure: Failure) -> None:
        """Discard a failed game's result, and decide what follows the strategy's `failure`.

        After a first crash the game may be retried. Otherwise the match stops, or the game is
        played again with that seat forfeiting, as `on_error` says.
        """
        index = failure.game - self._task.games.start
        self._void(index)
        self._least = max(self._least, index + 1)
        if failure.cause == "crash" and self._may_be_an_accident(failure):
            what = f"was cut off in game {failure.game}, which is played again."
            self._announce(failure.entrant, f"{what} {failure.summary}")
        elif self._task.match.on_error == "stop":
            self._stopped_by = failure
            self._end = index
        else:
            self._task.failures[failure.game, failure.seat] = failure
        self._apply_forfeits()

    def _may_be_an_accident(self, failure: Failure) -> bool:
        """Count a crash, and return whether it may be chance, so that the game deserves a retry.

        It may if it is the first in that game, and the entrant has had too few to be disqualified.
        """
        earlier = self._experience.crashes[self._name(failure.entrant)]
        earlier.append(failure.game)
        return earlier.count(failure.game) == 1 and len(earlier) < STRIKES

    def _answer_failure_in_batch(self, trouble: FailedInBatch, begun: Array) -> None:
        """Make a plugin play one game at a time, after it failed while playing many at once.

        That shows in which game it fails. The same is done if it used a global random generator,
        and then the results of the games already started, at the indexes `begun`, are discarded.
        """
        drew = isinstance(trouble.error, DrewInBatch)
        if drew:
            self._scheduled["moves"][begun] = 0
        what = "draws from a global generator" if drew else "failed in one of many games at once"
        self._announce(trouble.entrant, f"{what}, so its games begin again, one at a time.")
        self._players.play_singly(trouble.entrant, for_good=drew)

    def _announce(self, entrant: int, what: str) -> None:
        self._notices.append(f"{one_line(self._task.match.entrants[entrant].label)} {what}")

    def _name(self, entrant: int) -> str:
        described = self._task.match.entrants[entrant]
        return f"{described.label} {described.arguments}"

    @property
    def _compiled(self) -> list[int]:
        kinds = self._players.kinds
        return [n for n in kinds if kinds[n] == "compiled" and n != self._players.substitute]

    def _games_to_time(self) -> int:
        """Return how many games to play first with compiled moves timed, to learn their speeds.

        It is 0 if no player is compiled. It is also 0 unless the task asks for timings, or some
        plugin can choose moves for many games in one call.
        """
        if not (self._compiled and (self._task.timed or self._players.overlapping)):
            return 0
        unknown = (n for n in self._compiled if self._name(n) not in self._experience.speeds)
        first_games = (int((self._seating == n).any(axis=1).argmax()) + 1 for n in unknown)
        return max([self._seating.shape[1], *first_games])

    def _note_speeds(self) -> None:
        for entrant in self._compiled:
            if (speed := self._players.seconds_per_move(entrant)) is not None:
                self._experience.speeds.setdefault(self._name(entrant), []).append(speed)

    def _seconds_per_move(self, entrant: int) -> float | None:
        timings = self._experience.speeds.get(self._name(entrant))
        return sum(timings) / len(timings) if timings else None

    def _games_at_once(self) -> int:
        """Return how many games to play side by side, so that they all end within about a second.

        Only the speeds of compiled strategies are considered. With many plugins the time is longer,
        so that each call to one still covers many games.
        """
        slowest = max((self._seconds_per_move(n) or 0.0 for n in self._compiled), default=0.0)
        allowed = max(1, len(self._players.hosted) / _ENTRANTS_FOR_A_SECOND)
        games = allowed / max(_MOVES_IN_A_GAME * slowest, 1 / _GAMES_AT_ONCE)
        return max(1, min(int(games), MOST_SLOTS))

    def _chunk(self, began: float) -> Chunk:
        task = self._task
        count = self._games_finished()
        count -= count % task.unit
        games = task.games[:count]
        failures = {key: f for key, f in sorted(self._failures.items()) if f.game in games}
        rows = self._scheduled[:count], self._lineups[:count], self._log[:count]
        played = Played(task.match, self._notation, *rows, failures, self._start)
        examples = {(f.entrant, f.cause): f for f in reversed(failures.values()) if f.summary}
        reports = list(self._players.reports())
        is_split = len(self._players.hosted) > 1 and self._players.overlapping
        return Chunk(
            games,
            result=task.finish(played) if count else None,
            seconds=clock() - began,
            failures=(self._stopped_by,) if self._stopped_by else tuple(sorted(examples.values())),
            thinking=self._thinking(count),
            shared_state=self._shared_state(reports),
            games_at_once=self._games_at_once() if is_split else 0,
            profile=next((report.profile for _, report in reports if report.profile), {}),
            notices=tuple(self._notices),
        )

    def _shared_state(self, reports: list[tuple[int, Report]]) -> dict[str, list[str]]:
        """Map entrants' labels to the global or class variables that they changed in play."""
        entrants = self._task.match.entrants
        return {entrants[n].label: r.shared_state for n, r in reports if r.shared_state}

    def _moves_by_seat(self, count: int) -> Array:
        """Return how many moves each seat's entrant made in each of the first `count` games."""
        seats = self._seating.shape[1]
        until = self._scheduled["moves"][:count, None].repeat(seats, axis=1)
        for (game, forfeited), failure in self._failures.items():
            if (index := game - self._task.games.start) < count:
                until[index, forfeited] = min(until[index, forfeited], failure.move)
        before = len(self._task.match.start["moves"]) if self._task.match.start else 0
        seat = np.arange(seats)  # It makes the moves with its number, modulo the seats.
        return ((until - 1 - seat) // seats - (before - 1 - seat) // seats).clip(0)

    def _thinking(self, count: int) -> dict[str, Array]:
        """Return {"seconds": thinking time, "moves": moves made}, each an array by entrant.

        Moves are counted in the first `count` games. A compiled strategy's time is an estimate, and
        it gets 0 moves if it was never timed.
        """
        by_seat = self._moves_by_seat(count)
        moves = np.bincount(self._seating[:count].ravel(), by_seat.ravel(), len(self._seconds))
        seconds = self._seconds.copy()
        for entrant in self._compiled:
            speed = self._seconds_per_move(entrant)
            if speed is None:
                moves[entrant] = 0  # Nothing is known of it.
            else:
                seconds[entrant] = speed * moves[entrant]
        return {"seconds": seconds, "moves": moves}
