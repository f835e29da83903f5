"""Information-set Monte Carlo tree search.

Which moves are legal never depends on the cards, so one tree serves every way of dealing them.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from takamatsu import kernel
from takamatsu.engine.jit.compiler import compiled
from takamatsu.strategies.builtin import BuiltIn, between, slips
from takamatsu.strategies.builtin._playout import WORTH_OF_WINNING, margin, play_greedily, plies_in

# `total` sums the margins of `seat`, which made `move`. A node's children lie side by side.
NODE = np.dtype(
    [(name, "i8") for name in ("move", "seat", "parent", "first", "children", "visits")]
    + [("total", "f8"), ("prior", "f8")]
)
_MOST_NODES = 1 << 21
# A node gets children only after this many visits. Until then greedy play is a better guess at
# what follows than a handful of results.
_VISITS_TO_EXPAND = 30


@dataclass(kw_only=True)
class MCTS(BuiltIn):
    """Tree search that deals the unknown cards afresh for each simulation."""

    rung = 5
    simulations: int = between(1, 10_000_000, default=200)
    rounds: int = between(0, 100, default=3)  # how far a simulation looks, the tree included
    exploration: float = between(0.0, 100.0, default=4.0)  # in points

    def pick(self, position: Any, rng: Any, workspace: Any) -> int:
        if slips(self.noise, rng):
            return kernel.random_move(position, rng, workspace)
        choices = len(kernel.moves(position, workspace, 0))
        plies = 1 + plies_in(self.rounds, position)
        tree = np.empty(1 + choices + min(2 * self.simulations + 100, _MOST_NODES), NODE)
        tree[0].visits = tree[0].children = 0
        used = _expand(tree, 0, 1, position, rng, workspace)
        for _ in range(self.simulations if choices > 1 else 0):
            game, node, depth = kernel.sample(position, rng, workspace, 0), 0, 0
            while tree[node].children and not kernel.is_over(game.position):
                node = _most_promising(tree, node, self.exploration)
                kernel.play(game, tree[node].move)
                depth += 1
            if tree[node].visits >= _VISITS_TO_EXPAND and depth < plies and not tree[node].children:
                used = _expand(tree, node, used, game.position, rng, workspace)
            play_greedily(game, plies - depth, rng, workspace)
            while node:
                tree[node].visits += 1
                tree[node].total += margin(game, tree[node].seat, WORTH_OF_WINNING)
                node = tree[node].parent
            tree[0].visits += 1
        # Exploring less than not at all picks a move that is both good and well tried.
        return int(tree[_most_promising(tree, 0, -1.0)].move)


@compiled
def _expand(tree: Any, node: int, used: int, position: Any, rng: Any, workspace: Any) -> int:
    """Give a node its children if the tree has room, and return how many nodes are in use."""
    moves = kernel.moves(position, workspace, 0)
    if used + len(moves) > len(tree):
        return used
    tree[node].first, tree[node].children = used, len(moves)
    for move in moves:
        child = tree[used]
        child.move, child.seat, child.parent = move, kernel.seat(position), node
        child.children = child.visits = child.total = 0
        harm = kernel.rival_gain(position, move) / (kernel.players(position) - 1)
        child.prior = kernel.gain(position, move) - harm + 1e-6 * kernel.uniform(rng)
        used += 1
    return used


@compiled
def _most_promising(tree: Any, node: int, exploration: float) -> int:
    """UCB1, with one made-up visit for each child: the mean, less what it gives up at once."""
    first, last = tree[node].first, tree[node].first + tree[node].children
    total, visits, top = 0.0, 1e-9, -math.inf
    for child in range(first, last):
        total += tree[child].total
        visits += tree[child].visits
        top = max(top, tree[child].prior)
    doubt = exploration * math.sqrt(math.log(visits + 2))
    chosen, best = first, -math.inf
    for child in range(first, last):
        weight = tree[child].visits + 1
        guess = total / visits + tree[child].prior - top
        bound = (tree[child].total + guess) / weight + doubt / math.sqrt(weight)
        if bound > best:
            chosen, best = child, bound
    return int(chosen)
