"""The rule of four-player `greedy`, as a plain Strategy."""

from takamatsu import Strategy


class Plain(Strategy):
    def choose(self, view):
        return max(view.moves, key=lambda move: move.gain - move.rival_gain / 3)
