from takamatsu import kernel
from takamatsu.engine.layout import Position, Stream, Workspace
from takamatsu.game.game import View
from takamatsu.game.move import Move
from takamatsu.strategies.builtin import BuiltIn


class Random(BuiltIn):
    """Any legal move, each as likely as the next."""

    rung = 1

    def pick(self, position: Position, rng: Stream, workspace: Workspace) -> int:
        return kernel.random_move(position, rng, workspace)

    def move_values(self, view: View) -> dict[Move, float]:
        return dict.fromkeys(view.moves, 0.0)
