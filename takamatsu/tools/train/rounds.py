"""The loop of training: the workers play a round of games while this process learns from the last.

Games are played through the arena, as any others are, so an opponent may be any strategy and the
workers may be a cluster. What is learned does not depend on how many workers there are.
"""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from takamatsu.arena.dispatch import Arena
from takamatsu.arena.match import Failures, Match
from takamatsu.arena.options import Options
from takamatsu.arena.played import Played
from takamatsu.arena.tasks import Task
from takamatsu.engine.layout import scratch
from takamatsu.net.files import About, Net, parse_net
from takamatsu.net.layout import MAX_ON
from takamatsu.net.learning import Learner
from takamatsu.net.lessons import Lessons, fill_lessons, join
from takamatsu.net.loaded import LoadedNet
from takamatsu.pages.progress import Progress
from takamatsu.plugins.entrants import NET_FILE, Entrant, built_in
from takamatsu.rules import Rules
from takamatsu.seeds import derive

_LAMBDA = 0.8  # At 0.5, the net settled into a poor style of play.
_NOISE = 0.01  # random moves, so that it also meets positions that it would avoid
_MOST_MOVES_IN_A_ROUND = 500_000


def net_player(net: Net, label: str = "neural") -> Entrant:
    """Return `neural` with a net that is in memory."""
    entrant = built_in("neural").with_arguments({"net": label})
    return replace(entrant, label=label, sources={NET_FILE: net.to_bytes(compressed=False)})


@dataclass(frozen=True)
class Course:
    """All that a training depends on, but for the net that it begins with."""

    options: Options
    about: About
    opponents: Sequence[Entrant]  # none in self-play
    rate: float  # of learning, at its highest
    boards: Callable[[int], Rules] | None = None  # the rules of each round, if they vary

    @property
    def games_in_a_round(self) -> int:
        """Few in a short training, so that the net is seldom out of date."""
        longest = self.about.rules.scoring.last_round * self.about.players
        return max(
            1, min(max(self.options.games // 400, 16), 256, _MOST_MOVES_IN_A_ROUND // longest)
        )

    @property
    def rounds(self) -> int:
        return -(-self.options.games // self.games_in_a_round)

    def games(self, number: int) -> range:
        return range(self.options.games)[number * self.games_in_a_round :][: self.games_in_a_round]

    def play(self, arena: Arena, learner: Learner, rounds: range, progress: Progress) -> None:
        learning, strikes = Future[None](), Failures()
        learning.set_result(None)
        net = Net(self.about, learner.rounded())
        with ThreadPoolExecutor(1, "takamatsu") as thread:
            for number in rounds:
                games = self.games(number)
                task = Task(self._match(net, number), games, lessons_of, True, failures=strikes)
                lessons = join(arena.results(task))
                learning.result()
                net = Net(self.about, learner.rounded())
                rng = np.random.default_rng(derive(self.options.seed, "lessons", number))
                learning = thread.submit(learner.learn, lessons, self._rate(number), rng)
                progress.advance(len(games))
            learning.result()

    def _match(self, net: Net, number: int) -> Match:
        rules = self.boards(number) if self.boards else self.about.rules
        pupil = net_player(net).with_arguments({"noise": _NOISE})
        table = (0, *[len(self.opponents)] * (self.about.players - 1))
        seed = derive(self.options.seed, "training")
        entrants = [pupil, *self.opponents]
        return self.options.match(rules, entrants, seed=seed, fixed=(table,), own_deals=True)

    def _rate(self, number: int) -> float:
        """It falls along a cosine, to a fiftieth."""
        return self.rate * (0.51 + 0.49 * math.cos(math.pi * number / self.rounds))


def lessons_of(played: Played) -> Lessons:
    """In the worker: the lessons from the moves of the first entrant, which plays by a net."""
    match, moves = played.match, int(played.fixtures["moves"].sum())
    net = LoadedNet(parse_net(match.entrants[0].sources[NET_FILE], "the net"), match.rules)
    inputs, starts = np.empty(moves * MAX_ON, np.int16), np.zeros(moves + 1, np.int64)
    tables = np.empty((3, moves, match.schedule.players), np.float32)
    games = played.notation.address, played.deal_key, _LAMBDA, played.fixtures, played.log
    room = np.empty(moves, np.int64), scratch.workspace
    count = fill_lessons.call(net.address, *games, inputs, starts, *tables, *room)
    return Lessons(inputs[: starts[count]], starts[: count + 1], *tables[:, :count])
