"""The page of a tuning, as blocks."""

from collections.abc import Iterator
from functools import partial

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from takamatsu.pages.blocks import Block, Chart, Code, Heading, Text
from takamatsu.pages.charts import PALETTE, intervals, label, labels, rows_height
from takamatsu.pages.sections import HOW_TO_READ
from takamatsu.pages.words import counted, listed, points, share
from takamatsu.stats.intervals import INTERVAL


def tune_conclusion(
    results: pd.DataFrame, best: str, field: list[str], games: int
) -> Iterator[Block]:
    before, after, gain = results[INTERVAL].to_numpy()
    ending = (
        "The gain is real."
        if gain[1] > 0
        else "The gain that the search saw does not survive: keep the old parameters."
    )
    yield Heading("Conclusion")
    yield Text(
        f"On {counted(games, 'fresh game')} against {listed(field)}, the tuned strategy wins "
        f"{share(*after)}, and the one it started from {share(*before)}: a change of "
        f"{points(*gain)} points. {ending}"
    )
    yield Code(best)


def tune_evidence(
    results: pd.DataFrame, players: int, trials: pd.DataFrame, optuna: str
) -> Iterator[Block]:
    rows = results.loc[["before", "after"]]
    title = "Win rate on fresh seeds"
    fair = ("fair", 1 / players)
    draw = partial(intervals, title=title, names=rows.index, figures=rows[INTERVAL], mark=fair)
    yield Chart("tuning", HOW_TO_READ, draw, rows_height(3))
    yield Text(
        f"Optuna {optuna} tried {counted(len(trials), 'setting')}, which are in trials.csv. Its "
        "own win rates flatter the best of them, so the figures above come from games it never "
        "saw."
    )
    yield Heading("How the win rate depends on each parameter")
    reading = "Each dot is a setting that the search tried. The other parameters vary too."
    for number in range(1, trials.shape[1]):
        draw = partial(_dots, trials.iloc[:, number], trials.iloc[:, 0])
        yield Chart(f"parameter-{number}", reading, draw, 2.6)


def _dots(values: pd.Series, win_rates: pd.Series, ax: Axes) -> Axes:
    is_number = values.dtype.kind in "iuf"
    ax.scatter(values if is_number else labels(values, 12), win_rates, s=14, color=PALETTE[0])
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set_title(label(f"Win rate by {values.name}", 44), loc="left", fontsize=10, weight="bold")
    ax.spines[["top", "right"]].set_visible(False)
    return ax
