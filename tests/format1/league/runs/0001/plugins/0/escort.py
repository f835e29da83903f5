"""A RatingStrategy that marches opponents home when the next cards are bad."""

from dataclasses import dataclass

from takamatsu import RatingStrategy


@dataclass
class Escort(RatingStrategy):
    """With `spite = 1 / (players - 1)` this is exactly `greedy`."""

    spite: float = 0.5

    def rate(self, moves):
        return moves.gain - self.spite * moves.rival_gain
