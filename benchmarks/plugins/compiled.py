"""The rule of `greedy`, as a user would write it in a CompiledStrategy."""

from takamatsu import CompiledStrategy, kernel


class Compiled(CompiledStrategy):
    def pick(self, position, rng, workspace):
        moves = kernel.moves(position, workspace)
        opponents = kernel.players(position) - 1
        best = -1e9
        kept = 0
        for move in moves:
            worth = kernel.gain(position, move) - kernel.rival_gain(position, move) / opponents
            if worth > best:
                best = worth
                kept = 0
            if worth == best:
                moves[kept] = move
                kept += 1
        return moves[kernel.below(rng, kept)]
