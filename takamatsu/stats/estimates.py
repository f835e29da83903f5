"""This module estimates means and differences of means in a user's DataFrame, with intervals.

The intervals are clustered by deal, since games that share a shuffle are correlated.
"""

import inspect
import logging
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from takamatsu.errors import InputError, quoted, suggest
from takamatsu.stats import intervals
from takamatsu.stats.intervals import INTERVAL
from takamatsu.stats.sums import DEALS, Array, sums

log = logging.getLogger("takamatsu")

Column: TypeAlias = str | pd.Series
"""A column's name, an expression for `DataFrame.eval`, or a value for each row."""

_TOKENS = re.compile(
    r"""
    '[^']*' | "[^"]*" | [@.]\w+       # text, a variable or an attribute, which name no column
    | (?: `(?P<quoted>[^`]*)` | (?P<name>\w+) )
      (?P<handled> \.(?:isna|isnull|notna|notnull|fillna)\b )?
    """,
    re.VERBOSE,
)


def variables_of_caller() -> dict[str, Any]:
    """Return the variables of this function's caller's caller, for `@name` in an expression."""
    frame = inspect.stack(context=0)[2].frame
    return {**frame.f_globals, **frame.f_locals}


class Evaluator:
    """Evaluates a user's column name, expression or Series to a value for each row of a frame."""

    def __init__(self, frame: pd.DataFrame, variables: Mapping[str, Any]) -> None:
        if not isinstance(frame, pd.DataFrame):
            kind = type(frame).__name__
            raise InputError(f"frame is a {kind}. Give a DataFrame, such as run.games.")
        self.frame = frame
        self._variables = variables

    def values(self, given: Any, argument: str) -> pd.Series:
        """Turn a column name, an expression or a Series into a named Series indexed from 0.

        An expression's value is missing where it reads a missing number, unless it tests for that
        or fills it. `argument` is the parameter's name, for error messages.
        """
        if not isinstance(given, str):
            return self._by_row(given, getattr(given, "name", None) or argument, argument)
        if given in self.frame:
            return self._by_row(self._column(given), given, argument)
        is_unknown = self._lacks_a_number(given)
        try:
            result = self.frame.eval(given, local_dict=self._variables)
        except Exception as error:  # pandas raises whatever the expression does
            advice = suggest(given, map(str, self.frame.columns))
            raise InputError(f"{argument} is {quoted(given)}, but {error}. {advice}") from None
        values = self._by_row(result, given, argument)
        if not is_unknown.any():
            return values
        return (values.astype("boolean") if values.dtype == bool else values).mask(is_unknown)

    def _column(self, name: str) -> pd.Series:
        column = self.frame[name]
        if isinstance(column, pd.DataFrame):
            raise InputError(
                f"The frame has {column.shape[1]} columns named {quoted(name)}. To keep the first "
                "of each name: frame.loc[:, ~frame.columns.duplicated()]."
            )
        return column

    def _lacks_a_number(self, expression: str) -> Array:
        """Return a mask of the rows with NaN in a numeric column that the expression uses.

        pandas takes `NaN > 0` for false, which would count a face-down card as a bad one. A column
        is exempt if the expression itself asks whether it is missing, or fills it.
        """
        read = set[str]()
        handled = set[str]()
        for token in _TOKENS.finditer(expression):
            if name := token["quoted"] or token["name"]:
                (handled if token["handled"] else read).add(name)
        lacking = np.zeros(len(self.frame), bool)
        for name in sorted(read | handled):
            if name in self.frame:
                column = self._column(name)
                if is_numeric_dtype(column) and name not in handled:
                    lacking |= column.isna().to_numpy()
        return lacking

    def _by_row(self, values: Any, name: Any, argument: str) -> pd.Series:
        index = self.frame.index
        if isinstance(values, pd.Series) and not values.index.equals(index):
            is_aligned = values.index.is_unique and index.isin(values.index).all()
            values = values.loc[index] if is_aligned else None
        if np.shape(values) != (len(index),):
            raise InputError(
                f"{argument} does not give one value for each row of the frame. Give a column's "
                'name, an expression such as "gain > 0", or a Series with the index of the frame.'
            )
        return pd.Series(values, name=name).reset_index(drop=True)


def as_numbers(values: pd.Series, argument: str) -> Array:
    """Return the values as floats, with NaN for those that are missing.

    Raise an InputError that names `argument` if they are not numbers, or one is infinite.
    """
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


def estimate(
    frame: pd.DataFrame, column: Column, by: Column | list[Column] | None = None
) -> pd.DataFrame:
    """Return the mean of a column, with a 95% confidence interval.

    The interval allows for the correlation among rows of one deal (the same shuffle of cards and
    turn order).

    Args:
        frame: Any table with a `deal` column, such as `run.games` or `run.decisions()`.
        column: A column's name, an expression such as `"gain < best_gain"`, or a Series.
            Rows in which it is missing, or a number that the expression reads, are left out.
        by: What to group by, in the same forms, or a list of such.

    Returns:
        A row for each group, with `estimate`, `low`, `high`, and its `rows` and `deals`. Where
        the data are too few for an interval, `low` and `high` are NaN.

    >>> run = takamatsu.tournament(["greedy", "random"], players=2, games=40, seed=1)
    >>> table = takamatsu.estimate(run.games, "score > 25", by="strategy")
    >>> list(table.columns), list(table.deals)
    (['strategy', 'estimate', 'low', 'high', 'rows', 'deals'], [20, 20])
    """
    sample = _sample_of(Evaluator(frame, variables_of_caller()), column, by)
    means = sample.means(sample.is_known)
    return sample.table(means, f"Mean of {sample.name}", is_difference=False)


