"""The checks of a balance report, each with its verdict in words."""

from collections.abc import Sequence
from dataclasses import dataclass

from takamatsu.pages.words import NUMBERS, place_names, share
from takamatsu.rules import Rules
from takamatsu.stats.fairness import (
    MOST_CAPPED,
    TOPICS,
    Check,
    check,
    count_intervals,
    largest_bias,
)
from takamatsu.stats.intervals import INTERVAL
from takamatsu.stats.sums import Tally
from takamatsu.tools.balance.result import Finding


@dataclass(frozen=True)
class SelfPlay:
    """The games of one strategy against itself."""

    players: int
    strategy: str
    tally: Tally


def alpha_for(tallies: list[Tally], looks: int) -> float:
    """Return the chance of error that each interval may have, if all together are to have 5%."""
    return 0.05 / looks / count_intervals(tallies)


def find(cells: Sequence[SelfPlay], rules: Rules, tolerance: float, alpha: float) -> list[Finding]:
    """Return every check: the unfair first, then the undecided, and the largest of each first."""
    findings = list[Finding]()
    for cell in cells:
        for topic in TOPICS:
            result = check(cell.tally, topic, cell.players, tolerance, alpha)
            rates = result.rates[INTERVAL]
            names = place_names(topic, rules.colours, rates.index)
            _, least, most = largest_bias(rates, cell.players)
            findings.append(
                {
                    "topic": topic,
                    "players": cell.players,
                    "strategy": cell.strategy,
                    "verdict": result.verdict,
                    "text": _in_words(result, topic, cell, names, tolerance),
                    "size": result.size,
                    "least": least,
                    "most": most,
                    "games": cell.tally["games"],
                    "games_needed": result.games_needed,
                    "capped": result.capped,
                    "rates": [{"name": n, **r} for n, r in zip(names, rates.to_dict("records"))],
                }
            )
    order = ["unfair", "undecided", "fair"]
    return sorted(findings, key=lambda finding: (order.index(finding["verdict"]), -finding["size"]))


def _in_words(result: Check, topic: str, cell: SelfPlay, names: list[str], tolerance: float) -> str:
    opening = f"With {NUMBERS[cell.players]} {cell.strategy} players"
    if result.rates.empty:
        return f"{opening} every table had a forfeit, so nothing can be said of the {topic}s."
    if result.capped > MOST_CAPPED:
        return (
            f"{opening} {result.capped:.0%} of games hit the round limit, so there is no verdict. "
            "Raise scoring.max_rounds or lower scoring.target."
        )
    limit = f"the tolerance of {100 * tolerance:g} in 100"
    if result.verdict == "undecided":
        _, least, most = largest_bias(result.rates, cell.players)
        more = "Nets that are trained alike differ too much for more games to"
        more = f"About {result.games_needed:,} games would" if result.games_needed else more
        return (
            f"{opening} the largest {topic} bias is between {100 * least:.1f} and {100 * most:.1f} "
            f"games in 100. {more} tell whether it is within {limit}."
        )
    rates = result.rates[INTERVAL].to_numpy()
    best, worst = rates[:, 0].argsort(kind="stable")[[-1, 0]]
    called = [f"the {name} seat" if topic == "seat" else name for name in names]
    text = (
        f"{opening} {called[best]} wins {share(*rates[best])} and {called[worst]} "
        f"{share(*rates[worst])}, where {1 / cell.players:.1%} is fair."
    )
    if result.verdict == "unfair":
        return text
    return f"{text} {'The bias is real, but' if result.biased else 'Any bias is'} within {limit}."
