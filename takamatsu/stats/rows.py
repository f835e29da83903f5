"""The plain data that results are made of."""

from typing import Any, TypedDict

Row = dict[str, Any]
"""A row of a table, by column. docs/python.md and docs/balance.md list the columns."""


class Interval(TypedDict):
    estimate: float
    low: float
    high: float
