"""Putting a balance report's page together: first its findings, and then their evidence."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import pandas as pd

from takamatsu.pages.blocks import Block, Chart, Folded, Heading, Repeat, Table, Text
from takamatsu.pages.charts import curves, heat_map
from takamatsu.pages.palace import palace_chart
from takamatsu.pages.sections import closing
from takamatsu.pages.words import NUMBERS, figure, listed
from takamatsu.rules import Rules
from takamatsu.stats.figures import ALL_MEASURES
from takamatsu.stats.measures import MEASURES
from takamatsu.stats.rounds import SECONDS_PER_MOVE
from takamatsu.stats.rows import select
from takamatsu.tools.balance import fairness_page, versus_page
from takamatsu.tools.balance.conflict_page import conflict
from takamatsu.tools.balance.first_screen import first_screen
from takamatsu.tools.balance.plan import DESCRIPTIONS
from takamatsu.tools.balance.playtests.page import playtest_section
from takamatsu.tools.balance.result import BalanceReport
from takamatsu.tools.balance.wording import between
from takamatsu.tools.experiment.claims import claim_lines

_IN_OTHER_SECTIONS = ("leader_win_rate", "kingmaker_rate", "hidden_upset_rate")


def overview(report: BalanceReport, rules: Rules) -> Iterator[Block]:
    """Yield the balance report's main findings as page blocks, without the detailed evidence.

    A terminal or a notebook shows only these.
    """
    if report.claims:
        yield Heading("Does it meet the brief?")
        yield from claim_lines(report.claims, report.claim_cells)
    if report.comparison:
        yield from versus_page.answer(report, report.comparison)
    if report.playtests:
        yield from playtest_section(report, report.playtests)
    yield from first_screen(report)
    yield from _length(report)
    yield from fairness_page.colours(report, rules)
    yield from fairness_page.remedy(report)


def page(report: BalanceReport, rulesets: Sequence[Rules], repeat: Repeat) -> Iterator[Block]:
    """Yield the whole balance report as page blocks: the findings, then collapsible evidence."""
    players = report.usual_players
    yield from overview(report, rulesets[0])
    if report.is_by_panel:
        yield Heading("Who played")
        yield Table(["Style", "How it plays"], list(DESCRIPTIONS.items()), names=2)

    yield Heading("The evidence")
    sections: dict[str, Iterable[Block]] = {
        "Why some colours win more": [
            *fairness_page.causes(report),
            *fairness_page.sources(report),
        ],
        "Every check of seats and colours": fairness_page.checks(report),
        f"Pacts, grudges and kingmakers, with {NUMBERS[players]} players": conflict(report),
        f"How it plays with {NUMBERS[players]} players": [_play(report, players)],
        "Skill against luck": [*_dominance(report, players), *_skill(report)],
        "The palace": _palace(report, rulesets[0].for_players(players)),
    }
    if report.comparison and report.comparison["changes"]:
        yield versus_page.side_by_side(report, report.comparison)
    for title, section in sections.items():
        if blocks := list(section):
            yield Folded(title, blocks)
    yield from closing(list(rulesets), repeat)


def _length(report: BalanceReport) -> Iterator[Block]:
    rows = []
    for count in report.overall:
        lengths = select(report.lengths, players=count["players"])
        judged = pd.DataFrame(
            [row for row in lengths if row["style"] in count["styles"]] or lengths
        )
        rows.append(
            [
                str(count["players"]),
                between(judged.minutes.min(), judged.minutes.max()),
                between(judged.minutes_p10.min(), judged.minutes_p90.max()),
                between(judged.rounds.min(), judged.rounds.max()),
            ]
        )
    pace = f"At {round(report.seconds_per_move, 1):g} seconds a move"
    if report.playtests and report.playtests["seconds_per_move"] == report.seconds_per_move:
        pace += ", as in your playtests"
    elif report.seconds_per_move == SECONDS_PER_MOVE:
        pace += ", which is an assumption: time your table, and give --seconds-per-move"
    yield Heading("How long is a game?")
    yield Table(["Players", "Mean minutes", "Most games", "Mean rounds"], rows)
    yield Text(
        f"{pace}. A range of means is across the styles, and at least eight games in ten of each "
        "style take the minutes of “Most games”."
    )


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
    rows = pd.DataFrame(select(report.dominance, players=players))
    if rows.empty:
        return
    styles = list(rows.strategy.unique())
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

    if not report.ladder:
        return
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
    players = report.usual_players
    styles = report.styles
    style = "greedy" if "greedy" in styles else styles[0]
    rows = select(report.palace, players=players, strategy=style)
    titles = {"arrivals": "Samurai that stop in each room", "cards": "Cards taken in each room"}
    reading = (
        f"Darker rooms see more. The figure is the mean for a game of {players} {style} players, "
        "and a coloured ring marks a home."
    )
    for key, title in titles.items():
        heat = {row["room"]: row[key] for row in rows}
        yield palace_chart(rules, f"palace-{key}", title, reading, heat)
