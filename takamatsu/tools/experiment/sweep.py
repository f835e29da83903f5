"""A sweep plays every combination of some values, and shows the measures of each on a page.

Throughout, `keys` names the columns that hold the varied values, which identify a combination.
"""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, product
from pathlib import Path
from typing import Any

import pandas as pd

from takamatsu.errors import InputError
from takamatsu.pages.blocks import Block, Chart, Heading, Table, Text
from takamatsu.pages.charts import curves, intervals, rows_height
from takamatsu.pages.sections import HOW_TO_READ
from takamatsu.pages.words import counted, figure, listed
from takamatsu.schema import dotted
from takamatsu.stats.figures import ALL_MEASURES, About, all_measures
from takamatsu.stats.intervals import INTERVAL
from takamatsu.tools.experiment.claims import not_measured, overall_verdict
from takamatsu.tools.experiment.design import MAX_CELLS, Design, Setup
from takamatsu.tools.experiment.study import COUNTS, GamesRequest, Outcome, Study

_GAMES = 24_000
_DEFAULT_MEASURES = ("first_player_advantage", "mean_rounds")

_NAMED = ("variant", "strategies")  # keys whose values speak for themselves
_MOST_LINES = 7
_MOST_DOTS = 80
_MOST_ROWS = 300
_MOST_EXCEPTIONS = 6


def _as_cell(value: Any) -> Any:
    if isinstance(value, list | dict | bool):
        return json.dumps(value, ensure_ascii=False, default=str)
    return value


class Sweep:
    """An experiment that plays every combination of the values in its file's `[vary]` table.

    If the file has `[variants]` (named sets of rule changes), each is played with every
    combination.
    """

    def __init__(self, design: Design) -> None:
        self.file = design.file
        axes = design.axes
        for axis in axes:
            if isinstance(axis.given, str):
                line = f'vary.{axis.key[0]} = "{axis.given}"'
                raise InputError(f"{design.path}: {line} is for rebalance. List what to try.")
        starts = {name: design.variant(name) for name in self.file.variants} or {"": design.base}
        if len(starts) * math.prod(len(axis.values) for axis in axes) > MAX_CELLS:
            raise InputError(
                f"{design.path}: vary makes over {MAX_CELLS:,} cells. Try fewer values."
            )
        varied = [dotted(axis.key) for axis in axes]
        self.keys = ["variant", *varied] if self.file.variants else varied
        self.points: list[list[Any]] = []
        self.setups: list[Setup] = []
        for name, values in product(starts, product(*(axis.values for axis in axes))):
            point = [*map(_as_cell, values)]
            self.points.append([name, *point] if self.file.variants else point)
            self.setups.append(design.setup({a.key: v for a, v in zip(axes, values)}, starts[name]))
        self.claims = design.claims
        claimed = [claim.measure for claim in self.claims.values()]
        self.measures = [*dict.fromkeys([*self.file.measures, *claimed] or _DEFAULT_MEASURES)]

    def _games(self, setup: Setup) -> int:
        games = self.file.games or _GAMES
        return games if setup.is_quick else min(games, self.file.strong_games or games)

    def run(self, study: Study, folder: Path) -> Outcome:
        rows = []
        verdicts: dict[str, list[list[Any]]] = {text: [] for text in self.claims}
        tallies = study.measure(
            [GamesRequest(s, self._games(s), self.measures) for s in self.setups]
        )
        for point, setup, tally in zip(self.points, self.setups, tallies):
            figures = all_measures(tally, setup.players, self.file.seconds_per_move)
            figures = figures.reindex(self.measures)
            counts = [int(tally[key]) for key in COUNTS]
            rows += [[*point, *row, *counts] for row in figures.itertuples()]
            for text, claim in self.claims.items():
                if claim.applies_to(setup.players, setup.style):
                    _, low, high = figures.loc[claim.measure]
                    verdicts[text].append([*point, text, claim.verdict(low, high)])
        results = pd.DataFrame(rows, columns=[*self.keys, "measure", *INTERVAL, *COUNTS])
        claims = pd.DataFrame(chain(*verdicts.values()), columns=[*self.keys, "claim", "verdict"])
        names = list(dict.fromkeys(e.label for setup in self.setups for e in setup.entrants))
        return Outcome(
            list(_conclusion(results, self._gaps(), claims, self.keys, names)),
            list(_evidence(results, self.keys)),
            {"results": results, **({"claims": claims} if verdicts else {})},
            tallies,
        )

    def _gaps(self) -> dict[str, list[str]]:
        """Return, for each claim, the player counts and styles that it names but no cell has."""
        gaps = {}
        for text, claim in self.claims.items():
            judged = [s for s in self.setups if claim.applies_to(s.players, s.style)]
            cells = [{"players": setup.players, "style": setup.style} for setup in judged]
            gaps[text] = not_measured(claim, cells)
        return gaps


