import random

from helper import worth

from takamatsu import Strategy


class Plain(Strategy):
    def choose(self, view):
        if view.seat == 2 and view.round == 3:
            raise RuntimeError("a forfeit, for the stored run to have one")
        game = view.sample()
        move = max(view.moves, key=lambda move: worth(move) + random.random())
        game.play(move)
        return move if game.scores[view.seat] >= 0 else view.rng.choice(view.moves)
