"""The balance report, as blocks. `report` is the document that `--json` prints."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd

from takamatsu.analysis.measures import MEASURES
from takamatsu.render.blocks import Block, Chart, Code, Heading, Table, Text
from takamatsu.render.charts import curves, heat_map
from takamatsu.render.palace import palace_chart
from takamatsu.render.tournament import closing, fairness_chart
from takamatsu.render.words import counted, figure, listed, points
from takamatsu.rules import Rules

Report = Mapping[str, Any]

_HEADLINES = 4


def verdict(report: Report) -> Iterator[Block]:
    findings = report["findings"]
    counts = {v: sum(f["verdict"] == v for f in findings) for v in ("unfair", "undecided", "fair")}
    answer = (
        "No."
        if counts["unfair"]
        else "The games cannot tell yet."
        if counts["undecided"]
        else "Yes."
    )
    tally = listed([f"{count} {name}" for name, count in counts.items() if count])
    yield Heading("Is the game fair?")
    yield Text(
        f"{answer} The {len(findings)} checks of seats and colours "
        f"came out {tally}. Fair means that "
        f"every win rate is within {100 * report['tolerance']:g} "
        f"in 100 of an equal share. The true "
        "rate very likely lies in the range in brackets."
    )
    if report["notice"]:
        yield Text(report["notice"])
    # The largest findings, but not all on one topic.
    each_topic = [
        [f for f in findings if f["topic"] == t][: _HEADLINES // 2] for t in ("seat", "colour")
    ]
    for finding in (f for f in findings if any(f in best for best in each_topic)):
        yield Text(finding["text"], tag=finding["verdict"])
        if finding["verdict"] == "unfair":
            advice = f"# Save this as rebalance.toml, then run: {finding['command']}"
            yield Code(f"{finding['rebalance']}\n{advice}", "Search for a fix")
    if report["forfeits"]:
        yield Text(f"{counted(report['forfeits'], 'game')} had a forfeit; run takamatsu-sim check.")
    if report["ladder"]:
        yield Heading("Does skill pay?")
        yield _skill_in_words(report)


def _usual_players(rows: Sequence[Report]) -> int:
    counts = [int(row["players"]) for row in rows]
    return 4 if 4 in counts else counts[0]


def _skill_in_words(report: Report) -> Text:
    players = _usual_players(report["ladder"])
    rungs = [row for row in report["ladder"] if row["players"] == players]
    low, top = rungs[0], rungs[-1]
    answer = "Yes." if top["low"] > 1 / players else "The games do not show that it does."
    return Text(
        f"{answer} At a table of {players} where the others play "
        f"greedy, {low['strategy']} play wins "
        f"{figure(low, True)} and the strongest, {top['strategy']}, wins "
        f"{figure(top, True)}. An equal share is {1 / players:.1%}."
    )


def all_checks(report: Report) -> Iterator[Block]:
    cells: dict[tuple[int, str], dict[str, str]] = {}
    for f in sorted(report["findings"], key=lambda f: f["players"]):
        needs = f", needs {f['games_needed']:,} games" if f["games_needed"] else ""
        text = f"{f['verdict']} ({100 * f['size']:.1f}{needs})"
        cells.setdefault((f["players"], f["strategy"]), {})[f["topic"]] = text
    order = {name: place for place, name in enumerate(_styles(report))}
    rows = sorted(cells.items(), key=lambda item: (item[0][0], order[item[0][1]]))
    yield Heading("Every check")
    yield Text(
        "In brackets is the largest bias found, in points of win rate. "
        "The ranges allow for the number of checks."
    )
    yield Table(
        ["Players", "Play", "Seats", "Colours"],
        [[str(n), name, c["seat"], c["colour"]] for (n, name), c in rows],
        names=4,
    )


def _styles(report: Report) -> list[str]:
    return list(dict.fromkeys(row["strategy"] for row in report["measures"]))


def _fairness(report: Report, players: int) -> Iterator[Block]:
    for topic in ("seat", "colour"):
        found = {
            f["strategy"]: f
            for f in report["findings"]
            if (f["topic"], f["players"]) == (topic, players)
        }
        rows = pd.DataFrame(
            [{"style": s, **rate} for s in _styles(report) for rate in found[s]["rates"]]
        )
        if len(rows):
            name, title = f"{topic}s-{players}", f"Win rate by {topic}, {players} players"
            yield fairness_chart(name, title, topic, rows, "style", players, report["tolerance"])


def _play(report: Report, players: int) -> Table:
    styles = _styles(report)
    cells = {
        (r["measure"], r["strategy"]): figure(r, MEASURES[r["measure"]].is_share)
        for r in report["measures"]
        if r["players"] == players
    }
    rows = [
        [m.title, *(cells.get((name, style), "-") for style in styles)]
        for name, m in MEASURES.items()
    ]
    return Table(["How it plays", *styles], rows)


def _dominance(report: Report, players: int) -> Iterator[Block]:
    rows = pd.DataFrame([row for row in report["dominance"] if row["players"] == players])
    if rows.empty:
        return
    styles = _styles(report)
    grid = rows.pivot(index="strategy", columns="table", values="estimate").reindex(
        index=styles, columns=styles
    )
    draw = partial(
        heat_map,
        title=f"One against the table, {players} players",
        shares=grid,
        middle=1 / players,
        across="style of the others, by its number",
    )
    doubt = 100 * (rows.high - rows.low).max() / 2
    reading = (
        f"How often the row's style wins, alone at a table of the column's, to within {doubt:.1f} "
        "points. Blue is more than an equal share, and orange less."
    )
    yield Chart(f"dominance-{players}", reading, draw, 1.2 + 0.35 * len(styles))
    safe = [row["strategy"] for row in report["uninvadable"] if row["players"] == players]
    yield Text(
        f"No other style can invade a table of {listed(safe)}."
        if safe
        else "The games show no style that is safe from all the others."
    )


def _skill(report: Report) -> Iterator[Block]:
    yield Heading("Skill against luck")
    for key, step, title, across, reading in (
        (
            "ladder",
            "strategy",
            "Win rate against greedy players",
            "strength of play",
            "The steeper the lines, the more skill counts.",
        ),
        (
            "search",
            "simulations",
            "Win rate of mcts against lookahead",
            "simulations for a move",
            "While the lines still rise, deeper thought still pays.",
        ),
    ):
        rows = pd.DataFrame(report[key]).set_index(step)
        lines = {f"{players} players": line for players, line in rows.groupby("players")}
        draw = partial(curves, title=title, lines=lines, across=across, percent=True)
        yield Chart(
            key,
            f"One player sits at a table of others. {reading} Bars are 95% intervals.",
            draw,
            3.2,
        )


def _palace(report: Report, rules: Rules) -> Iterator[Block]:
    players, styles = _usual_players(report["palace"]), _styles(report)
    style = "greedy" if "greedy" in styles else styles[0]
    rows = [
        row for row in report["palace"] if (row["players"], row["strategy"]) == (players, style)
    ]
    yield Heading("The palace")
    for key, title in (
        ("arrivals", "Samurai that stop in each room"),
        ("cards", "Cards taken in each room"),
    ):
        reading = (
            f"Darker rooms see more. The figure is the mean for a "
            f"game of {players} {style} players, "
            "and a coloured ring marks a home."
        )
        yield palace_chart(
            rules, f"palace-{key}", title, reading, {row["room"]: row[key] for row in rows}
        )


def _versus(report: Report) -> Iterator[Block]:
    yield Heading(f"Side by side with {report['versus']}")
    yield Text(
        "Each difference is this ruleset less the other, with its 95% "
        "interval; for rates it is in points."
    )
    for (players, style), rows in pd.DataFrame(report["differences"]).groupby(
        ["players", "strategy"], sort=False
    ):
        yield Heading(f"{players} players, {style}", 3)
        yield Table(
            ["", report["rules"], report["versus"], "Difference"],
            [_difference(row) for row in rows.to_dict("records")],
        )


def _difference(row: Report) -> list[str]:
    measure = MEASURES[row["name"]] if row["topic"] == "measure" else None
    name = measure.title if measure else f"{row['name']} {'seat ' * (row['topic'] == 'seat')}wins"
    if measure and not measure.is_share:
        change = f"{row['estimate']:+z.1f} ({row['low']:+z.1f} to {row['high']:+z.1f})"
        return [name, f"{row['value']:.1f}", f"{row['versus']:.1f}", change]
    return [
        name,
        f"{row['value']:.1%}",
        f"{row['versus']:.1%}",
        points(row["estimate"], row["low"], row["high"]),
    ]


def page(report: Report, rulesets: Sequence[Rules]) -> Iterator[Block]:
    yield from verdict(report)
    yield from all_checks(report)
    if "casual" in _styles(report) and report["ladder"]:
        yield Text(
            "A greedy player takes the most points on offer. A "
            "casual one does too, but makes three "
            "moves in ten at random. A lookahead player thinks a round ahead."
        )
    if report["versus"]:
        yield from _versus(report)
    for players in sorted({finding["players"] for finding in report["findings"]}):
        yield Heading(f"With {players} players")
        yield from _fairness(report, players)
        yield _play(report, players)
        yield from _dominance(report, players)
    if report["ladder"]:
        yield from _skill(report)
    yield from _palace(report, rulesets[0])
    yield from closing(list(rulesets), report["seed"], report["command"])
