from pathlib import Path

from takamatsu import Strategy


class Ada(Strategy):
    def choose(self, view):
        sign = int(Path("bots", "sign" + str(view.players) + ".txt").read_text())
        return max(view.moves, key=lambda move: sign * move.gain)
