"""A plain Strategy that tries its best few moves in sampled games."""

from dataclasses import dataclass

from takamatsu import Game, Move, Strategy, View


def worth(move: Move) -> float:
    return move.gain - move.rival_gain / 3


@dataclass
class Planner(Strategy):
    width: int = 6
    samples: int = 2

    def choose(self, view: View) -> Move:
        games = [view.sample() for _ in range(self.samples)]
        shortlist = sorted(view.moves, key=worth, reverse=True)[: self.width]
        return max(shortlist, key=lambda move: sum(lead(view, game, move) for game in games))


def lead(view: View, sample: Game, move: Move) -> float:
    """How far ahead of the average this seat is, a round of greedy play after `move`."""
    game = sample.copy()
    game.play(move)
    for _ in view.colours:
        if not game.is_over:
            game.play(max(game.moves, key=worth))
    scores = game.scores
    return scores[view.seat] - sum(scores) / view.players
