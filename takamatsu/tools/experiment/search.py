"""The one search for rules under which seats and colours are fair.

It breeds repairs from the best so far, and races each generation. A repair's loss is the L4 norm of
its biases, in tolerances, plus a cost for each change. Once one is fair, only smaller ones are
tried.
"""

import math
import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import chain, islice

import numpy as np

from takamatsu.pages.progress import Progress
from takamatsu.rules import Rules
from takamatsu.stats.fairness import TOPICS, all_measures, check_both
from takamatsu.stats.intervals import shares
from takamatsu.stats.sums import Array, Tally
from takamatsu.tools.experiment.design import Setup
from takamatsu.tools.experiment.file import Limits, broken_limits
from takamatsu.tools.experiment.lab import STAGES, Lab, Trial, games_at, race
from takamatsu.tools.experiment.repairs import Knob, Repair, Repairs, changes_in, head_start_knobs

_PARENTS = 6
_GENERATION = 256  # candidates, of which four reach the last stage
_GENERATIONS_FOR_A_COUNT = 6
_FEWEST_GAMES = 500  # in a stage; with fewer, luck would drop a good repair
_COST_OF_A_CHANGE = 0.03  # in tolerances
_COST_OF_A_BROKEN_LIMIT = 100.0

Played = list[tuple[Setup, Tally]]


@dataclass(frozen=True)
class Goal:
    """Fair seats and colours for each setup, whose rules a search replaces."""

    setups: Sequence[Setup]
    tolerances: dict[str, float]  # by topic
    games: int  # the most that a quick style plays of one candidate
    keep: Mapping[str, Limits] = field(default_factory=dict)


def repair_all(lab: Lab, goal: Goal, knobs: Sequence[Knob], trials: int) -> tuple[Rules, int]:
    """Return the best rules with the same changes for every count, and how many were tried."""
    repairs = Repairs(goal.setups[0].rules, sorted({s.players for s in goal.setups}), knobs)
    search = _Search(lab, goal, repairs, _GENERATION, screens=True)
    return search.run(trials, "The search"), search.tried


def repair_count(lab: Lab, goal: Goal, rules: Rules, players: int, knobs: Sequence[Knob]) -> Rules:
    """Return `rules` with head starts under `[with.N]`, and any other values of keys that help."""
    keys = [knob for knob in knobs if knob.kind == "key" and knob.key[0] != "with"]
    starts = [k for k in head_start_knobs(rules, players) if all(k.key != o.key for o in keys)]
    repairs = Repairs(rules, [players], [*keys, *starts], under_with=True)
    size = max(8, len({*repairs.simple()}))
    search = _Search(lab, goal, repairs, size, screens=False)
    trials = size + 8 * _GENERATIONS_FOR_A_COUNT
    return search.run(trials, f"Fitting {players} players", math.inf if knobs else 1)


def _biases(tally: Tally, players: int, topic: str) -> tuple[Array, Array]:
    """Return how far each seat or colour is from an equal share, and its interval's half-width."""
    wins = tally[f"{topic} wins"]
    rates = shares(wins).reindex(range(wins.shape[1]))
    bias, doubt = rates.estimate - 1 / players, (rates.high - rates.low) / 2
    return np.nan_to_num(bias.to_numpy()), np.nan_to_num(doubt.to_numpy())


