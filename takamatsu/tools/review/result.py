"""The result of `review`, which is what `--json` prints."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, TypedDict

from takamatsu.stats.rows import Row

if TYPE_CHECKING:
    from pandas import DataFrame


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
