"""The checks of a balance report, each with its verdict in words and, if unfair, a way on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from takamatsu.analysis.fairness import MOST_CAPPED, TOPICS, Check, check, count_intervals
from takamatsu.analysis.sums import INTERVAL, Tally
from takamatsu.render.words import ordinal, share
from takamatsu.rules import Rules
from takamatsu.rules.loading import as_toml

_NUMBERS = {2: "two", 3: "three", 4: "four", 5: "five"}


@dataclass(frozen=True)
class SelfPlay:
    """The games of one strategy against itself."""

    players: int
    strategy: str
    tally: Tally


def place_names(topic: str, rules: Rules, numbers: Sequence[int]) -> list[str]:
    return [ordinal(n) if topic == "seat" else rules.colours[n] for n in numbers]


def find(cells: Sequence[SelfPlay], rules: Rules, tolerance: float) -> list[dict[str, Any]]:
    """Every check: the unfair first, then the undecided, and within each the largest first."""
    alpha, findings = 0.05 / count_intervals([cell.tally for cell in cells]), []
    for cell in cells:
        for topic in TOPICS:
            result = check(cell.tally, topic, cell.players, tolerance, alpha)
            rates = result.rates[INTERVAL]
            names = place_names(topic, rules, rates.index)
            findings.append(
                {
                    "topic": topic,
                    "players": cell.players,
                    "strategy": cell.strategy,
                    "verdict": result.verdict,
                    "text": _in_words(result, topic, cell, names, tolerance),
                    "size": result.size,
                    "games": cell.tally["games"],
                    "games_needed": result.games_needed if result.verdict == "undecided" else None,
                    "rates": [{"name": n, **r} for n, r in zip(names, rates.to_dict("records"))],
                }
            )
    order = ["unfair", "undecided", "fair"]
    return sorted(findings, key=lambda finding: (order.index(finding["verdict"]), -finding["size"]))


def _in_words(result: Check, topic: str, cell: SelfPlay, names: list[str], tolerance: float) -> str:
    opening = f"With {_NUMBERS[cell.players]} {cell.strategy} players"
    if result.rates.empty:
        return f"{opening} every sitting had a forfeit, so nothing can be said of the {topic}s."
    rates = result.rates[INTERVAL].to_numpy()
    best, worst = rates[:, 0].argsort(kind="stable")[[-1, 0]]
    called = [f"the {name} seat" if topic == "seat" else name for name in names]
    text = (
        f"{opening} {called[best]} wins {share(*rates[best])} and {called[worst]} "
        f"{share(*rates[worst])}, where {1 / cell.players:.1%} is fair."
    )
    limit = f"the tolerance of {100 * tolerance:g} point{'s' * (tolerance != 0.01)}"
    if result.capped > MOST_CAPPED:
        return (
            f"{text} But {result.capped:.0%} of games hit the round "
            f"limit, so this is no verdict on "
            "finished games. Raise scoring.max_rounds or lower scoring.target."
        )
    if result.verdict == "unfair":
        return f"{text} The largest bias is {100 * result.size:.1f} points."
    if result.verdict == "fair":
        return (
            f"{text} {'The bias is real, but' if result.biased else 'Any bias is'} within {limit}."
        )
    return f"{text} About {result.games_needed:,} games would tell whether that is within {limit}."


def rebalance_file(
    finding: Mapping[str, Any],
    setting: Mapping[str, Any],
    strategy: str,
    rules: Rules,
    rounds: float,
) -> str:
    """An experiment that searches for a fix. `setting` has its rules, set and tolerance."""
    start = list(rules.scoring.start)
    handicaps = [
        [],
        [1],
        [1, 1],
        [0] * (finding["players"] - 1) + [1],
        [1] * (finding["players"] - 1),
    ]
    starts = [
        *dict.fromkeys(map(tuple, [start, *handicaps] if rules.scoring.target > 1 else [start]))
    ]
    return as_toml(
        {
            "kind": "rebalance",
            "players": finding["players"],
            "strategies": [strategy],
            **setting,
            "vary": {
                "scoring.ties": ["shared", "earlier-seat", "later-seat"],
                "scoring.start": starts,
                "homes": "any",
            },
            "keep": {
                "mean_rounds": {"min": round(rounds * 0.85, 1), "max": round(rounds * 1.15, 1)}
            },
        }
    )
