"""The types of the result of `balance`, which is what `--json` prints."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import TypedDict

import pandas as pd

from takamatsu.pages.export import as_tables
from takamatsu.pages.results import Result
from takamatsu.stats.rows import Row


class Luck(TypedDict):
    """A row that says whether luck can explain how often a seat or colour won in people's games."""

    players: int
    topic: str  # "seat" or "colour"
    name: str
    games: int
    wins: float  # of which a shared one is a part
    p_value: float  # how often luck leaves this one as far from its share
    is_more_than_luck: bool  # allowing for the number of seats and colours
    games_needed: int | None  # to show that a win rate like this is no luck, if it stays
    holder: str | None  # a player who had it in most of these games
    holder_games: int


class Style(TypedDict):
    """A row on how closely the games of one style of bot resemble the playtests."""

    style: str
    fits: bool
    p_value: float
    differs: list[str]  # the measures in which the group surely differs, the surest first
    measures: dict[str, Row]  # each with its `mean`, and the quantiles `p10` to `p90`


class PlaytestReport(TypedDict):
    """The results of analysing games that people played. docs/playtests.md describes each field."""

    games: int
    left_out: dict[str, int]
    fits: list[str]
    styles: list[Style]
    means: dict[str, float]
    luck: list[Luck]
    seconds_per_move: float | None
    seconds_low: float | None
    seconds_high: float | None
    timed_games: int
    results: list[Row]
    bot_seats: int
    has_seats: bool


class Finding(TypedDict):
    """The result of a fairness check of the seats or the colours, in one bot's self-play."""

    topic: str
    players: int
    strategy: str
    verdict: str
    text: str
    tolerance: float
    size: float  # of the largest bias
    least: float  # that it can be, by the intervals
    most: float
    games: int
    games_needed: int | None
    capped: float
    rates: list[Row]


class Headline(TypedDict):
    """The seat or colour that a report names as surely unfair, with its bias for each bot."""

    topic: str  # "seat", "colour" over all sets, or "set"
    name: str
    colours: list[str] | None  # its set, if the rules allow several
    is_shared: bool  # whether every style has it outside the band, on the same side
    style: str  # for which it is most surely outside
    biases: list[Row]


class Overall(TypedDict):
    """The fairness verdict for one player count, from the games of the bots in `styles`.

    Each bias has the keys `estimate`, `low` and `high`.
    """

    players: int
    verdict: str  # "fair", "unfair", "depends" or "undecided"
    best_colours: list[str] | None
    worst_colours: list[str] | None
    ranking: list[list[str]]  # the sets, from the fairest
    tolerance: float
    styles: list[str]  # on which the verdict rests
    bias: Row | None  # the worst, of any seat or of any colour in any set
    best_bias: Row | None  # the worst in the set `best_colours`
    worst_bias: Row | None
    headline: Headline | None
    dispute: Headline | None  # the largest bias on which the styles surely disagree
    games_needed: int | None


class Comparison(TypedDict):
    """What `--versus` found. Each row is a check or a measure that surely differs."""

    answer: str  # "same", "no verdict", "fairer", "less fair", "partly" or "undecided"
    changes: list[str]  # the rules that differ, in words
    other_changes: list[str]  # if none does at the counts played: those at other counts
    checks: list[Row]
    measures: list[Row]
    worst_bias: float
    versus_worst_bias: float
    games_needed: int | None  # if the answer is undecided for want of games


@dataclass
class BalanceReport(Result):
    """The result of `balance`: whether a ruleset is fair, and why. See docs/balance.md."""

    rules: str
    notice: str
    seed: int
    tolerance: float | None  # as the user gave it
    seconds_per_move: float
    games: int
    forfeits: int
    overall: list[Overall]
    colour_sets: list[Row]
    orders: list[Row]
    findings: list[Finding]
    lengths: list[Row]
    pace: list[Row]
    measures: list[Row]
    palace: list[Row]
    ladder: list[Row]
    search: list[Row]
    dominance: list[Row]
    uninvadable: list[Row]
    command: str
    causes: list[Row]
    leads: list[Row]
    homes: dict[str, list[str]]
    warnings: list[str]
    claims: list[Row] = field(default_factory=list)
    claim_cells: list[Row] = field(default_factory=list)
    playtests: PlaytestReport | None = None
    biases: list[Row] = field(default_factory=list)
    effects: list[Row] = field(default_factory=list)
    versus: str | None = None
    versus_findings: list[Finding] = field(default_factory=list)
    versus_overall: list[Overall] = field(default_factory=list)
    differences: list[Row] = field(default_factory=list)
    comparison: Comparison | None = None
    remedies: list[Row] = field(default_factory=list)
    remedy: str | None = None  # a whole ruleset
    remedy_changes: list[str] = field(default_factory=list)
    remedy_file: str | None = None
    rebalance: str | None = None  # an experiment, for a deeper search

    @property
    def broken_claims(self) -> list[Row]:
        """Return the designer's claims that surely fail for some player count and bot."""
        return [row for row in self.claims if row["verdict"] in ("fails", "depends")]

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Return the fields that are tables as DataFrames by name, with those of the playtests."""
        nested = {f"playtest_{key}": value for key, value in (self.playtests or {}).items()}
        return as_tables(vars(self) | nested)

    @property
    def styles(self) -> list[str]:
        return list(dict.fromkeys(row["strategy"] for row in self.measures))

    @property
    def is_by_panel(self) -> bool:
        """Return whether the report used the default bots, not strategies that the user named."""
        return bool(self.ladder)

    @property
    def usual_players(self) -> int:
        return usual_count({row["players"] for row in self.measures})


def usual_count(counts: Collection[int]) -> int:
    """Return the player count whose details the page shows: 4 if it is there, else the largest."""
    return 4 if 4 in counts else int(max(counts))
