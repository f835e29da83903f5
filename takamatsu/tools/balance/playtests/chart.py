"""One picture of the group's games against each style's spread."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from takamatsu.pages.charts import GREY, PALETTE, labels
from takamatsu.tools.balance.playtests.result import PlaytestReport

TITLES = {"rounds": "Rounds", "score": "Mean score", "margin": "Winner's margin"}

_GAP = 0.05  # between two panels, as a part of the width
_MOST_DOTS = 200
_GOLDEN = 0.618  # Its multiples spread the dots evenly, with no random numbers.


def draw_playtests(ax: Axes, playtests: PlaytestReport) -> Axes:
    """Draw a panel for each measure: the group's games as dots, over a bar for each style."""
    styles = playtests["styles"]
    measures = list(styles[0]["measures"])
    names = ["your games", *labels((style["style"] for style in styles), 16)]
    width = (1 + _GAP) / len(measures)
    ax.set_axis_off()
    for number, measure in enumerate(measures):
        panel = ax.inset_axes((number * width, 0, width - _GAP, 1))
        _draw_measure(panel, playtests, measure)
        panel.set_yticks(range(len(names)), names if number == 0 else [""] * len(names))
        panel.set_ylim(len(names) - 0.5, -0.6)
        panel.tick_params(labelsize=9)
        panel.tick_params(axis="y", length=0)
        panel.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        panel.spines[["top", "right", "left"]].set_visible(False)
        panel.set_title(TITLES[measure], fontsize=9, fontweight="bold")
    return ax


def _draw_measure(panel: Axes, playtests: PlaytestReport, measure: str) -> None:
    values = [game[measure] for game in playtests["results"] if game[measure] is not None]
    shown = values[:: -(-len(values) // _MOST_DOTS)]
    heights = 0.6 * (np.arange(len(shown)) * _GOLDEN % 1 - 0.5)
    panel.scatter(shown, heights, s=12, color=PALETTE[1], linewidths=0, zorder=3)
    panel.axvline(playtests["means"][measure], color=PALETTE[1], linewidth=1, linestyle="--")
    for row, style in enumerate(playtests["styles"], 1):
        spread = style["measures"][measure]
        colour = PALETTE[0] if style["fits"] else GREY
        panel.hlines(row, spread["p10"], spread["p90"], colour, linewidth=1.2)
        panel.hlines(row, spread["p25"], spread["p75"], colour, linewidth=6)
        panel.scatter(spread["mean"], row, s=16, color="white", edgecolors=colour, zorder=3)
