"""Information-set Monte Carlo tree search.

Which moves are legal never depends on the cards, so one tree serves every way of dealing them.
"""

import math
from dataclasses import dataclass

import numpy as np

from takamatsu import kernel
from takamatsu.engine.jit.compiler import compiled
from takamatsu.engine.layout import Array, Int64, Position, Records, Stream, Workspace, dtype_of
from takamatsu.strategies.builtin import BuiltIn, between, moves_at_random
from takamatsu.strategies.builtin._playout import (
    WORTH_OF_WINNING,
    margin,
    moves_in_rounds,
    play_greedily,
)


class Node:
    """One move in the search tree. Its children are `tree[first : first + children]`."""

    move: Int64
    seat: Int64  # that makes it
    parent: Int64
    first: Int64
    children: Int64
    visits: Int64
    total: float  # the sum of that seat's margins over the visits
    prior: float  # what the move is worth to `greedy`


NODE = dtype_of(Node)
_ROOT = 0
_MOST_NODES = 1 << 21
# A node gets children only after this many visits. Until then greedy play is a better guess at
# what follows than a handful of results.
_VISITS_TO_EXPAND = 30
_LOWER_BOUND = -1.0  # as an exploration constant


@dataclass(kw_only=True)
class MCTS(BuiltIn):
    """Tree search that deals the unknown cards afresh for each simulation."""

    rung = 5
    simulations: int = between(1, 10_000_000, default=200)
    rounds: int = between(0, 100, default=3)  # how far a simulation looks, the tree included
    exploration: float = between(0.0, 100.0, default=4.0)  # in points

    def pick(self, position: Position, rng: Stream, workspace: Workspace) -> int:
        if moves_at_random(self.noise, rng):
            return kernel.random_move(position, rng, workspace)
        choices = len(kernel.moves(position, workspace, 0))
        plies = 1 + moves_in_rounds(self.rounds, position)
        capacity = 1 + choices + min(2 * self.simulations + 100, _MOST_NODES)
        tree: Records[Node] = np.empty(capacity, NODE)
        tree[_ROOT].visits = tree[_ROOT].children = 0
        used = _expand(tree, _ROOT, 1, position, rng, workspace)
        for _ in range(self.simulations if choices > 1 else 0):
            game = kernel.sample(position, rng, workspace, 0)
            node = _ROOT
            depth = 0
            while tree[node].children and not kernel.is_over(game.position):
                node = _best_child(tree, node, self.exploration, workspace.values)
                kernel.play(game, tree[node].move)
                depth += 1
            if tree[node].visits >= _VISITS_TO_EXPAND and depth < plies and not tree[node].children:
                used = _expand(tree, node, used, game.position, rng, workspace)
            play_greedily(game, plies - depth, rng, workspace)
            while node != _ROOT:
                tree[node].visits += 1
                tree[node].total += margin(game, tree[node].seat, WORTH_OF_WINNING)
                node = tree[node].parent
            tree[_ROOT].visits += 1
        # Play the move with the highest lower confidence bound: one that is good and well tried.
        return tree[_best_child(tree, _ROOT, _LOWER_BOUND, workspace.values)].move


@compiled
def _expand(
    tree: Records[Node], node: int, used: int, position: Position, rng: Stream, workspace: Workspace
) -> int:
    """Add a child to `node` for each legal move of `position`, unless `tree` is too full.

    `used` is the number of nodes in use so far. Returns the new number.
    """
    moves = kernel.moves(position, workspace, 0)
    if used + len(moves) > len(tree):
        return used
    tree[node].first = used
    tree[node].children = len(moves)
    for move in moves:
        child = tree[used]
        child.move = move
        child.seat = kernel.seat(position)
        child.parent = node
        child.children = child.visits = child.total = 0
        harm = kernel.rival_gain(position, move) / (kernel.players(position) - 1)
        child.prior = kernel.gain(position, move) - harm + 1e-6 * kernel.uniform(rng)
        used += 1
    return used


@compiled
def _best_child(tree: Records[Node], node: int, exploration: float, bounds: Array) -> int:
    """Return the index of the child of `node` with the highest UCB1 score.

    `bounds` gets the scores of all its children. Each child starts with one imagined result: the
    mean result of all children, minus the points by which `greedy` rates it below the best child.
    """
    first = tree[node].first
    last = tree[node].first + tree[node].children
    total = 0.0
    visits = 1e-9
    top = -math.inf
    for child in range(first, last):
        total += tree[child].total
        visits += tree[child].visits
        top = max(top, tree[child].prior)
    bonus = exploration * math.sqrt(math.log(visits + 2))
    chosen = first
    best = -math.inf
    for child in range(first, last):
        weight = tree[child].visits + 1
        guess = total / visits + tree[child].prior - top
        bound = (tree[child].total + guess) / weight + bonus / math.sqrt(weight)
        bounds[child - first] = bound
        if bound > best:
            chosen = child
            best = bound
    return int(chosen)