def _where(row: pd.Series, keys: Sequence[str]) -> str:
    return ", ".join(str(row[k]) if k in _NAMED else f"{k} = {row[k]}" for k in keys)


def _cell_names(rows: pd.DataFrame, keys: Sequence[str]) -> list[str]:
    return [_where(row, keys) for _, row in rows.iterrows()]


def _conclusion(
    results: pd.DataFrame,
    gaps: Mapping[str, list[str]],
    verdicts: pd.DataFrame,
    keys: list[str],
    strategies: list[str],
) -> Iterator[Block]:
    yield Heading("Conclusion")
    for claim, lacking in gaps.items():
        yield _claim(claim, verdicts[verdicts.claim == claim], keys, strategies, lacking)
    if "variant" in keys and results.variant.nunique() > 1 and len(results) <= _MOST_ROWS:
        yield from _what_variants_do(results, [key for key in keys if key != "variant"])
    else:
        for measure, rows in results.groupby("measure", sort=False):
            yield _extremes(measure, rows, keys)


def _what_variants_do(results: pd.DataFrame, other_keys: list[str]) -> Iterator[Block]:
    """Yield tables that compare a sweep's rule variants: a row for each, and a column per measure.

    There is one table for each combination of the other varied settings, named by `other_keys`.
    """
    yield Text(
        f'What each variant does: ↑ is surely more than with "{results.variant.iloc[0]}", '
        "and ↓ surely less. Each figure has its 95% interval, and biases and gains are in points."
    )
    for cell, rows in results.groupby(pd.Index(_cell_names(results, other_keys)), sort=False):
        firsts = rows.drop_duplicates("measure").set_index("measure")
        table = [
            [variant, *(_beside(row, firsts.loc[row.measure]) for _, row in cells.iterrows())]
            for variant, cells in rows.groupby("variant", sort=False)
        ]
        yield Table([cell or "Variant", *(name.replace("_", " ") for name in firsts.index)], table)


def _beside(row: pd.Series, first: pd.Series) -> str:
    if pd.isna(row.estimate):
        return "no data"
    arrow = "↑ " if row.low > first.high else "↓ " if row.high < first.low else ""
    return arrow + figure(row, ALL_MEASURES[row.measure].unit).removesuffix(" points")


def _extremes(measure: str, rows: pd.DataFrame, keys: list[str]) -> Text:
    title, unit = ALL_MEASURES[measure]
    known = rows[rows.estimate.notna()]
    lacking = _cell_names(rows[rows.estimate.isna()], keys)
    if known.empty:
        return Text(f"{title}: no game gave any data.")
    least = known.loc[known.estimate.idxmin()]
    most = known.loc[known.estimate.idxmax()]
    if least.estimate == most.estimate:
        text = f"{title}: {figure(least, unit)} with {_some(_cell_names(known, keys))}."
    else:
        ends = [f"{figure(row, unit)} with {_where(row, keys)}" for row in (least, most)]
        doubt = " That difference could be chance." if least.high >= most.low else ""
        text = f"{title}: from {ends[0]}, to {ends[1]}.{doubt}"
    return Text(f"{text} No game gave any data with: {_some(lacking)}." if lacking else text)


