from pathlib import Path

from takamatsu import Strategy

PLACE = int(Path(__file__).with_name("ada.txt").read_text())


class Ada(Strategy):
    def choose(self, view):
        return view.moves[PLACE]
