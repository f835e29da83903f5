"""This module defines the goal of a rebalancing, and searches for rule changes that meet it.

The search mutates the best candidates so far, and ranks each generation by successive halving. A
candidate's loss is the L4 norm of its biases, each divided by the tolerance and weighted by bot,
plus costs for its changes and its unmet claims. Once one meets the goal, only those with fewer
changes are tried.
"""

import math
import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import islice

import numpy as np

from takamatsu.pages.progress import Progress
from takamatsu.rules import Rules
from takamatsu.stats.fairness import Check, Size, change_in_size, check
from takamatsu.stats.figures import all_measures
from takamatsu.stats.rounds import SECONDS_PER_MOVE
from takamatsu.stats.rows import Row
from takamatsu.stats.sums import COUNT, Tally
from takamatsu.tools.experiment.claims import Claims, Figures, judge_cells, judge_claims
from takamatsu.tools.experiment.design import Setup, Tolerance
from takamatsu.tools.experiment.repairs import Knob, Repair, Repairs, changes_in, knobs_for_count
from takamatsu.tools.experiment.study import (
    STAGES,
    GamesRequest,
    Study,
    games_at,
    successive_halving,
)

TOPICS = ("seat", "set")
"""If every set of colours is fair, so are the colours on average."""

_MEASURES_OF = {"seat": ("seat_bias",), "set": ("set_bias", "colour_bias")}
_AIM = 0.8  # of a claim's limit on a bias, so that a whole interval can be within that limit

_PARENTS = 6
_GENERATION = 256  # candidates, of which four reach the last stage
_SMALL_GENERATION = 8
_GENERATIONS_FOR_A_COUNT = 3
_FEWEST_GAMES = 500  # in a stage; with fewer, luck would drop a good repair
# These are in tolerances.
_COST_OF_A_CHANGE = 0.03
_COST_OF_DISTANCE = 1.0  # so that a number, such as the target, moves no further than it must
_COST_OF_DOUBT = 10.0  # for the part of an interval that is outside a claim's limits
_COST_OF_A_FAILURE = 1e5  # more than any bias, so that every candidate within the limits is better


@dataclass(frozen=True)
class Sample:
    """The summed results (`tally`) of the games played with one set of rules and bots (`setup`).

    If `is_judge` is false, a search need not make these bots' games fair. It only must not make
    them less fair.
    """

    setup: Setup
    tally: Tally
    is_judge: bool = True


