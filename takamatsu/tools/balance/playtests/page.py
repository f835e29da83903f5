"""This module builds the balance report's section on games that people played, with its chart."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from takamatsu.pages.blocks import Block, Chart, Heading, Table, Text
from takamatsu.pages.charts import GREY, PALETTE, labels, rows_height
from takamatsu.pages.words import NUMBERS, counted, listed
from takamatsu.stats.rows import Row, select
from takamatsu.tools.balance.result import BalanceReport, Luck, PlaytestReport, Style
from takamatsu.tools.balance.wording import set_of, who

_FEW_GAMES = 8
_LOOKS_UNUSUAL = 0.1  # as a p-value
_HOW_GAMES_DIFFER = {
    "rounds": ("shorter", "longer", "rounds"),
    "score": ("lower in score", "higher in score", "points for a player"),
    "margin": ("closer", "less close", "points from first to second"),
}

TITLES = {"rounds": "Rounds", "score": "Mean score", "margin": "Winner's margin"}

_GAP = 0.05  # between two panels, as a part of the width
_MOST_DOTS = 200
_GOLDEN = 0.618  # Its multiples spread the dots evenly, with no random numbers.


def playtest_section(report: BalanceReport, playtests: PlaytestReport) -> Iterator[Block]:
    """Yield the report's section on games that people played.

    It says which bots play like those people, whether their wins could be luck, and how long their
    moves take.
    """
    yield Heading("Your playtests")
    yield Text(_what_was_used(playtests))
    if not playtests["games"]:
        return
    yield Text(_who_fits(playtests), tag="Who plays like you?")
    if playtests["styles"]:
        yield _chart(playtests)
        yield _styles(playtests)
    yield from _findings(report, playtests)

    yield Heading("Is what you saw more than luck?", level=3)
    yield from (Text(_luck(row, playtests)) for row in _remarkable(playtests["luck"]))
    yield _wins(playtests["luck"])

    yield Heading("How long is a move at your table?", level=3)
    yield Text(_pace(playtests))


def _left_out(left_out: Mapping[str, int]) -> str:
    """Return a sentence that counts the unused playtests by reason, or "" if there are none."""
    parts = [f"{counted(count, 'game')} {reason}" for reason, count in left_out.items()]
    return f"Left out: {listed(parts)}." if parts else ""


def _what_was_used(playtests: PlaytestReport) -> str:
    used = "None of your games has this report's rules and player counts."
    if playtests["games"]:
        used = f"This uses {counted(playtests['games'], 'game')} of yours."
    bots = ""
    if playtests["bot_seats"]:
        seats = sum(game["players"] for game in playtests["results"])
        bots = (
            f"Bots held {playtests['bot_seats']:,} of the {seats:,} seats, so the answers are "
            "about them as well as about you."
        )
    return " ".join(filter(None, [used, _left_out(playtests["left_out"]), bots]))


def _who_fits(playtests: PlaytestReport) -> str:
    fits = playtests["fits"]
    if not playtests["styles"]:
        return "There is no answer, since the bots forfeited their games."
    if not fits:
        nearest = playtests["styles"][0]
        return (
            f"No style fits your games. The nearest is {nearest['style']}, but "
            f"{_differences(nearest, playtests)}. So the bots' findings may not hold for you."
        )
    parts = [f"Your games could have come from {fits[0]} players."]
    if fits[1:]:
        parts.append(f"Less likely, but possible: {listed(fits[1:])}.")
    if playtests["games"] < _FEW_GAMES:
        parts.append("So few games rule out little.")
    if "rounds" not in playtests["means"]:
        parts.append("Note each game's rounds too: they tell styles apart better than scores do.")
    return " ".join(parts)


def _differences(style: Style, playtests: PlaytestReport) -> str:
    parts = []
    for measure in style["differs"]:
        yours = playtests["means"][measure]
        theirs = style["measures"][measure]["mean"]
        less, more, unit = _HOW_GAMES_DIFFER[measure]
        parts.append(f"{more if yours > theirs else less} ({yours:.1f} {unit}, not {theirs:.1f})")
    if not parts:
        return "your figures, though each is near its own, do not occur together in its games"
    return f"yours are {listed(parts)}"


def _chart(playtests: PlaytestReport) -> Chart:
    reading = (
        "Each orange dot is a game of yours, and the dashed line their mean. A style's thick bar "
        "holds half of its games with your colours, the thin one eight in ten, and the ring is "
        "its mean. Blue styles fit."
    )
    draw = partial(draw_playtests, playtests=playtests)
    return Chart("playtests", reading, draw, rows_height(len(playtests["styles"]) + 2))


def _styles(playtests: PlaytestReport) -> Table:
    measures = list(playtests["styles"][0]["measures"])
    rows = [["your games", "", *(f"{playtests['means'][name]:.1f}" for name in measures)]]
    for style in playtests["styles"]:
        means = (f"{style['measures'][name]['mean']:.1f}" for name in measures)
        rows.append([style["style"], "yes" if style["fits"] else "no", *means])
    return Table(["", "Fits", *(TITLES[name] for name in measures)], rows, names=2)


def _findings(report: BalanceReport, playtests: PlaytestReport) -> Iterator[Block]:
    """Yield the report's fairness findings for the bots that play like the human playtesters.

    They cover the player counts that those people played, and their usual colours if they have any.
    """
    if not playtests["fits"]:
        return
    yield Heading("What bots that play like you found", level=3)
    for players in sorted({game["players"] for game in playtests["results"]}):
        usual = _usual_set(report, select(playtests["results"], players=players))
        for style in playtests["fits"]:
            for finding in select(report.findings, players=players, strategy=style):
                if finding["topic"] == "seat" or not usual:
                    yield Text(finding["text"], tag=finding["verdict"])
            for row in select(usual, style=style):
                yield Text(_set_finding(row), tag=row["verdict"])


def _usual_set(report: BalanceReport, games: Sequence[Row]) -> list[Row]:
    """Return the report's fairness rows for the colours that people used in most of `games`.

    Return [] if no combination of colours was used in over half of them, or if some bot has no
    figures for it.
    """

    def unordered(colours: Sequence[str]) -> frozenset[frozenset[str]]:
        return frozenset(frozenset(held.split("+")) for held in colours)

    usual, count = Counter(unordered(game["colours"]) for game in games).most_common(1)[0]
    rows = [row for row in report.colour_sets if unordered(row["colours"]) == usual]
    return rows if count > len(games) / 2 and all(row["colour"] for row in rows) else []


def _set_finding(row: Row) -> str:
    fair = 1 / row["players"]
    rate, low, high = (100 * (fair + row[key]) for key in ("bias", "low", "high"))
    return (
        f"With your colours, {set_of(row['colours'])}, the furthest from its share among "
        f"{row['style']} players is {row['colour']}. It wins {rate:.1f}% ({low:z.1f} to "
        f"{high:.1f}), where {fair:.1%} is fair."
    )


def _remarkable(rows: Sequence[Luck]) -> Iterator[Luck]:
    """Yield the seats and colours whose playtest wins deserve a comment, for each player count.

    Those are the rows that luck cannot explain, or else the one most unusual row.
    """
    for players in sorted({row["players"] for row in rows}):
        own = select(rows, players=players)
        yield from select(own, is_more_than_luck=True) or own[:1]


def _luck(row: Luck, playtests: PlaytestReport) -> str:
    share = row["games"] / row["players"]
    seen = (
        f"With {NUMBERS[row['players']]} players, {who(row)} won {_short(row['wins'])} of "
        f"{counted(row['games'], 'game')}, where {_short(share)} is its share."
    )
    if_fair = f"in a fair game, {_in_groups(row['p_value'])} groups would see it as far off."
    if row["is_more_than_luck"]:
        parts = [seen, f"That is more than luck: {if_fair}"]
        if row["holder"]:
            parts.append(
                f"But {row['holder']} had it in {row['holder_games']:,} of them, so the cause may "
                "be the player. Swap seats and colours."
            )
        if row["topic"] == "seat" and not playtests["has_seats"]:
            parts.append("This takes the order of your rows for the turn order: add a seat column.")
        return " ".join(parts)
    parts = [seen, f"That could be luck: {if_fair}"]
    if row["p_value"] < _LOOKS_UNUSUAL:
        parts.append(f"Of {len(playtests['luck'])} seats and colours, one may well stand out so.")
    if row["games_needed"]:
        parts.append(
            f"If it goes on winning {100 * row['wins'] / row['games']:.0f} in 100, about "
            f"{_rounded(row['games_needed'])} games would tell; a smaller bias takes more."
        )
    return " ".join(parts)


def _wins(rows: Sequence[Luck]) -> Table:
    def games_to_tell(row: Luck) -> str:
        if row["is_more_than_luck"]:
            return "enough"
        return _rounded(row["games_needed"]) if row["games_needed"] else "-"

    in_order = sorted(rows, key=lambda row: (row["players"], row["topic"], row["name"]))
    cells = [
        [
            str(row["players"]),
            who(row).removeprefix("the "),
            f"{_short(row['wins'])} of {row['games']:,}",
            _short(row["games"] / row["players"]),
            _in_groups(row["p_value"]),
            games_to_tell(row),
        ]
        for row in in_order
    ]
    header = ["Players", "Who", "Won", "Its share", "As far off by luck", "Games to tell"]
    return Table(header, cells, names=2)


def _pace(playtests: PlaytestReport) -> str:
    minutes = playtests["means"].get("minutes")
    seconds = playtests["seconds_per_move"]
    game = f"A game of yours takes {minutes:.0f} minutes on average." if minutes else ""
    if seconds is None:
        advice = "To time a move, note both the rounds and the minutes of a game in a CSV file."
        return f"{game} {advice}".strip()
    low = playtests["seconds_low"]
    high = playtests["seconds_high"]
    interval = "" if low is None else f" ({low:.1f} to {high:.1f})"
    timed = counted(playtests["timed_games"], "timed game")
    return f"A move takes {seconds:.1f} seconds{interval}, by {timed}. {game}"


def _short(wins: float) -> str:
    return f"{wins:,.2f}".rstrip("0").rstrip(".")


def _in_groups(p_value: float) -> str:
    if p_value < 0.001:
        return "under 1 in 1,000"
    return f"{1000 * p_value:.0f} in 1,000" if p_value < 0.0095 else f"{100 * p_value:.0f} in 100"


def _rounded(games: int) -> str:
    """Format a number of games, rounded up to two significant digits."""
    step = 10 ** max(len(str(games)) - 2, 0)
    return f"{math.ceil(games / step) * step:,}"


def draw_playtests(ax: Axes, playtests: PlaytestReport) -> Axes:
    """Draw a chart that compares people's games with bots' games, with a panel for each measure.

    Each human game is a dot, up to `_MOST_DOTS` of them, and each bot gets a bar that shows the
    spread of its games.
    """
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
    shown = values[:: math.ceil(len(values) / _MOST_DOTS)]
    heights = 0.6 * (np.arange(len(shown)) * _GOLDEN % 1 - 0.5)
    panel.scatter(shown, heights, s=12, color=PALETTE[1], linewidths=0, zorder=3)
    panel.axvline(playtests["means"][measure], color=PALETTE[1], linewidth=1, linestyle="--")
    for row, style in enumerate(playtests["styles"], 1):
        spread = style["measures"][measure]
        colour = PALETTE[0] if style["fits"] else GREY
        panel.hlines(row, spread["p10"], spread["p90"], colour, linewidth=1.2)
        panel.hlines(row, spread["p25"], spread["p75"], colour, linewidth=6)
        panel.scatter(spread["mean"], row, s=16, color="white", edgecolors=colour, zorder=3)
