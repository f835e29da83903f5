"""The checks of a balance report, each with its verdict in words and, if unfair, a way on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from takamatsu.analysis.fairness import TOPICS, check, count_intervals
from takamatsu.analysis.intervals import INTERVAL
from takamatsu.analysis.results import BalanceReport, Finding
from takamatsu.analysis.sums import Tally
from takamatsu.errors import command
from takamatsu.render.findings import in_words
from takamatsu.render.words import place_names
from takamatsu.rules import Rules, as_toml
from takamatsu.strategies.entrants import Entrant


@dataclass(frozen=True)
class SelfPlay:
    """The games of one strategy against itself."""

    players: int
    strategy: str
    tally: Tally


def alpha_for(tallies: list[Tally], looks: int) -> float:
    """The chance of error that each interval may have, if all together are to have 5%."""
    return 0.05 / looks / count_intervals(tallies)


def find(cells: Sequence[SelfPlay], rules: Rules, tolerance: float, looks: int) -> list[Finding]:
    """Every check: the unfair first, then the undecided, and within each the largest first."""
    alpha, findings = alpha_for([cell.tally for cell in cells], looks), list[Finding]()
    for cell in cells:
        for topic in TOPICS:
            result = check(cell.tally, topic, cell.players, tolerance, alpha)
            rates = result.rates[INTERVAL]
            names = place_names(topic, rules.colours, rates.index)
            findings.append(
                {
                    "topic": topic,
                    "players": cell.players,
                    "strategy": cell.strategy,
                    "verdict": result.verdict,
                    "text": in_words(result, topic, cell.players, cell.strategy, names, tolerance),
                    "size": result.size,
                    "games": cell.tally["games"],
                    "games_needed": result.games_needed,
                    "capped": result.capped,
                    "rates": [{"name": n, **r} for n, r in zip(names, rates.to_dict("records"))],
                }
            )
    order = ["unfair", "undecided", "fair"]
    return sorted(findings, key=lambda finding: (order.index(finding["verdict"]), -finding["size"]))


def offer_repairs(
    report: BalanceReport, setting: Mapping[str, Any], styles: Sequence[Entrant], rules: Rules
) -> None:
    """Give each unfair finding an experiment that searches for a fix, under the same `setting`."""
    texts = {style.label: style.text() for style in styles}
    rounds = {
        (row["players"], row["strategy"]): row["estimate"]
        for row in report.measures
        if row["measure"] == "mean_rounds"
    }
    for finding in report.findings:
        if finding["verdict"] == "unfair":
            players, length = finding["players"], rounds[finding["players"], finding["strategy"]]
            limits = {"min": round(length * 0.85, 1), "max": round(length * 1.15, 1)}
            experiment = {
                "kind": "rebalance",
                "players": players,
                "strategies": [texts[finding["strategy"]]],
                **{key: value for key, value in setting.items() if value},
                "vary": {
                    "scoring.ties": ["shared", "earlier-seat", "later-seat"],
                    "scoring.start": _handicaps(rules, players),
                    "homes": "any",
                },
                "keep": {"mean_rounds": limits},
            }
            finding["rebalance"] = as_toml(experiment)
            finding["command"] = command("experiment", "rebalance.toml", out="rebalanced")


def deeper_search(
    report: BalanceReport, setting: Mapping[str, Any], styles: Sequence[Entrant], rules: Rules
) -> str:
    """Return an experiment that looks for one repair for every count and the styles that matter."""
    wanted = [style for style in styles if style.label in ("greedy", "neural")] or styles
    experiment = {
        "kind": "rebalance",
        "players": sorted({finding["players"] for finding in report.findings}),
        "styles": [style.text() for style in wanted],
        **{key: value for key, value in setting.items() if value},
        "vary": {"homes": "same-area" if rules.areas else "any", "with": "any"},
    }
    return as_toml(experiment)


def _handicaps(rules: Rules, players: int) -> list[tuple[int, ...]]:
    """The starting points as they are; none; and a point for some early seats or the last."""
    others = [(), (1,), (1, 1), (0,) * (players - 1) + (1,), (1,) * (players - 1)]
    possible = (start for start in others if max(start, default=0) < rules.scoring.target)
    return list(dict.fromkeys([rules.scoring.start, *possible]))