@dataclass(frozen=True)
class Goal:
    """The aim of a search for better rules: first that `claims` hold, then that the game is fair.

    Attributes:
        tolerance: The largest fair bias of seats and colours. With None, only the claims count.
        games: The most games that the fastest bots play to test one candidate ruleset.
        most_games: A further cap on the games of every bot, if there is one.
    """

    tolerance: Tolerance | None
    games: int
    claims: Claims = field(default_factory=dict)
    seconds_per_move: float = SECONDS_PER_MOVE
    most_games: int | None = None

    @property
    def measures(self) -> list[str]:
        return ["set_bias", *(claim.measure for claim in self.claims.values())]

    def games_of(self, setup: Setup) -> int:
        return min(setup.share_of(self.games), self.most_games or self.games)

    def band(self, sample: Sample, topic: str) -> float:
        """Return the largest bias in win rate that the goal allows in the games of `sample`.

        `topic` is "seat", "colour" or "set" (a colour within one combination of colours). The limit
        is the goal's tolerance, or 1 if it has none. For "seat" and "set", a claim on that bias can
        lower it to `_AIM` times the claim's `max`.
        """
        players = sample.setup.players
        style = sample.setup.style
        claimed = [
            _AIM * claim.max
            for claim in self.claims.values()
            if claim.measure in _MEASURES_OF.get(topic, ()) and claim.applies_to(players, style)
            if claim.max and claim.max > 0
        ]
        return min([self.tolerance.of(topic, players) if self.tolerance else 1.0, *claimed])

    def check(self, sample: Sample, topic: str) -> Check:
        return check(sample.tally, topic, sample.setup.players, self.band(sample, topic))

    def is_fair(self, sample: Sample) -> bool:
        return all(self.check(sample, topic).verdict == "fair" for topic in TOPICS)

    def claim_cells(self, samples: Sequence[Sample]) -> list[Row]:
        """Check the goal's claims against each sample, and return a row for each pair.

        A row has the measured value with its interval, and "holds", "fails" or "undecided".
        """
        return judge_cells(self.claims, [self._figures(one) for one in samples if self.claims])

    def _figures(self, sample: Sample) -> Figures:
        players = sample.setup.players
        style = sample.setup.style
        if not sample.tally["seat wins"][COUNT].any():
            return Figures(players, style, None)
        return Figures(players, style, all_measures(sample.tally, players, self.seconds_per_move))

    def failing(self, samples: Sequence[Sample]) -> set[tuple[str, int, str]]:
        """Return (claim, player count, style) for each claim that `samples` show to be false."""
        return self._cells_with(samples, "fails")

    def unmet(self, samples: Sequence[Sample]) -> set[tuple[str, int, str]]:
        """Return (claim, player count, style) for each claim that `samples` do not confirm.

        Those are the cases whose verdict is "fails" or "undecided".
        """
        return self._cells_with(samples, "fails", "undecided")

    def _cells_with(self, samples: Sequence[Sample], *verdicts: str) -> set[tuple[str, int, str]]:
        cells = [cell for cell in self.claim_cells(samples) if cell["verdict"] in verdicts]
        return {(cell["claim"], cell["players"], cell["style"]) for cell in cells}

    def is_met(self, samples: Sequence[Sample]) -> bool:
        """Return whether the results in `samples` confirm every claim and are surely fair.

        Fairness is not required if the goal has no `tolerance`.
        """
        is_fair_enough = self.tolerance is None or all(map(self.is_fair, samples))
        return is_fair_enough and not self.unmet(samples)

    def in_bands(self, samples: Sequence[Sample], topic: str) -> float:
        """Return the worst bias in win rate divided by its allowed limit, so over 1 is too much.

        `topic` is "seat", "colour" or "set" (a colour within one combination of colours). Each bias
        is first moved one standard error towards 0. Only the samples with `is_judge` count.
        """
        judges = [sample for sample in samples if sample.is_judge]
        return max(self.check(one, topic).likely_size / self.band(one, topic) for one in judges)

    def replay(
        self, study: Study, samples: Sequence[Sample], rules: Rules, deals: str
    ) -> list[Sample]:
        """Play new games with the bots and player counts of `samples` under `rules`.

        Return a new sample for each. `deals` is a label from which the games' seed is derived.
        """
        setups = [replace(sample.setup, rules=rules) for sample in samples]
        requests = [
            GamesRequest(setup, self.games_of(setup), self.measures, deals) for setup in setups
        ]
        return [
            Sample(setup, tally, sample.is_judge)
            for sample, setup, tally in zip(samples, setups, study.measure(requests))
        ]

    def helps(self, before: Sequence[Sample], after: Sequence[Sample], topic: str) -> bool:
        """Return whether the games `after` a rule change are surely fairer than those `before`.

        `topic` says which bias: "seat", "colour" or "set". The most biased style must have been
        beyond the goal's limit, and its bias must surely have fallen. The worst bias over all
        styles must have fallen too.
        """
        pairs = [(old, new) for old, new in zip(before, after) if old.is_judge]
        old, new = max(pairs, key=lambda pair: self.in_bands([pair[0]], topic))
        was = self.check(old, topic)
        now = self.check(new, topic)
        return (
            now.has_answer
            and was.size.estimate > self.band(old, topic)
            and change_in_size(was.size, now.size).high < 0
            and self.in_bands(after, topic) < self.in_bands(before, topic)
        )

    def harmed(self, before: Sequence[Sample], after: Sequence[Sample]) -> list[Setup]:
        """Return the setups (player count and bots) that a rule change surely made less fair.

        `before` and `after` are their results. Either the worst bias surely rose and is beyond the
        goal's limit, or the games no longer allow a verdict.
        """
        return [old.setup for old, new in zip(before, after) if self._is_harmed(old, new)]

    def _is_harmed(self, old: Sample, new: Sample) -> bool:
        if not self.check(old, "seat").has_answer:
            return False
        if not self.check(new, "seat").has_answer:
            return True
        old_topic = self._worst_topic(old)
        new_topic = self._worst_topic(new)
        was = self.check(old, old_topic).size
        now = self.check(new, new_topic).size
        band = self.band(new, new_topic)
        # The two topics may have different bands.
        was = Size(*(value * band / self.band(old, old_topic) for value in was))
        return now.estimate > band and change_in_size(was, now).low > 0

    def _worst_topic(self, sample: Sample) -> str:
        def in_bands(topic: str) -> float:
            return self.check(sample, topic).likely_size / self.band(sample, topic)

        return max(TOPICS, key=in_bands)