class _Search:
    """With `screens`, only the quick styles play the early stages of a race.

    That suits changes of the board. Head starts move all styles alike, and must be judged by all.
    """

    def __init__(
        self, lab: Lab, goal: Goal, repairs: Repairs, generation: int, screens: bool
    ) -> None:
        self.lab, self.goal, self.repairs, self.generation = lab, goal, repairs, generation
        self.setups = [setup for setup in goal.setups if setup.players in repairs.counts]
        self.screens = screens and any(setup.is_quick for setup in goal.setups)
        too_short = sum(games_at(stage, goal.games) < _FEWEST_GAMES for stage in range(STAGES - 2))
        self.first_stage = too_short if screens else STAGES - 2
        self.rng, self.applied = random.Random(lab.options.seed), lru_cache(1024)(repairs.applied)
        self.tried, self.seen, self.fair = 0, set[Repair](), set[Repair]()
        self.finals: dict[Repair, Played] = {}  # those that reached the last stage
        self.losses: dict[Repair, float] = {}  # of the same
        self.weights = self._weights()
        self._losses([repairs.nothing], STAGES - 1)

    def _weights(self) -> dict[str, float]:
        """Return a weight for each style, so that a bias counts as a share of the worst it had.

        Otherwise the style with the largest bias would be mended at the cost of the others. The
        worst is of all counts, or noise would rule a count at which a style has little bias.
        """
        setups, goal = self.goal.setups, self.goal
        trials = [Trial(setup, setup.share_of(goal.games), goal.keep) for setup in setups]
        worst = dict.fromkeys((setup.style for setup in setups), 1.0)
        for setup, tally in zip(setups, self.lab.measure(trials, with_bar=False)):
            worst[setup.style] = max(worst[setup.style], *abs(self._in_tolerances(setup, tally)))
        return {style: min(worst.values()) / bias for style, bias in worst.items()}

    def run(self, trials: int, step: str, patience: float = math.inf) -> Rules:
        """Return the best rules, after `trials` or after `patience` generations without gain.

        A generation counts as one without gain once all head starts for its leader are tried.
        """
        proposals: Iterable[Repair] = chain(
            self.repairs.simple(), self._evened(self.repairs.nothing)
        )
        with Progress(trials, "candidates", step=step) as progress:
            while generation := list(islice(self._untried(proposals), room := self._room(trials))):
                leader = self._ranked()[0]
                race(generation, self._losses, self.first_stage)
                self.tried += len(generation)
                # Its finalists make a small generation cost about half as much as a full one.
                cost = max(len(generation), room // 2)
                trials -= cost
                progress.advance(cost)
                if self._ranked()[0] == leader and not any(map(self._is_due, self._evened(leader))):
                    patience -= 1
                proposals = self._offspring() if patience else ()
        best = min(self._ranked(), key=lambda r: changes_in(r) if r in self.fair else math.inf)
        return self.applied(best) or self.repairs.rules

    def _room(self, trials_left: int) -> int:
        size = self.generation if self.screens or not self.tried else 8
        return min(size, trials_left)

    def _ranked(self) -> list[Repair]:
        return sorted(self.losses, key=self.losses.__getitem__)

    @property
    def _fewest_changes(self) -> float:
        return min(map(changes_in, self.fair), default=math.inf)

    def _is_due(self, repair: Repair) -> bool:
        """Return whether a repair is new, and smaller than any that is known to be fair."""
        return repair not in self.seen and changes_in(repair) < self._fewest_changes

    def _untried(self, proposals: Iterable[Repair]) -> Iterator[Repair]:
        for repair in proposals:
            if self._is_due(repair):
                self.seen.add(repair)
                if self.applied(repair):
                    yield repair

    def _offspring(self) -> Iterator[Repair]:
        parents = [r for r in self._ranked() if changes_in(r) <= self._fewest_changes][:_PARENTS]
        for parent in sorted(self.fair):
            yield from self.repairs.smaller(parent)
        for parent in parents[:3]:
            yield from self._evened(parent)
        yield from self.repairs.smaller(parents[0])
        for _ in range(20 * self.generation):
            yield self.repairs.near(self.rng.choice(parents), self.rng)

    def _evened(self, repair: Repair) -> Iterator[Repair]:
        played = [(s, t) for s, t in self.finals[repair] if s.players == self.repairs.counts[0]]
        weights = [self.weights[setup.style] for setup, _ in played]
        seats, colours = (
            np.average([_biases(t, s.players, topic)[0] for s, t in played], 0, weights)
            for topic in TOPICS
        )
        return self.repairs.evened(repair, seats, colours)

    def _play(self, repairs: Sequence[Repair], stage: int) -> list[Played]:
        everyone, games = stage == STAGES - 1 or not self.screens, games_at(stage, self.goal.games)
        setups = [setup for setup in self.setups if everyone or setup.is_quick]
        trials = [
            Trial(replace(s, rules=rules), s.share_of(games), self.goal.keep, net_rules=s.rules)
            for rules in filter(None, map(self.applied, repairs))
            for s in setups
        ]
        tallies = iter(self.lab.measure(trials, with_bar=False))
        return [[(setup, next(tallies)) for setup in setups] for _ in repairs]

    def _losses(self, repairs: Sequence[Repair], stage: int) -> list[float]:
        is_final = stage == STAGES - 1
        new = [repair for repair in repairs if not (is_final and repair in self.losses)]
        found = {r: self._judge(r, p, is_final) for r, p in zip(new, self._play(new, stage))}
        return [found[repair] if repair in found else self.losses[repair] for repair in repairs]

    def _in_tolerances(self, setup: Setup, tally: Tally) -> Array:
        """Return each bias divided by its tolerance, or by its interval's half-width if larger."""
        found = {topic: _biases(tally, setup.players, topic) for topic in TOPICS}
        return np.concatenate(
            [
                bias / np.maximum(self.goal.tolerances[t], doubt)
                for t, (bias, doubt) in found.items()
            ]
        )

    def _judge(self, repair: Repair, played: Played, is_final: bool) -> float:
        """Return a repair's loss. Only the last stage has the games to call one fair."""
        goal, excess = self.goal, 0.0
        for setup, tally in played:
            excess += tally["forfeits"] / tally["games"]
            if goal.keep:
                figures = all_measures(tally, setup.players).estimate
                excess += sum(broken_limits(goal.keep, figures).values())
        bias = np.concatenate(
            [self.weights[s.style] * self._in_tolerances(s, t) for s, t in played]
        )
        loss = float(np.linalg.norm(bias, 4))
        loss += _COST_OF_A_BROKEN_LIMIT * excess + _COST_OF_A_CHANGE * changes_in(repair)
        if is_final:
            self.finals[repair], self.losses[repair] = played, loss
            checks = (
                c for s, t in played for c in check_both(t, s.players, goal.tolerances).values()
            )
            if not excess and all(check.verdict == "fair" for check in checks):
                self.fair.add(repair)
        return loss
