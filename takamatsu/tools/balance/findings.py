"""The verdict of a balance report, as blocks."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from takamatsu.pages.blocks import Block, Heading, Table, Text
from takamatsu.pages.words import figure, listed, share
from takamatsu.stats.fairness import MOST_CAPPED, TOPICS, Check
from takamatsu.stats.intervals import INTERVAL
from takamatsu.stats.rows import Row
from takamatsu.tools.balance.result import BalanceReport, Finding

R = TypeVar("R", bound=Mapping[str, Any])

NUMBERS = {2: "two", 3: "three", 4: "four", 5: "five"}


def select(rows: Iterable[R], **wanted: object) -> list[R]:
    return [row for row in rows if all(row[key] == value for key, value in wanted.items())]


def styles_of(report: BalanceReport) -> list[str]:
    return list(dict.fromkeys(row["strategy"] for row in report.measures))


def usual_players(rows: Sequence[Row]) -> int:
    counts = [int(row["players"]) for row in rows]
    return 4 if 4 in counts else counts[0]


def verdict_counts(findings: Sequence[Finding]) -> str:
    counts = Counter(finding["verdict"] for finding in findings)
    return listed([f"{count} {name}" for name, count in counts.items()])


def skill_in_words(ladder: Sequence[Row]) -> Text:
    players = usual_players(ladder)
    low, *_, top = select(ladder, players=players)
    answer = "Yes." if top["low"] > 1 / players else "The games do not show that it does."
    return Text(
        f"Does skill pay? {answer} At a table of {players} where the others play greedy, "
        f"{low['strategy']} play wins {figure(low, 'share')} "
        f"and {top['strategy']} wins "
        f"{figure(top, 'share')}. An equal share is {1 / players:.1%}."
    )


def all_checks(report: BalanceReport) -> Iterator[Block]:
    yield Heading("Every check")
    yield Text(
        "In brackets is the largest bias found, in points of win rate. The ranges allow for the "
        "number of checks."
    )
    yield table_of_checks(report.findings, styles_of(report))


def table_of_checks(findings: Sequence[Finding], styles: Sequence[str]) -> Table:
    cells = {(f["players"], f["strategy"], f["topic"]): _in_short(f) for f in findings}
    rows = [
        [str(players), style, *(cells[players, style, topic] for topic in TOPICS)]
        for players in sorted({players for players, _, _ in cells})
        for style in styles
    ]
    return Table(["Players", "Play", "Seats", "Colours"], rows, names=4)


def _in_short(finding: Finding) -> str:
    detail = f"{100 * finding['size']:.1f}" if finding["rates"] else "all forfeited"
    if finding["capped"] > MOST_CAPPED:
        detail = f"{finding['capped']:.0%} of games capped"
    elif finding["games_needed"]:
        detail += f", needs {finding['games_needed']:,} games"
    return f"{finding['verdict']} ({detail})"


def in_words(
    result: Check, topic: str, players: int, strategy: str, names: list[str], tolerance: float
) -> str:
    opening = f"With {NUMBERS[players]} {strategy} players"
    if result.rates.empty:
        return f"{opening} every table had a forfeit, so nothing can be said of the {topic}s."
    rates = result.rates[INTERVAL].to_numpy()
    best, worst = rates[:, 0].argsort(kind="stable")[[-1, 0]]
    called = [f"the {name} seat" if topic == "seat" else name for name in names]
    text = (
        f"{opening} {called[best]} wins {share(*rates[best])} and {called[worst]} "
        f"{share(*rates[worst])}, where {1 / players:.1%} is fair."
    )
    limit = f"the tolerance of {100 * tolerance:g} point{'s' * (tolerance != 0.01)}"
    if result.capped > MOST_CAPPED:
        return (
            f"{text} But {result.capped:.0%} of games hit the round limit, so this is no verdict "
            "on finished games. Raise scoring.max_rounds or lower scoring.target."
        )
    if result.verdict == "unfair":
        return f"{text} The largest bias is {100 * result.size:.1f} points."
    if result.verdict == "fair":
        bias = "The bias is real, but" if result.biased else "Any bias is"
        return f"{text} {bias} within {limit}."
    return f"{text} About {result.games_needed:,} games would tell whether that is within {limit}."
