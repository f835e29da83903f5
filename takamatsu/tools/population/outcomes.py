"""Finding a population's stable mixes and cycles, each with a bootstrap confidence.

Between strategies that are equal, the dynamics would follow nothing but the luck of the sample. So
those that the games cannot tell apart count as one *style*, in which they keep their proportions.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from takamatsu.seeds import derive
from takamatsu.stats.rows import Row
from takamatsu.stats.sums import Array
from takamatsu.tools.population.dynamics import Fate, fate_of
from takamatsu.tools.population.payoffs import Payoffs

_STARTS = 300
_RESAMPLES = 100
_RESAMPLES_FOR_A_CYCLE = 20  # each of which must be followed through time


@dataclass(frozen=True)
class Flow:
    """How the shares change over time from each starting mix. The first start has equal shares."""

    paths: Array  # by step, start and strategy
    times: Array  # by step, of the first path


@dataclass(frozen=True)
class Outcomes:
    """The `alike`, `stable` and `cycles` fields of a `Population`, and the paths for its chart."""

    alike: list[list[str]]
    stable: list[Row]
    cycles: list[Row]
    flow: Flow | None  # None if all strategies are alike


def find_outcomes(by_strategy: Payoffs, labels: Sequence[str], seed: int) -> Outcomes:
    """Find the groups of indistinguishable strategies, the stable mixes and the cycles."""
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
