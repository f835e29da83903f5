"""One picture of every colour and seat, by player count and style."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.transforms import ScaledTranslation

from takamatsu.pages.charts import GREY, label, labels
from takamatsu.pages.floor_plan import inks, marks
from takamatsu.rules import Rules
from takamatsu.tools.balance.first_screen import players_of
from takamatsu.tools.balance.result import Finding

_STAGGER = 0.3  # of a row, so that no mark hides its neighbour


def bias_chart(ax: Axes, checks: Sequence[Finding], rules: Rules, tolerance: float) -> Axes:
    lines = list(dict.fromkeys((check["players"], check["strategy"]) for check in checks))
    counts = sorted({players for players, _ in lines})
    heights = {line: n + 0.7 * counts.index(line[0]) for n, line in enumerate(lines)}
    names = labels([f"{n} {players_of(style)}" for n, style in lines], 18)
    paints, letters = inks(rules), marks(rules.colours)
    ax.set_axis_off()
    for topic, left, width in (("colour", 0.0, 0.6), ("seat", 0.65, 0.35)):
        panel = ax.inset_axes((left, 0, width, 1))
        panel.axvspan(-100 * tolerance, 100 * tolerance, color="#e8e8e8", zorder=0)
        for check in (check for check in checks if check["topic"] == topic):
            fair, y = 1 / check["players"], heights[check["players"], check["strategy"]]
            places = [100 * (rate["estimate"] - fair) for rate in check["rates"]]
            for rate, x in zip(check["rates"], places):
                name, step = rate["name"], sorted(places).index(x) % 2 - 0.5
                paint, mark = (
                    (paints[name], letters[name]) if topic == "colour" else (GREY, name[0])
                )
                is_sure = not rate["low"] <= fair <= rate["high"]
                _mark(panel, x, y + _STAGGER * step, paint, mark, is_sure)
        for y in heights.values():
            panel.axhline(y, color="#dddddd", linewidth=0.6, zorder=1)
        panel.set_yticks([*heights.values()], names if left == 0 else [""] * len(names))
        panel.set_ylim(max(heights.values()) + 0.7, -0.7)
        panel.set_title(f"{topic.title()}s", loc="left", fontsize=10, fontweight="bold")
        panel.xaxis.set_major_formatter(lambda x, _: f"{x:+g}" if x else "0")
        panel.tick_params(labelsize=8, length=0)
        panel.set_xlabel("points of win rate", color=GREY, fontsize=8)
        panel.margins(x=0.08)
        panel.spines[["top", "right", "left"]].set_visible(False)
    key = labels([f"{letters[colour]} {colour}" for colour in rules.colours], 12)
    dots = [Line2D([], [], marker="o", linestyle="", color=paints[c]) for c in rules.colours]
    below = ax.transAxes + ScaledTranslation(0, -0.35, ax.figure.dpi_scale_trans)
    ax.legend(
        dots, key, loc="upper center", bbox_to_anchor=(0.45, 0), bbox_transform=below, ncols=5,
        fontsize=8, frameon=False, handletextpad=0, columnspacing=0.6,
    )  # fmt: skip
    return ax


def _mark(panel: Axes, x: float, y: float, paint: str, letter: str, is_sure: bool) -> None:
    layer, alpha = 2 + len(panel.texts), 1.0 if is_sure else 0.35
    panel.scatter(x, y, s=85, color=paint, alpha=alpha, edgecolors="white", lw=0.5, zorder=layer)
    font: dict[str, Any] = {"fontsize": 6.5, "fontweight": "bold", "color": "white"}
    panel.text(x, y, label(letter), ha="center", va="center_baseline", zorder=layer + 0.5, **font)
