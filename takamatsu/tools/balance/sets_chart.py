"""One picture of every set of colours against every style."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.patches import Rectangle

from takamatsu.pages.charts import PALETTE, label, labels
from takamatsu.pages.floor_plan import inks, marks
from takamatsu.pages.words import NUMBERS
from takamatsu.rules import Rules
from takamatsu.stats.rows import Row, select
from takamatsu.tools.balance.result import BalanceReport

_MOST_SETS = 16  # of one count; beyond that, the fairest and the least fair are shown
_NAMES_WIDTH = 1.6  # in columns, for each six styles
_DARKEST = 4  # tolerances
_FAIR = "#dcecf7"
_UNDECIDED = "#f4f4f4"
_UNFAIR = LinearSegmentedColormap.from_list("", ["#fbdcc4", PALETTE[1]])


class Square(NamedTuple):
    who: str
    bias: float | None
    verdict: str


class Line(NamedTuple):
    """A heading, which has no squares; the seats; or a set of colours."""

    title: str
    colours: Sequence[str] = ()
    squares: Sequence[Square] = ()
    tolerance: float = 1.0


def lines_of(report: BalanceReport) -> list[Line]:
    """Return the rows of the chart: for each count its seats, and its sets from the fairest."""
    lines = []
    for count in report.overall:
        players = count["players"]
        tolerance = count["tolerance"]
        by_set: dict[tuple[str, ...], list[Row]] = {}
        for row in select(report.colour_sets, players=players):
            by_set.setdefault(tuple(row["colours"]), []).append(row)
        # A set that some style was never dealt has no rank, and comes last.
        ranked = list(dict.fromkeys([*map(tuple, count["ranking"]), *by_set]))
        if len(ranked) > _MOST_SETS:
            ranked = ranked[: _MOST_SETS // 2] + ranked[-_MOST_SETS // 2 :]

        lines.append(Line(f"{NUMBERS[players].title()} players"))
        for colours in ranked:
            squares = [Square(r["colour"], r["bias"], r["verdict"]) for r in by_set[colours]]
            lines.append(Line("", colours, squares, tolerance))
        seats = [_seat_square(report, players, style) for style in report.styles]
        lines.append(Line("seats", (), seats, tolerance))
    return lines


def _seat_square(report: BalanceReport, players: int, style: str) -> Square:
    (finding,) = select(report.findings, topic="seat", players=players, strategy=style)
    biases = {rate["name"]: rate["estimate"] - 1 / players for rate in finding["rates"]}
    seat = max(biases, key=lambda name: (round(abs(biases[name]), 9), biases[name]), default="")
    return Square(seat, biases.get(seat), finding["verdict"])


def sets_chart(ax: Axes, lines: Sequence[Line], styles: Sequence[str], rules: Rules) -> Axes:
    """Draw a square for each line and style, with the colour or seat furthest from its share."""
    columns = max(len(styles), 3)
    left = -_NAMES_WIDTH * columns / 6
    font_size = min(7.5, 48 / columns)
    letters = _letters(rules)
    ax.set_axis_off()
    ax.set_xlim(left, columns)
    ax.set_ylim(len(lines) - 0.5, -0.5)

    for y, line in enumerate(lines):
        weight = "normal" if line.squares else "bold"
        ax.text(left, y, line.title, va="center", fontsize=8, fontweight=weight)
        _draw_colours(ax, left, y, line.colours, rules)
        for x, name in enumerate(() if line.squares else labels(styles, 10)):
            ax.text(x + 0.5, y, name, ha="center", va="center", fontsize=font_size)
        for x, square in enumerate(line.squares):
            shade = _shade(square, line.tolerance)
            ax.add_patch(Rectangle((x, y - 0.5), 1, 1, facecolor=shade, edgecolor="white"))
            text = "-"
            if square.bias is not None:
                text = f"{letters.get(square.who, square.who)} {100 * square.bias:+z.1f}"
            ax.text(x + 0.5, y, label(text), ha="center", va="center", fontsize=font_size)
    return ax


def _letters(rules: Rules) -> Mapping[str, str]:
    """Return the letter of each colour, and the two of each pair."""
    single = marks(rules.colours)
    pairs = {f"{a}+{b}": single[a] + single[b] for a in single for b in single}
    return pairs | single


def _shade(square: Square, tolerance: float) -> str | tuple[float, float, float, float]:
    if square.verdict != "unfair" or square.bias is None:
        return _FAIR if square.verdict == "fair" else _UNDECIDED
    return _UNFAIR(min((abs(square.bias) / tolerance - 1) / (_DARKEST - 1), 0.85))


def _draw_colours(ax: Axes, left: float, y: int, holdings: Sequence[str], rules: Rules) -> None:
    """Draw a lettered dot for each colour of a set, with a gap between two players' pairs."""
    single = marks(rules.colours)
    paints = {single[colour]: paint for colour, paint in inks(rules).items()}
    letters = (" " if len(holdings) == 2 else "").join(_letters(rules)[name] for name in holdings)
    for place, letter in enumerate(letters):
        if letter in paints:
            x = left * (1 - (place + 0.5) / 5.6)
            ax.scatter(x, y, s=95, color=paints[letter], linewidths=0)
            style = {"fontsize": 6.5, "fontweight": "bold", "color": "white"}
            ax.text(x, y, label(letter), style, ha="center", va="center_baseline")
