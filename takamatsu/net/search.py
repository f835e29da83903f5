"""The tree search of `expert`, which evaluates its leaves with the net.

Which moves are legal never depends on the cards, so one tree serves every way of dealing them.
Each simulation deals the unknown cards afresh, and follows the tree to a move that is new. The
net rates all replies to that move, and the chances after the best reply count for the whole line.
"""

import math

import numpy as np

from takamatsu.engine.cards import sample
from takamatsu.engine.cares import cared_for
from takamatsu.engine.jit.compiler import allocating, compiled
from takamatsu.engine.jit.instructions import components_at
from takamatsu.engine.layout import (
    LEVELS,
    MAX_SEATS,
    Array,
    GameState,
    Int64,
    Position,
    Records,
    Stream,
    Workspace,
    dtype_of,
)
from takamatsu.engine.moves import list_moves
from takamatsu.engine.turns import play, winners_of
from takamatsu.net.inference import begin_rating, chance_of, rate_move
from takamatsu.net.layout import PackedNet, new_rating


class Node:
    """One move in the search tree. Its children are `tree[first : first + replies]`."""

    move: Int64
    seat: Int64  # that makes it
    parent: Int64
    first: Int64
    replies: Int64
    visits: Int64
    total: float  # the sum of that seat's win chances over the visits


NODE = dtype_of(Node)
_MOST_NODES = 1 << 21
_REPLIES_EXPECTED = 40


@allocating
def search(
    net: PackedNet,
    position: Position,
    simulations: int,
    exploration: float,
    cares: Array,
    stream: Stream,
    workspace: Workspace,
) -> int:
    """Run a tree search from `position` to rate each legal move, and return the number of moves.

    The moves go to `workspace.moves[LEVELS]`, and their ratings to `workspace.values`. A rating is
    the sum of all seats' chances to win, weighted by `cares` (the mover's own weight first). Every
    other seat plays for its own win.
    """
    moves = workspace.moves[LEVELS]
    game = workspace.games[LEVELS]
    count = list_moves(position, moves)
    capacity = 1 + count + min(_REPLIES_EXPECTED * simulations, _MOST_NODES)
    tree: Records[Node] = np.empty(capacity, NODE)
    players = components_at(position.components).players
    chances = np.empty(MAX_SEATS)
    cares_of = np.zeros((players, MAX_SEATS))  # by seat
    for seat in range(players):
        for offset in range(players):
            cares_of[seat, offset] = cares[offset] if seat == position.seat else offset == 0
    tree[0].visits = 1
    used = _expand(net, tree, 0, 1, position, cares_of, moves, chances)
    for _ in range(simulations if count > 1 else 0):
        sample(game, position, position.seat, stream)
        node = 0
        while tree[node].replies and not game.position.over:
            node = _best_reply(tree, node, exploration)
            play(game, tree[node].move)
        if game.position.over:
            _share_win(game, chances)
        else:
            used = _expand(net, tree, node, used, game.position, cares_of, moves, chances)
        while node:
            tree[node].visits += 1
            seat = tree[node].seat
            tree[node].total += cared_for(cares_of[seat], chances, seat, players)
            node = tree[node].parent
        tree[0].visits += 1
    for index in range(count):
        child = tree[1 + index]
        moves[index] = child.move
        workspace.values[index] = child.total / child.visits
    return count


@compiled
def _share_win(game: GameState, chances: Array) -> None:
    winners, count = winners_of(game)
    for seat in range(MAX_SEATS):
        chances[seat] = (winners >> seat & 1) / count


@compiled
def _expand(
    net: PackedNet,
    tree: Records[Node],
    node: int,
    used: int,
    position: Position,
    cares_of: Array,
    moves: Array,
    best: Array,
) -> int:
    """Rate the legal moves of `position` with the net, and add them as the children of `node`.

    `used` is the number of nodes in use, and the new number is returned. If the children do not
    fit, none is added. The mover rates a move by all seats' chances to win, weighted by
    `cares_of[mover]`. `best` gets each seat's chance after the best move.
    """
    count = list_moves(position, moves)
    work = new_rating()
    seat = position.seat
    fits = used + count <= len(tree)
    begin_rating(net, work, position, moves[0])
    players = components_at(position.components).players
    most = -math.inf
    for index in range(count):
        rate_move(net, work, position, moves[index])
        worth = cared_for(cares_of[seat], work.odds, seat, players) / work.total_odds
        if worth > most:
            most = worth
            for other in range(players):
                best[other] = chance_of(work, other)
        if fits:
            reply = tree[used + index]
            reply.move = moves[index]
            reply.seat = seat
            reply.parent = node
            reply.replies = 0
            reply.visits = 1
            reply.total = worth
    tree[node].first = used
    tree[node].replies = count * fits
    return used + count * fits


@compiled
def _best_reply(tree: Records[Node], node: int, exploration: float) -> int:
    """Return the index of the child of `node` with the best mean value plus exploration bonus."""
    bonus = exploration * math.sqrt(tree[node].visits)
    chosen = 0
    best = -math.inf
    for reply in range(tree[node].first, tree[node].first + tree[node].replies):
        bound = (tree[reply].total + bonus) / tree[reply].visits
        if bound > best:
            chosen = reply
            best = bound
    return chosen
