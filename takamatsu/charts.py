"""The charts of a run. Each draws on `ax`, or on a new figure, and returns the Axes."""

from matplotlib.axes import Axes

from takamatsu.pages.charts import WIDTH
from takamatsu.tools.tournament import page as tournament
from takamatsu.tools.tournament.run import Run

__all__ = ["colours", "matchups", "ratings", "seats", "win_rates"]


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


def _draw(name: str, run: Run, ax: Axes | None) -> Axes:
    chart = tournament.charts(run.summary())[name]
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=(WIDTH, chart.height), layout="constrained").add_subplot()
    chart.draw(ax)
    return ax
