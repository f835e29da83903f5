"""The checks of a balance report, each with its verdict in words."""

from collections.abc import Sequence
from dataclasses import dataclass

from takamatsu.arena.options import rules_path
from takamatsu.pages.words import place_names
from takamatsu.plugins.entrants import Entrant
from takamatsu.rules import Rules, as_toml
from takamatsu.stats.fairness import TOPICS, check, count_intervals
from takamatsu.stats.intervals import INTERVAL
from takamatsu.stats.sums import Tally
from takamatsu.tools.balance.findings import in_words
from takamatsu.tools.balance.plan import BalanceOptions
from takamatsu.tools.balance.result import BalanceReport, Finding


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


def deeper_search(
    report: BalanceReport, options: BalanceOptions, styles: Sequence[Entrant], rules: Rules
) -> str:
    """Return an experiment that looks for one repair for every count and the styles that matter."""
    wanted = [style for style in styles if style.label in ("greedy", "neural")] or styles
    experiment = {
        "kind": "rebalance",
        "players": sorted({finding["players"] for finding in report.findings}),
        "styles": [style.text() for style in wanted],
        "rules": rules_path(options.rules) or "standard",
        "tolerance": options.tolerance,
        **({"set": dict(options.set)} if options.set else {}),
        "vary": {"homes": "same-area" if rules.areas else "any", "with": "any"},
    }
    return as_toml(experiment)