def repair_all(
    study: Study, goal: Goal, setups: Sequence[Setup], knobs: Sequence[Knob], trials: int
) -> tuple[Rules, int]:
    """Search for one set of rule changes that best meets `goal` in all of `setups`.

    `knobs` are what may change, and at most `trials` candidates are played. Return the best rules,
    and the number of candidates tried.
    """
    repairs = Repairs(setups[0].rules, sorted({setup.players for setup in setups}), knobs)
    search = _Search(study, goal, setups, repairs, _GENERATION)
    return search.run(trials, "The search"), search.tried


def repair_count(
    study: Study, goal: Goal, setups: Sequence[Setup], knobs: Sequence[Knob], rules: Rules
) -> Rules:
    """Search for changes to `rules` that help at one player count, and return the best rules.

    All of `setups` have that count N. The changes go under the ruleset's `[with.N]`, so that other
    counts are not affected.
    """
    players = setups[0].players
    if not (keys := knobs_for_count(knobs, players)):
        return rules
    repairs = Repairs(rules, [players], keys, under_with=True)
    size = max(_SMALL_GENERATION, len({*repairs.simple()}))
    search = _Search(study, goal, setups, repairs, size)
    return search.run(size * _GENERATIONS_FOR_A_COUNT, f"Fitting {players} players")


