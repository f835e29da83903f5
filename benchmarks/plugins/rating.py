"""The rule of `greedy`, as a RatingStrategy."""

from takamatsu import RatingStrategy


class Rating(RatingStrategy):
    def rate(self, moves):
        return moves.gain - moves.rival_gain / (moves.players - 1)
