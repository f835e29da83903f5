import random

import numpy as np

from takamatsu import Strategy


class Ben(Strategy):
    def choose(self, view):
        if np.random.random() < 0.3:
            return random.choice(view.moves)
        return max(view.moves, key=lambda move: move.gain)
