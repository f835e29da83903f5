from dataclasses import dataclass

import numpy as np

from takamatsu import kernel
from takamatsu.engine.jit.compiler import compiled
from takamatsu.engine.layout import Array, Position, Stream, Workspace
from takamatsu.strategies.builtin import BuiltIn, between, moves_at_random
from takamatsu.strategies.builtin._playout import (
    WORTH_OF_WINNING,
    margin,
    moves_in_rounds,
    play_greedily,
)


@dataclass(kw_only=True)
class Lookahead(BuiltIn):
    """Tries each move with a round of greedy play after it, then retries the better half."""

    rung = 4
    rounds: int = between(0, 100, default=1)
    samples: int = between(1, 1000, default=3)

    def pick(self, position: Position, rng: Stream, workspace: Workspace) -> int:
        if moves_at_random(self.noise, rng):
            return kernel.random_move(position, rng, workspace)
        moves = kernel.moves(position, workspace, 0)
        seat = kernel.seat(position)
        # The first `count` moves in the ranking are still looked at.
        ranking = np.arange(len(moves))
        count = len(moves)
        totals = workspace.values
        for index in range(count):
            totals[index] = 0.0
        for _ in range(self.samples if count > 1 else 0):
            # Every move meets the same cards, so that luck does not decide between them.
            dealt = kernel.sample(position, rng, workspace, 0)
            worst = np.inf
            for rank in range(count):
                game = kernel.copy(dealt, workspace, 1)
                kernel.play(game, moves[ranking[rank]])
                # An end that is only foreseen counts half, so that a sure win is not put off.
                bonus = WORTH_OF_WINNING * (1.0 if kernel.last_round(game.position) else 0.5)
                play_greedily(game, moves_in_rounds(self.rounds, position), rng, workspace)
                # The tiny random term breaks ties.
                result = margin(game, seat, bonus) + 1e-6 * kernel.uniform(rng)
                totals[ranking[rank]] += result
                worst = min(worst, result)
            for rank in range(count, len(moves)):  # So the moves that were dropped stay behind.
                totals[ranking[rank]] += worst
            kept = max(2, (count + 1) // 2)
            _bring_best_forward(ranking, totals, count, kept)
            count = kept
        for index in range(len(moves)):
            totals[index] /= self.samples
        return int(moves[ranking[0]])


@compiled
def _bring_best_forward(ranking: Array, totals: Array, count: int, kept: int) -> None:
    """Reorder `ranking[:count]` so that the `kept` moves with the highest `totals` come first.

    `ranking` holds indexes into `totals`. This is a partial selection sort, in place.
    """
    for rank in range(kept):
        best = rank
        for other in range(rank + 1, count):
            best = other if totals[ranking[other]] > totals[ranking[best]] else best
        ranking[rank], ranking[best] = ranking[best], ranking[rank]
