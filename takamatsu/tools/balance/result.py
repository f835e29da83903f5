"""The result of `balance`, which is what `--json` prints."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import TypedDict

from takamatsu.pages.results import Result
from takamatsu.stats.rows import Row


class Finding(TypedDict):
    """One check of a balance report: the seats or the colours, in one style's self-play."""

    topic: str
    players: int
    strategy: str
    verdict: str
    text: str
    size: float  # of the largest bias
    least: float  # that it can be, by the intervals
    most: float
    games: int
    games_needed: int | None
    capped: float
    rates: list[Row]


class Comparison(TypedDict):
    """What `--versus` found. Each row is a check or a measure that surely differs."""

    answer: str  # "same", "no verdict", "fairer", "less fair", "partly" or "undecided"
    changes: list[str]  # the rules that differ, in words
    checks: list[Row]
    measures: list[Row]
    worst_bias: float
    versus_worst_bias: float


@dataclass
class BalanceReport(Result):
    """Whether a ruleset is fair, and the evidence. docs/balance.md describes each field."""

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
    causes: list[Row]
    leads: list[Row]
    homes: dict[str, list[str]]
    warnings: list[str]
    biases: list[Row] = field(default_factory=list)
    reversals: list[Row] = field(default_factory=list)
    pace: list[Row] = field(default_factory=list)
    effects: list[Row] = field(default_factory=list)
    comparison: Comparison | None = None
    remedies: list[Row] = field(default_factory=list)
    remedy: str | None = None  # a whole ruleset
    remedy_changes: list[str] = field(default_factory=list)
    remedy_file: str | None = None
    rebalance: str | None = None  # an experiment, for a deeper search

    @property
    def styles(self) -> list[str]:
        return list(dict.fromkeys(row["strategy"] for row in self.measures))

    @property
    def usual_players(self) -> int:
        return usual_count({row["players"] for row in self.measures})


def usual_count(counts: Collection[int]) -> int:
    """Return the player count for which the page shows its details."""
    return 4 if 4 in counts else int(max(counts))
