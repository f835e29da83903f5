import random

from takamatsu import Strategy


class Ada(Strategy):
    def choose(self, view):
        return max(view.moves, key=lambda move: move.gain + random.random())
