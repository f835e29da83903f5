"""Charts of a run's results and of your estimates.

Each function draws on the matplotlib Axes `ax`, or on a new figure, and returns the Axes.
"""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from takamatsu.errors import InputError
from takamatsu.pages.blocks import Chart
from takamatsu.pages.charts import GREY, WIDTH, curves, intervals, rows_height
from takamatsu.pages.sections import HOW_TO_READ
from takamatsu.stats.intervals import INTERVAL
from takamatsu.tools.tournament import page as tournament
from takamatsu.tools.tournament.run import Run

__all__ = ["colours", "estimates", "matchups", "ratings", "seats", "win_rates"]

_MOST_ROWS = 200
_FEWEST_STEPS = 6  # for a curve. Fewer numbers, such as seats, read better as rows.


def win_rates(run: Run, ax: Axes | None = None) -> Axes:
    """Draw each strategy's win rate, with its confidence interval and a line at an equal share.

    Args:
        run: A tournament's results.
        ax: Where to draw. By default on a new figure.

    >>> run = takamatsu.tournament(games=8)
    >>> takamatsu.charts.win_rates(run).figure.savefig("win_rates.png")
    """
    return _draw("win_rates", run, ax)


def seats(run: Run, ax: Axes | None = None) -> Axes:
    """Draw each seat's win rate, with its confidence interval and a line at an equal share.

    Args:
        run: A tournament's results.
        ax: Where to draw. By default on a new figure.

    >>> run = takamatsu.tournament(games=8)
    >>> takamatsu.charts.seats(run).figure.savefig("seats.png")
    """
    return _draw("seats", run, ax)


def colours(run: Run, ax: Axes | None = None) -> Axes:
    """Draw each colour's win rate, with its confidence interval and a line at an equal share.

    Args:
        run: A tournament's results.
        ax: Where to draw. By default on a new figure.

    >>> run = takamatsu.tournament(games=8)
    >>> takamatsu.charts.colours(run).figure.savefig("colours.png")
    """
    return _draw("colours", run, ax)


def ratings(run: Run, ax: Axes | None = None) -> Axes:
    """Draw each strategy's rating, with its interval.

    Args:
        run: A tournament's results.
        ax: Where to draw. By default on a new figure.

    >>> run = takamatsu.tournament(games=8)
    >>> takamatsu.charts.ratings(run).figure.savefig("ratings.png")
    """
    return _draw("ratings", run, ax)


def matchups(run: Run, ax: Axes | None = None) -> Axes:
    """Draw a heat map of how often each strategy finishes above each other.

    Args:
        run: A tournament's results.
        ax: Where to draw. By default on a new figure.

    >>> run = takamatsu.tournament(games=8)
    >>> takamatsu.charts.matchups(run).figure.savefig("matchups.png")
    """
    return _draw("matchups", run, ax)


def estimates(table: pd.DataFrame, ax: Axes | None = None, title: str | None = None) -> Axes:
    """Draw each estimate in `table` with its confidence interval, one to a row.

    If the last grouping column holds six or more different numbers and none is missing, draw curves
    over it instead.

    Args:
        table: What `takamatsu.estimate`, `difference` or `what_if` returns, or some of its rows.
        ax: Where to draw. By default on a new figure.
        title: By default it says what was estimated.

    >>> run = takamatsu.tournament(games=8)
    >>> table = takamatsu.estimate(run.games, "score", by="strategy")
    >>> takamatsu.charts.estimates(table).figure.savefig("scores.png")
    """
    return _show(estimates_chart(table, title), ax)


def _draw(name: str, run: Run, ax: Axes | None) -> Axes:
    return _show(tournament.charts(run.summary())[name], ax)


def _show(chart: Chart, ax: Axes | None) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=(WIDTH, chart.height), layout="constrained").add_subplot()
    chart.draw(ax)
    return ax


def estimates_chart(table: pd.DataFrame, title: str | None = None) -> Chart:
    """Return a `Chart` of the estimates in `table`, with their confidence intervals.

    The table's columns are any grouping keys, then the estimate, then its bounds `low` and `high`.
    """
    columns = list(getattr(table, "columns", ()))
    if "low" not in columns[1:] or "high" not in columns or table.empty:
        raise InputError("The table has no estimates. Give one from estimate or difference.")
    figure_column = columns.index("low") - 1
    keys = table.iloc[:, :figure_column]
    figures = table[[columns[figure_column], "low", "high"]]
    figures = figures.set_axis(INTERVAL, axis=1)
    title = title or table.attrs.get("title", str(columns[figure_column]))
    is_share, is_difference = (table.attrs.get(key, False) for key in ("is_share", "is_difference"))
    words = [_in_words(keys.iloc[:, number]) for number in range(figure_column)]
    *outer, names = words or [["all"] * len(table)]
    groups = [", ".join(parts) for parts in zip(*outer)]
    if figure_column and _is_scale(steps := keys.iloc[:, -1]):
        # A figure without an interval would look like a very exact one.
        points = figures.assign(line=groups or "").set_index(steps).dropna().sort_index()
        lines = dict(list(points.groupby("line", sort=False)))
        draw = partial(_curves, title, lines, str(steps.name), is_share, is_difference)
        return Chart("estimates", HOW_TO_READ, draw, 3.2)
    if len(table) > _MOST_ROWS:
        raise InputError(f"A chart takes up to {_MOST_ROWS} rows, not {len(table):,}. Pick some.")
    draw = partial(
        intervals,
        title=title,
        names=names,
        figures=figures,
        groups=groups or None,
        form=_number_format(figures, is_share, is_difference),
        mark=("no difference", 0.0) if is_difference else None,
    )
    return Chart("estimates", HOW_TO_READ, draw, rows_height(len(table) + len(set(groups))) + 0.2)


def _in_words(key: pd.Series) -> list[str]:
    """Return a chart label for each value in a grouping column, such as "seat: 2" or "not capped".

    Text values stay as they are.
    """

    def words(value: object) -> str:
        if isinstance(value, bool):
            return str(key.name) if value else f"not {key.name}"
        if pd.isna(value):
            return f"no {key.name}"
        if isinstance(value, int | float | pd.Interval):
            return f"{key.name}: {value:g}" if isinstance(value, float) else f"{key.name}: {value}"
        return str(value)

    return [words(value) for value in key.tolist()]


def _is_scale(key: pd.Series) -> bool:
    """Return whether a group column has enough different numbers to be the x axis of a curve."""
    return key.dtype.kind in "iuf" and key.notna().all() and key.nunique() >= _FEWEST_STEPS


def _number_format(figures: pd.DataFrame, is_share: bool, is_difference: bool) -> str:
    sign = "+" if is_difference else ""
    if is_share:
        return f"{{:{sign}z.1%}}"
    is_small = np.abs(figures.estimate).max() < 1000
    return f"{{:{sign}z.3g}}" if is_small else f"{{:{sign},.0f}}"


def _curves(
    title: str,
    lines: dict[str, pd.DataFrame],
    across: str,
    is_share: bool,
    is_difference: bool,
    ax: Axes,
) -> Axes:
    if is_difference:
        ax.axhline(0, color=GREY, linestyle="--", linewidth=1)
    return curves(ax, title, lines, across, is_share, to_scale=True)
