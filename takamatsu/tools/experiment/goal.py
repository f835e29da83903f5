"""What a repair aims for, and whether one set of rules is surely nearer to that than another."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from takamatsu.rules import Rules
from takamatsu.stats.fairness import Check, Size, change_in_size, check
from takamatsu.stats.figures import all_measures
from takamatsu.stats.rounds import SECONDS_PER_MOVE
from takamatsu.stats.rows import Row
from takamatsu.stats.sums import COUNT, Tally
from takamatsu.tools.experiment.claims import Claims, Figures, judge_cells
from takamatsu.tools.experiment.design import Setup
from takamatsu.tools.experiment.file import Tolerance
from takamatsu.tools.experiment.lab import Lab, Trial

TOPICS = ("seat", "set")
"""If every set of colours is fair, so are the colours on average."""

_MEASURES_OF = {"seat": ("seat_bias",), "set": ("set_bias", "colour_bias")}
_AIM = 0.8  # of a claim's limit on a bias, so that a whole interval can be within that limit


@dataclass(frozen=True)
class Sample:
    """The games of one setup. A style that is no judge must not be harmed, but is not mended."""

    setup: Setup
    tally: Tally
    is_judge: bool = True


@dataclass(frozen=True)
class Goal:
    """Claims that hold, and then fair seats and fair sets of colours.

    Attributes:
        tolerance: With None, the claims are the whole goal.
        games: The most that the quickest styles play of one candidate.
        most_games: A further limit for every style, if there is one.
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
        """Return the bias to get within: the tolerance, or less if a claim asks for that."""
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
        """Return each claim's figure and verdict in each of these samples."""
        return judge_cells(self.claims, [self._figures(one) for one in samples if self.claims])

    def _figures(self, sample: Sample) -> Figures:
        players = sample.setup.players
        style = sample.setup.style
        if not sample.tally["seat wins"][COUNT].any():
            return Figures(players, style, None)
        return Figures(players, style, all_measures(sample.tally, players, self.seconds_per_move))

    def failing(self, samples: Sequence[Sample]) -> set[tuple[str, int, str]]:
        """Return each claim that surely fails, with the count and the style for which it does."""
        return self._cells_with(samples, "fails")

    def unmet(self, samples: Sequence[Sample]) -> set[tuple[str, int, str]]:
        """Return the same for each claim that does not surely hold."""
        return self._cells_with(samples, "fails", "undecided")

    def _cells_with(self, samples: Sequence[Sample], *verdicts: str) -> set[tuple[str, int, str]]:
        cells = [cell for cell in self.claim_cells(samples) if cell["verdict"] in verdicts]
        return {(cell["claim"], cell["players"], cell["style"]) for cell in cells}

    def is_met(self, samples: Sequence[Sample]) -> bool:
        """Return whether these games show that nothing more need change."""
        is_fair_enough = self.tolerance is None or all(map(self.is_fair, samples))
        return is_fair_enough and not self.unmet(samples)

    def in_bands(self, samples: Sequence[Sample], topic: str) -> float:
        """Return the judges' worst likely bias, as a multiple of the tolerance."""
        judges = [sample for sample in samples if sample.is_judge]
        return max(self.check(one, topic).likely_size / self.band(one, topic) for one in judges)

    def replay(self, lab: Lab, samples: Sequence[Sample], rules: Rules, deals: str) -> list[Sample]:
        """Play the same styles under other rules, on the deals of that name."""
        setups = [replace(sample.setup, rules=rules) for sample in samples]
        trials = [Trial(setup, self.games_of(setup), self.measures, deals) for setup in setups]
        return [
            Sample(setup, tally, sample.is_judge)
            for sample, setup, tally in zip(samples, setups, lab.measure(trials))
        ]

    def helps(self, before: Sequence[Sample], after: Sequence[Sample], topic: str) -> bool:
        """Return whether the worst style's bias surely fell, and no other's took its place."""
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
        """Return the setups whose worst bias surely rose, to outside the band, or got no answer."""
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
