"""This module follows the replicator dynamics of a symmetric game for any number of players.

A state is the share of each strategy in a large population, from which tables are drawn at random.
A strategy's share grows at the rate by which its payoff exceeds the mean.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, combinations_with_replacement
from math import factorial, prod

import numpy as np
from scipy.optimize import root

from takamatsu.stats.sums import Array

_STEPS = 3000
_STEP = 0.15  # the most by which the logarithm of a living strategy's share changes in one step
_SLOWEST = 1e-3  # of the payoffs' range
_KEPT_EVERY = 5
_RAREST = 1e-6  # Shares stop here, so that a cycle through near-extinction keeps turning.
_PRESENT = 0.01
_SAME = 0.2  # how far apart two stable mixes of the same strategies may be, and count as one


def tables_of_others(strategies: int, players: int) -> list[tuple[int, ...]]:
    """Return every multiset of `players - 1` opponents, as sorted tuples of strategies' numbers."""
    return list(combinations_with_replacement(range(strategies), players - 1))


class Dynamics:
    """The replicator dynamics for one matrix of payoffs.

    `payoffs[s, t]` is the payoff of strategy `s` against combination `t` of `tables_of_others`.
    """

    def __init__(self, payoffs: Array, players: int) -> None:
        self.size = len(payoffs)
        self._tables = np.array(tables_of_others(self.size, players))
        orders = [prod(map(factorial, Counter(table).values())) for table in self._tables.tolist()]
        scaled = (payoffs - payoffs.mean()) / (np.ptp(payoffs) or 1)
        arrangements = factorial(players - 1) / np.array(orders)
        self._weights = (scaled * arrangements).T
        self._square_weights = (scaled**2 * arrangements).T

    def growth(self, shares: Array) -> Array:
        """Return each strategy's growth rate: its expected payoff minus the population's mean.

        Payoffs are first divided by their range. The last axis of `shares` holds the fraction of
        the population that plays each strategy.
        """
        payoffs = shares[..., self._tables].prod(axis=-1) @ self._weights
        return payoffs - (shares * payoffs).sum(axis=-1, keepdims=True)

    def paths(self, starts: Array) -> Array:
        """Simulate the population from each start. Return shares by step, start and strategy.

        This integrates the logarithms of the shares by the midpoint method.
        """
        shares = starts
        kept = []
        for step in range(_STEPS):
            if step % _KEPT_EVERY == 0:
                kept.append(shares)
            growth, speed = self._growth_and_speed(shares)
            halfway = _grown(shares, _STEP / 2 / speed * growth)
            shares = _grown(shares, _STEP / speed * self.growth(halfway))
        return np.array(kept)

    def durations(self, path: Array) -> Array:
        """Return how much time passes between each state of a path and the next."""
        return _KEPT_EVERY * _STEP / self._growth_and_speed(path)[1][:, 0]

    def _growth_and_speed(self, shares: Array) -> tuple[Array, Array]:
        """Return each strategy's growth rate at these `shares`, and a bound on those rates.

        The simulation divides its time step by the bound, to take long steps when change is slow.
        The bound ignores extinct strategies, whose fast decline would keep the steps short.
        """
        tables = shares[..., self._tables].prod(axis=-1)
        payoffs = tables @ self._weights
        mean = (shares * payoffs).sum(axis=-1, keepdims=True)
        mean_square = (shares * (tables @ self._square_weights)).sum(axis=-1, keepdims=True)
        spread = np.sqrt(np.maximum(mean_square - mean**2, 0))
        growth = payoffs - mean
        is_living = (shares > 2 * _RAREST) | (growth > 0)
        fastest = abs(growth * is_living).max(axis=-1, keepdims=True)
        return growth, spread + fastest + _SLOWEST

    def stable_mixes(self) -> list[Array]:
        """Return the stable equilibria, each as an array of the strategies' population shares.

        The population returns to such a mix after any small change. They are sought from a few
        random guesses, so one may be missed.
        """
        found = list[Array]()
        rng = np.random.default_rng(0)
        for count in range(1, self.size + 1):
            for present in combinations(range(self.size), count):
                for guess in rng.dirichlet(np.ones(count), 1 if count == 1 else 8):
                    start = np.zeros(self.size)
                    start[list(present)] = guess
                    mix = self.stable_near(start)
                    if mix is not None and not any(
                        abs(mix - known).max() < 1e-4 for known in found
                    ):
                        found.append(mix)
        return found

    def stable_near(self, guess: Array) -> Array | None:
        """Solve for equilibrium shares, starting from `guess`. Return them if stable, or else None.

        Only the strategies with a share in `guess` take part, and no other must be able to invade.
        """
        present = np.flatnonzero(guess)

        def state(free: Array) -> Array:
            shares = np.zeros(self.size)
            shares[present] = [*free, 1 - free.sum()]
            return shares

        def gaps(free: Array) -> Array:
            growth = self.growth(state(free))[present]
            return growth[:-1] - growth[-1]

        def velocity(free: Array) -> Array:
            return (state(free) * self.growth(state(free)))[present[:-1]]

        free = root(gaps, guess[present[:-1]]).x if len(present) > 1 else np.empty(0)
        mix = state(free)
        if (mix[present] < _RAREST).any() or abs(gaps(free)).max(initial=0) > 1e-8:
            return None
        nudges = 1e-6 * np.eye(len(free))
        slopes = np.array([(velocity(free + n) - velocity(free - n)) / 2e-6 for n in nudges])
        returns = not len(free) or np.linalg.eigvals(slopes).real.max() < -1e-6
        keeps_others_out = (np.delete(self.growth(mix), present) < -1e-9).all()
        return mix if returns and keeps_others_out else None

    def has_stable_mix_like(self, mix: Array) -> bool:
        found = self.stable_near(mix)
        return found is not None and abs(found - mix).max() < _SAME


