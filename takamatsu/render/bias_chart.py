"""One picture of every colour and seat, by player count and style."""

from collections.abc import Sequence

from matplotlib.axes import Axes

from takamatsu.analysis.results import Finding
from takamatsu.render.charts import GREY, labels
from takamatsu.render.floor_plan import inks, marks
from takamatsu.rules import Rules


def bias_chart(ax: Axes, checks: Sequence[Finding], rules: Rules, tolerance: float) -> Axes:
    lines = list(dict.fromkeys((check["players"], check["strategy"]) for check in checks))
    counts = sorted({players for players, _ in lines})
    heights = {line: n + 0.7 * counts.index(line[0]) for n, line in enumerate(lines)}
    names = labels([f"{players} × {style}" for players, style in lines], 16)
    paints, letters = inks(rules), marks(rules.colours)
    ax.set_axis_off()
    for topic, left, width in (("colour", 0.0, 0.6), ("seat", 0.65, 0.35)):
        panel = ax.inset_axes((left, 0, width, 1))
        panel.axvspan(-100 * tolerance, 100 * tolerance, color="#e8e8e8", zorder=0)
        for check in (check for check in checks if check["topic"] == topic):
            fair, y = 1 / check["players"], heights[check["players"], check["strategy"]]
            for layer, rate in enumerate(check["rates"], 2):
                name, x = rate["name"], 100 * (rate["estimate"] - fair)
                paint, mark = (
                    (paints[name], letters[name]) if topic == "colour" else (GREY, name[0])
                )
                alpha = 0.35 if rate["low"] <= fair <= rate["high"] else 1.0
                panel.scatter(
                    x,
                    y,
                    s=95,
                    color=paint,
                    alpha=alpha,
                    edgecolors="white",
                    linewidths=0.5,
                    zorder=layer,
                )
                panel.text(
                    x,
                    y,
                    labels([mark])[0],
                    ha="center",
                    va="center_baseline",
                    fontsize=6.5,
                    zorder=layer + 0.5,
                    color="white",
                    fontweight="bold",
                )
        panel.set_yticks([*heights.values()], names if left == 0 else [""] * len(names))
        panel.set_ylim(max(heights.values()) + 0.7, -0.7)
        panel.set_title(f"{topic.title()}s", loc="left", fontsize=10, fontweight="bold")
        panel.xaxis.set_major_formatter(lambda x, _: f"{x:+g}" if x else "0")
        panel.tick_params(labelsize=8, length=0)
        panel.margins(x=0.08)
        panel.spines[["top", "right", "left"]].set_visible(False)
    return ax
