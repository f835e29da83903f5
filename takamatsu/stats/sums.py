"""Sums that add up batch by batch, and from which `intervals.py` makes means.

Games of one deal are not independent, so the deal is the unit: each contributes a total `x`
and a count `n` to each cell, and the mean is the ratio of their sums.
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
    """Return the seven sums named above, as rows, with a column for each of `cells` groups.

    Entry `i` adds `values[i]` to group `cell[i]`, and `counts[i]` (by default 1) to its count.
    Values are `rounded` to sixtieths, which suits wins and points but not every number.
    """
    if not len(deal):
        return np.zeros((7, cells))
    parts = np.asarray(values, float) * PARTS
    if rounded:
        parts = np.rint(parts)
    key = (deal - deal.min()) * cells + cell
    size = (deal.max() - deal.min() + 1) * cells
    dense = size <= 4 * len(key) + 1000
    if not dense:
        keys, key = np.unique(key, return_inverse=True)
        size = len(keys)
    n, x = np.bincount(key, counts, size).astype(float), np.bincount(key, parts, size)
    terms = ((n > 0).astype(float), n, x, n * n, n * x, x * x)
    if dense:
        folded = [np.einsum("dc->c", term.reshape(-1, cells)) for term in terms]
    else:
        folded = [np.bincount(keys % cells, term, cells) for term in terms]
    return np.array([*folded, np.bincount(np.broadcast_to(cell, parts.shape), parts**2, cells)])


def add(tallies: Iterable[Tally]) -> Tally:
    total: Tally = {}
    for tally in tallies:
        total |= {name: total.get(name, 0) + values for name, values in tally.items()}
    return total
