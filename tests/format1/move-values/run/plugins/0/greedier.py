import takamatsu

NEURAL = takamatsu.strategy("neural")


class Greedier(takamatsu.Strategy):
    def choose(self, view):
        values = NEURAL.move_values(view)
        return max(view.moves, key=lambda move: values[move] + 0.01 * move.gain)
