"""The page of a sweep, as blocks. `keys` names the columns that say which cell a row is."""

from collections.abc import Iterator, Sequence
from functools import partial

import pandas as pd

from takamatsu.analysis.fairness import ALL_MEASURES
from takamatsu.analysis.sums import INTERVAL
from takamatsu.render.blocks import Block, Chart, Heading, Table, Text
from takamatsu.render.charts import curves, intervals, rows_height
from takamatsu.render.tournament import HOW_TO_READ
from takamatsu.render.words import figure, listed

_MOST_LINES, _MOST_DOTS, _MOST_ROWS, _MOST_EXCEPTIONS = 7, 80, 300, 6


def _where(row: pd.Series, keys: Sequence[str]) -> str:
    return ", ".join(
        str(row[k]) if k in ("variant", "strategies") else f"{k} = {row[k]}" for k in keys
    )


def _places(rows: pd.DataFrame, keys: Sequence[str]) -> list[str]:
    return [_where(row, keys) for _, row in rows.iterrows()]


def conclusion(results: pd.DataFrame, claims: pd.DataFrame, keys: list[str]) -> Iterator[Block]:
    yield Heading("Conclusion")
    for claim, rows in claims.groupby("claim", sort=False):
        yield _claim(claim, rows, keys)
    for measure, rows in results.groupby("measure", sort=False):
        least, most = rows.loc[rows.estimate.idxmin()], rows.loc[rows.estimate.idxmax()]
        title, is_share = ALL_MEASURES[measure]
        ends = [f"{figure(row, is_share)} with {_where(row, keys)}" for row in (least, most)]
        overlap = len(rows) > 1 and least.high >= most.low
        doubt = " That difference could be chance." if overlap else ""
        yield Text(f"{title}: from {ends[0]}, to {ends[1]}.{doubt}")


def _claim(claim: str, rows: pd.DataFrame, keys: list[str]) -> Text:
    text = f"{claim}. It holds in {(rows.verdict == 'holds').sum()} of {len(rows)} cells."
    tag = "holds"
    if places := _places(rows[rows.verdict == "fails"], keys):
        text, tag = f"{text} It fails with: {_some(places)}.", "depends"
    if places := _places(rows[rows.verdict == "undecided"], keys):
        text += f" The games cannot tell with: {_some(places)}."
        tag = "likely" if tag == "holds" else tag
    return Text(text, tag)


def _some(places: list[str]) -> str:
    more = len(places) - _MOST_EXCEPTIONS
    return "; ".join([*places[:_MOST_EXCEPTIONS], f"and {more} more"] if more > 0 else places)


def evidence(results: pd.DataFrame, keys: list[str]) -> Iterator[Block]:
    for measure, rows in results.groupby("measure", sort=False):
        title, is_share = ALL_MEASURES[measure]
        yield Heading(title)
        if chart := _as_lines(measure, rows, keys) or _as_dots(measure, rows, keys):
            yield chart
        if len(rows) <= _MOST_ROWS:
            cells = [[*map(str, row[keys]), figure(row, is_share)] for _, row in rows.iterrows()]
            yield Table([*keys, measure], cells, names=len(keys))
        else:
            yield Text(f"All {len(rows):,} cells are in results.csv.")


def _as_lines(measure: str, rows: pd.DataFrame, keys: list[str]) -> Chart | None:
    """Along the first key that is a number, if there is one and the lines are few."""
    across = next((key for key in keys if pd.api.types.is_numeric_dtype(rows[key])), None)
    others = [key for key in keys if key != across]
    names = [", ".join(map(str, row[others])) for _, row in rows.iterrows()]
    if across is None or len(set(names)) > _MOST_LINES:
        return None
    lines = dict(list(rows.set_index(across).groupby(pd.Index(names), sort=False)))
    about = ALL_MEASURES[measure]
    draw = partial(curves, title=about.title, lines=lines, across=across, percent=about.is_share)
    reading = f"Each line is one value of {listed(others)}. " if others else ""
    return Chart(measure, f"{reading}Bars are 95% intervals.", draw, 3.2)


def _as_dots(measure: str, rows: pd.DataFrame, keys: list[str]) -> Chart | None:
    """A row for each value of the first key, grouped by the others, if the rows are few."""
    if len(rows) > _MOST_DOTS:
        return None
    rows, about = rows.sort_values(keys[1:], kind="stable"), ALL_MEASURES[measure]
    groups = _places(rows, keys[1:]) if keys[1:] else None
    draw = partial(
        intervals,
        title=about.title,
        names=rows[keys[0]],
        figures=rows[INTERVAL],
        groups=groups,
        mark=("none", 0) if measure == "first_player_advantage" else None,
        form="{:.1%}" if about.is_share else "{:.1f}",
    )
    return Chart(measure, HOW_TO_READ, draw, rows_height(len(rows) + len(set(groups or ()))))
