"""The page of a balance report: the findings, and then their evidence."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from operator import itemgetter

import pandas as pd

from takamatsu.pages.blocks import Block, Chart, Heading, Repeat, Table, Text
from takamatsu.pages.charts import curves, heat_map
from takamatsu.pages.palace import palace_chart
from takamatsu.pages.sections import closing
from takamatsu.pages.words import figure, listed, points
from takamatsu.rules import Rules
from takamatsu.stats.measures import MEASURES
from takamatsu.stats.rows import Row
from takamatsu.tools.balance.findings import (
    all_checks,
    select,
    skill_in_words,
    styles_of,
    table_of_checks,
    usual_players,
)
from takamatsu.tools.balance.first_screen import first_screen
from takamatsu.tools.balance.result import BalanceReport


def page(report: BalanceReport, rulesets: Sequence[Rules], repeat: Repeat) -> Iterator[Block]:
    yield from first_screen(report, rulesets[0])
    yield from all_checks(report)
    if report.ladder:  # Then the styles are the default ones.
        yield Text(
            "A greedy player takes the most points on offer. A casual one does too, but makes "
            "three moves in ten at random. A lookahead player thinks a round ahead, and a neural "
            "one has learned the game by playing it. A heuristic player weighs a move's risks as "
            "well as its points, and an mcts player imagines many ways that the game could go on."
        )
    if report.versus:
        yield from _versus(report)
    players = usual_players(report.measures)
    yield from _sources(report, players)
    yield Heading(f"How it plays with {players} players")
    yield _play(report, players)
    yield from _dominance(report, players)
    if report.ladder:
        yield from _skill(report)
    yield from _palace(report, rulesets[0])
    yield from closing(list(rulesets), repeat)


def _sources(report: BalanceReport, players: int) -> Iterator[Block]:
    header = [
        "Play",
        "Colour",
        "First home",
        "Second home",
        "By its own moves",
        "By others'",
        "With another colour",
    ]
    keys = "first_home", "second_home", "own_moves", "others_moves"
    rows = [
        [row["strategy"], row["colour"], *(f"{row[k]:z.1f}" for k in keys), f"{row['shared']:.0%}"]
        for row in select(report.causes, players=players)
        if row["strategy"] in ("greedy", "neural") or not report.ladder
    ]
    yield Heading(f"Where the points come from, with {players} players")
    yield Text(
        "Points in a mean game, by the home that took the card and by whose move it was; and how "
        "many of a colour's moves take another colour along. --csv has every count and style."
    )
    yield Table(header, rows, names=2)


def _play(report: BalanceReport, players: int) -> Table:
    styles = styles_of(report)
    cells = {
        (row["measure"], row["strategy"]): figure(row, "share" * MEASURES[row["measure"]].is_share)
        for row in select(report.measures, players=players)
    }
    rows = [
        [measure.title, *(cells.get((name, style), "-") for style in styles)]
        for name, measure in MEASURES.items()
    ]
    return Table(["", *styles], rows)


def _dominance(report: BalanceReport, players: int) -> Iterator[Block]:
    rows, styles = pd.DataFrame(select(report.dominance, players=players)), styles_of(report)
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
    yield skill_in_words(report.ladder)
    reading = "The steeper the lines, the more skill counts."
    yield chart(
        "ladder", "strategy", "Win rate against greedy players", "strength of play", reading
    )
    title = "Win rate of mcts against lookahead"
    reading = "While the lines still rise, deeper thought still pays."
    yield chart("search", "simulations", title, "simulations for a move", reading)


def _palace(report: BalanceReport, rules: Rules) -> Iterator[Block]:
    players, styles = usual_players(report.palace), styles_of(report)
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


def _versus(report: BalanceReport) -> Iterator[Block]:
    yield Heading(f"Side by side with {report.versus}")
    yield Text(f"These are the checks under {report.versus}.")
    yield table_of_checks(report.versus_findings, styles_of(report))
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
        title, is_share = MEASURES[row["name"]].title, MEASURES[row["name"]].is_share
    else:
        who = f"{row['name']} seat" if row["topic"] == "seat" else row["name"]
        title, is_share = f"{who} wins", True
    estimate, low, high = row["estimate"], row["low"], row["high"]
    if is_share:
        return [title, f"{row['value']:.1%}", f"{row['versus']:.1%}", points(estimate, low, high)]
    change = f"{estimate:+z.1f} ({low:+z.1f} to {high:+z.1f})"
    return [title, f"{row['value']:.1f}", f"{row['versus']:.1f}", change]
