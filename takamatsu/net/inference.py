"""Evaluating the net: each seat's chance to win after a move, in integers so machines agree.

    work = new_rating()
    begin_rating(net, work, position, moves[0])
    for move in moves:
        rate_move(net, work, position, move)
        chance = chance_of(work, seat)

The first layer is a sum over the inputs that are on. A move changes few of them, so `rate_move`
corrects a sum that the moves share. Integers make that exact. Of the moves that score alike, only
the first is played out in full.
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
from takamatsu.engine.turns import arrivals, bonus_of, march, play_in_public, winners_of
from takamatsu.net.inputs import (
    card_and_score_inputs,
    fill_stakes,
    fill_turn_facts,
    room_inputs,
    threat_inputs,
)
from takamatsu.net.layout import (
    NO_ROOM,
    PackedNet,
    Rating,
    Scoring,
    add_rows,
    new_rating,
    subtract_rows,
)
from takamatsu.net.shape import CEILING, FIRST_LAYER, MAX_TURNS, ONE
from takamatsu.net.threats import find_threats, update_threats
from takamatsu.rules.ruleset import MAX_SAMURAI

_DEALS_AT_THE_END = 24
HASTE = 0.0005  # in win chance; see `best_rated`
_HOPELESS = 0.05


@compiled
def begin_rating(net: PackedNet, work: Rating, position: Position, any_move: MoveCode) -> None:
    """Prepare the scratch record `work` for calls of `rate_move` on the moves of `position`.

    This computes once what those calls share: the first layer's sums for each room, and which
    samurai could be brought home. `any_move` is any legal move.
    """
    overwrite(work.after, position)
    play_in_public(work.after, any_move)
    overwrite(work.marched, position)
    fill_turn_facts(work, position)
    find_threats(work, position)
    rooms = rooms_with(position, -1)
    work.filled_scorings = 0
    for unit in range(FIRST_LAYER):
        work.board_sums[unit] = net.first_bias[unit]
        work.room_sums[NO_ROOM, unit] = 0
    while rooms:
        room = lowest(rooms)
        rooms = without_lowest(rooms)
        count = room_inputs(net, work, 0, room, position.board[room])
        add_rows(work.room_sums[room], net.zeros, net.first, work.on, count)
        work.on[0] = room
        add_rows(work.board_sums, work.board_sums, work.room_sums, work.on, 1)


@compiled
def rate_move(net: PackedNet, work: Rating, position: Position, move: MoveCode) -> None:
    """Run the net on the position after the legal `move`, and leave the result in `work`.

    Call `begin_rating` first, and read each seat's chance to win with `chance_of` afterwards. If
    the move ends the game, the chances come from `_count_wins` and not from the net.
    """
    colour, arrived = arrivals(position, move)
    index = work.turn_facts.offset[colour] * MAX_SAMURAI + arrived if arrived else 0
    shared = work.scorings[index]
    is_known = work.filled_scorings >> index & 1 and shared.bonus == bonus_of(position, move)
    if not is_known:
        overwrite(work.after, position)
        play_in_public(work.after, move)
        if work.after.over:
            _count_wins(work, position)
            return

    origin = origin_of(move)
    destination = destination_of(move)
    board = work.marched.board
    march(work.marched, move)
    update_threats(work, origin, destination)
    if not is_known:
        work.filled_scorings |= 1 << index
        _fill_scoring(net, work, position, move, shared)

    # Take off the move's rooms as they were, and the threats that have gone.
    work.on[0] = origin
    work.on[1] = destination
    if (position.board[destination] == 0) | (destination == origin):
        work.on[1] = NO_ROOM
    subtract_rows(work.sums, shared.sums, work.room_sums, work.on, 2)
    count = threat_inputs(work, 0, shared, shared.threats, work.threats_after)
    subtract_rows(work.sums, work.sums, net.first, work.on, count)

    # Add the new threats, and the rooms as they are now.
    count = threat_inputs(work, 0, shared, work.threats_after, shared.threats)
    count = room_inputs(net, work, count, origin, board[origin])
    if destination != origin:
        count = room_inputs(net, work, count, destination, board[destination])
    add_rows(work.sums, work.sums, net.first, work.on, count)
    chances_from_sums(net, work, shared.next_seat)

    board[origin] = position.board[origin]
    board[destination] = position.board[destination]


@inlined
def chance_of(work: Rating, seat: int) -> float:
    """Return a seat's chance to win after the move that was rated last."""
    return work.odds[seat] / work.total_odds


@compiled
def _fill_scoring(
    net: PackedNet, work: Rating, position: Position, move: MoveCode, scoring: Scoring
) -> None:
    """Cache in `scoring` the first layer's sums for `move`, with the rooms as they were before it.

    The sums hold the bias, those rooms, the cards and scores after the move, and a first guess at
    the threats. All moves that give the same colour the same cards and bonus reuse them, and
    `scoring.stakes` too. `work.after` must hold the position after `move`.
    """
    scoring.bonus = bonus_of(position, move)
    scoring.next_seat = work.after.seat
    takes_cards = arrivals(position, move)[1] > 0
    # Any threats would do. These are likely to be near those of the next such move.
    threats = work.threats_after if takes_cards else work.threats
    for offset in range(MAX_TURNS):
        scoring.threats[offset] = threats[offset]
    count = card_and_score_inputs(net, work, 0, position)
    fill_stakes(net, work, scoring)
    count = threat_inputs(work, count, scoring, scoring.threats, net.no_threats)
    add_rows(scoring.sums, work.board_sums, net.first, work.on, count)


@compiled
def chances_from_sums(net: PackedNet, work: Rating, next_seat: int) -> None:
    """Finish the net's forward pass from the first layer's `work.sums`, into `work.odds` by seat.

    The odds are win chances before division by `work.total_odds`. The net's first output belongs to
    `next_seat`. The softmax is in base 2, and uses a lookup table.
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
    seat = next_seat
    for offset in range(players):
        lower = min(highest - work.logits[offset], 28 * ONE)
        work.odds[seat] = net.powers[lower & ONE - 1] >> (lower >> 10)
        total += work.odds[seat]
        seat = 0 if seat + 1 == players else seat + 1
    work.total_odds = total


@compiled
def _count_wins(work: Rating, before: Position) -> None:
    """Estimate who wins the finished game `work.after`, and put the win counts in `work.odds`.

    The hidden cards that the last mover cannot know are dealt at random several times, and each win
    counts 60. `before` is the position before its move.
    """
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
    """Return whether every move leaves the mover under a 5% chance to win (`_HOPELESS`).

    The chances of the `count` moves must already be in `workspace.values`.
    """
    best = 0.0
    for index in range(count):
        best = max(best, workspace.values[index])
    return best < _HOPELESS
