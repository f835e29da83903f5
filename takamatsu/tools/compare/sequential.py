"""A confidence sequence for the mean of values from 0 to 1, valid however often it is checked.

For each candidate mean, one gambler bets that the values run higher and another that they run
lower. Neither can expect to gain if the candidate is true, so by Ville's inequality a candidate
is safely ruled out once a gambler has multiplied their capital by 2/alpha. This is the hedged
capital process of Waudby-Smith and Ramdas, with bets in proportion to edge over variance.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from takamatsu.stats.sums import Array

_MAX_STAKE = 0.75  # the largest share of capital that one value can lose
# Candidates this close to `even`, as shares of the margin, let a bound lie strictly beyond it.
_TINY_OFFSETS = np.geomspace(1e-6, 1e-2, 5)


@dataclass
class ConfidenceSequence:
    """Bounds on a mean that narrow as values arrive, and hold at all times with risk `alpha`."""

    candidates: Array
    """The candidate means, in rising order from 0 to 1. The bounds are always among them."""
    alpha: float
    count: int = 0
    total: float = 0.0
    squares: float = 0.0
    capital: Array = field(init=False)
    bounds: tuple[float, float] = (0.0, 1.0)

    def __post_init__(self) -> None:
        self.capital = np.zeros((2, len(self.candidates)))

    def update(self, values: Array) -> tuple[Array, Array]:
        """Take in more values, and return the lower and upper bound after each."""
        seen = self.count + np.arange(len(values))
        totals = np.cumsum([self.total, *values])
        squares = np.cumsum([self.squares, *values**2])
        # A bet may use only the values before it, and one made-up value with the most variance.
        mean = (totals[:-1] + 0.5) / (seen + 1)
        variance = (squares[:-1] + 0.5) / (seen + 1) - mean**2
        edge = mean[:, None] - self.candidates
        stake = edge / (variance[:, None] + edge**2)
        room = np.stack([self.candidates, 1 - self.candidates])[:, None].clip(1e-9)
        side = np.array([1, -1])[:, None, None]
        bets = side * np.clip(side * stake, 0, _MAX_STAKE / room)
        growth = np.log1p(bets * (values[:, None] - self.candidates))
        capital = np.concatenate([self.capital[:, None], growth], axis=1).cumsum(axis=1)[:, 1:]
        too_low, too_high = capital >= math.log(2 / self.alpha)
        # A bound moves only over an unbroken run of candidates that are ruled out.
        below = np.logical_and.accumulate(too_low[:, 1:], axis=1).sum(axis=1)
        above = np.logical_and.accumulate(too_high[:, -2::-1], axis=1).sum(axis=1)
        low = np.maximum.accumulate(np.maximum(self.candidates[below], self.bounds[0]))
        high = np.minimum.accumulate(np.minimum(self.candidates[-1 - above], self.bounds[1]))
        self.count = self.count + len(values)
        self.total = totals[-1]
        self.squares = squares[-1]
        self.capital = capital[:, -1]
        self.bounds = (low[-1], high[-1])
        return low, high


@dataclass(frozen=True)
class Decision:
    verdict: str
    deals: int
    estimate: float
    low: float
    high: float


class Duel:
    """A sequential test of whether a mean is above `even`, below it, or within `margin` of it."""

    _BLOCK = 128

    def __init__(self, even: float, margin: float, alpha: float) -> None:
        self.even = even
        self.near = (even - margin, even + margin)
        # Candidates crowd round `even`, where the bounds matter most.
        offsets = margin * np.concatenate(
            [_TINY_OFFSETS, np.linspace(0, 2, 41), np.geomspace(2, 1 / margin, 80)]
        )
        spread = [*(even - offsets), *(even + offsets), *self.near, *np.linspace(0, 1, 51)]
        self.sequence = ConfidenceSequence(np.unique(np.clip(spread, 0, 1)), alpha)
        self.decision = Decision("undecided", 0, even, 0.0, 1.0)

    def update(self, values: Array) -> Decision:
        """Add one value for each deal, in order, until there is a verdict. Return the decision."""
        for start in range(0, len(values), self._BLOCK):
            if self.decision.verdict != "undecided":
                break
            block = values[start : start + self._BLOCK]
            before = self.sequence.total
            low, high = self.sequence.update(block)
            close = (low >= self.near[0]) & (high <= self.near[1])
            verdicts = np.select(
                [close, low >= self.even, high <= self.even],
                ["equivalent", "stronger", "weaker"],
                "undecided",
            )
            last = min([*np.flatnonzero(verdicts != "undecided")[:1], len(block) - 1])
            deals = self.decision.deals + int(last) + 1
            estimate = float(before + block[: last + 1].sum()) / deals
            bounds = min(low[last], estimate), max(high[last], estimate)
            self.decision = Decision(str(verdicts[last]), deals, estimate, *map(float, bounds))
        return self.decision
