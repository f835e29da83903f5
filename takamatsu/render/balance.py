"""The page of a balance report: the findings, and then their evidence."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from operator import itemgetter

import pandas as pd

from takamatsu.analysis.fairness import TOPICS
from takamatsu.analysis.measures import MEASURES
from takamatsu.analysis.results import BalanceReport, Row
from takamatsu.render.blocks import Block, Chart, Heading, Repeat, Table, Text
from takamatsu.render.charts import curves, heat_map
from takamatsu.render.findings import (
    all_checks,
    in_full,
    select,
    styles_of,
    table_of_checks,
    usual_players,
    verdict,
)
from takamatsu.render.palace import palace_chart
from takamatsu.render.tournament import closing, fairness_chart
from takamatsu.render.words import figure, listed, points
from takamatsu.rules import Rules


def page(report: BalanceReport, rulesets: Sequence[Rules], repeat: Repeat) -> Iterator[Block]:
    yield from verdict(report)
    yield from all_checks(report)
    if report.ladder:  # Then the styles are the default ones.
        yield Text(
            "A greedy player takes the most points on offer. A casual one does too, but makes "
            "three moves in ten at random. A lookahead player thinks a round ahead. A "
            "heuristic player weighs a move's risks as well as its points, and an mcts player "
            "imagines many ways that the game could go on."
        )
    if report.versus:
        yield from _versus(report)
    for players in sorted({finding["players"] for finding in report.findings}):
        yield Heading(f"With {players} players")
        yield from _fairness(report, players)
        yield _play(report, players)
        yield from _dominance(report, players)
    if report.ladder:
        yield from _skill(report)
    yield from _palace(report, rulesets[0])
    yield from closing(list(rulesets), repeat)


def _fairness(report: BalanceReport, players: int) -> Iterator[Block]:
    for topic in TOPICS:
        findings = [
            finding
            for style in styles_of(report)
            for finding in select(report.findings, topic=topic, players=players, strategy=style)
        ]
        rows = pd.DataFrame(
            {"style": f["strategy"], **rate} for f in findings for rate in f["rates"]
        )
        if len(rows):
            name, title = f"{topic}s-{players}", f"Win rate by {topic}, {players} players"
            yield fairness_chart(name, title, topic, rows, "style", players, report.tolerance)
        for finding in findings:
            yield from in_full(finding)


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
    return Table(["How it plays", *styles], rows)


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
    yield Chart(f"dominance-{players}", reading, draw, 1.2 + 0.35 * len(styles))
    if safe := [row["strategy"] for row in select(report.uninvadable, players=players)]:
        yield Text(
            f"No other style can invade a table of {listed(safe)}: whoever plays differently there "
            "wins less than an equal share."
        )
    else:
        yield Text("The games show no style that is safe from all the others.")


def _skill(report: BalanceReport) -> Iterator[Block]:
    def chart(key: str, step: str, title: str, across: str, reading: str) -> Chart:
        rows = pd.DataFrame(getattr(report, key)).set_index(step)
        lines = {f"{players} players": line for players, line in rows.groupby("players")}
        draw = partial(curves, title=title, lines=lines, across=across, percent=True)
        caption = f"One player sits at a table of others. {reading} Bars are 95% intervals."
        return Chart(key, caption, draw, 3.2)

    yield Heading("Skill against luck")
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
