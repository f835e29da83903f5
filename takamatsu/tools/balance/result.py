"""The result of `balance`, which is what `--json` prints."""

from dataclasses import dataclass, field
from typing import TypedDict

from takamatsu.stats.rows import Row


class Finding(TypedDict):
    """One check of a balance report: the seats or the colours, in one style's self-play."""

    topic: str
    players: int
    strategy: str
    verdict: str
    text: str
    size: float
    games: int
    games_needed: int | None
    capped: float
    rates: list[Row]


@dataclass
class BalanceReport:
    """Whether a ruleset is fair, and the evidence."""

    rules: str
    versus: str | None
    notice: str
    seed: int
    tolerance: float
    games: int
    forfeits: int
    findings: list[Finding]
    versus_findings: list[Finding]
    measures: list[Row]
    palace: list[Row]
    differences: list[Row]
    ladder: list[Row]
    search: list[Row]
    dominance: list[Row]
    uninvadable: list[Row]
    command: str
    causes: list[Row] = field(default_factory=list)
    homes: dict[str, list[str]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    remedies: list[Row] = field(default_factory=list)
    rebalance: str | None = None  # an experiment, for a deeper search
    net_knows_rules: bool | None = None  # None if no style plays by a net