class _Search:
    """An evolutionary search for the set of rule changes (a repair) that best meets a goal.

    Each generation is ranked by successive halving. To save time, its early stages play only the
    setups that `_screening` chooses.
    """

    def __init__(
        self, study: Study, goal: Goal, setups: Sequence[Setup], repairs: Repairs, generation: int
    ) -> None:
        self.study = study
        self.goal = goal
        self.setups = setups
        self.repairs = repairs
        self.generation = generation
        early_games = (games_at(stage, goal.games) for stage in range(STAGES - 2))
        self.first_stage = sum(games < _FEWEST_GAMES for games in early_games)
        self.rng = random.Random(study.options.seed)
        self.applied = lru_cache(1024)(repairs.applied)
        self.tried = 0
        self.seen = set[Repair]()
        self.sufficient = set[Repair]()  # those that meet the goal
        self.losses: dict[Repair, float] = {}  # of those that reached the last stage

        (unchanged,) = self._play([repairs.nothing], STAGES - 1)
        self.screening = self._screening(unchanged)
        self.weights = self._weights(unchanged)
        self._judge(repairs.nothing, unchanged, is_final=True)

    def _screening(self, unchanged: Sequence[Sample]) -> list[Setup]:
        """Return the setups (player count and bots) that test candidates in the early stages.

        These are the quickest to play. For each of the goal's claims that the results of the
        `unchanged` rules do not meet, the setup furthest from meeting it is added.
        """
        claims = self.goal.claims
        hardest = {
            (row["players"], row["style"])
            for row in judge_claims(claims, self.goal.claim_cells(unchanged))
            if row["verdict"] != "holds"
        }
        most_games = max(map(self.goal.games_of, self.setups))
        return [
            setup
            for setup in self.setups
            if self.goal.games_of(setup) == most_games or (setup.players, setup.style) in hardest
        ]

    def _weights(self, samples: Sequence[Sample]) -> dict[str, float]:
        """Return each bot's weight in the loss, inversely proportional to its worst bias.

        Otherwise the search would lower the largest bias at the cost of the other bots' games. The
        worst is taken over all player counts, since a small bias at one count is mostly noise. A
        bias within its limit counts as being at that limit.
        """
        worst = dict.fromkeys((setup.style for setup in self.setups), 1.0)
        for sample in samples:
            style = sample.setup.style
            worst[style] = max(worst[style], *self._in_tolerances(sample, is_final=True))
        return {style: min(worst.values()) / bias for style, bias in worst.items()}

    def run(self, trials: int, step: str) -> Rules:
        """Try up to `trials` sets of rule changes, and return the rules with the best set applied.

        `step` labels the progress bar.
        """
        proposals: Iterable[Repair] = self.repairs.simple()
        with Progress(trials, "candidates", step=step) as progress:
            while trials > 0:
                room = min(self.generation, trials)
                generation = list(islice(self._untried(proposals), room))
                if not generation:
                    break
                successive_halving(generation, self._losses, self.first_stage)
                self.tried += len(generation)
                # Its finalists make a small generation cost about half as much as a full one.
                cost = max(len(generation), room // 2)
                trials -= cost
                progress.advance(cost)
                proposals = self._offspring()
        best = min(
            self._ranked(), key=lambda r: changes_in(r) if r in self.sufficient else math.inf
        )
        return self.applied(best) or self.repairs.rules

    def _ranked(self) -> list[Repair]:
        return sorted(self.losses, key=self.losses.__getitem__)

    @property
    def _fewest_changes(self) -> float:
        return min(map(changes_in, self.sufficient), default=math.inf)

    def _untried(self, proposals: Iterable[Repair]) -> Iterator[Repair]:
        """Yield the proposed sets of rule changes that are worth playing, and mark them as seen.

        Those are new, give valid rules, and have fewer changes than any known to meet the goal.
        """
        for repair in proposals:
            if repair not in self.seen and changes_in(repair) < self._fewest_changes:
                self.seen.add(repair)
                if self.applied(repair):
                    yield repair

    def _offspring(self) -> Iterator[Repair]:
        parents = [r for r in self._ranked() if changes_in(r) <= self._fewest_changes][:_PARENTS]
        for parent in [*sorted(self.sufficient), parents[0]]:
            yield from self.repairs.smaller(parent)
        for _ in range(20 * self.generation):
            yield self.repairs.near(self.rng.choice(parents), self.rng)

    def _play(self, repairs: Sequence[Repair], stage: int) -> list[list[Sample]]:
        games = games_at(stage, self.goal.games)
        setups = self.setups if stage == STAGES - 1 else self.screening
        requests = [
            GamesRequest(
                replace(s, rules=rules), s.share_of(games), self.goal.measures, net_rules=s.rules
            )
            for rules in filter(None, map(self.applied, repairs))
            for s in setups
        ]
        tallies = iter(self.study.measure(requests, with_bar=False))
        return [[Sample(setup, next(tallies)) for setup in setups] for _ in repairs]

    def _losses(self, repairs: Sequence[Repair], stage: int) -> list[float]:
        is_final = stage == STAGES - 1
        new = [repair for repair in repairs if not (is_final and repair in self.losses)]
        found = {r: self._judge(r, p, is_final) for r, p in zip(new, self._play(new, stage))}
        return [found[repair] if repair in found else self.losses[repair] for repair in repairs]

    def _in_tolerances(self, sample: Sample, is_final: bool) -> Iterator[float]:
        """Yield two numbers: the seat bias and the colour bias in `sample`, each over its limit.

        Colours are judged within each combination in play. With `is_final`, each number is from the
        largest bias, less one standard error. Otherwise it is from the root mean square less noise,
        since with the few games of an early stage the largest is mostly luck.
        """
        for topic in TOPICS:
            check = self.goal.check(sample, topic)
            size = check.likely_size if is_final else check.typical_size
            yield size / self.goal.band(sample, topic)

    def _judge(self, repair: Repair, samples: Sequence[Sample], is_final: bool) -> float:
        """Return the loss of a set of rule changes, from the games played with it. Lower is better.

        The loss adds up the biases, and costs for changes, forfeits and unmet claims. If
        `is_final`, also store it, and note whether the changes meet the goal.
        """
        # At a table, a player has the bias of a seat and that of a colour together.
        biases = [
            self.weights[sample.setup.style] * sum(self._in_tolerances(sample, is_final))
            for sample in samples
        ]
        forfeits = sum(sample.tally["forfeits"] / sample.tally["games"] for sample in samples)
        loss = (
            float(np.linalg.norm(biases, 4))
            + _COST_OF_A_CHANGE * changes_in(repair)
            + _COST_OF_DISTANCE * self.repairs.distance(repair)
            + _COST_OF_A_FAILURE * forfeits
            + self._cost_of_claims(samples, is_final)
        )
        if is_final:
            self.losses[repair] = loss
            if not forfeits and self.goal.is_met(samples):
                self.sufficient.add(repair)
        return loss

    def _cost_of_claims(self, samples: Sequence[Sample], is_final: bool) -> float:
        cost = 0.0
        for cell in self.goal.claim_cells(samples):
            claim = self.goal.claims[cell["claim"]]
            if cell["verdict"] == "fails":
                cost += _COST_OF_A_FAILURE * (1 + claim.excess(cell["estimate"]))
            elif is_final:
                cost += _COST_OF_DOUBT * max(claim.excess(cell["low"]), claim.excess(cell["high"]))
        return cost
