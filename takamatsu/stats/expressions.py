"""The columns, expressions and Series that users give to `estimate` and `difference`."""

import inspect
import re
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from takamatsu.errors import InputError, quoted, suggest
from takamatsu.stats.sums import Array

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
    """Return the variables of the code that called this function's caller, for `@name`."""
    frame = inspect.stack(context=0)[2].frame
    return {**frame.f_globals, **frame.f_locals}


class Evaluator:
    """Turns what a user gives for a column into a value for each row of one frame."""

    def __init__(self, frame: pd.DataFrame, variables: Mapping[str, Any]) -> None:
        if not isinstance(frame, pd.DataFrame):
            kind = type(frame).__name__
            raise InputError(f"frame is a {kind}. Give a DataFrame, such as run.games.")
        self.frame = frame
        self._variables = variables

    def values(self, given: Any, argument: str) -> pd.Series:
        """Turn a column name, an expression or a Series into a named Series indexed from 0.

        `argument` is the parameter's name, for error messages.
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
        """Return whether each row lacks a number that the expression reads.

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
