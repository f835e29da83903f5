"""`compare` tests two strategies sequentially, and stops as soon as the result is clear.

The test is a confidence sequence for the mean of values from 0 to 1, valid however often it is
checked. For each candidate mean, one gambler bets that the values run higher and another that they
run lower. Neither can expect to gain if the candidate is true, so by Ville's inequality a candidate
is safely ruled out once a gambler has multiplied their capital by 2/alpha. This is the hedged
capital process of Waudby-Smith and Ramdas, with bets in proportion to edge over variance.
"""

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any, Unpack

import numpy as np
from pydantic import Field

from takamatsu.arena.match import Failures
from takamatsu.arena.tasks import Task
from takamatsu.errors import InputError
from takamatsu.pages.progress import Progress
from takamatsu.plugins.lookup import StrategySource, resolve
from takamatsu.rules import notice, title
from takamatsu.stats.rows import Interval
from takamatsu.stats.sums import Array
from takamatsu.tools.compare.page import Comparison, comparison
from takamatsu.work.options import (
    Options,
    RunOptions,
    Share,
    documents_run_options,
    with_start,
)

if TYPE_CHECKING:
    from takamatsu.arena.played import Played

_MAX_STAKE = 0.75  # the largest share of capital that one value can lose
# Candidates this close to `even`, as shares of the margin, let a bound lie strictly beyond it.
_TINY_OFFSETS = np.geomspace(1e-6, 1e-2, 5)

_FIRST_DEALS = 8
_MOST_DEALS = 50_000


@dataclass
class ConfidenceSequence:
    """A confidence interval for a mean that narrows as values arrive, and may be read at any time.

    The values must be from 0 to 1. The chance that it ever excludes the true mean is at most
    `alpha`.
    """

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
    """A sequential test of whether a mean is above `even`, below it, or within `margin` of it.

    `even` is the mean that two equally strong strategies would give. If the interval is both on one
    side of it and within the margin, the verdict is "equivalent".
    """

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
        """Feed the sequential test more values, one for each deal, and return its decision so far.

        Values that come after it has reached a verdict are ignored.
        """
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


class _CompareOptions(Options):
    margin: Share
    alpha: Annotated[float, Field(gt=0, lt=1)]


@documents_run_options
def compare(
    a: StrategySource,
    b: StrategySource,
    *,
    against: StrategySource = None,
    players: int | None = None,
    games: int = 100_000,
    margin: float = 0.02,
    alpha: float = 0.05,
    start: Any = None,
    **given: Unpack[RunOptions],
) -> Comparison:
    """Find out whether `a` is stronger than `b`, and stop as soon as the games can tell.

    Args:
        a: The strategy that takes each seat of a deal in turn. The verdict is said of it.
        b: The strategy in the other seats.
        against: If given, `a` and then `b` take each seat among this strategy.
        players: 2 to 5. By default 4, or those of `start`.
        games: The most games to play, rounded up to whole deals.
        margin: A difference in win rate that is too small to matter.
        alpha: The risk of a wrong verdict.
        start: A `Game`, a record, or `"RECORD[:MOVE]"`: every game goes on from there, with
            its rules and players. Cards that are drawn stay, and each deal shuffles the rest.
        **given

    >>> takamatsu.compare("greedy", "random", seed=1).verdict
    'stronger'
    """
    options = _CompareOptions.checked(
        players=players, games=games, margin=margin, alpha=alpha, **given
    )
    options, ruleset, record = with_start(options, start)
    sources = [a, b] if against is None else [a, b, against]
    named = resolve(sources)
    if len(named) != len(sources):
        raise InputError("compare takes single strategies, not folders. Name a file.")
    *challengers, filler = range(len(named))
    tables = tuple((challenger, *[filler] * (options.players - 1)) for challenger in challengers)
    # A deal's value is A's win rate. With `against` it is A's lead over B, rescaled to 0 to 1.
    even, scale = (1 / options.players, 1) if against is None else (0.5, 2)
    duel = Duel(even, options.margin / scale, options.alpha)
    strikes = Failures()
    forfeits = np.zeros(4, int)
    with options.arena() as arena, Progress(options.games, forecast=False) as progress:
        match = options.match(ruleset, arena.load(named), record, fixed=tables)
        per_deal = match.schedule.games_per_deal
        most_deals = math.ceil(options.games / per_deal)
        while duel.decision.verdict == "undecided" and (done := duel.decision.deals) < most_deals:
            stop = min(most_deals, done + min(_FIRST_DEALS + done // 2, _MOST_DEALS))
            numbers = range(done * per_deal, stop * per_deal)
            task = Task(match, numbers, _by_deal, whole_deals=True, failures=strikes)
            wins, other_wins, *forfeited = np.concatenate(arena.results(task), axis=1)
            duel.update(wins if against is None else (1 + wins - other_wins) / 2)
            forfeits += np.array(forfeited, int)[:, : duel.decision.deals - done].sum(axis=1)
            progress.advance(len(numbers))
    decision = duel.decision
    estimate, low, high = (
        scale * (v - even) for v in (decision.estimate, decision.low, decision.high)
    )
    in_all, of_a, of_b, of_both = forfeits.tolist()
    # Where both sides forfeit, neither wins, and that says nothing of which is the stronger.
    both_forfeited = of_both / decision.deals
    tolerated = options.margin if decision.verdict == "equivalent" else abs(estimate) / 2
    spoiled = both_forfeited > 0 and both_forfeited >= tolerated
    result = Comparison(
        verdict="undecided" if spoiled else decision.verdict,
        games=decision.deals * per_deal,
        deals=decision.deals,
        advantage=Interval(estimate=estimate, low=low, high=high),
        a=named[0].label,
        b=named[1].label,
        against=None if against is None else named[2].label,
        players=options.players,
        margin=options.margin,
        alpha=options.alpha,
        forfeits=in_all,
        forfeits_of_a=of_a,
        forfeits_of_b=of_b,
        spoiled_by_forfeits=spoiled,
        seed=options.seed,
        rules=title(ruleset),
        notice=notice(ruleset),
    )
    result.set_page(f"{result.a} against {result.b}", comparison(result))
    return result


def _by_deal(played: "Played") -> Array:
    """Summarise games between strategies A and B as an array, with a column for each deal.

    A deal is one shuffle, played from every seat. The rows are: A's win rate; B's win rate in the
    same seats, which has meaning only with `against`; the numbers of games with any forfeit, with
    one by A, and with one by B; and whether both A and B forfeited in the deal. This runs in a
    worker process.
    """
    games = played.games().to_pandas(use_threads=False)
    schedule = played.match.schedule
    shape = (-1, schedule.games_per_deal, schedule.players)
    win = games.win.to_numpy().reshape(shape)
    entrant = games.strategy.cat.codes.to_numpy().reshape(shape)
    forfeited = games.forfeit.notna().to_numpy().reshape(shape)
    rates = [(win * (entrant == number)).sum(axis=(1, 2)) / schedule.players for number in (0, 1)]
    of_a, of_b = ((forfeited & (entrant == number)).any(axis=2).sum(axis=1) for number in (0, 1))
    return np.array([*rates, forfeited.any(axis=2).sum(axis=1), of_a, of_b, of_a * of_b > 0])
