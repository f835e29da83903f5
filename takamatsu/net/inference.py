"""Evaluating the net: each seat's chance to win after a move, in integers so machines agree.

    work = new_rating()
    begin_rating(net, work, position, moves[0])
    for move in moves:
        rate_move(net, work, position, move)
        chance = chance_of(work, seat)

The first layer is a sum over the inputs that are on. A move changes few of them, so `rate_move`
corrects a sum that the moves share. Integers make that exact.
"""

from takamatsu.engine.cards import sample
from takamatsu.engine.cares import cared_for
from takamatsu.engine.groups import MoveCode, destination_of, origin_of
from takamatsu.engine.jit.compiler import compiled, inlined
from takamatsu.engine.jit.instructions import (
    components_at,
    lowest,
    overwrite,
    rooms_with,
    without_lowest,
)
from takamatsu.engine.jit.vectors import dense_layer, dot
from takamatsu.engine.layout import LEVELS, Array, Position, Workspace
from takamatsu.engine.moves import list_moves
from takamatsu.engine.streams import open_stream
from takamatsu.engine.turns import arrivals, play_in_public, winners_of
from takamatsu.net.inputs import card_and_score_inputs, fill_turn_facts, room_inputs, threat_inputs
from takamatsu.net.layout import PackedNet, Rating, Scoring, add_rows, new_rating, subtract_rows
from takamatsu.net.shape import CEILING, FIRST_LAYER, MAX_TURNS, ONE
from takamatsu.net.threats import find_threats, update_threats
from takamatsu.rules.ruleset import MAX_COLOURS, MAX_SAMURAI

_DEALS_AT_THE_END = 24
HASTE = 0.0005  # in win chance; see `best_rated`
_HOPELESS = 0.05


@compiled
def begin_rating(net: PackedNet, work: Rating, position: Position, any_move: MoveCode) -> None:
    """Prepare `work` for rating the moves of `position`, by computing what they all share.

    That is the first layer's sums for the rooms, and the threats. `any_move` is any legal move.
    """
    overwrite(work.after, position)
    play_in_public(work.after, any_move)
    fill_turn_facts(work, position)
    find_threats(work, position)
    rooms = rooms_with(position, -1)
    work.filled_scorings = 0
    for unit in range(FIRST_LAYER):
        work.board_sums[unit] = net.first_bias[unit]
    while rooms:
        room = lowest(rooms)
        rooms = without_lowest(rooms)
        count = room_inputs(net, work, 0, room, position.board[room])
        add_rows(work.room_sums[room], net.zeros, net.first, work.on, count)
        work.on[0] = room
        add_rows(work.board_sums, work.board_sums, work.room_sums, work.on, 1)


@compiled
def rate_move(net: PackedNet, work: Rating, position: Position, move: MoveCode) -> None:
    """Evaluate the net on the position after a legal move. Read the result with `chance_of`."""
    overwrite(work.after, position)
    play_in_public(work.after, move)
    if work.after.over:
        _count_wins(work, position)
        return
    origin = origin_of(move)
    destination = destination_of(move)
    update_threats(work, origin, destination)
    shared = _scoring_of(net, work, position, move)

    # Take off the move's rooms as they were, and the threats that have gone.
    work.on[0] = origin
    work.on[1] = destination
    count = 1 + ((position.board[destination] != 0) & (destination != origin))
    subtract_rows(work.sums, shared.sums, work.room_sums, work.on, count)
    count = threat_inputs(net, work, 0, position, shared.threats, work.threats_after)
    subtract_rows(work.sums, work.sums, net.first, work.on, count)

    # Add the new threats, and the rooms as they are now.
    count = threat_inputs(net, work, 0, position, work.threats_after, shared.threats)
    count = room_inputs(net, work, count, origin, work.after.board[origin])
    if destination != origin:
        count = room_inputs(net, work, count, destination, work.after.board[destination])
    add_rows(work.sums, work.sums, net.first, work.on, count)
    chances_from_sums(net, work)


@inlined
def chance_of(work: Rating, seat: int) -> float:
    """Return a seat's chance to win after the move that was rated last."""
    return work.odds[seat] / work.total_odds


