"""What a repair aims for, and whether one set of rules is surely nearer to that than another."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from takamatsu.rules import Rules
from takamatsu.stats.fairness import Check, Size, change_in_size, check
from takamatsu.stats.figures import all_measures
from takamatsu.stats.sums import Tally
from takamatsu.tools.experiment.design import Setup
from takamatsu.tools.experiment.file import Limits, Tolerance, broken_limits
from takamatsu.tools.experiment.lab import Lab, Trial

TOPICS = ("seat", "set")
"""If every set of colours is fair, so are the colours on average."""


@dataclass(frozen=True)
class Sample:
    """The games of one setup. A style that is no judge must not be harmed, but is not mended."""

    setup: Setup
    tally: Tally
    is_judge: bool = True


@dataclass(frozen=True)
class Goal:
    """Fair seats and fair sets of colours, within the limits of `keep`.

    Attributes:
        games: The most that the quickest styles play of one candidate.
        most_games: A further limit for every style, if there is one.
    """

    tolerance: Tolerance
    games: int
    keep: Mapping[str, Limits] = field(default_factory=dict)
    most_games: int | None = None

    @property
    def measures(self) -> list[str]:
        return ["set_bias", *self.keep]

    def games_of(self, setup: Setup) -> int:
        return min(setup.share_of(self.games), self.most_games or self.games)

    def band(self, sample: Sample, topic: str) -> float:
        return self.tolerance.of(topic, sample.setup.players)

    def check(self, sample: Sample, topic: str) -> Check:
        return check(sample.tally, topic, sample.setup.players, self.band(sample, topic))

    def is_fair(self, sample: Sample) -> bool:
        return all(self.check(sample, topic).verdict == "fair" for topic in TOPICS)

    def broken(self, samples: Sequence[Sample]) -> dict[str, float]:
        """Return the limits that these games break, each with its worst excess."""
        worst: dict[str, float] = {}
        for sample in samples if self.keep else ():
            figures = all_measures(sample.tally, sample.setup.players).estimate
            for name, excess in broken_limits(self.keep, figures).items():
                worst[name] = max(excess, worst.get(name, 0.0))
        return worst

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
        was, now = self.check(old, topic), self.check(new, topic)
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
        old_topic, new_topic = self._worst_topic(old), self._worst_topic(new)
        was, now = self.check(old, old_topic).size, self.check(new, new_topic).size
        band = self.band(new, new_topic)
        # The two topics may have different bands.
        was = Size(*(value * band / self.band(old, old_topic) for value in was))
        return now.estimate > band and change_in_size(was, now).low > 0

    def _worst_topic(self, sample: Sample) -> str:
        def in_bands(topic: str) -> float:
            return self.check(sample, topic).likely_size / self.band(sample, topic)

        return max(TOPICS, key=in_bands)
