"""The types of the result of `review`, which is what `--json` prints."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, TypedDict

from takamatsu.pages.results import Result
from takamatsu.stats.rows import Row
from takamatsu.tools.review.reasons import Reason

if TYPE_CHECKING:
    from pandas import DataFrame


class Judgement(TypedDict):
    move: int
    round: int
    seat: int
    colour: str
    played: Row
    best: Row
    chances: list[float]  # by seat, after the move, with every card on the table known
    best_chance: float  # the mover's after the net's own choice, as in `run.decisions`
    choices: int
    loss: float
    label: str | None
    forfeited: bool  # whether `random` made it for a seat that had failed, so that it is not judged
    facts: Reason | None  # of a move with a label
    line: list[Row]  # likewise: it and a round of the net's replies; the same for the best move
    best_line: list[Row]


class ReviewedMove(Judgement):
    kind: str | None
    reason: str | None


@dataclass
class GameReview(Result):
    """The review of one game. Chances and losses are shares of a win."""

    moves: list[ReviewedMove]
    turning_points: list[Row]
    names: list[str]
    colours: list[str]
    scores: list[int]
    wins: list[float] | None
    forfeits: list[Row]
    seed: int
    rules: str
    notice: str
    net_knows_rules: bool


@dataclass
class RunReview(Result):
    """The review of a sample of a run's games."""

    strategies: "DataFrame"
    mistakes: "DataFrame"
    worst: "DataFrame"
    games: int
    seed: int
    rules: str
    notice: str
    net_knows_rules: bool
