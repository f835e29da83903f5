"""This module sums each strategy's wins by opponents, and finds where a population of them ends up.

That is at an equilibrium or in a cycle, each with a bootstrap confidence. Strategies whose win
rates do not differ significantly are merged into one *style*, in which they keep their proportions.
Otherwise the simulation would follow nothing but the luck of the sample.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
import pandas as pd
from scipy.special import stdtr

from takamatsu.seeds import derive
from takamatsu.stats.intervals import INTERVAL, shares
from takamatsu.stats.rows import Row
from takamatsu.stats.sums import COUNT, COUNT_SQUARED, PARTS, PRODUCT, Array, Tally, sums
from takamatsu.stats.tallies import MatchInfo, numbers
from takamatsu.tools.population.dynamics import Dynamics, Fate, fate_of, tables_of_others

_BLOCKS = 50  # Deals are summed in this many blocks, which the bootstrap resamples.
_RISK = 0.03  # the chance of wrongly finding a difference between any two equal strategies

Mix = tuple[int, ...]
"""The strategies at one table, in rising order."""

_STARTS = 300
_RESAMPLES = 100
_RESAMPLES_FOR_A_CYCLE = 20  # each of which must be followed through time


@dataclass(frozen=True)
class _WinsByBlock:
    """A callable that sums each strategy's wins in a table of games, for the bootstrap.

    It sums them in total, and in each of `_BLOCKS` parts of the games, which are later resampled.
    Wins and seats in the parts are multiplied by 60. Its `repr` is part of the keys of saved
    progress, so the class must keep its name.
    """

    def __call__(self, games: pd.DataFrame, info: MatchInfo) -> Tally:
        deal = games.deal.to_numpy()
        win = games.win.to_numpy()
        entrant = numbers(games.strategy, info.labels)
        count = len(info.labels)
        cell = deal % _BLOCKS * count + entrant
        wins = np.bincount(cell, np.rint(PARTS * win), _BLOCKS * count)
        seats = PARTS * np.bincount(cell, minlength=_BLOCKS * count)
        return {
            "wins": sums(deal, entrant, count, win),
            "block wins": wins.reshape(_BLOCKS, count),
            "block seats": seats.reshape(_BLOCKS, count),
        }


tally_mix = _WinsByBlock()


def payoff_rows(tallies: Mapping[Mix, Tally], labels: Sequence[str]) -> list[Row]:
    """Return a row for each strategy in each line-up, with its win rate per seat and interval.

    `tallies` has the summed results of each line-up, which is the tuple of strategies at one table.
    """
    rows = []
    for mix, tally in tallies.items():
        seats = np.bincount(mix, minlength=len(labels))
        games_won = shares(_by_game(tally["wins"], seats.clip(1)))
        figures = games_won[INTERVAL].div(seats[games_won.index], axis=0)
        for strategy, win_rate, low, high in figures.itertuples():
            row = {"table": dict(zip(labels, seats.tolist())), "strategy": labels[strategy]}
            rows.append(row | {"win_rate": win_rate, "low": low, "high": high})
    return rows


def _by_game(wins: Array, seats: Array) -> Array:
    """Return a copy of the running sums `wins`, rescaled to give wins per game, not per seat.

    `seats` is how many seats each strategy holds in one game. However many, it wins at most once.
    """
    counted = wins.astype(float)
    counted[[COUNT, PRODUCT]] /= seats
    counted[COUNT_SQUARED] /= seats**2
    return counted


@dataclass(frozen=True)
class Payoffs:
    """Each strategy's wins against each combination of opponents, and the seats that it played.

    `wins` and `seats` are both multiplied by 60, and indexed by block, strategy and combination. A
    block is a part of the games, which the bootstrap resamples. The combinations are in the order
    of `tables_of_others`.
    """

    wins: Array
    seats: Array
    players: int
    deals: int

    @property
    def blocks(self) -> int:
        return len(self.wins)

    @property
    def strategies(self) -> int:
        return int(self.wins.shape[1])

    def dynamics(self, blocks: Array = slice(None)) -> Dynamics:
        """Return a `Dynamics`, the model of how strategies spread, built from these win rates.

        The games are summed in numbered blocks. `blocks` selects which to use, as for a bootstrap
        resample. By default all count.
        """
        wins = self.wins[blocks].sum(axis=0)
        seats = self.seats[blocks].sum(axis=0)
        return Dynamics(self._win_rates(wins, seats), self.players)

    def styles(self) -> list[list[int]]:
        """Return groups of strategies, such that no two in a group differ significantly in payoff.

        This is complete-linkage clustering, which joins the most alike first.
        """
        pairs = list(combinations(range(self.strategies), 2))
        p_values = {pair: len(pairs) * self._p_value(*pair) for pair in pairs}
        style_of = {strategy: [strategy] for strategy in range(self.strategies)}
        for first, second in sorted(pairs, key=lambda pair: -p_values[pair]):
            joined = sorted({*style_of[first], *style_of[second]})
            if all(p_values[one, other] > _RISK for one, other in combinations(joined, 2)):
                style_of |= dict.fromkeys(joined, joined)
        return [style for strategy, style in style_of.items() if strategy == style[0]]

    def pooled(self, styles: Sequence[Sequence[int]]) -> "Payoffs":
        """Return new `Payoffs` in which each list of strategies in `styles` is merged into one."""
        style_of = {member: number for number, style in enumerate(styles) for member in style}
        tables = tables_of_others(len(styles), self.players)
        wins, seats = np.zeros((2, self.blocks, len(styles), len(tables)))
        for index, others in enumerate(tables_of_others(self.strategies, self.players)):
            table = tables.index(tuple(sorted(style_of[other] for other in others)))
            for strategy, style in style_of.items():
                wins[:, style, table] += self.wins[:, strategy, index]
                seats[:, style, table] += self.seats[:, strategy, index]
        return Payoffs(wins, seats, self.players, self.deals)

    def _win_rates(self, wins: Array, seats: Array) -> Array:
        """Return `wins / seats` element by element, with `1 / players` where `seats` is 0."""
        return np.divide(wins, seats, out=np.full(wins.shape, 1 / self.players), where=seats > 0)

    def _p_value(self, first: int, second: int) -> float:
        """Return the p-value for the hypothesis that two strategies win equally often.

        One t-test is of their mean difference over all combinations of opponents, and one is of
        each combination. Bonferroni's rule joins them, with half of the risk for each kind, so the
        result can exceed 1.
        """
        if self.blocks == 1:
            return 1.0
        rates = self._win_rates(self.wins, self.seats)
        gaps = rates[:, first] - rates[:, second]
        overall = self._t_test(gaps.mean(axis=1))
        by_table = self._t_test(gaps)
        return float(2 * min(overall, len(by_table) * by_table.min()))

    def _t_test(self, by_block: Array) -> Array:
        """Return the two-sided p-value of a t-test that each column's mean is 0.

        Each row of `by_block` is one observation, made from an independent block of games.
        """
        # One made-up game that went the other way, since a few deals may all come out alike.
        least_variance = 1 / (self.deals * self.players) ** 2
        variance = by_block.var(axis=0, ddof=1) / self.blocks + least_variance
        return 2 * stdtr(self.blocks - 1, -abs(by_block.mean(axis=0)) / np.sqrt(variance))


def payoffs_of(tallies: Mapping[Mix, Tally], strategies: int, players: int) -> Payoffs:
    """Return `Payoffs`: each strategy's wins against each combination of opponents.

    `tallies` has the summed results for each combination of strategies at a table. `strategies` is
    how many strategies there are.
    """
    deals = int(next(iter(tallies.values()))["deals"])
    blocks = min(_BLOCKS, deals)
    tables = tables_of_others(strategies, players)
    wins, seats = np.zeros((2, blocks, strategies, len(tables)))
    for strategy, (index, others) in product(range(strategies), enumerate(tables)):
        if tally := tallies.get(tuple(sorted([strategy, *others]))):
            wins[:, strategy, index] = tally["block wins"][:blocks, strategy]
            seats[:, strategy, index] = tally["block seats"][:blocks, strategy]
    return Payoffs(wins, seats, players, deals)


@dataclass(frozen=True)
class Flow:
    """How the strategies' shares of the population change over time, from each starting mix.

    The first start has equal shares.
    """

    paths: Array  # by step, start and strategy
    times: Array  # by step, of the first path


@dataclass(frozen=True)
class Outcomes:
    """Where an evolving population of strategies can end up: in `stable` mixes, or in `cycles`.

    `alike` has the groups of strategies that the games cannot tell apart, and `flow` has the
    simulated shares over time, for a chart.
    """

    alike: list[list[str]]
    stable: list[Row]
    cycles: list[Row]
    flow: Flow | None  # None if all strategies are alike


def find_outcomes(by_strategy: Payoffs, labels: Sequence[str], seed: int) -> Outcomes:
    """Simulate how a population of strategies evolves, and return where it can end up.

    `by_strategy` has their win rates, and `labels` their names. The result lists the equilibria,
    the cycles, and the groups of strategies that do equally well.
    """
    styles = by_strategy.styles()
    names = [[labels[strategy] for strategy in style] for style in styles]
    alike = [group for group in names if len(group) > 1]
    if len(styles) == 1:
        return Outcomes(alike, [], [], None)

    rng = np.random.default_rng(derive(seed, "population"))
    payoffs = by_strategy.pooled(styles)
    dynamics = payoffs.dynamics()
    blocks = rng.integers(payoffs.blocks, size=(_RESAMPLES, payoffs.blocks))
    resamples = [payoffs.dynamics(drawn) for drawn in blocks]

    members = np.array([np.isin(range(len(labels)), style) for style in styles], float)
    even = np.full(len(labels), 1 / len(labels))
    starts = np.vstack([even, rng.dirichlet(np.ones(len(labels)), _STARTS)])
    paths = dynamics.paths(starts @ members.T)
    mixes = dynamics.stable_mixes()
    fates = [fate_of(path, mixes) for path in paths.swapaxes(0, 1)]
    basins = Counter(fates[1:])

    def row(fate: Fate, mix: Array, found_again: list[bool]) -> Row:
        split_evenly = (mix / members.sum(axis=1)) @ members
        return {
            "shares": dict(zip(labels, split_evenly)),
            "basin": basins[fate] / _STARTS,
            "confidence": float(np.mean(found_again)),
        }

    stable = [
        row(Fate(stable=number), mix, [other.has_stable_mix_like(mix) for other in resamples])
        for number, mix in enumerate(mixes)
    ]
    stable.sort(key=lambda row: -row["basin"])
    cycles = []
    for fate in (fate for fate in basins if fate.cycle):
        path = paths[:, fates.index(fate)]
        found_again = [
            fate_of(other.paths(path[0]), other.stable_mixes()) == fate
            for other in resamples[:_RESAMPLES_FOR_A_CYCLE]
        ]
        settled = path[len(path) // 4 :]
        mean = np.average(settled, axis=0, weights=dynamics.durations(settled))
        order = [name for style in fate.cycle for name in names[style]]
        cycles.append(row(fate, mean, found_again) | {"order": order})

    part_of_style = starts / (starts @ members.T @ members)
    flow = Flow(paths @ members * part_of_style, dynamics.durations(paths[:, 0]).cumsum())
    return Outcomes(alike, stable, cycles, flow)