@inlined
def _scoring_of(net: PackedNet, work: Rating, position: Position, move: MoveCode) -> Scoring:
    """Return the partial sums shared by all moves that score as `move` does, computed only once."""
    colour, arrived = arrivals(position, move)
    index = work.turn_facts.offset[colour] * MAX_SAMURAI + arrived if arrived else 0
    scoring = work.scorings[index]
    is_filled = work.filled_scorings >> index & 1
    if is_filled and _are_equal(scoring.markers, work.after.markers):
        return scoring
    work.filled_scorings |= 1 << index
    for colour in range(MAX_COLOURS):
        scoring.markers[colour] = work.after.markers[colour]
    for offset in range(MAX_TURNS):  # Any would do. These are likely to be near the next move's.
        scoring.threats[offset] = work.threats_after[offset] if arrived else work.threats[offset]
    count = card_and_score_inputs(net, work, 0, position)
    count = threat_inputs(net, work, count, position, scoring.threats, net.no_threats)
    add_rows(scoring.sums, work.board_sums, net.first, work.on, count)
    return scoring


@inlined
def _are_equal(markers: Array, others: Array) -> bool:
    differences = 0
    for colour in range(MAX_COLOURS):
        differences |= markers[colour] ^ others[colour]
    return differences == 0


@compiled
def chances_from_sums(net: PackedNet, work: Rating) -> None:
    """Run the net's later layers on `work.sums`, and leave the result in `work.odds`.

    The softmax is in base 2, and uses a lookup table.
    """
    players = components_at(work.after.components).players
    for unit in range(FIRST_LAYER):
        work.sums[unit] = min(max(work.sums[unit], 0), CEILING * ONE - 1)
    dense_layer(work.second, work.sums, net.second, net.second_bias)
    highest = -(1 << 62)
    total = 0
    for offset in range(players):
        work.logits[offset] = (dot(work.second, net.third[offset]) >> 10) + net.third_bias[offset]
        highest = max(highest, work.logits[offset])
    seat = work.after.seat
    for offset in range(players):
        lower = min(highest - work.logits[offset], 28 * ONE)
        work.odds[seat] = net.powers[lower & ONE - 1] >> (lower >> 10)
        total += work.odds[seat]
        seat = 0 if seat + 1 == players else seat + 1
    work.total_odds = total


@compiled
def _count_wins(work: Rating, before: Position) -> None:
    """Set `work.odds` for a finished game, by counting wins over samples of the unknown cards."""
    players = components_at(before.components).players
    for word in range(2):
        work.after.own_hidden[word] = before.own_hidden[word]
    for seat in range(players):
        work.odds[seat] = 0
    open_stream(work.stream, 0, 0)
    for _ in range(_DEALS_AT_THE_END):
        sample(work.game, work.after, before.seat, work.stream)
        winners, count = winners_of(work.game)
        for seat in range(players):
            work.odds[seat] += (winners >> seat & 1) * (60 // count)
    work.total_odds = 60 * _DEALS_AT_THE_END


@compiled
def rate_moves(net: PackedNet, position: Position, cares: Array, workspace: Workspace) -> int:
    """Rate each legal move by the seats' chances to win after it, weighted by `cares`.

    The moves go to `workspace.moves[LEVELS]` and their ratings to `workspace.values`. Returns the
    number of moves.
    """
    moves = workspace.moves[LEVELS]
    work = new_rating()
    count = list_moves(position, moves)
    players = components_at(position.components).players
    begin_rating(net, work, position, moves[0])
    for index in range(count):
        rate_move(net, work, position, moves[index])
        odds = cared_for(cares, work.odds, position.seat, players)
        workspace.values[index] = odds / work.total_odds
    return count


@compiled
def is_hopeless(count: int, workspace: Workspace) -> bool:
    """Return whether the first `count` ratings in `workspace.values` are all below `_HOPELESS`."""
    best = 0.0
    for index in range(count):
        best = max(best, workspace.values[index])
    return best < _HOPELESS
