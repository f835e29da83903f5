"""Means and differences of any column of a user's frame, with the deal as the unit."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from takamatsu.errors import InputError, quoted, suggest
from takamatsu.stats import intervals
from takamatsu.stats.intervals import INTERVAL
from takamatsu.stats.sums import DEALS, Array, sums

log = logging.getLogger("takamatsu")

Column: TypeAlias = str | pd.Series
"""A column's name, an expression for `DataFrame.eval`, or a value for each row."""


def estimate(
    frame: pd.DataFrame, column: Column, by: Column | list[Column] | None = None
) -> pd.DataFrame:
    """Return the mean of a column, with a 95% interval that takes the deal as the unit.

    Args:
        frame: Any table with a `deal` column, such as `run.games` or `run.decisions()`.
        column: A column's name, an expression such as `"gain < best_gain"`, or a Series.
            Rows in which it is missing are left out.
        by: What to group by, in the same forms, or a list of such.

    Returns:
        A row for each group, with `estimate`, `low`, `high`, and its `rows` and `deals`. Where
        the data are too few for an interval, `low` and `high` are NaN.

    >>> run = takamatsu.tournament(["greedy", "random"], players=2, games=40, seed=1)
    >>> table = takamatsu.estimate(run.games, "score > 25", by="strategy")
    >>> list(table.columns), list(table.deals)
    (['strategy', 'estimate', 'low', 'high', 'rows', 'deals'], [20, 20])
    """
    sample = _sample_of(frame, column, by)
    means = sample.means(sample.is_known)
    return sample.table(means, f"Mean of {sample.name}", is_difference=False)


def difference(
    frame: pd.DataFrame, column: Column, between: Column, by: Column | list[Column] | None = None
) -> pd.DataFrame:
    """Return a column's mean where `between` holds, less its mean where it does not.

    The 95% interval takes the deal as the unit, and allows for the deals that both sides share.

    Args:
        frame: Any table with a `deal` column, such as `run.games` or `run.decisions()`.
        column: A column's name, an expression such as `"gain < best_gain"`, or a Series.
        between: True or False for each row, in the same forms. Rows in which this or `column`
            is missing are left out.
        by: What to group by, in the same forms, or a list of such.

    Returns:
        A table like that of `estimate`. Its `rows` and `deals` are those of the smaller side.

    >>> run = takamatsu.tournament(["greedy", "random"], players=2, games=40, seed=1)
    >>> table = takamatsu.difference(run.games, "win", between="strategy == 'greedy'")
    >>> bool(table.low[0] > 0)
    True
    """
    sample, condition = _sample_of(frame, column, by), _evaluated(frame, between, "between")
    holds = _as_numbers(condition, "between")
    if not np.isin(holds[~np.isnan(holds)], (0, 1)).all():
        raise InputError(
            f"between is {quoted(condition.name)}, which is not just true or false. "
            f"Give a condition, such as {quoted(f'{condition.name} > 0')}."
        )
    sides = [sample.is_known & (holds == value) for value in (1, 0)]
    first, second = (sample.means(rows) for rows in sides)
    residuals = (sample.residuals(rows, m.estimate) for rows, m in zip(sides, (first, second)))
    figures = intervals.difference(first, second, _correlation(*residuals).reindex(first.index))
    counts = np.minimum(first[["rows", "deals"]], second[["rows", "deals"]])
    title = f"Difference in {sample.name} where {condition.name}"
    return sample.table(figures.join(counts), title, is_difference=True)


