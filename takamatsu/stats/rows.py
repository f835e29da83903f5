"""The types of the tools' JSON results, whose table rows and estimates are plain dicts."""

from collections.abc import Iterable, Mapping
from typing import Any, TypedDict, TypeVar

R = TypeVar("R", bound=Mapping[str, Any])
Row = dict[str, Any]
"""A row of a table, by column. docs/python.md and docs/balance.md list the columns."""


class Interval(TypedDict):
    estimate: float
    low: float
    high: float


def select(rows: Iterable[R], **wanted: object) -> list[R]:
    """Return the rows whose columns have the values that the keyword arguments give."""
    return [row for row in rows if all(row[key] == value for key, value in wanted.items())]
