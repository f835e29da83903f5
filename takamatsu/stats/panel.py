"""One verdict on a player count, from the checks of several styles of play."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from takamatsu.stats.fairness import Check, Risk, Size, check, largest_of
from takamatsu.stats.sums import Tally

TOPICS = ("seat", "colour", "set")


class Place(NamedTuple):
    """A seat, a colour over all games, or a colour in one set: a column of that topic's sums."""

    topic: str
    column: int


@dataclass(frozen=True)
class StyleChecks:
    """The checks of one style at one player count.

    Attributes:
        topics: The check of each topic. That of "set" covers all the sets.
        sets: The check of each set on its own.
        stalls: Whether the style's games get stuck.
    """

    label: str
    topics: dict[str, Check]
    sets: list[Check]
    stalls: bool

    @property
    def has_answer(self) -> bool:
        return self.topics["seat"].has_answer

    @property
    def is_fair(self) -> bool:
        """Whether its seats and all its sets are fair. Then so are its colours on average."""
        return self.topics["seat"].verdict == self.topics["set"].verdict == "fair"

    @property
    def worst(self) -> Size:
        return largest_of([self.topics[topic].size for topic in ("seat", "set")])


def check_style(
    label: str, tally: Tally, players: int, tolerance: float, risk: Risk, stalls: bool = False
) -> StyleChecks:
    """Check a style's seats, its colours, and each set of colours."""
    firsts = range(0, tally["set wins"].shape[1], players)
    # The fairest set gets picked out, which must not flatter it.
    set_risk = risk.for_best_of(len(firsts))
    topics = {
        topic: check(tally, topic, players, tolerance, set_risk if topic == "set" else risk)
        for topic in TOPICS
    }
    sets = [
        check(tally, "set", players, tolerance, set_risk, slice(first, first + players))
        for first in firsts
    ]
    return StyleChecks(label, topics, sets, stalls)


def judges(styles: Sequence[StyleChecks]) -> list[StyleChecks]:
    """Return the styles that a verdict rests on. Those that stall count only if all do."""
    usable = [style for style in styles if style.has_answer]
    return [style for style in usable if not style.stalls] or usable


class Bias(NamedTuple):
    """The bias of one place, for one style."""

    style: str
    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class Breach:
    """A place that is surely outside the band for some style, and how it does for all of them.

    Attributes:
        worst: The bias of the style for which it is most surely outside.
        is_shared: Whether every style's estimate is outside the band on that side.
        is_disputed: Whether some style for which it is not also differs surely from `worst`.
    """

    place: Place
    biases: list[Bias]
    worst: Bias
    is_shared: bool
    is_disputed: bool

    @property
    def sure_size(self) -> float:
        return _sure_size(self.worst)


def _sure_size(bias: Bias) -> float:
    return max(bias.low, -bias.high)


def breaches(panel: Sequence[StyleChecks], tolerance: float) -> list[Breach]:
    """Return every place that is surely unfair for a style of the panel, the surest first."""
    found = []
    for place, biases in _by_place(panel):
        worst = max(biases, key=_sure_size)
        if _sure_size(worst) <= tolerance:
            continue
        side = 1 if worst.estimate > 0 else -1
        dissenters = [bias for bias in biases if side * bias.estimate <= tolerance]
        is_disputed = any(bias.high < worst.low or bias.low > worst.high for bias in dissenters)
        found.append(Breach(place, biases, worst, not dissenters, is_disputed))
    return sorted(found, key=lambda breach: -breach.sure_size)


def _by_place(panel: Sequence[StyleChecks]) -> Iterator[tuple[Place, list[Bias]]]:
    for topic in TOPICS:
        by_column: dict[int, list[Bias]] = {}
        for style in panel:
            for column, estimate, low, high, _ in style.topics[topic].biases.itertuples():
                by_column.setdefault(column, []).append(Bias(style.label, estimate, low, high))
        yield from ((Place(topic, column), biases) for column, biases in by_column.items())


def overall(panel: Sequence[StyleChecks], tolerance: float) -> tuple[str, Breach | None]:
    """Return fair, unfair, depends or undecided, and the breach that shows it best, if any."""
    found = breaches(panel, tolerance)
    if not found:
        is_fair = panel and all(style.is_fair for style in panel)
        return "fair" if is_fair else "undecided", None
    if shared := [breach for breach in found if breach.is_shared]:
        return "unfair", shared[0]
    if disputed := [breach for breach in found if breach.is_disputed]:
        return "depends", disputed[0]
    return "unfair", found[0]


def games_needed(panel: Sequence[StyleChecks]) -> int | None:
    """Return about how many games of a style would decide its largest open check."""
    checks = [style.topics[topic] for style in panel for topic in ("seat", "set")]
    open_checks = [one for one in checks if one.games_needed]
    if not open_checks:
        return None
    return max(open_checks, key=lambda one: one.size.high).games_needed


class RankedSet(NamedTuple):
    number: int
    size: Size  # of its worst bias, over the panel


def ranked_sets(panel: Sequence[StyleChecks]) -> list[RankedSet]:
    """Return the sets that every style has played, from the fairest to the least fair."""
    ranked = []
    for number, checks in enumerate(zip(*(style.sets for style in panel))):
        if not any(one.biases.empty for one in checks):
            likely = max(one.likely_size for one in checks)
            ranked.append((likely, RankedSet(number, largest_of([one.size for one in checks]))))
    return [one for _, one in sorted(ranked, key=lambda pair: (pair[0], pair[1].size))]
