"""The result of `review`, which is what `--json` prints."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, TypedDict

from takamatsu.pages.results import Result
from takamatsu.stats.rows import Row

if TYPE_CHECKING:
    from pandas import DataFrame


class Offer(TypedDict):
    """A legal move and what it would take, of the cards that the reviewed seat could see."""

    colour: str  # that would make it
    step: Row
    scorer: str | None
    cards: list[int | None]
    points: float  # that count for the reason; see `reasons.py`
    triggers: bool  # the end of the game


class Reason(TypedDict):
    """One thing that differs between the move played and the best, or in what they leave."""

    kind: str
    played: Offer | None
    best: Offer | None
    was_there: bool  # whether the worse of the two was on offer before the move too
    bad_card: int | None  # that the best move leaves in front, and the played one does not
    steps: list[int] | None  # that the mover's samurai need to come home, after each of the two


class Judgement(TypedDict):
    move: int
    round: int
    seat: int
    colour: str
    played: Row
    best: Row
    chances: list[float]  # by seat, after the move, with every card on the table known
    best_chance: float  # the mover's, by the net, after the net's own choice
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
    """Of one game. Chances and losses are shares of a win."""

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
    """Of a sample of a run's games."""

    strategies: "DataFrame"
    mistakes: "DataFrame"
    worst: "DataFrame"
    games: int
    seed: int
    rules: str
    notice: str
    net_knows_rules: bool
