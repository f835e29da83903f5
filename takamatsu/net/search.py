"""A tree search that the net guides.

Which moves are legal never depends on the cards, so one tree serves every way of dealing them.
Each simulation deals the unknown cards afresh, and follows the tree to a move that is new. The
net rates all replies to that move, and the chances after the best reply count for the whole line.
"""

import math

import numpy as np

from takamatsu.engine.jit.compiler import allocating, compiled
from takamatsu.engine.jit.instructions import components_at
from takamatsu.engine.layout import (
    LEVELS,
    MAX_SEATS,
    Array,
    Game,
    Position,
    Record,
    Stream,
    Workspace,
    record,
)
from takamatsu.engine.moves import list_moves
from takamatsu.engine.samples import sample
from takamatsu.engine.turns import play, winners_of
from takamatsu.net.inference import begin_rating, rate_move
from takamatsu.net.layout import new_rating

# A move. Its replies lie side by side. `total` sums the chances of the seat that makes it.
NODE = record(move="i8", seat="i8", parent="i8", first="i8", replies="i8", visits="i8", total="f8")
_MOST_NODES = 1 << 21
_REPLIES_EXPECTED = 40


@allocating
def search(
    net: Record,
    position: Position,
    simulations: int,
    exploration: float,
    stream: Stream,
    workspace: Workspace,
) -> int:
    """Put the legal moves and the mover's chance after each at the engine's level of `workspace`.

    Returns their number.
    """
    moves, game = workspace.moves[LEVELS], workspace.games[LEVELS]
    count = list_moves(position, moves)
    tree = np.empty(1 + count + min(_REPLIES_EXPECTED * simulations, _MOST_NODES), NODE)
    chances = np.empty(MAX_SEATS)
    tree[0].visits = 1
    used = _expand(net, tree, 0, 1, position, moves, chances)
    for _ in range(simulations if count > 1 else 0):
        sample(game, position, position.seat, stream)
        node = 0
        while tree[node].replies and not game.position.over:
            node = _most_promising(tree, node, exploration)
            play(game, tree[node].move)
        if game.position.over:
            _share_win(game, chances)
        else:
            used = _expand(net, tree, node, used, game.position, moves, chances)
        while node:
            tree[node].visits += 1
            tree[node].total += chances[tree[node].seat]
            node = tree[node].parent
        tree[0].visits += 1
    for place in range(count):
        node = tree[1 + place]
        moves[place], workspace.values[place] = node.move, node.total / node.visits
    return count


@compiled
def _share_win(game: Game, chances: Array) -> None:
    winners, count = winners_of(game)
    for seat in range(MAX_SEATS):
        chances[seat] = (winners >> seat & 1) / count


@compiled
def _expand(
    net: Record, tree: Array, node: int, used: int, position: Position, moves: Array, best: Array
) -> int:
    """Rate the replies to a node, put the chances after the best in `best`, and add them to the
    tree if it has room. Returns how many nodes are now in use."""
    count, work, seat = list_moves(position, moves), new_rating(), position.seat
    fits = used + count <= len(tree)
    begin_rating(net, work, position, moves[0])
    best[seat] = -1.0
    for place in range(count):
        rate_move(net, work, position, moves[place])
        if work.chances[seat] > best[seat]:
            for other in range(components_at(position.components).players):
                best[other] = work.chances[other]
        if fits:
            reply = tree[used + place]
            reply.move, reply.seat, reply.parent = moves[place], seat, node
            reply.replies, reply.visits, reply.total = 0, 1, work.chances[seat]
    tree[node].first, tree[node].replies = used, count * fits
    return used + count * fits


@compiled
def _most_promising(tree: Array, node: int, exploration: float) -> int:
    """The reply with the best mean chance, with a bonus for those that were seldom tried."""
    doubt, chosen, best = exploration * math.sqrt(tree[node].visits), 0, -1.0
    for reply in range(tree[node].first, tree[node].first + tree[node].replies):
        bound = (tree[reply].total + doubt) / tree[reply].visits
        if bound > best:
            chosen, best = reply, bound
    return chosen
