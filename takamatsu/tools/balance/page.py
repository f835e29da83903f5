"""The page of a balance report: the findings, and then their evidence."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from operator import itemgetter

import pandas as pd

from takamatsu.pages.blocks import Block, Chart, Code, Heading, Repeat, Table, Text
from takamatsu.pages.charts import curves, heat_map
from takamatsu.pages.palace import palace_chart
from takamatsu.pages.sections import closing
from takamatsu.pages.words import NUMBERS, figure, listed, points
from takamatsu.rules import Rules
from takamatsu.stats.fairness import ALL_MEASURES
from takamatsu.stats.measures import MEASURES
from takamatsu.stats.rows import Row, select
from takamatsu.tools.balance import fairness_page
from takamatsu.tools.balance.conflict_page import conflict
from takamatsu.tools.balance.first_screen import first_screen
from takamatsu.tools.balance.result import BalanceReport

_IN_OTHER_SECTIONS = ("leader_win_rate", "kingmaker_rate", "hidden_upset_rate")


def overview(report: BalanceReport, rules: Rules) -> Iterator[Block]:
    """Yield what a terminal or a notebook shows."""
    yield from first_screen(report)
    yield from fairness_page.picture(report, rules)
    yield from fairness_page.biases(report)
    yield from fairness_page.checks(report)


def page(report: BalanceReport, rulesets: Sequence[Rules], repeat: Repeat) -> Iterator[Block]:
    players = report.usual_players
    yield from overview(report, rulesets[0])
    if report.ladder:  # Then the styles are the default ones.
        yield Text(
            "Of the bots, beginners (greedy) take the most points on offer. Careless ones "
            "(casual) do too, but make three moves in ten at random. Careful ones (heuristic) "
            "weigh a move's risks as well, and strong ones (neural) have learned these rules by "
            "playing."
        )
    yield from conflict(report)
    if report.comparison and report.comparison["changes"]:
        yield from _versus(report, report.comparison["changes"])
    yield from fairness_page.sources(report)
    yield Heading(f"How it plays with {NUMBERS[players]} players")
    yield _play(report, players)
    yield from _dominance(report, players)
    if report.ladder:
        yield from _skill(report)
    yield from _palace(report, rulesets[0].for_players(players))
    yield from closing(list(rulesets), repeat)


def _play(report: BalanceReport, players: int) -> Table:
    cells = {
        (row["measure"], row["strategy"]): figure(row, ALL_MEASURES[row["measure"]].unit)
        for row in select(report.measures, players=players)
    }
    rows = [
        [measure.title, *(cells.get((name, style), "-") for style in report.styles)]
        for name, measure in MEASURES.items()
        if name not in _IN_OTHER_SECTIONS
    ]
    return Table(["", *report.styles], rows)


def _dominance(report: BalanceReport, players: int) -> Iterator[Block]:
    rows, styles = pd.DataFrame(select(report.dominance, players=players)), report.styles
    if rows.empty:
        return
    grid = rows.pivot(index="strategy", columns="table", values="estimate")
    draw = partial(
        heat_map,
        title=f"One against the table, {players} players",
        shares=grid.reindex(index=styles, columns=styles),
        middle=1 / players,
        across="style of the others, by its number",
    )
    doubt = 100 * (rows.high - rows.low).max() / 2
    reading = (
        f"How often the row's style wins, alone at a table of the column's, to within {doubt:.1f} "
        "points. Blue is more than an equal share, and orange less."
    )
    yield Chart("dominance", reading, draw, 1.2 + 0.35 * len(styles))
    for safe in dict.fromkeys(row["strategy"] for row in report.uninvadable):
        counts = [str(row["players"]) for row in select(report.uninvadable, strategy=safe)]
        tried = listed([style for style in styles if style != safe])
        yield Text(
            f"With {listed(counts)} players, {tried} won less than an equal share alone at a table "
            f"of {safe}. No other style was tried there."
        )
    if not report.uninvadable:
        yield Text("The games show no style that is safe from all the others.")


def _skill(report: BalanceReport) -> Iterator[Block]:
    def chart(key: str, step: str, title: str, across: str, reading: str) -> Chart:
        rows = pd.DataFrame(getattr(report, key)).set_index(step)
        lines = {f"{players} players": line for players, line in rows.groupby("players")}
        draw = partial(curves, title=title, lines=lines, across=across, percent=True)
        caption = f"One player sits at a table of others. {reading} Bars are 95% intervals."
        return Chart(key, caption, draw, 3.2)

    yield Heading("Skill against luck")
    yield Text(
        "A lookahead player thinks a round ahead, and an mcts player imagines many ways that the "
        "game could go on."
    )
    reading = "The steeper the lines, the more skill counts."
    yield chart(
        "ladder", "strategy", "Win rate against greedy players", "strength of play", reading
    )
    title = "Win rate of mcts against lookahead"
    reading = "While the lines still rise, deeper thought still pays."
    yield chart("search", "simulations", title, "simulations for a move", reading)


def _palace(report: BalanceReport, rules: Rules) -> Iterator[Block]:
    players, styles = report.usual_players, report.styles
    style = "greedy" if "greedy" in styles else styles[0]
    rows = select(report.palace, players=players, strategy=style)
    titles = {"arrivals": "Samurai that stop in each room", "cards": "Cards taken in each room"}
    reading = (
        f"Darker rooms see more. The figure is the mean for a game of {players} {style} players, "
        "and a coloured ring marks a home."
    )
    yield Heading("The palace")
    for key, title in titles.items():
        heat = {row["room"]: row[key] for row in rows}
        yield palace_chart(rules, f"palace-{key}", title, reading, heat)


def _versus(report: BalanceReport, changes: list[str]) -> Iterator[Block]:
    yield Heading(f"Side by side with {report.versus}")
    yield Code("\n".join(changes), "Every rule that differs")
    yield Text(f"These are the checks under {report.versus}.")
    yield fairness_page.table_of_checks(report.versus_findings, report.styles)
    yield Text(
        "Each difference below is this ruleset less the other, with its 95% interval; for rates it "
        "is in points. A colour that only one of them has is left out."
    )
    header = ["", report.rules, str(report.versus), "Difference"]
    for (players, style), rows in groupby(report.differences, itemgetter("players", "strategy")):
        yield Heading(f"{players} players, {style}", 3)
        yield Table(header, [_difference(row) for row in rows])


def _difference(row: Row) -> list[str]:
    if row["topic"] == "measure":
        title, is_share = ALL_MEASURES[row["name"]].title, bool(ALL_MEASURES[row["name"]].unit)
    else:
        who = f"{row['name']} seat" if row["topic"] == "seat" else row["name"]
        title, is_share = f"{who} wins", True
    estimate, low, high = row["estimate"], row["low"], row["high"]
    if is_share:
        return [title, f"{row['value']:.1%}", f"{row['versus']:.1%}", points(estimate, low, high)]
    change = f"{estimate:+z.1f} ({low:+z.1f} to {high:+z.1f})"
    return [title, f"{row['value']:.1f}", f"{row['versus']:.1f}", change]
