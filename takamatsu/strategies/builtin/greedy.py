from takamatsu import kernel
from takamatsu.engine.layout import Position, Stream, Workspace
from takamatsu.game.game import View
from takamatsu.game.move import Move
from takamatsu.strategies.builtin import BuiltIn, moves_at_random


class Greedy(BuiltIn):
    """The most points now, counting an opponent's loss as a share of a gain."""

    rung = 2

    def pick(self, position: Position, rng: Stream, workspace: Workspace) -> int:
        if moves_at_random(self.noise, rng):
            return kernel.random_move(position, rng, workspace)
        return kernel.greedy_move(position, rng, workspace)

    def move_values(self, view: View) -> dict[Move, float]:
        return {move: move.gain - move.rival_gain / (view.players - 1) for move in view.moves}
