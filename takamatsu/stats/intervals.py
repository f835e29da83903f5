"""This module computes means and proportions with confidence intervals, from running sums.

The sums come from `sums.py`, as an array with a column for each group of observations.
"""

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

_MADE_UP_DEALS = 4  # as many as Agresti and Coull add to a share


def _mean(sums: Array) -> Array:
    """Return the total divided by the count, for each column of `sums`.

    That is 60 times the true mean, since values are summed in sixtieths (`PARTS`).
    """
    return sums[TOTAL] / np.maximum(sums[COUNT], 1)


def _scatter(sums: Array) -> Array:
    """Return the sum of squared residuals for each column (group) of `sums`, or 0 if negligible.

    There is one residual for each deal (the games that share a shuffle): its total minus its count
    times the group's mean. Like the totals, it is in sixtieths.
    """
    mean = _mean(sums)
    scatter = sums[TOTAL_SQUARED] - 2 * mean * sums[PRODUCT] + mean**2 * sums[COUNT_SQUARED]
    varies = (sums[DEALS] > 1) & (scatter > 1e-12 * sums[TOTAL_SQUARED])
    return np.where(varies, scatter, 0)


def _moments(sums: Array, alpha: float) -> tuple[Array, Array, Array, Array]:
    """Return four arrays for confidence intervals, with an entry for each column of `sums`.

    They are: the mean; the variance of that mean; the two-sided critical value for `alpha`; and
    whether the results vary at all between deals (the independent shuffles).
    """
    scatter = _scatter(sums)
    varies = scatter > 0
    freedom = np.maximum(sums[DEALS] - 1, 1)
    variance = scatter * sums[DEALS] / freedom / (np.maximum(sums[COUNT], 1) * PARTS) ** 2
    quantile = np.where(varies, stdtrit(freedom, 1 - alpha / 2), ndtri(1 - alpha / 2))
    return _mean(sums) / PARTS, variance, quantile, varies


def shares(sums: Array, alpha: float = 0.05) -> pd.DataFrame:
    """Return a table of the proportion in each column (group) of `sums`, with a Wilson interval.

    The interval uses the effective sample size, since games that share a shuffle are correlated.
    """
    share, variance, z, varies = _moments(sums, alpha)
    # If every deal came out alike, the data cannot say that a deal is worth more than one game.
    size = np.where(varies, share * (1 - share) / np.where(varies, variance, 1), sums[DEALS])
    size = np.maximum(size, 1e-9)
    centre = (share + z**2 / (2 * size)) / (1 + z**2 / size)
    half = z * np.sqrt(share * (1 - share) / size + (z / (2 * size)) ** 2) / (1 + z**2 / size)
    return _frame(sums, share, (centre - half).clip(0, share), (centre + half).clip(share, 1))


def means(sums: Array, alpha: float = 0.05) -> pd.DataFrame:
    """Return a table of the mean of each column (group) of `sums`, with a Student's t interval.

    The interval is clustered by deal, since games that share a shuffle are correlated.
    """
    mean, variance, quantile, varies = _moments(sums, alpha)
    among_rows = sums[VALUE_SQUARED] / np.maximum(sums[COUNT], 1) / PARTS**2 - mean**2
    variance = np.where(varies, variance, among_rows.clip(0) / np.maximum(sums[DEALS], 1))
    half = quantile * np.sqrt(variance)
    return _frame(sums, mean, mean - half, mean + half)


def _frame(sums: Array, estimate: Array, low: Array, high: Array) -> pd.DataFrame:
    """Return a DataFrame of estimate, low, high and count, with a row for each column of `sums`.

    The counts are read from `sums`. Columns with a count of 0 get no row.
    """
    cells = np.flatnonzero(sums[COUNT])
    columns = {"estimate": estimate, "low": low, "high": high, "count": sums[COUNT].astype(int)}
    return pd.DataFrame({name: values[cells] for name, values in columns.items()}, index=cells)


def correlation_of(first: Array, second: Array, cross: Array) -> pd.Series:
    """Return each group's correlation between two means, from their `sums` and `cross_sums`."""
    mean = _mean(first)
    other_mean = _mean(second)
    totals, total_by_count, count_by_total, counts = cross
    covariance = totals - other_mean * total_by_count - mean * count_by_total
    covariance += mean * other_mean * counts
    spread = np.sqrt(_scatter(first) * _scatter(second))
    return pd.Series(np.divide(covariance, spread, out=np.zeros_like(spread), where=spread > 0))


def discounted(correlation: pd.Series, deals: Array) -> pd.Series:
    """Return the correlations, each positive one lowered by `4 / deals`, but not below 0.

    `deals` is each one's sample size. A small sample can show a perfect correlation by luck, which
    would give a difference an interval of no width. This is like Newcombe's continuity correction.
    """
    lowered = (correlation - _MADE_UP_DEALS / np.maximum(deals, 1)).clip(lower=0)
    return correlation.where(correlation <= 0, lowered)


def difference(
    first: pd.DataFrame, second: pd.DataFrame, correlation: float | pd.Series = 0.0
) -> pd.DataFrame:
    """Return `first - second` for the rows that both have, with intervals by Newcombe's method.

    `correlation` is that between the two estimates, if they are not independent.
    """

    def combined(one: pd.Series, other: pd.Series) -> pd.Series:
        return np.sqrt((one**2 + other**2 - 2 * correlation * one * other).clip(lower=0))

    first, second = first.align(second, join="inner", axis=0)
    correlation = pd.Series(correlation, index=first.index)
    estimate = first.estimate - second.estimate
    below = combined(first.estimate - first.low, second.high - second.estimate)
    above = combined(first.high - first.estimate, second.estimate - second.low)
    return pd.DataFrame({"estimate": estimate, "low": estimate - below, "high": estimate + above})
