"""The result of `compare`, and the text that reports it."""

from collections.abc import Iterator
from dataclasses import dataclass

from takamatsu.pages.blocks import Block, Text
from takamatsu.pages.results import Result
from takamatsu.pages.words import counted, points
from takamatsu.stats.rows import Interval


@dataclass
class Comparison(Result):
    """The result of `compare`: whether `a` is stronger than `b`, and by how much."""

    verdict: str
    games: int
    deals: int
    advantage: Interval
    a: str
    b: str
    against: str | None
    players: int
    margin: float
    alpha: float
    forfeits: int  # games with any
    forfeits_of_a: int
    forfeits_of_b: int
    spoiled_by_forfeits: bool  # Both sides forfeited so often that there is no verdict.
    seed: int
    rules: str
    notice: str


def comparison(result: Comparison) -> Iterator[Block]:
    a = result.a
    b = result.b
    margin = f"{100 * result.margin:g} points of win rate"
    failures = f"{a} forfeited in {result.forfeits_of_a:,} and {b} in {result.forfeits_of_b:,}"
    if result.spoiled_by_forfeits:
        yield Text(
            f"Both fail too often to be compared: of {counted(result.games, 'game')}, {failures}. "
            "Run takamatsu-sim check on each.",
            tag=result.verdict,
        )
        return
    yield Text(
        {
            "stronger": f"{a} is stronger than {b}.",
            "weaker": f"{a} is weaker than {b}.",
            "equivalent": f"{a} and {b} are within {margin} of each other.",
            "undecided": f"Cannot tell yet whether {a} is stronger than {b}. Raise --games.",
        }[result.verdict],
        tag=result.verdict,
    )
    fair = f"the fair {1 / result.players:.1%}"
    level = 100 * (1 - result.alpha)
    setting = f"Alone at a table of {b}, its win rate differs from {fair}"
    if against := result.against:
        setting = f"In the same seats among {against}, its win rate differs from that of {b}"
    yield Text(
        f"{setting} by {points(**result.advantage)} points. The interval is a {level:.15g}% one, "
        "and allows for stopping as soon as the data could tell. So the size is rough, and a "
        "tournament measures it better."
    )
    if result.forfeits_of_a or result.forfeits_of_b:
        yield Text(f"A forfeit counts as a loss, and {failures} of the games.")
    forfeits = f", {result.forfeits:,} with a forfeit" if result.forfeits else ""
    yield Text(
        f"{counted(result.games, 'game')}{forfeits}, {result.players} players, "
        f"{result.rules} rules, seed {result.seed}. {result.notice}"
    )
