"""This module tests whether seats and colours are fair: whether each wins `1/players` of games.

A *bias* is a win rate minus that fair share. A *topic* says whose win rates are meant: the seats',
the colours' over all games, or the colours' within each *set* (combination of colours in play). A
*style* is a strategy that plays at every seat. The verdicts of several styles can be combined.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import ndtri

from takamatsu.stats.intervals import INTERVAL, shares
from takamatsu.stats.sums import COUNT, Array, Tally

MOST_CAPPED = 0.01
"""With more of its games stopped at the round limit, a tally gets no verdict."""

_RISK = 0.05

TOPICS = ("seat", "colour", "set")


def default_tolerance(players: int) -> float:
    """Return how far a win rate may be from `1 / players` and count as fair: a tenth of that."""
    return 0.1 / players


@dataclass(frozen=True)
class Risk:
    """The two significance levels for bounding the largest deviation of win rates from fair.

    Luck can push any one of many win rates out, so the lower bound needs intervals that all hold
    together: each has the level `each`. The upper bound is wrong only if the interval of the truly
    largest deviation is, so it needs no such correction, and has the level `largest`.
    """

    each: float
    largest: float

    @classmethod
    def of(cls, intervals: int, stage_count: int = 1) -> Self:
        """Return significance levels that keep the overall error rate at 5%, by Bonferroni's rule.

        `intervals` is how many win rates are tested, and `stage_count` how many times the test is
        made as games come in.
        """
        return cls(_RISK / max(intervals, 1) / stage_count, _RISK / stage_count)

    def for_best_of(self, choices: int) -> "Risk":
        """Return a copy whose significance level for upper bounds is divided by `choices`.

        An upper bound then still holds if it is picked as the lowest among that many.
        """
        return Risk(self.each, self.largest / choices)


class Size(NamedTuple):
    """The largest absolute deviation of some win rates from fair, with its confidence bounds.

    `change_in_size` also uses it for the signed difference of two such values.
    """

    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class Check:
    """A verdict on whether some win rates are fair, with the figures behind it.

    Attributes:
        verdict: "fair", "unfair" or "undecided".
        biases: A row for each seat or colour that has games, with its win rate minus the fair
            share: `estimate`, `low`, `high`, and the standard `error`.
        capped: The share of the games that hit the round limit.
        games_needed: About how many games would decide it, if it is undecided for want of games.
    """

    verdict: str
    biases: pd.DataFrame
    size: Size
    capped: float
    games_needed: int | None = None

    @property
    def likely(self) -> pd.Series:
        """Return each win rate's deviation from fair, shrunk towards 0 by one standard error.

        Use these for ranking. Otherwise the win rate with the fewest games stands out by luck.
        """
        estimate = self.biases.estimate
        return estimate - estimate.clip(-self.biases.error, self.biases.error)

    @property
    def likely_size(self) -> float:
        """Return the largest deviation of a win rate from fair, each less one standard error.

        The deviations are absolute values, and the result is at least 0.
        """
        estimate = self.biases.estimate.to_numpy()
        error = self.biases.error.to_numpy()
        return float((np.abs(estimate) - error).max(initial=0))

    @property
    def typical_size(self) -> float:
        """Return the root mean square of the win rates' deviations from fair, less sampling noise.

        It needs fewer games to be accurate than `size` or `likely_size` does.
        """
        squares = self.biases.estimate.to_numpy() ** 2 - self.biases.error.to_numpy() ** 2
        return float(np.sqrt(max(squares.sum(), 0) / max(len(squares), 1)))

    @property
    def has_answer(self) -> bool:
        """Return whether the games are usable for a verdict on fairness.

        They are if some had no forfeit, and at most 1% (`MOST_CAPPED`) hit the round limit.
        """
        return not self.biases.empty and self.capped <= MOST_CAPPED


def count_intervals(tally: Tally, *topics: str) -> int:
    """Count the win rates that have games, for the Bonferroni correction.

    `topics` says which to count: any of "seat", "colour" and "set" (a colour within one combination
    of colours).
    """
    return sum(int(np.count_nonzero(tally[f"{topic} wins"][COUNT])) for topic in topics)


def check(
    tally: Tally,
    topic: str,
    players: int,
    tolerance: float,
    risk: Risk | None = None,
    columns: slice = slice(None),
) -> Check:
    """Return a `Check` of whether a topic's win rates are within `tolerance` of `1 / players`.

    The topic is "seat", "colour" or "set", and `columns` selects some of its win rates. They are
    fair if every interval is within the tolerance, and unfair if one is wholly outside. Games that
    are not usable (`Check.has_answer`) always give "undecided". Without a `risk`, the intervals
    allow for this topic alone.
    """
    wins = tally[f"{topic} wins"][:, columns]
    risk = risk or Risk.of(count_intervals(tally, topic))
    # A colour may be out of play, but every set that is listed can be dealt.
    is_complete = wins[COUNT].all() if topic == "set" else wins[COUNT].any()
    biases, size = _bound(wins, 1 / players, risk, is_complete)
    capped = float(tally["capped"] / tally["games"])

    if not tally["seat wins"][COUNT].any() or capped > MOST_CAPPED:  # More games would not help.
        return Check("undecided", biases, size, capped)
    if size.high <= tolerance:
        return Check("fair", biases, size, capped)
    if size.low > tolerance:
        return Check("unfair", biases, size, capped)
    # Wilson's interval of a few games is cramped by 0 and 1, so more games narrow it less.
    fair = 1 / players
    error = np.sqrt(fair * (1 - fair) / max(wins[COUNT].mean(), 1))
    plain_width = 0.0 if size.low else ndtri(1 - risk.largest / 2) * error
    needed = _games_needed(tally["games"], size, tolerance, plain_width)
    return Check("undecided", biases, size, capped, needed)


def largest_bias(tally: Tally, topic: str, players: int, risk: Risk | None = None) -> Size:
    """Return the largest absolute deviation of a win rate from `1 / players`, with its bounds.

    `topic` says whose win rates: "seat", "colour", or "set" for each colour within each combination
    of colours.
    """
    return check(tally, topic, players, default_tolerance(players), risk).size


def _bound(wins: Array, fair: Array, risk: Risk, is_complete: bool) -> tuple[pd.DataFrame, Size]:
    """Return a table of each win rate minus `fair`, and bounds on the largest such deviation.

    `wins` holds the running sums of wins, and `risk` the significance levels. `is_complete` is
    false if some win rate has no games. The upper bound is then the largest possible.
    """
    joint = shares(wins, risk.each)
    estimate, low, high = joint[INTERVAL].to_numpy().T - fair
    _, plain_low, plain_high = shares(wins, risk.largest)[INTERVAL].to_numpy().T - fair
    most = max(*plain_high, *-plain_low) if is_complete else 1 - fair
    size = Size(float(np.abs(estimate).max(initial=0)), float(max([0, *low, *-high])), float(most))
    error = (plain_high - plain_low) / 2 / ndtri(1 - risk.largest / 2)
    columns = {
        "estimate": estimate,
        "low": np.maximum(low, -most),  # No bias is beyond the largest.
        "high": np.minimum(high, most),
        "error": error,
    }
    return pd.DataFrame(columns, index=joint.index), size


def _games_needed(games: int, size: Size, tolerance: float, least_width: float) -> int:
    """Estimate how many games in all would show whether a bias is above or below `tolerance`.

    `size` is the bias with its interval after `games` games. The distance from its estimate to a
    bound is taken to be at least `least_width`.
    """
    # Few games exaggerate the largest bias, so it is never taken to be far from the edge.
    distance = np.clip(abs(size.estimate - tolerance), tolerance / 10, tolerance)
    is_outside = size.estimate > tolerance and size.low > 0
    width = size.estimate - size.low if is_outside else size.high - size.estimate
    return games_to_narrow(games, max(width, least_width), distance)


def games_to_narrow(games: int, width: float, wanted: float) -> int:
    """Estimate how many games narrow an interval to `wanted`, if `games` gave it this `width`.

    The answer has two significant digits, and is about twice `games` at the least.
    """
    needed = games * max(2.0, (width / wanted) ** 2)
    return int(float(f"{needed:.1e}"))


def change_in_size(before: Size, after: Size) -> Size:
    """Return the difference `after - before` of two estimates, with Newcombe's interval for it."""
    estimate = after.estimate - before.estimate
    below = np.hypot(after.estimate - after.low, before.high - before.estimate)
    above = np.hypot(after.high - after.estimate, before.estimate - before.low)
    return Size(estimate, float(estimate - below), float(estimate + above))


