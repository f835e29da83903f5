"""`Seat` is one seat in one game, and `GameResult` is what that seat is told at the end."""

import random
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from takamatsu.engine.entries import score
from takamatsu.engine.layout import GAME, Array, Memory, fields
from takamatsu.engine.turns import ranks_and_wins
from takamatsu.game.notation import Notation
from takamatsu.seeds import derive


class Seat:
    """One seat in one game, with the random number generator that all its views share."""

    def __init__(self, notation: Notation, number: int, *seed: int) -> None:
        self.notation = notation
        self.number = number
        self.seed = seed

    @cached_property
    def rng(self) -> random.Random:
        return random.Random(derive(*self.seed, self.number))


@dataclass(frozen=True)
class GameResult:
    """What a strategy is told when a game ends: its own `seat`, and `scores` and `wins` by seat."""

    seat: int
    scores: list[int]
    wins: list[float]


def standing(
    notation: Notation, game: Memory, forfeited: Array | bool = False
) -> tuple[list[int], list[float]]:
    """Return two lists by seat, the scores and the shares of the win, as if `game` ended now.

    A seat that is marked in `forfeited` wins nothing.
    """
    scores = np.array([score.call(game, seat) for seat in range(notation.players)])
    markers = scores - fields(game, GAME)["secrets"]["hidden_points"][: notation.players]
    _, wins = ranks_and_wins(scores, markers, notation.rules.scoring.ties, forfeited)
    return scores.tolist(), wins.tolist()