@dataclass(frozen=True)
class _Sample:
    """A frame's values. Its deals and groups are numbered from 0."""

    name: str
    values: Array
    deal: Array
    group: Array
    keys: pd.DataFrame  # a row for each group

    @property
    def is_known(self) -> Array:
        return ~np.isnan(self.values)

    @property
    def is_share(self) -> bool:
        return not ((self.values < 0) | (self.values > 1)).any()

    def means(self, rows: Array) -> pd.DataFrame:
        """Return each group's mean over these rows, with its interval and its counts."""
        values, group, groups = self.values[rows], self.group[rows], len(self.keys)
        method: Callable[[Array], pd.DataFrame] = intervals.shares
        origin = np.zeros(groups)
        if not self.is_share:
            # Sums of squares lose their digits far from 0, so measure from a value of the group.
            method, origin[group] = intervals.means, values
        totals = sums(self.deal[rows], group, groups, values - origin[group], rounded=False)
        table = method(totals).reindex(range(groups))
        has_spread = (totals[DEALS] > 1) & (table.low < table.high)
        table.loc[~has_spread, ["low", "high"]] = np.nan
        counts = {"rows": table["count"].fillna(0).astype(int), "deals": totals[DEALS].astype(int)}
        return table[INTERVAL].add(origin, axis=0).assign(**counts)

    def residuals(self, rows: Array, means: pd.Series) -> pd.Series:
        """Return, by group and deal, the sum of these rows' distances from their group's mean."""
        group = self.group[rows]
        distances = pd.Series(self.values[rows] - means.to_numpy()[group])
        return distances.groupby([group, self.deal[rows]]).sum()

    def table(self, figures: pd.DataFrame, title: str, is_difference: bool) -> pd.DataFrame:
        """Return the figures beside their groups, with what a chart needs to know in `attrs`."""
        if lacking := int(figures.low.isna().sum()):
            log.warning(
                "%s: %s of %s figures have no interval. One needs rows from two deals or more, "
                "with values that differ.",
                *(title, lacking, len(figures)),
            )
        keys = self.keys.rename(columns={name: f"by {name}" for name in figures})
        table = pd.concat([keys, figures], axis=1)
        table.attrs = {"title": title, "is_share": self.is_share, "is_difference": is_difference}
        return table


def _correlation(first: pd.Series, second: pd.Series) -> pd.Series:
    """Return each group's correlation between two means, from their residuals by deal."""
    a, b = first.align(second, fill_value=0.0)
    products = pd.DataFrame({"ab": a * b, "aa": a * a, "bb": b * b}).groupby(level=0).sum()
    return (products.ab / np.sqrt(products.aa) / np.sqrt(products.bb)).fillna(0.0)


def _sample_of(frame: pd.DataFrame, column: Column, by: Column | list[Column] | None) -> _Sample:
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"frame is a {type(frame).__name__}. Give a DataFrame, such as run.games.")
    if "deal" not in frame or frame["deal"].isna().any():
        raise InputError(
            "Each row of the frame needs its deal, in a column of that name. Games of one deal "
            "are alike, so an interval without it would be too narrow. To add it: "
            'frame.merge(run.games[["game", "deal"]].drop_duplicates()).'
        )
    if frame.empty:
        raise InputError("The frame has no rows. Check the filter that made it.")
    values = _evaluated(frame, column, "column")
    group, keys = np.zeros(len(frame), int), pd.DataFrame(index=[0])
    if groupers := [] if by is None else list(by) if isinstance(by, list | tuple) else [by]:
        columns = [_evaluated(frame, grouper, "by") for grouper in groupers]
        grouped = values.groupby(columns, observed=True, dropna=False)
        group, index = grouped.ngroup().to_numpy(), grouped.size().index
        keys = pd.DataFrame(index=index).reset_index(allow_duplicates=True)
    deal = pd.factorize(frame["deal"])[0]
    return _Sample(str(values.name), _as_numbers(values, "column"), deal, group, keys)


def _evaluated(frame: pd.DataFrame, given: Any, argument: str) -> pd.Series:
    """Return what an argument stands for, as a named Series whose rows are numbered from 0."""
    if isinstance(given, str):
        try:
            values = frame[given] if given in frame else frame.eval(given)
        except Exception as error:  # pandas raises whatever the expression does
            advice = suggest(given, map(str, frame.columns))
            raise InputError(f"{argument} is {quoted(given)}, but {error}. {advice}") from None
        name = given
    else:
        values, name = given, getattr(given, "name", None) or argument
    if isinstance(values, pd.Series) and not values.index.equals(frame.index):
        is_aligned = values.index.is_unique and frame.index.isin(values.index).all()
        values = values.loc[frame.index] if is_aligned else None
    if np.shape(values) != (len(frame),):
        raise InputError(
            f"{argument} does not give one value for each row of the frame. Give a column's name, "
            'an expression such as "gain > 0", or a Series with the index of the frame.'
        )
    return pd.Series(values, name=name).reset_index(drop=True)


def _as_numbers(values: pd.Series, argument: str) -> Array:
    """Return the values as floats, with NaN for those that are missing."""
    try:
        numbers = values.astype("Float64").to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError):
        example = quoted(f"{values.name} == {str(values.iloc[0])!r}")
        raise InputError(
            f"{argument} is {quoted(values.name)}, which does not hold numbers. "
            f"Give a condition, such as {example}."
        ) from None
    if np.isinf(numbers).any():
        raise InputError(
            f"{argument} is {quoted(values.name)}, which is infinite in some rows. "
            "Look for a division by zero."
        )
    return numbers
