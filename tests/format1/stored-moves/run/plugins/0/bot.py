from takamatsu import Strategy


class Bot(Strategy):
    def choose(self, view):
        assert view.round < 6
        return view.moves[0]
