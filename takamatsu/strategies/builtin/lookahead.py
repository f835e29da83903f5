from dataclasses import dataclass
from typing import Any

import numpy as np

from takamatsu import kernel
from takamatsu.engine.jit.compiler import compiled
from takamatsu.strategies.builtin import BuiltIn, between, slips
from takamatsu.strategies.builtin._playout import WORTH_OF_WINNING, margin, play_greedily, plies_in


@dataclass(kw_only=True)
class Lookahead(BuiltIn):
    """Plays each move out for a round of greedy plies, and looks again at the better half."""

    rung = 4
    rounds: int = between(0, 100, default=1)
    samples: int = between(1, 1000, default=3)

    def pick(self, position: Any, rng: Any, workspace: Any) -> int:
        if slips(self.noise, rng):
            return kernel.random_move(position, rng, workspace)
        moves = kernel.moves(position, workspace, 0)
        seat = kernel.seat(position)
        totals, count = np.zeros(len(moves)), len(moves)
        for _ in range(self.samples if count > 1 else 0):
            # Every move meets the same cards, so that luck does not decide between them.
            dealt = kernel.sample(position, rng, workspace, 0)
            for place in range(count):
                game = kernel.copy(dealt, workspace, 1)
                kernel.play(game, moves[place])
                # An end that is only foreseen counts half, so that a sure win is not put off.
                bonus = WORTH_OF_WINNING * (1.0 if kernel.last_round(game.position) else 0.5)
                play_greedily(game, plies_in(self.rounds, position), rng, workspace)
                # The speck of chance breaks ties.
                totals[place] += margin(game, seat, bonus) + 1e-6 * kernel.uniform(rng)
            kept = max(2, (count + 1) // 2)
            _bring_best_forward(moves, totals, count, kept)
            count = kept
        return int(moves[0])


@compiled
def _bring_best_forward(moves: Any, totals: Any, count: int, kept: int) -> None:
    for place in range(kept):
        best = place
        for other in range(place + 1, count):
            best = other if totals[other] > totals[best] else best
        moves[place], moves[best] = moves[best], moves[place]
        totals[place], totals[best] = totals[best], totals[place]
