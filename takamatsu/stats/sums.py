"""Sums that can be added up batch by batch, from which `intervals.py` computes means.

Games of one *deal* share a shuffle of the cards and turn order, so only whole deals are
independent. Each deal contributes a total `x` and a count `n` to each group, or *cell*, and the
group's mean is the ratio of their sums.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

Array = Any
Tally = dict[str, Array]
"""Arrays by name, which `add` can sum over batches. Most come from `sums`."""

# Wins are shared among up to five seats, so sixtieths are whole numbers. Floats add those
# exactly, and no figure depends on how the games were cut into chunks.
PARTS = 60
DEALS, COUNT, TOTAL, COUNT_SQUARED, PRODUCT, TOTAL_SQUARED, VALUE_SQUARED = range(7)
NO_SUMS = np.zeros((7, 0))


def sums(
    deal: Array, cell: Array, cells: int, values: Array, counts: Array = None, rounded: bool = True
) -> Array:
    """Return the running sums from which each group's mean and confidence interval are computed.

    Observation `i` adds `values[i]` to the total of group `cell[i]`, and `counts[i]` (by default 1)
    to its count. `deal[i]` is its game's shuffle, by which the intervals are clustered. The result
    has a column for each of the `cells` groups, and seven rows of counts, totals and squares.

    Values are multiplied by 60, so that a shared win is a whole number. With `rounded` they are
    then rounded, which keeps sums of wins and points exact but does not suit every number.
    """
    if not len(deal):
        return np.zeros((7, cells))
    parts = np.asarray(values, float) * PARTS
    if rounded:
        parts = np.rint(parts)
    groups = _DealsAndCells(deal, cell, cells)
    n = groups.totals(counts)
    x = groups.totals(parts)
    terms = ((n > 0).astype(float), n, x, n * n, n * x, x * x)
    squares = np.bincount(np.broadcast_to(cell, parts.shape), parts**2, cells)
    return np.array([*map(groups.sum_over_deals, terms), squares])


def cross_sums(deal: Array, cell: Array, cells: int, values: Array, is_first: Array) -> Array:
    """Return the running sums for the covariance of two means that come from the same games.

    One mean is of the `values` where `is_first`, and the other of the rest. With `x` the total and
    `n` the count within one `deal` (shuffle), the four rows are the sums of `x1 * x2`, `x1 * n2`,
    `n1 * x2` and `n1 * n2`. There is a column for each of the `cells` groups.

    As in `sums`, the values are first multiplied by 60 and rounded.
    """
    if not len(deal):
        return np.zeros((4, cells))
    parts = np.rint(values * PARTS)
    groups = _DealsAndCells(deal, cell, cells)
    first = groups.totals(parts * is_first), groups.totals(is_first)
    second = groups.totals(parts * ~is_first), groups.totals(~is_first)
    return np.array([groups.sum_over_deals(one * other) for one in first for other in second])


class _DealsAndCells:
    """A fast group-by of observations on two integer keys, `deal` and `cell`.

    The deal says which shuffle a game used, and the cell which mean the observation counts for. If
    most pairs of keys do not occur, it stores only those that do.
    """

    def __init__(self, deal: Array, cell: Array, cells: int) -> None:
        self._cells = cells
        self._key = (deal - deal.min()) * cells + cell
        self._size = (deal.max() - deal.min() + 1) * cells
        self._listed: Array = None
        if self._size > 4 * len(self._key) + 1000:
            self._listed, self._key = np.unique(self._key, return_inverse=True)
            self._size = len(self._listed)

    def totals(self, values: Array) -> Array:
        """Return the sum of `values` for each pair of keys (deal, cell), as a flat array.

        `values` has one number for each observation. If it is None, the observations are counted.
        """
        return np.bincount(self._key, values, self._size).astype(float, copy=False)

    def sum_over_deals(self, by_group: Array) -> Array:
        if self._listed is None:
            return np.einsum("dc->c", by_group.reshape(-1, self._cells))
        return np.bincount(self._listed % self._cells, by_group, self._cells)


def add(tallies: Iterable[Tally]) -> Tally:
    """Merge dicts of arrays into one, adding up the arrays that have the same key."""
    total: Tally = {}
    for tally in tallies:
        total |= {name: total.get(name, 0) + values for name, values in tally.items()}
    return total
