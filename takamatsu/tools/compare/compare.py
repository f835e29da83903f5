"""Comparing two strategies by a sequential test, which stops as soon as the result is clear."""

import math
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
from takamatsu.tools.compare.sequential import Duel
from takamatsu.work.options import (
    Options,
    RunOptions,
    Share,
    documents_run_options,
    with_start,
)

if TYPE_CHECKING:
    from takamatsu.arena.played import Played

_FIRST_DEALS = 8
_MOST_DEALS = 50_000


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
        games: The most games to play.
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
    """Summarise played games as an array with a column for each deal. This runs in a worker.

    Its rows are: A's win rate; B's win rate in the same seats; the numbers of games with any
    forfeit, with one by A, and with one by B; and whether both A and B forfeited in the deal.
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
