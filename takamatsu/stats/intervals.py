"""Means and shares with their intervals, from the sums of `sums.py`."""

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from takamatsu.stats.sums import (
    COUNT,
    COUNT_SQUARED,
    DEALS,
    PARTS,
    PRODUCT,
    TOTAL,
    TOTAL_SQUARED,
    VALUE_SQUARED,
    Array,
)

INTERVAL = ["estimate", "low", "high"]
"""The columns of every table of figures."""


def _moments(sums: Array, alpha: float) -> tuple[Array, Array, Array, Array]:
    """Return the mean, its variance, the quantile to use, and whether the deals differed at all."""
    deals, count = sums[DEALS], np.maximum(sums[COUNT], 1)
    mean = sums[TOTAL] / count
    scatter = sums[TOTAL_SQUARED] - 2 * mean * sums[PRODUCT] + mean**2 * sums[COUNT_SQUARED]
    varies = (deals > 1) & (scatter > 1e-12 * sums[TOTAL_SQUARED])
    freedom = np.maximum(deals - 1, 1)
    variance = np.where(varies, scatter, 0) * deals / freedom / (count * PARTS) ** 2
    quantile = np.where(varies, stdtrit(freedom, 1 - alpha / 2), ndtri(1 - alpha / 2))
    return mean / PARTS, variance, quantile, varies


def shares(sums: Array, alpha: float = 0.05) -> pd.DataFrame:
    """Return means of values from 0 to 1, with Wilson's interval on the effective sample size."""
    share, variance, z, varies = _moments(sums, alpha)
    # If every deal came out alike, the data cannot say that a deal is worth more than one game.
    size = np.where(varies, share * (1 - share) / np.where(varies, variance, 1), sums[DEALS])
    size = np.maximum(size, 1e-9)
    centre = (share + z**2 / (2 * size)) / (1 + z**2 / size)
    half = z * np.sqrt(share * (1 - share) / size + (z / (2 * size)) ** 2) / (1 + z**2 / size)
    return _frame(sums, share, (centre - half).clip(0, share), (centre + half).clip(share, 1))


def means(sums: Array, alpha: float = 0.05) -> pd.DataFrame:
    """Return means of any values, with Student's interval."""
    mean, variance, quantile, varies = _moments(sums, alpha)
    among_rows = sums[VALUE_SQUARED] / np.maximum(sums[COUNT], 1) / PARTS**2 - mean**2
    variance = np.where(varies, variance, among_rows.clip(0) / np.maximum(sums[DEALS], 1))
    half = quantile * np.sqrt(variance)
    return _frame(sums, mean, mean - half, mean + half)


def _frame(sums: Array, estimate: Array, low: Array, high: Array) -> pd.DataFrame:
    """Return the figures as a table indexed by cell, without the cells that have no data."""
    cells = np.flatnonzero(sums[COUNT])
    columns = {"estimate": estimate, "low": low, "high": high, "count": sums[COUNT].astype(int)}
    return pd.DataFrame({name: values[cells] for name, values in columns.items()}, index=cells)


def difference(
    first: pd.DataFrame, second: pd.DataFrame, correlation: float | pd.Series = 0.0
) -> pd.DataFrame:
    """Return `first - second` for common rows, by Newcombe's method.

    `correlation` is that between the two estimates, if they are not independent.
    """

    def combined(one: pd.Series, other: pd.Series) -> pd.Series:
        return np.sqrt((one**2 + other**2 - 2 * correlation * one * other).clip(lower=0))

    first, second = first.align(second, join="inner", axis=0)
    estimate = first.estimate - second.estimate
    below = combined(first.estimate - first.low, second.high - second.estimate)
    above = combined(first.high - first.estimate, second.estimate - second.low)
    return pd.DataFrame({"estimate": estimate, "low": estimate - below, "high": estimate + above})