def largest_of(sizes: list[Size]) -> Size:
    """Return a `Size` with the largest estimate, the largest `low` and the largest `high`.

    Its lower bound holds if all of theirs do.
    """
    return Size(*map(max, zip(*sizes)))


def order_effect(tally: Tally, players: int) -> Size | None:
    """Return the largest effect of the seating order on a colour's win rate, with its bounds.

    Each circular order of a set of colours is compared with the mean over all orders of that set.
    The result is None if the rules allow only one order, or if some order has no games.
    """
    by_order = tally["order wins"]
    by_set = tally["set wins"]
    circles = by_order.shape[1] // by_set.shape[1]
    if circles == 1 or not by_order[COUNT].all():
        return None
    in_set = shares(by_set).estimate.to_numpy().reshape(-1, 1, players)
    # An order's games are part of that mean, so to take it as exact errs on the wide side.
    mean = np.repeat(in_set, circles, axis=1).ravel()
    return _bound(by_order, mean, Risk.of(len(mean)), is_complete=True)[1]


class Subject(NamedTuple):
    """Identifies one win rate that is checked for fairness, such as the second seat's.

    `topic` is "seat", "colour" or "set" (a colour within one combination of colours). `column` is
    its index in that topic's sums of wins.
    """

    topic: str
    column: int


