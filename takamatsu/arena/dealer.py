"""Setting up the games of one order in a worker, and seeing them played."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from takamatsu.arena.match import IDLE, Failure, Failures, Order
from takamatsu.arena.played import Played
from takamatsu.arena.serving import Flight, Table, as_player
from takamatsu.engine.layout import PHASE, Array
from takamatsu.engine.loop import FIXTURE, NEVER, PLAYER, advance
from takamatsu.game.box import open_box
from takamatsu.seeds import derive
from takamatsu.strategies.bots import Bot
from takamatsu.strategies.entrants import Entrant, built_in

Bans = dict[int, tuple[int, str]]
"""For each entrant that is out: the first game that it forfeits at once, and the cause."""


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
        self.players = np.array([as_player(bot) for bot in self.bots], PLAYER)
        self.advance = advance.call  # compiled here, so that it is not timed as play

    def _preset(self, failure: Failure) -> None:
        self.failures[failure.game, failure.seat] = failure
        place = failure.game - self.order.games.start
        self.fixtures["forfeit_at"][place, failure.seat] = failure.move

    def play(self, one_by_one: bool) -> Played:
        """Play until all is done, the parent hurries, or a failure stops the match."""
        kinds = np.array([bot.kind if bot else "" for bot in self.bots])
        stop = len(self.fixtures)
        if "rating" in kinds and not one_by_one:
            # A plain Strategy may use the global `random`, so its games cannot overlap.
            flies = (kinds == "rating")[self.seating].any(axis=1)
            flies &= ~(kinds == "python")[self.seating].any(axis=1)
            flies &= (self.fixtures["forfeit_at"] == NEVER).all(axis=1)
            stop = self._play_some(np.flatnonzero(flies), Flight)
        self._play_some(np.flatnonzero(self.fixtures["moves"][:stop] == 0), Table)
        count = int(np.append(self.fixtures["moves"], 0).argmin())
        count -= count % self.order.unit
        played = self.fixtures[:count], self.lineups[:count], self.log[:count]
        return Played(self.order.match, self.box, self.keys[0], *played, self.failures)

    def _play_some(self, chosen: Array, kind: type[Table | Flight]) -> int:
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
