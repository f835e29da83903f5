from takamatsu import kernel
from takamatsu.engine.cares import best_rated, is_far_behind, rate_by_points
from takamatsu.engine.layout import Position, Stream, Workspace
from takamatsu.strategies.builtin import WithCares, moves_at_random

_HASTE = 0.05  # in points; see `best_rated`


class Greedy(WithCares):
    """The move that scores most now, less a share of what it gives an opponent."""

    rung = 2

    def pick(self, position: Position, rng: Stream, workspace: Workspace) -> int:
        if moves_at_random(self.noise, rng):
            return kernel.random_move(position, rng, workspace)
        if self.has_cares and (not self.when_hopeless or is_far_behind(position)):
            count = rate_by_points(position, self.weights, workspace)
            return best_rated(position, count, _HASTE, rng, workspace)
        if self.explains:
            for index, move in enumerate(kernel.moves(position, workspace)):
                harm = kernel.rival_gain(position, move) / (kernel.players(position) - 1)
                workspace.values[index] = kernel.gain(position, move) - harm
        return kernel.greedy_move(position, rng, workspace)