def _claim(
    claim: str, rows: pd.DataFrame, keys: list[str], strategies: list[str], lacking: list[str]
) -> Text:
    holds, fails, undecided = (
        _cell_names(rows[rows.verdict == verdict], keys)
        for verdict in ("holds", "fails", "undecided")
    )
    text = f"{claim}. It holds in {len(holds)} of {counted(len(rows), 'cell')}."
    text += f" They were played by {listed(strategies)}."
    if fails:
        text += f" It fails with: {_some(fails)}."
    if undecided:
        text += f" The games cannot tell with: {_some(undecided)}."
    if lacking:
        text += f" Not measured: {listed(lacking)}."
    return Text(text, overall_verdict([*rows.verdict, *["undecided"] * len(lacking)]))


def _some(names: list[str]) -> str:
    more = len(names) - _MOST_EXCEPTIONS
    return "; ".join([*names[:_MOST_EXCEPTIONS], f"and {more} more"] if more > 0 else names)


def _evidence(results: pd.DataFrame, keys: list[str]) -> Iterator[Block]:
    for measure, rows in results.groupby("measure", sort=False):
        title, unit = ALL_MEASURES[measure]
        yield Heading(title)
        if len(known := rows[rows.estimate.notna()]):
            if unit == "points":
                known = known.assign(**(100 * known[INTERVAL]))
            chart = _as_lines(measure, known, keys) or _as_dots(measure, known, keys)
            if chart:
                yield chart
        if len(rows) <= _MOST_ROWS:
            cells = [[*map(str, row[keys]), figure(row, unit)] for _, row in rows.iterrows()]
            yield Table([*keys, measure], cells, names=len(keys))
        else:
            yield Text(f"All {len(rows):,} cells are in results.csv.")


def _chart_title(about: About) -> str:
    return f"{about.title}, in points" if about.unit == "points" else about.title


def _as_lines(measure: str, rows: pd.DataFrame, keys: list[str]) -> Chart | None:
    """Return a line chart of a measure against the first numeric key.

    Return None if no key is numeric, or if there would be too many lines.
    """
    across = next((key for key in keys if pd.api.types.is_numeric_dtype(rows[key])), None)
    others = [key for key in keys if key != across]
    # There is room beside a line for the last word of one key.
    names = [", ".join(map(str, row[others])) for _, row in rows.iterrows()]
    if len(others) == 1 and others[0] not in _NAMED:
        names = [f"{others[0].rpartition('.')[2]} = {name}" for name in names]
    if across is None or len(set(names)) > _MOST_LINES:
        return None
    lines = rows.set_index(across).groupby(pd.Index(names), sort=False)
    about = ALL_MEASURES[measure]
    ordered = {name: line.sort_index() for name, line in lines}
    draw = partial(
        curves,
        title=_chart_title(about),
        lines=ordered,
        across=across,
        percent=about.unit == "share",
        to_scale=True,
    )
    reading = f"Each line is one value of {listed(others)}. " if others else ""
    return Chart(measure, f"{reading}Bars are 95% intervals.", draw, 3.2)


def _as_dots(measure: str, rows: pd.DataFrame, keys: list[str]) -> Chart | None:
    """Return a chart with a dot and an interval for each row, or None if there are too many."""
    if len(rows) > _MOST_DOTS:
        return None
    group, _ = pd.factorize(pd.Series(_cell_names(rows, keys[1:])))
    rows = rows.iloc[group.argsort(kind="stable")]
    about = ALL_MEASURES[measure]
    groups = _cell_names(rows, keys[1:]) if keys[1:] else None
    draw = partial(
        intervals,
        title=_chart_title(about),
        names=rows[keys[0]],
        figures=rows[INTERVAL],
        groups=groups,
        mark=("none", 0) if measure == "first_player_advantage" else None,
        form="{:.1%}" if about.unit == "share" else "{:.1f}",
    )
    return Chart(measure, HOW_TO_READ, draw, rows_height(len(rows) + len(set(groups or ()))))
