from takamatsu import Strategy


class Weighted(Strategy):
    def __init__(self, weights=None):
        self.weights = weights or {"gain": 1.0, "rival_gain": 0.0}

    def choose(self, view):
        return max(view.moves, key=lambda m: sum(w * getattr(m, k) for k, w in self.weights.items()))
