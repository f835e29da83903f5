"""Charts of a run or of your estimates. Each draws on `ax` or a new figure, and returns it."""

import pandas as pd
from matplotlib.axes import Axes

from takamatsu.pages.blocks import Chart
from takamatsu.pages.charts import WIDTH
from takamatsu.pages.estimates import estimates_chart
from takamatsu.tools.tournament import page as tournament
from takamatsu.tools.tournament.run import Run

__all__ = ["colours", "estimates", "matchups", "ratings", "seats", "win_rates"]


def win_rates(run: Run, ax: Axes | None = None) -> Axes:
    """Draw each strategy's win rate, with its interval and the fair line.

    Args:
        run: A tournament's results.
        ax: Where to draw. By default on a new figure.

    >>> run = takamatsu.tournament(games=8)
    >>> takamatsu.charts.win_rates(run).figure.savefig("win_rates.png")
    """
    return _draw("win_rates", run, ax)


def seats(run: Run, ax: Axes | None = None) -> Axes:
    """Draw each seat's win rate, with its interval and the fair line.

    Args:
        run: A tournament's results.
        ax: Where to draw. By default on a new figure.

    >>> run = takamatsu.tournament(games=8)
    >>> takamatsu.charts.seats(run).figure.savefig("seats.png")
    """
    return _draw("seats", run, ax)


def colours(run: Run, ax: Axes | None = None) -> Axes:
    """Draw each colour's win rate, with its interval and the fair line.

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
    """Draw each row's figure with its interval: as curves if the last grouping is a number.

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