def difference(
    frame: pd.DataFrame, column: Column, between: Column, by: Column | list[Column] | None = None
) -> pd.DataFrame:
    """Return a column's mean where `between` holds, less its mean where it does not.

    The 95% interval allows for the correlation among rows of one deal (the same shuffle of cards
    and turn order), also where they fall on different sides of `between`.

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
    evaluator = Evaluator(frame, variables_of_caller())
    sample = _sample_of(evaluator, column, by)
    condition = evaluator.values(between, "between")
    holds = as_numbers(condition, "between")
    if not np.isin(holds[~np.isnan(holds)], (0, 1)).all():
        raise InputError(
            f"between is {quoted(condition.name)}, which is not just true or false. "
            f"Give a condition, such as {quoted(f'{condition.name} > 0')}."
        )
    sides = [sample.is_known & (holds == value) for value in (1, 0)]
    first, second = (sample.means(rows) for rows in sides)
    residuals = (sample.residuals(rows, m.estimate) for rows, m in zip(sides, (first, second)))
    counts = np.minimum(first[["rows", "deals"]], second[["rows", "deals"]])
    correlation = _correlation(*residuals).reindex(first.index)
    if sample.is_discrete:
        correlation = intervals.discounted(correlation, counts.deals)
    figures = intervals.difference(first, second, correlation)
    # Sides that differ by the same amount in every deal say nothing of how that amount varies.
    is_flat = figures.high - figures.low < 1e-6 * (first.high - first.low)
    figures.loc[is_flat, ["low", "high"]] = np.nan
    title = f"Difference in {sample.name} where {condition.name}"
    return sample.table(figures.join(counts), title, is_difference=True)


@dataclass(frozen=True)
class _Sample:
    """One column's values, prepared for computing a mean and interval for each group-by group.

    `group` and `deal` number each row's group and its game's shuffle, from 0.
    """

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

    @property
    def is_discrete(self) -> bool:
        """Return whether the values are all from 0 to 1, or all whole, so that ties are common."""
        return self.is_share or not (self.values % 1 > 0).any()

    def means(self, rows: Array) -> pd.DataFrame:
        """Return a row for each group-by group, with the mean of its values and a 95% interval.

        Only values where the mask `rows` is true count. The result's columns `rows` and `deals`
        (distinct shuffles) say how much data is behind each mean.
        """
        values = self.values[rows]
        group = self.group[rows]
        groups = len(self.keys)
        method: Callable[[Array], pd.DataFrame] = intervals.shares
        origin = np.zeros(groups)
        if not self.is_share:
            # Sums of squares lose their digits far from 0, so measure from a value of the group.
            method = intervals.means
            origin[group] = values
        totals = sums(self.deal[rows], group, groups, values - origin[group], rounded=False)
        table = method(totals).reindex(range(groups))
        has_spread = (totals[DEALS] > 1) & (table.low < table.high)
        table.loc[~has_spread, ["low", "high"]] = np.nan
        counts = {"rows": table["count"].fillna(0).astype(int), "deals": totals[DEALS].astype(int)}
        return table[INTERVAL].add(origin, axis=0).assign(**counts)

    def residuals(self, rows: Array, means: pd.Series) -> pd.Series:
        """Return the sum of `value - mean` for each pair of group-by group and deal (shuffle).

        `means` has each group's mean. Only values where the mask `rows` is true count.
        """
        group = self.group[rows]
        distances = pd.Series(self.values[rows] - means.to_numpy()[group])
        return distances.groupby([group, self.deal[rows]]).sum()

    def table(self, figures: pd.DataFrame, title: str, is_difference: bool) -> pd.DataFrame:
        """Return the result of `estimate` or `difference`: the group-by columns, then `figures`.

        `figures` has each group's estimate and interval. `title` and `is_difference` go into the
        table's `attrs`, for charts. A warning is logged if some row has no interval.
        """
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
    """Return the correlation between two Series of residuals, for each group.

    Both are indexed by group and deal (shuffle). A residual that only one has is 0 in the other.
    """
    a, b = first.align(second, fill_value=0.0)
    products = pd.DataFrame({"ab": a * b, "aa": a * a, "bb": b * b}).groupby(level=0).sum()
    return (products.ab / np.sqrt(products.aa) / np.sqrt(products.bb)).fillna(0.0)


def _sample_of(evaluator: Evaluator, column: Column, by: Column | list[Column] | None) -> _Sample:
    frame = evaluator.frame
    deals = evaluator.values("deal", "deal") if "deal" in frame else None
    if deals is None or deals.isna().any():
        raise InputError(
            "Each row of the frame needs its deal, in a column of that name. Games of one deal "
            "are alike, so an interval without it would be too narrow. To add it: "
            'frame.merge(run.games[["game", "deal"]].drop_duplicates()).'
        )
    if frame.empty:
        raise InputError("The frame has no rows. Check the filter that made it.")
    values = evaluator.values(column, "column")
    group = np.zeros(len(frame), int)
    keys = pd.DataFrame(index=[0])
    if groupers := _as_list(by):
        columns = [evaluator.values(grouper, "by") for grouper in groupers]
        grouped = values.groupby(columns, observed=True, dropna=False)
        group = grouped.ngroup().to_numpy()
        keys = pd.DataFrame(index=grouped.size().index).reset_index(allow_duplicates=True)
    deal = pd.factorize(deals)[0]
    return _Sample(str(values.name), as_numbers(values, "column"), deal, group, keys)


def _as_list(by: Column | list[Column] | None) -> list[Column]:
    if by is None:
        return []
    return list(by) if isinstance(by, list | tuple) else [by]
