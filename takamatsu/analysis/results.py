"""The answers of runs and studies, as data. Each is what its command prints with `--json`.

A `TypedDict` is one that users get as a dict, and a dataclass one that they get as an object.
"""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NotRequired, TypedDict

if TYPE_CHECKING:
    from pandas import DataFrame

Row = dict[str, Any]
"""A row of a table, by column. docs/python.md and docs/balance.md list the columns."""


class Interval(TypedDict):
    estimate: float
    low: float
    high: float


class Summary(TypedDict):
    """Of a tournament."""

    games: int
    deals: int
    planned_games: int
    complete: bool
    players: int
    seed: int
    rules: str
    notice: str
    path: str | None
    mean_moves: float | None
    capped: int
    forfeits: int
    strategies: list[Row]
    seats: list[Row]
    colours: list[Row]
    first_player_advantage: Interval
    matchups: list[Row]
    order_effects: list[Row]
    cycles: list[list[str]]
    profiles: list[Row]
    forfeits_by_strategy: list[Row]
    left_out: list[Row]
    start_move: int | None  # with --start: how many moves had been made


@dataclass
class LeagueStandings:
    played: int  # by this call
    games: int  # that count
    players: int
    seed: int
    rules: str
    notice: str
    strategies: list[Row]
    matchups: list[Row]
    failures: list[Row]
    left_out: list[Row]
    thinking: list[Row]


@dataclass
class Comparison:
    """Whether `a` is stronger than `b`. `advantage` is in win rate."""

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


@dataclass
class Training:
    """What `train` made. `win_rate` is that of one seat, in games that training never saw."""

    games: int
    against: str | None  # In self-play None, and the other seats hold the net that it began with.
    win_rate: float
    low: float
    high: float
    before: Interval | None  # with `against`: the win rate of the net that it began with
    improved: bool
    fresh_games: int
    forfeits: int
    capped: int
    began_with: str
    curve_against: str
    curve: list[Row]
    path: str
    chart: str
    players: int
    seed: int
    rules: str
    notice: str


class Ply(TypedDict):
    """A move in a line of play, as the seat that is being reviewed sees it."""

    colour: str
    move: str
    scorer: str | None
    is_own: bool  # whether that seat takes the cards
    by_self: bool  # whether it makes the move
    cards: list[int | None]
    points: float
    triggers: bool  # the end of the game


class Judgement(TypedDict):
    move: int
    round: int
    seat: int
    colour: str
    played: Row
    best: Row
    chances: list[float]  # by seat, after the move
    best_chance: float  # the mover's, by the net, after the net's own choice
    choices: int
    loss: float
    label: str | None
    line: list[Ply]  # of a move with a label: what follows it, and what follows the best move
    best_line: list[Ply]


class ReviewedMove(Judgement):
    kind: str | None
    reason: str | None


@dataclass
class GameReview:
    """Of one game. Chances and losses are shares of a win."""

    moves: list[ReviewedMove]
    turning_points: list[Row]
    names: list[str]
    colours: list[str]
    scores: list[int]
    wins: list[float] | None
    seed: int
    rules: str
    notice: str
    net_knows_rules: bool


@dataclass
class RunReview:
    """Of a sample of a run's games."""

    strategies: "DataFrame"
    mistakes: "DataFrame"
    worst: "DataFrame"
    games: int
    seed: int
    rules: str
    notice: str
    net_knows_rules: bool


class Checked(TypedDict, total=False):
    """What `check` found of one strategy: either a problem with its fix, or how it plays."""

    name: str
    ok: bool
    problem: str | None
    seed: int
    detail: str
    fix: str
    kind: str
    seconds_per_move: float
    players: int
    games: int
    win_rate: Interval
    undeclared_files: list[str]


@dataclass
class Checks:
    ok: bool
    seed: int
    strategies: list[Checked]
    skipped: list[Row]  # files of a folder that are no strategies, with `name` and `reason`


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
    rebalance: NotRequired[str]
    command: NotRequired[str]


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
