"""Each seat's chance to win after a move. The net works in integers, so every machine agrees.

work = new_rating()
begin_rating(net, work, position, moves[0])
for move in moves:
    rate_move(net, work, position, move)    # fills work.chances
"""

import math

import numpy as np

from takamatsu.engine.gains import with_gain
from takamatsu.engine.groups import MoveCode, destination_of, origin_of, own_gain_of, rival_gain_of
from takamatsu.engine.jit.compiler import compiled, inlined
from takamatsu.engine.jit.instructions import components_at, overwrite
from takamatsu.engine.jit.vectors import add_rows, multiply
from takamatsu.engine.layout import LEVELS, Position, Stream, Workspace
from takamatsu.engine.moves import list_moves
from takamatsu.engine.samples import sample
from takamatsu.engine.streams import below, open_stream
from takamatsu.engine.turns import play_in_public
from takamatsu.engine.winners import winners_of
from takamatsu.net.inputs import board_inputs, fill_outlook, other_inputs, room_inputs
from takamatsu.net.layout import PackedNet, Rating, new_rating
from takamatsu.net.shape import CEILING, FIRST_LAYER, ONE, SECOND_LAYER

_DEALS_AT_THE_END = 24
_PATIENT_ROUNDS = 60
_HASTE = 0.0005  # added to a move's win chance, for each point and each round past those


@compiled
def begin_rating(net: PackedNet, work: Rating, position: Position, any_move: MoveCode) -> None:
    """Work out what all moves of `position` share: above all, the sums for the rooms."""
    overwrite(work.after, position)
    play_in_public(work.after, any_move)
    fill_outlook(work, position)
    add_rows(work.board_sums, net.first_bias, net.first, work.on, board_inputs(net, work, position))


@compiled
def rate_move(net: PackedNet, work: Rating, position: Position, move: MoveCode) -> None:
    """Fill `work.chances` for a legal move, as the seat that makes it sees them."""
    overwrite(work.after, position)
    play_in_public(work.after, move)
    if work.after.over:
        _count_wins(work, position)
        return
    count = _changed_rooms(net, work, position, move)
    add_rows(work.left, net.zeros, net.first, work.on, count)
    count = other_inputs(net, work, _changed_rooms(net, work, work.after, move), position)
    add_rows(work.sums, work.board_sums, net.first, work.on, count)
    for unit in range(FIRST_LAYER):
        work.sums[unit] -= work.left[unit]
    chances_from_sums(net, work)


@inlined
def _changed_rooms(net: PackedNet, work: Rating, position: Position, move: MoveCode) -> int:
    origin, destination = origin_of(move), destination_of(move)
    count = room_inputs(net, work, 0, origin, position.board[origin])
    if destination != origin:
        count = room_inputs(net, work, count, destination, position.board[destination])
    return count


@compiled
def chances_from_sums(net: PackedNet, work: Rating) -> None:
    """Fill `work.chances` from the first layer's sums. The softmax is in base 2, from a table."""
    players = components_at(work.after.components).players
    for unit in range(FIRST_LAYER):
        work.sums[unit] = min(max(work.sums[unit], 0), CEILING * ONE - 1)
    multiply(work.second, work.sums, net.second)
    for unit in range(SECOND_LAYER):
        work.second[unit] = max((work.second[unit] >> 10) + net.second_bias[unit], 0)
    highest, total = -(1 << 62), 0.0
    for place in range(players):
        logit = np.int32(0)
        for unit in range(SECOND_LAYER):
            logit = np.int32(logit + work.second[unit] * net.third[place, unit])
        work.logits[place] = (logit >> 10) + net.third_bias[place]
        highest = max(highest, work.logits[place])
    seat = work.after.seat
    for place in range(players):
        lower = min(highest - work.logits[place], 28 * ONE)
        work.chances[seat] = net.powers[lower % ONE] >> lower // ONE
        total += work.chances[seat]
        seat = 0 if seat + 1 == players else seat + 1
    for seat in range(players):
        work.chances[seat] /= total


@compiled
def _count_wins(work: Rating, before: Position) -> None:
    """Fill `work.chances` for a finished game, by dealing the cards unknown to the mover."""
    players = components_at(before.components).players
    for word in range(2):
        work.after.own_hidden[word] = before.own_hidden[word]
    for seat in range(players):
        work.chances[seat] = 0
    open_stream(work.stream, 0, 0)
    for _ in range(_DEALS_AT_THE_END):
        sample(work.game, work.after, before.seat, work.stream)
        winners, count = winners_of(work.game)
        for seat in range(players):
            work.chances[seat] += (winners >> seat & 1) * (60 // count)
    for seat in range(players):
        work.chances[seat] /= 60 * _DEALS_AT_THE_END


@compiled
def rate_moves(net: PackedNet, position: Position, workspace: Workspace) -> int:
    """Put the legal moves and the mover's chance after each at the engine's level of `workspace`.

    Returns their number.
    """
    moves, work = workspace.moves[LEVELS], new_rating()
    count = list_moves(position, moves)
    begin_rating(net, work, position, moves[0])
    for place in range(count):
        rate_move(net, work, position, moves[place])
        workspace.values[place] = work.chances[position.seat]
    return count


@compiled
def best_rated(position: Position, count: int, stream: Stream, workspace: Workspace) -> MoveCode:
    """Return the best of the moves that were just rated. Ties are broken at random."""
    moves, best, kept = workspace.moves[LEVELS], -math.inf, 0
    for place in range(count):
        worth = workspace.values[place] + _hurry_bonus(position, moves[place])
        kept, best = kept * (worth <= best), max(best, worth)
        moves[kept] = moves[place]
        kept += worth == best
    return moves[below(stream, kept)]


@inlined
def _hurry_bonus(position: Position, move: MoveCode) -> float:
    """Return a bonus for moves that bring the end nearer, which grows once a game drags on.

    Players who each wait for another to err could otherwise go on for ever.
    """
    late = position.round - _PATIENT_ROUNDS
    if late <= 0:
        return 0.0
    marked = with_gain(position, move)
    points = (own_gain_of(marked) + rival_gain_of(marked)) / components_at(
        position.components
    ).scale
    return late * points * _HASTE