@dataclass(frozen=True)
class StyleChecks:
    """The fairness results of the games in which one strategy (a style) plays at every seat.

    Attributes:
        topics: A `Check` each for "seat", "colour" and "set". The last covers the colours within
            every combination of colours in play.
        sets: A `Check` for each such combination on its own.
        stalls: Whether its games go many rounds on end without anyone taking a card.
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
        """Return whether the verdict is "fair" for the seats and all combinations of colours."""
        return self.topics["seat"].verdict == self.topics["set"].verdict == "fair"

    @property
    def worst(self) -> Size:
        return largest_of([self.topics[topic].size for topic in ("seat", "set")])


def check_style(
    label: str, tally: Tally, players: int, tolerance: float, risk: Risk, stalls: bool = False
) -> StyleChecks:
    """Test whether the seats and colours are fair in one strategy's games against itself.

    `tally` sums those games, `label` names the strategy, and `stalls` says that they go many
    rounds without scoring. The colours are tested over all games, and within each combination of
    colours in play.
    """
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
    """Return the checks of those strategies (styles) whose games count for the fairness verdict.

    A style counts if its games are usable (`has_answer`). One whose games go many rounds without
    scoring (`stalls`) is dropped, unless that is so for all the usable ones.
    """
    usable = [style for style in styles if style.has_answer]
    return [style for style in usable if not style.stalls] or usable


class Bias(NamedTuple):
    """A seat's or colour's win rate minus the fair share, with its interval.

    `style` names the strategy that played the games, at every seat.
    """

    style: str
    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class Breach:
    """A seat or colour whose win rate is significantly outside the fair range, for some strategy.

    Attributes:
        biases: Its win rate minus the fair share, in the games of each strategy (style).
        worst: The one of those whose interval lies furthest outside the range.
        is_shared: Whether every style's estimate is outside the range, on the same side.
        is_disputed: Whether some style's estimate is not, and its interval misses that of `worst`.
    """

    subject: Subject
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
    """Return a `Breach` for each seat or colour that is significantly unfair for some strategy.

    `panel` has each strategy's checks. Unfair means that the whole interval of the win rate is more
    than `tolerance` from an equal share. The one that is furthest out comes first.
    """
    found = []
    for subject, biases in _by_subject(panel):
        worst = max(biases, key=_sure_size)
        if _sure_size(worst) <= tolerance:
            continue
        side = 1 if worst.estimate > 0 else -1
        dissenters = [bias for bias in biases if side * bias.estimate <= tolerance]
        is_disputed = any(bias.high < worst.low or bias.low > worst.high for bias in dissenters)
        found.append(Breach(subject, biases, worst, not dissenters, is_disputed))
    return sorted(found, key=lambda breach: -breach.sure_size)


def _by_subject(panel: Sequence[StyleChecks]) -> Iterator[tuple[Subject, list[Bias]]]:
    for topic in TOPICS:
        by_column: dict[int, list[Bias]] = {}
        for style in panel:
            for column, estimate, low, high, _ in style.topics[topic].biases.itertuples():
                by_column.setdefault(column, []).append(Bias(style.label, estimate, low, high))
        yield from ((Subject(topic, column), biases) for column, biases in by_column.items())


def overall(panel: Sequence[StyleChecks], tolerance: float) -> tuple[str, Breach | None]:
    """Combine several strategies' fairness checks into one verdict. Return it and its evidence.

    The verdict is "fair", "unfair", "undecided", or "depends" if the strategies disagree
    significantly on some seat or colour, and none is unfair for them all. The evidence is the seat
    or colour that shows the unfairness best, or None.
    """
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
    """Estimate how many games in all would settle the worst undecided fairness check in `panel`.

    Only the topics "seat" and "set" count. The worst is the one with the highest upper bound on its
    bias. Return None if there is no check that more games would decide.
    """
    checks = [style.topics[topic] for style in panel for topic in ("seat", "set")]
    open_checks = [one for one in checks if one.games_needed]
    if not open_checks:
        return None
    return max(open_checks, key=lambda one: one.size.high).games_needed


class RankedSet(NamedTuple):
    number: int
    size: Size  # of its worst bias, over the panel


def ranked_sets(panel: Sequence[StyleChecks]) -> list[RankedSet]:
    """Return the combinations of colours in play, from the fairest to the least fair.

    Each is judged by its worst bias under any strategy of `panel`, less one standard error. One for
    which some strategy has no games is left out.
    """
    ranked = []
    for number, checks in enumerate(zip(*(style.sets for style in panel))):
        if not any(one.biases.empty for one in checks):
            likely = max(one.likely_size for one in checks)
            ranked.append((likely, RankedSet(number, largest_of([one.size for one in checks]))))
    return [one for _, one in sorted(ranked, key=lambda pair: (pair[0], pair[1].size))]
