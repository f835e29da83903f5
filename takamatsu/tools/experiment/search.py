"""Searching for the fewest changes that make seats and colours fair."""

import math
import random
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice

from takamatsu.errors import InputError
from takamatsu.pages.progress import Progress
from takamatsu.stats.fairness import all_measures, check_both, distance_from_fair
from takamatsu.stats.sums import Tally
from takamatsu.tools.experiment.design import Design, Setup
from takamatsu.tools.experiment.lab import STAGES, Lab, games_at, race
from takamatsu.tools.experiment.repairs import Repair, Repairs, changes_in

_PARENTS = 6
_COST_OF_A_CHANGE = 0.02  # in loss: enough to order repairs that are equally fair
_COST_OF_A_BROKEN_LIMIT = 100.0


class Search:
    """Breeds from the best so far. Once a repair is fair, only smaller ones are tried."""

    generation = 256  # candidates

    def __init__(self, lab: Lab, design: Design, repairs: Repairs, games: int) -> None:
        self.lab, self.design, self.repairs, self.games = lab, design, repairs, games
        self.rng = random.Random(lab.options.seed)
        self.tried = 0
        self.seen: set[Repair] = set()
        self.setups = lru_cache(self.generation)(self._setups)
        self.fair: set[Repair] = set()
        self.finalists: list[tuple[float, Repair]] = []  # with their losses, the best first

    def run(self, trials: int) -> Repair:
        proposals = self.repairs.simple()
        with Progress(trials, "candidates", step="The search") as progress:
            while generation := self._next(proposals, min(self.generation, trials - self.tried)):
                self.finalists = sorted(self.finalists + race(generation, self._losses))
                self.tried += len(generation)
                progress.advance(len(generation))
                proposals = self._offspring()
        ranked = [repair for _, repair in self.finalists]
        return min((r for r in ranked if r in self.fair), key=changes_in, default=ranked[0])

    def _setups(self, repair: Repair) -> list[Setup]:
        """The design's setups with the repair, or none if its values clash with each other."""
        try:
            return [self.design.setup(self.repairs.changes(repair), s) for s in self.design.setups]
        except InputError:
            return []

    @property
    def _fewest_changes(self) -> float:
        return min(map(changes_in, self.fair), default=math.inf)

    def _next(self, proposals: Iterable[Repair], count: int) -> list[Repair]:
        return list(islice(self._untried(proposals), count))

    def _untried(self, proposals: Iterable[Repair]) -> Iterator[Repair]:
        for repair in proposals:
            if repair not in self.seen and changes_in(repair) < self._fewest_changes:
                self.seen.add(repair)
                if self.setups(repair):
                    yield repair

    def _offspring(self) -> Iterator[Repair]:
        small = (r for _, r in self.finalists if changes_in(r) <= self._fewest_changes)
        parents = list(islice(small, _PARENTS))
        for parent in sorted(self.fair):
            yield from self.repairs.smaller(parent)
        for _ in range(20 * self.generation):
            yield self.repairs.near(self.rng.choice(parents), self.rng)

    def _losses(self, repairs: Sequence[Repair], stage: int) -> list[float]:
        games, keep = games_at(stage, self.games), self.design.file.keep
        cells = [self.lab.cell(self.setups(repair)[0], games, keep) for repair in repairs]
        tallies = self.lab.play(cells, with_bar=False)
        return [self._judge(*pair, final=stage == STAGES - 1) for pair in zip(repairs, tallies)]

    def _judge(self, repair: Repair, tally: Tally, final: bool) -> float:
        """A repair's loss. Only the final stage has the games to call one fair."""
        file, players = self.design.file, self.design.base.players
        tolerances = file.tolerance.model_dump()
        broken = file.broken_limits(all_measures(tally, players).estimate) if file.keep else {}
        excess = sum(broken.values())
        if final and not excess:
            checks = check_both(tally, players, tolerances).values()
            if all(check.verdict == "fair" for check in checks):
                self.fair.add(repair)
        unfairness = distance_from_fair(tally, players, tolerances)
        return (
            unfairness + _COST_OF_A_BROKEN_LIMIT * excess + _COST_OF_A_CHANGE * changes_in(repair)
        )
