"""This module builds the balance report's section on how players can affect each other.

It covers alliances, targeting one rival, losers who decide the winner, and runaway leaders.
"""

from collections.abc import Callable, Iterator
from functools import partial

import pandas as pd

from takamatsu.pages.blocks import Block, Chart, Table, Text
from takamatsu.pages.charts import intervals, rows_height
from takamatsu.pages.sections import HOW_TO_READ
from takamatsu.pages.words import listed, points, share
from takamatsu.stats.intervals import INTERVAL
from takamatsu.stats.rows import Row, select
from takamatsu.tools.balance.result import BalanceReport

Rows = Callable[[str], list[Row]]
"""Gives a measure's row for each style that is shown."""


def conflict(report: BalanceReport) -> Iterator[Block]:
    """Yield the report's section on how alliances, targeting a rival and a lead change win rates.

    It covers one player count: 4 if that was played, and otherwise the largest.
    """
    players = report.usual_players
    effects = select(report.effects, players=players)
    styles = [style for style in report.styles if select(effects, strategy=style)]

    def rows(measure: str) -> list[Row]:
        found = select(report.measures, players=players, measure=measure)
        return [row for row in found if row["strategy"] in (styles or report.styles)]

    if effects:
        yield _chart([row for style in styles for row in select(effects, strategy=style)])
    if rows("pact_win_rate"):
        yield from _pacts(rows, players)
        yield from _kingmakers(rows, players)
    yield from _leaders(rows, players)
    yield from _leads(select(report.leads, players=players, strategy=(styles or report.styles)[-1]))
    yield from _what_decides(rows)
    yield Text(
        "Brackets hold 95% intervals. These figures are what these bots achieve, so people may "
        "get more from a pact or a grudge. Except where they defend themselves, the other players "
        "do not see it coming."
    )
    if not rows("pact_win_rate"):
        yield Text("To measure pacts, give greedy, neural or expert, and three players or more.")


def _by_style(rows: list[Row], form: Callable[..., str] = share) -> str:
    return listed(
        [f"{form(*(r[key] for key in INTERVAL))} among {r['strategy']} players" for r in rows]
    )


def _pacts(rows: Rows, players: int) -> Iterator[Block]:
    fair = 2 / players
    pacts = rows("pact_win_rate")
    resisted = rows("opposed_pact_win_rate")
    countered = rows("countered_pact_win_rate")
    if not any(row["low"] > fair for row in pacts):
        answer = "These games do not show that it pays."
    elif any(row["low"] > fair for row in resisted):
        answer = "It pays, even if the others resist."
    else:
        answer = "It surely pays only while the others do not resist."
    text = (
        f"{answer} Two players who play for each other have a share of {fair:.0%}. Unopposed they "
        f"win {_by_style(pacts)}. If each of the others works against them, they win "
        f"{_by_style(resisted)}."
    )
    if countered:
        text += f" Against a second pact, they win {_by_style(countered)}."
    yield Text(text, tag="What is a pact worth?")


def _kingmakers(rows: Rows, players: int) -> Iterator[Block]:
    grudges = rows("grudge_win_rate")
    answer = "These games do not show it."
    if any(row["high"] < 1 / players for row in grudges):
        sunk = [row["strategy"] for row in grudges if row["high"] < 0.5 / players]
        answer = f"Yes, among {listed(sunk)} players." if sunk else "In part."
    yield Text(
        f"{answer} A player whom one opponent targets all game wins {_by_style(grudges)}, where "
        f"{1 / players:.0%} would be fair.",
        tag="Can one player sink another?",
    )
    yield Text(
        "This is kingmaking: in the last round, a player who cannot win has moves that make "
        f"different winners. Of all games, that happens in {_by_style(rows('kingmaker_rate'))}. "
        "A friend who starts to help when their own game is hopeless is worth this many wins in "
        f"100 games: {_by_style(rows('kingmaker_gain'), points)}.",
        tag="How often does a loser pick the winner?",
    )


def _leaders(rows: Rows, players: int) -> Iterator[Block]:
    if leaders := rows("leader_win_rate"):
        halfway = (1 + 1 / players) / 2  # from an equal share to a sure win
        open_races = [row["strategy"] for row in leaders if row["high"] < halfway]
        answer = (
            f"Not among {listed(open_races)} players." if open_races else "These games cannot tell."
        )
        if len(open_races) == len(leaders):
            answer = "No."
        elif all(row["low"] > halfway for row in leaders):
            answer = "Mostly."
        yield Text(
            f"{answer} Whoever is in front when a marker reaches half the target wins "
            f"{_by_style(leaders)}. If a lead meant nothing, that would be {1 / players:.0%}.",
            tag="Does the leader run away?",
        )


def _leads(rows: list[Row]) -> Iterator[Block]:
    if not rows:
        return
    rates = {(row["score"], row["lead"]): f"{row['estimate']:.0%}" for row in rows}
    scores, leads = (sorted({row[key] for row in rows}) for key in ("score", "lead"))

    def span(starts: list[int], start: int) -> str:
        later = [other for other in starts if other > start]
        return f"{start} to {later[0] - 1}" if later else f"{start} or more"

    yield Text(
        f"How often the leader after a round goes on to win, among {rows[0]['strategy']} players:"
    )
    cells = [[span(scores, s), *(rates.get((s, lead), "-") for lead in leads)] for s in scores]
    yield Table(["The leader's score", *(f"{span(leads, lead)} ahead" for lead in leads)], cells)


def _what_decides(rows: Rows) -> Iterator[Block]:
    sentences = {
        "skill_gain": ("In wins out of 100, being the one stronger player is worth {}.", points),
        "neighbour_gain": ("The seat just after a weaker player is worth {}.", points),
        "hidden_upset_rate": ("Hidden cards overturn the leader on the track in {}.", share),
    }
    told = [
        text.format(_by_style(rows(m), form)) for m, (text, form) in sentences.items() if rows(m)
    ]
    yield Text(" ".join(told), tag="What else decides?")


def _chart(effects: list[Row]) -> Chart:
    table = pd.DataFrame(effects)
    draw = partial(
        intervals,
        title="Wins in 100 that a player gains",
        names=table.effect.replace(
            {"kingmaker": "a loser’s help", "neighbour": "a weak neighbour"}
        ),
        figures=100 * table[INTERVAL],
        groups=table.strategy,
        mark=("no effect", 0),
        form="{:z.0f}",
    )
    reading = (
        f"{HOW_TO_READ} The seat and the colour show their largest bias. A pact shows what each "
        "partner gains, which cannot exceed half of the others' share."
    )
    return Chart("effects", reading, draw, rows_height(len(table) + table.strategy.nunique()))
