"""This module converts results to JSON values, flat DataFrames and CSV files."""

import csv
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from takamatsu.files import write_whole


def as_json(value: Any) -> Any:
    """Return `value` in JSON's own types, with None for whatever is not a finite number."""
    if isinstance(value, pd.DataFrame):
        value = value.to_dict("records")
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, Mapping):
        return {key: as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _as_text(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell


def write_csv(folder: Path, tables: Mapping[str, pd.DataFrame]) -> None:
    """Write each table to `folder` as NAME.csv.

    Text that a spreadsheet would run as a formula gets an apostrophe in front.
    """
    for name, table in tables.items():
        safe = table.copy().rename(columns=_as_text)
        for index in np.flatnonzero([not pd.api.types.is_numeric_dtype(t) for t in table.dtypes]):
            safe.isetitem(index, safe.iloc[:, index].astype(object).map(_as_text))
        text = safe.to_csv(index=False, lineterminator="\n")
        if "\r" in text:  # Readers take it for a line end, and pandas does not quote it by itself.
            text = safe.to_csv(index=False, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
        # Without a byte-order mark, Excel garbles whatever is not ASCII.
        write_whole(folder / f"{name}.csv", text if text.isascii() else "\ufeff" + text)


def write_records(folder: Path, lists: Mapping[str, list[dict[str, Any]]]) -> None:
    """Write each list of dicts to `folder` as NAME.csv, with nested values flattened."""
    write_csv(folder, as_tables(lists))


def as_tables(fields: Mapping[str, Any]) -> dict[str, pd.DataFrame]:
    """Return those fields that are DataFrames or non-empty lists of dicts, as flat DataFrames.

    A nested dict becomes more columns, and a nested list of dicts more rows.
    """
    tables = {}
    for name, value in fields.items():
        if isinstance(value, pd.DataFrame):
            tables[name] = value
        elif _is_rows(value) and value:
            flat = [part for row in value for part in _flattened(row)]
            tables[name] = pd.json_normalize(flat, sep="_")
    return tables


def _is_rows(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, Mapping) for item in value)


def _flattened(row: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Expand a dict that holds lists of dicts into one row for each inner dict.

    For example, `{"a": 1, "b": [{"c": 2}, {"c": 3}]}` gives `[{"a": 1, "c": 2}, {"a": 1, "c": 3}]`.
    A dict with no inner dicts gives one row.
    """
    outer = {key: value for key, value in row.items() if not _is_rows(value)}
    inner = [item for value in row.values() if _is_rows(value) for item in value]
    return [outer | item for item in inner] or [outer]
