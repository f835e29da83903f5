"""The sections of a balance report on seats, sets of colours and the remedy.

The chart of every set of colours against every style is drawn here too.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.patches import Rectangle

from takamatsu.errors import command
from takamatsu.pages.blocks import Block, Chart, Code, Heading, Table, Text
from takamatsu.pages.charts import PALETTE, label, labels
from takamatsu.pages.palace import inks, marks
from takamatsu.pages.words import NUMBERS, counts_of, figure, listed
from takamatsu.rules import Rules
from takamatsu.stats.colours import PARTS
from takamatsu.stats.fairness import MOST_CAPPED
from takamatsu.stats.rows import Row, select
from takamatsu.tools.balance.result import BalanceReport, Finding, Headline, Overall
from takamatsu.tools.balance.wording import (
    bounded,
    in_100,
    set_of,
    subject_of,
    table_of,
    who,
)

_MOST_BIASES = 6
_GAMES_IN_AN_EVENING = 4
_EVENINGS_IN_A_YEAR = 50

_MOST_SETS = 16  # of one count; beyond that, the fairest and the least fair are shown
_NAMES_WIDTH = 1.6  # in columns, for each six styles
_DARKEST = 4  # tolerances
_FAIR = "#dcecf7"
_UNDECIDED = "#f4f4f4"
_UNFAIR = LinearSegmentedColormap.from_list("", ["#fbdcc4", PALETTE[1]])


def colours(report: BalanceReport, rules: Rules) -> Iterator[Block]:
    """Yield the report's section on which combinations of colours are fairest and least fair.

    It has a paragraph for each player count, and a chart.
    """
    answered = [count for count in report.overall if count["bias"]]
    if not answered:
        return
    yield Heading("Which colours to play with")
    for count in answered:
        parts = [_best_and_worst(count), _dispute(count["dispute"], count), _order(report, count)]
        if text := " ".join(filter(None, parts)):
            yield Text(text, tag=f"With {NUMBERS[count['players']]}?")

    lines = lines_of(report)
    key = ", ".join(f"{letter} {colour}" for colour, letter in marks(rules.colours).items())
    reading = (
        "Each square names who is furthest from an equal share, and by how many wins in 100, as "
        "the rules stand. Blue is surely fair, orange surely unfair, and grey undecided. The "
        f"fairest set comes first. Colours: {key}."
    )
    if len(report.colour_sets) > len(report.styles) * sum(bool(line.colours) for line in lines):
        reading += " The middling sets are left out; --csv has them."
    draw = partial(sets_chart, lines=lines, styles=report.styles, rules=rules)
    yield Chart("fairness", f"{reading} {report.notice}".strip(), draw, 0.2 + 0.19 * len(lines))


def _best_and_worst(count: Overall) -> str:
    best = count["best_bias"]
    worst = count["worst_bias"]
    if not (best and worst) or count["best_colours"] == count["worst_colours"]:
        return ""
    # The bounds allow for the picking. The estimates would flatter the one and slander the other.
    if worst["low"] <= best["high"]:
        # The remedy has more games, and may yet show that a choice of colours helps.
        return "" if count["headline"] else "No set of colours is surely fairer than another."
    avoid = "Avoid" if worst["low"] > count["tolerance"] else "The least fair is"
    return (
        f"The fairest is {set_of(count['best_colours'] or ())}, with a bias of at most "
        f"{in_100(best['high'])} in any style. {avoid} {set_of(count['worst_colours'] or ())}, "
        f"with at least {in_100(worst['low'])} in some."
    )


def _dispute(dispute: Headline | None, count: Overall) -> str:
    """Return a sentence on a seat or colour whose bias differs from bot to bot, or "" for None.

    It lists the bots among which it wins too often, too seldom, or not surely either.
    """
    if not dispute:
        return ""
    sides = {
        "ahead": [bias for bias in dispute["biases"] if bias["low"] > 0],
        "behind": [bias for bias in dispute["biases"] if bias["high"] < 0],
        "not surely either": [b for b in dispute["biases"] if b["low"] <= 0 <= b["high"]],
    }
    parts = [
        f"{side} among {listed([_style_with_bias(bias) for bias in biases])} players"
        for side, biases in sides.items()
        if biases
    ]
    text = f"The styles disagree: {subject_of(dispute)} is {'; '.join(parts)}."
    if min(bias["high"] for bias in dispute["biases"]) < -count["tolerance"] and (
        max(bias["low"] for bias in dispute["biases"]) > count["tolerance"]
    ):
        text += " No head start can mend both sides."
    return text


def _style_with_bias(bias: Row) -> str:
    return f"{bias['style']} ({100 * bias['estimate']:+z.1f})"


def _order(report: BalanceReport, count: Overall) -> str:
    measured = select(report.orders, players=count["players"])
    rows = [row for row in measured if row["style"] in count["styles"]]
    if not rows:
        return ""
    surest = max(rows, key=lambda row: row["low"])
    if not surest["low"]:
        return "The order round the table shows no sure effect."
    return (
        f"The order round the table moves a win rate by up to {bounded(surest)} more, among "
        f"{surest['style']} players."
    )


def remedy(report: BalanceReport) -> Iterator[Block]:
    """Yield the report's section on what to change, if the game is unfair or a claim fails.

    It shows an experiment file for a longer search. If a change helped, it first shows the biases
    before and after, and the changed ruleset.
    """
    if not report.rebalance:
        return
    yield Heading("What the changes leave" if report.remedy else "What else to try")
    if helped := select(report.remedies, helps=True):
        yield Text(
            "Each figure is the worst bias of any seat, or of any colour in any set, after the "
            "change on fresh deals. Head starts are points on the score track, and a seat's and a "
            "colour's add up."
        )
        rows = [
            [f"{row['players']} {row['strategy']}", in_100(row["before"]), bounded(row)]
            for row in helped
        ]
        yield Table(["Players", "Before", "After"], rows)
    if report.remedy:
        yield Code(report.remedy, "The whole ruleset with these changes")
    advice = command("experiment", "rebalance.toml", out="rebalanced")
    text = f"{report.rebalance}\n# Save this as rebalance.toml, then run: {advice}"
    if report.broken_claims:
        yield Text("This experiment searches for the fewest changes that meet the brief:")
        yield Code(text)
    else:
        yield Code(text, "A longer search, which also moves homes")


def causes(report: BalanceReport) -> Iterator[Block]:
    """Yield a paragraph on each of the largest biases, with how soon a group would notice it.

    For a colour, it also says where its extra or missing points come from.
    """
    for bias in report.biases[:_MOST_BIASES]:
        too = "often" if bias["bias"] > 0 else "seldom"
        yield Text(
            f"Among {table_of(bias)}, {who(bias)} wins too {too} over all sets: "
            f"{figure(bias, 'share')}. {_noticing(bias['games_to_notice'])}"
            f"{_why(bias['surplus'])}{_elsewhere(bias)}"
        )


def _noticing(games: int) -> str:
    if games <= 2 * _GAMES_IN_AN_EVENING:
        return "A group would notice it in an evening or two."
    if games <= _GAMES_IN_AN_EVENING * _EVENINGS_IN_A_YEAR:
        return f"A group would notice it in about {games / _GAMES_IN_AN_EVENING:.0f} evenings."
    return "A group that plays weekly would not notice it in a year."


def _elsewhere(bias: Row) -> str:
    if len(bias["counts"]) == len(bias["styles"]) == 1:
        return ""
    styles = listed(bias["styles"])
    return f" That is its worst. It shows for {styles}, with {counts_of(bias['counts'])}."


def _why(surplus: Row | None) -> str:
    if not surplus:
        return ""
    sources = {
        "head_start": "from head starts",
        "first_home": f"at its home in {surplus['first_room']}",
        "second_home": f"at its home in {surplus['second_room']}",
        "bonus": "in bonus rooms",
        "stolen": "by stolen points",
    }
    ranked = sorted(
        (part for part in PARTS if round(surplus[part], 1)), key=lambda p: -abs(surplus[p])
    )
    parts = listed([f"{surplus[part]:+.1f} {sources[part]}" for part in ranked])
    return f" Its score is {surplus['score']:+z.1f} against the other colours’: {parts or 'even'}."


def checks(report: BalanceReport) -> Iterator[Block]:
    bands = [f"{in_100(row['tolerance'])} with {NUMBERS[row['players']]}" for row in report.overall]
    yield Text(
        "Each figure is the largest bias over all sets of colours together; where the verdict is "
        f"undecided, the sizes that are still possible. Fair is up to {listed(bands)} players."
    )
    yield table_of_checks(report.findings, report.styles)


def table_of_checks(findings: Sequence[Finding], styles: Sequence[str]) -> Table:
    cells = {(f["players"], f["strategy"], f["topic"]): _in_short(f) for f in findings}
    rows = [
        [f"{players} {style}", cells[players, style, "seat"], cells[players, style, "colour"]]
        for players in sorted({players for players, _, _ in cells})
        for style in styles
    ]
    return Table(["Players", "Seats", "Colours"], rows, names=3)


def _in_short(finding: Finding) -> str:
    if not finding["rates"]:
        return "all forfeited"
    if finding["capped"] > MOST_CAPPED:
        return f"{finding['capped']:.0%} of games capped"
    if finding["verdict"] == "undecided":
        return f"{100 * finding['least']:.1f} to {100 * finding['most']:.1f}, undecided"
    return f"{100 * finding['size']:.1f}, {finding['verdict']}"


def sources(report: BalanceReport) -> Iterator[Block]:
    players = report.usual_players
    titles = dict(zip(PARTS, ("Head start", "First home", "Second home", "Bonus", "Stolen")))
    yield Text(
        f"These are the points in a mean game of {NUMBERS[players]} players. --csv has every "
        "count and style, and whose moves they were."
    )
    for style in ("greedy", "neural") if report.is_by_panel else report.styles:
        rows = select(report.causes, players=players, strategy=style)
        parts = [part for part in PARTS if any(abs(row[part]) > 1e-9 for row in rows)]
        cells = [
            [row["colour"], *(f"{row[key]:z.1f}" for key in (*parts, "score"))] for row in rows
        ]
        yield Table([style, *(titles[part] for part in parts), "Score"], cells)


class Square(NamedTuple):
    who: str
    bias: float | None
    verdict: str


class Line(NamedTuple):
    """One row of the chart of colour sets: a heading, the seats, or one set of colours."""

    title: str
    colours: Sequence[str] = ()
    squares: Sequence[Square] = ()
    tolerance: float = 1.0


def lines_of(report: BalanceReport) -> list[Line]:
    """Return the rows of the fairness chart.

    Each player count gets a heading, a row for each combination of colours from the fairest down,
    and a row for the seats. Of more than `_MOST_SETS` combinations, the middling ones are left out.
    """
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
    """Draw the fairness grid on `ax`: a row for each of `lines`, and a column for each style.

    Each square names the most biased colour or seat, and is shaded by its verdict.
    """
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
    """Map each colour's name to the letter that stands for it in charts.

    Each pair of colours, such as "blue+red", is also mapped to its two letters.
    """
    single = marks(rules.colours)
    pairs = {f"{a}+{b}": single[a] + single[b] for a in single for b in single}
    return pairs | single


def _shade(square: Square, tolerance: float) -> str | tuple[float, float, float, float]:
    if square.verdict != "unfair" or square.bias is None:
        return _FAIR if square.verdict == "fair" else _UNDECIDED
    return _UNFAIR(min((abs(square.bias) / tolerance - 1) / (_DARKEST - 1), 0.85))


def _draw_colours(ax: Axes, left: float, y: int, holdings: Sequence[str], rules: Rules) -> None:
    """Draw one chart row's label: a coloured dot with a letter for each colour in `holdings`.

    With two players, who hold two colours each, a gap separates the two pairs.
    """
    single = marks(rules.colours)
    paints = {single[colour]: paint for colour, paint in inks(rules).items()}
    letters = (" " if len(holdings) == 2 else "").join(_letters(rules)[name] for name in holdings)
    for index, letter in enumerate(letters):
        if letter in paints:
            x = left * (1 - (index + 0.5) / 5.6)
            ax.scatter(x, y, s=95, color=paints[letter], linewidths=0)
            style = {"fontsize": 6.5, "fontweight": "bold", "color": "white"}
            ax.text(x, y, label(letter), style, ha="center", va="center_baseline")
