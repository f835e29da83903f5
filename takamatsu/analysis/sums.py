"""Means with intervals, from sums that add up batch by batch.

Games of one deal are not independent, so the deal is the unit: each contributes a total `x`
and a count `n` to each cell, and the mean is the ratio of their sums.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

Array = Any
Tally = dict[str, Array]
"""Named arrays that add. Most come from `sums`."""
INTERVAL = ["estimate", "low", "high"]
"""The columns of every table of figures."""

# Wins are shared among up to five seats, so sixtieths are whole numbers. Floats add those
# exactly, and no figure depends on how the games were cut into chunks.
_PARTS = 60
DEALS, COUNT, TOTAL, COUNT_SQUARED, PRODUCT, TOTAL_SQUARED, VALUE_SQUARED = range(7)
NO_SUMS = np.zeros((7, 0))


def sums(deal: Array, cell: Array, cells: int, values: Array, counts: Array = None) -> Array:
    """A column of sums for each cell. A row counts once, unless `counts` says otherwise."""
    if not len(deal):
        return np.zeros((7, cells))
    parts = np.rint(np.asarray(values, float) * _PARTS)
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


def _moments(sums: Array, alpha: float) -> tuple[Array, Array, Array, Array]:
    """The mean, its variance, the quantile to use, and whether the deals differed at all."""
    deals, count = sums[DEALS], np.maximum(sums[COUNT], 1)
    mean = sums[TOTAL] / count
    scatter = sums[TOTAL_SQUARED] - 2 * mean * sums[PRODUCT] + mean**2 * sums[COUNT_SQUARED]
    varies = (deals > 1) & (scatter > 1e-12 * sums[TOTAL_SQUARED])
    freedom = np.maximum(deals - 1, 1)
    variance = np.where(varies, scatter, 0) * deals / freedom / (count * _PARTS) ** 2
    quantile = np.where(varies, stdtrit(freedom, 1 - alpha / 2), ndtri(1 - alpha / 2))
    return mean / _PARTS, variance, quantile, varies


def shares(sums: Array, alpha: float = 0.05) -> pd.DataFrame:
    """Means of values from 0 to 1, with Wilson's interval on the effective sample size."""
    share, variance, z, varies = _moments(sums, alpha)
    # If every deal came out alike, the data cannot say that a deal is worth more than one game.
    size = np.where(varies, share * (1 - share) / np.where(varies, variance, 1), sums[DEALS])
    size = np.maximum(size, 1e-9)
    centre = (share + z**2 / (2 * size)) / (1 + z**2 / size)
    half = z * np.sqrt(share * (1 - share) / size + (z / (2 * size)) ** 2) / (1 + z**2 / size)
    return _frame(sums, share, (centre - half).clip(0, share), (centre + half).clip(share, 1))


def means(sums: Array, alpha: float = 0.05) -> pd.DataFrame:
    """Means of any values, with Student's interval."""
    mean, variance, quantile, varies = _moments(sums, alpha)
    among_rows = sums[VALUE_SQUARED] / np.maximum(sums[COUNT], 1) / _PARTS**2 - mean**2
    variance = np.where(varies, variance, among_rows.clip(0) / np.maximum(sums[DEALS], 1))
    half = quantile * np.sqrt(variance)
    return _frame(sums, mean, mean - half, mean + half)


def _frame(sums: Array, estimate: Array, low: Array, high: Array) -> pd.DataFrame:
    """Indexed by cell, and without the cells that have no data."""
    cells = np.flatnonzero(sums[COUNT])
    columns = {"estimate": estimate, "low": low, "high": high, "count": sums[COUNT].astype(int)}
    return pd.DataFrame({name: values[cells] for name, values in columns.items()}, index=cells)


def difference(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """`first - second` for the rows in both, by Newcombe's method for independent figures."""
    first, second = first.align(second, join="inner", axis=0)
    estimate = first.estimate - second.estimate
    below = np.hypot(first.estimate - first.low, second.high - second.estimate)
    above = np.hypot(first.high - first.estimate, second.estimate - second.low)
    return pd.DataFrame({"estimate": estimate, "low": estimate - below, "high": estimate + above})
