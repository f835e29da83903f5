from takamatsu import kernel
from takamatsu.engine.layout import Position, Stream, Workspace
from takamatsu.strategies.builtin import BuiltIn


class Random(BuiltIn):
    """Any legal move, each as likely as the next."""

    rung = 1

    def pick(self, position: Position, rng: Stream, workspace: Workspace) -> int:
        if self.explains:
            for index in range(len(kernel.moves(position, workspace))):
                workspace.values[index] = 0.0
        return kernel.random_move(position, rng, workspace)