def _grown(shares: Array, rates: Array) -> Array:
    shares = np.maximum(shares * np.exp(rates), _RAREST)
    return shares / shares.sum(axis=-1, keepdims=True)


@dataclass(frozen=True)
class Fate:
    """Where a simulated population of strategies ends up: at an equilibrium, or in a cycle.

    `stable` is the equilibrium's index in a list of them. If it is neither, both fields are empty.
    """

    stable: int | None = None
    cycle: tuple[int, ...] = ()  # the strategies in the order of their peaks, from the lowest


def fate_of(path: Array, stable: Sequence[Array]) -> Fate:
    """Return where a simulated population ends up: at one of the `stable` mixes, or in a cycle.

    `path` has the strategies' shares at each step. Unless they keep oscillating, the nearest stable
    mix is taken. With no cycle and no stable mix, the `Fate` is empty.
    """
    quarter = len(path) // 4
    cycle = _cycle(path[quarter:])
    if stable:
        distances = np.array([abs(path - mix).max(axis=1) for mix in stable])
        nearest = int(distances[:, -quarter:].max(axis=1).argmin())
        early = distances[nearest, quarter : 2 * quarter]
        late = distances[nearest, -quarter:]
        if not cycle or late.max() < 0.98 * early.max():
            return Fate(stable=nearest)
    return Fate(cycle=cycle)


def _cycle(path: Array) -> tuple[int, ...]:
    """Return the strategies whose shares keep oscillating, in the order in which they rise.

    Fewer than three make no cycle, and the result is then empty.
    """
    middle = (path.max(axis=0) + path.min(axis=0)) / 2
    rises = (path[:-1] < middle) & (path[1:] >= middle)
    turning = np.flatnonzero((rises.sum(axis=0) >= 2) & (np.ptp(path, axis=0) > _PRESENT)).tolist()
    if len(turning) < 3:
        return ()
    begin = rises[:, turning[0]].argmax()
    return tuple(sorted(turning, key=lambda strategy: rises[begin:, strategy].argmax()))
