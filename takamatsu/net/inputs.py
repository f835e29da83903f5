"""Encoding the position after a move as the list of the net's active inputs; see `shape.py`.

No new cards have been drawn yet, so the position holds nothing that the mover could not foresee. A
function that takes `count` appends to the list `work.on`, which has that many entries so far.
"""

import numpy as np

from takamatsu.engine.groups import Group, all_of, count_of, first_colour, size
from takamatsu.engine.jit.compiler import compiled, inlined
from takamatsu.engine.jit.instructions import (
    components_at,
    highest,
    lowest,
    rooms_with,
    without_lowest,
)
from takamatsu.engine.layout import FACE_DOWN, Array, Position
from takamatsu.engine.moves import gain_of_card
from takamatsu.net import shape
from takamatsu.net.layout import PackedNet, Rating, Scoring
from takamatsu.net.shape import COLOUR_INPUTS, SHARED_INPUTS
from takamatsu.net.threats import ORIGINS, SAFE, field, fields_in_use, find_threats


@inlined
def _put(work: Rating, count: int, index: int) -> None:
    """Store the input number `index` at `work.on[count]`, just past the list of active inputs.

    It becomes part of the list only if the caller then adds 1 to `count`.
    """
    work.on[np.uint64(count)] = index  # Unsigned, to spare numba's test for a negative index.


@inlined
def _on(work: Rating, count: int, block: int, value: int, size: int) -> int:
    """Append input number `block + value` to the list `work.on`, and return its new length.

    `value` is first clamped to the range from 0 to `size - 1`. `count` is the length so far.
    """
    _put(work, count, block + min(max(value, 0), size - 1))
    return count + 1


@inlined
def _points(net: PackedNet, scaled: int) -> int:
    """Convert `scaled`, which is points times the rules' `scale`, to whole points for the net.

    If the ruleset's cards are much larger than the standard ones, the points are shrunk to match.
    """
    return (scaled * net.points_factor + (1 << 19)) >> 20


@inlined
def _inputs_of(work: Rating, colour: int) -> int:
    """Return the index at which the block of the net's inputs that describe `colour` starts."""
    return SHARED_INPUTS + work.turn_facts.offset[colour] * COLOUR_INPUTS


@compiled
def fill_turn_facts(work: Rating, before: Position) -> None:
    """Fill `work.turn_facts` with what the net's inputs share for all moves from `before`.

    That is the turn order and the mean values of the unknown cards. `work.after` must already hold
    the position after any one of those moves.
    """
    components = components_at(before.components)
    turn_facts = work.turn_facts
    for offset in range(components.turns):
        colour = before.order[(work.after.turn + offset) % components.turns]
        turn_facts.offset[colour] = offset
        turn_facts.colour[offset] = colour
    known = 0
    held = 0
    total = 0
    hidden = components.hidden_count
    for number in range(components.hidden_count):
        if before.own_hidden[number >> 6] >> (number & 63) & 1:
            known = known + components.hidden[number]
            held = held + 1
    turn_facts.known_hidden = known * components.scale
    unknown = (components.hidden_mean - known) * components.scale
    turn_facts.unknown_mean = unknown // max(1, components.hidden_count - held)
    for turn in range(components.turns):
        hidden -= before.hidden_counts[before.order[turn]]
    cards = components.open_count - before.discard_count
    for number in range(components.open_count):
        total += components.open[number]
    for offset in range(before.discard_count):
        total -= before.discards[offset]
    for offset in range(before.row_length):
        if before.row[offset] == FACE_DOWN:
            hidden -= 1
        else:
            total = total - before.row[offset]
            cards = cards - 1
    total = total * components.scale + hidden * turn_facts.unknown_mean
    turn_facts.pile_mean = total // max(1, cards + hidden)
    turn_facts.pile_hidden = hidden


@inlined
def room_inputs(net: PackedNet, work: Rating, count: int, room: int, samurai: Group) -> int:
    """Append to `work.on` the net's active inputs for `room` when it holds the group `samurai`.

    `count` is the length of that list so far. Returns its new length.
    """
    components = components_at(work.after.components)
    present = samurai
    total = size(samurai)
    colours = components.colours
    rooms = components.rooms
    board_inputs = net.board_inputs
    while present:
        colour = first_colour(present)
        present &= ~all_of(colour)
        own = count_of(samurai, colour)
        offset = work.turn_facts.offset[colour]
        steps = components.home_distance[room, colour]
        few = min(own, 3) - 1
        block = _inputs_of(work, colour) + shape.SAMURAI + (min(steps, 9) * 3 + few) * 6
        _put(work, count, block + min(total - own, 5))
        _put(work, count + 1, board_inputs + ((offset * colours + colour) * rooms + room) * 3 + few)
        count += 1 + (board_inputs > 0)
        others = samurai & ~all_of(colour)
        company = shape.COMPANY + offset * 8 + min(steps, 7)
        while others:
            other = first_colour(others)
            others &= ~all_of(other)
            _put(work, count, _inputs_of(work, other) + company)
            count += 1
    return count


@compiled
def card_and_score_inputs(net: PackedNet, work: Rating, count: int, before: Position) -> int:
    """Append to `work.on` the net's active inputs for the cards and the scores after a move.

    `before` is the position before the move. `count` is the length of the list so far, and its new
    length is returned.
    """
    return _score_inputs(net, work, _card_inputs(net, work, count), before)


@inlined
def _card_inputs(net: PackedNet, work: Rating, count: int) -> int:
    after = work.after
    turn_facts = work.turn_facts
    components = components_at(after.components)
    total = 0
    for index in range(min(components.row, shape.CARDS_SEEN)):
        scaled = after.row[index] * components.scale
        block = shape.ROW + 16 * index
        if index >= after.row_length:
            scaled = turn_facts.pile_mean
            count = _on(work, count, block, 15, 16)
        elif after.row[index] == FACE_DOWN:
            scaled = turn_facts.unknown_mean
            count = _on(work, count, block, 14, 16)
        else:
            count = _on(work, count, block, _points(net, scaled) + 5, 14)
        total += scaled
        if 1 <= index <= 2:
            count = _on(work, count, shape.ROW_SUMS + 20 * (index - 1), _points(net, total) + 7, 20)
    count = _on(work, count, shape.TURN_IN_ROUND, 2 * after.turn + after.last_round, 10)
    count = _on(work, count, shape.ROUNDS_LEFT, components.max_rounds - after.round - 1, 12)
    count = _on(work, count, shape.PILE_MEAN, _points(net, 2 * turn_facts.pile_mean) + 3, 12)
    return _on(work, count, shape.PILE_HIDDEN, turn_facts.pile_hidden, 4)


@inlined
def _fill_hidden_points(work: Rating, before: Position) -> None:
    """Set `work.scores[seat]` to the worth of each seat's hidden cards, as the mover estimates it.

    The cards that the mover held in `before` count exactly, and all others at their mean. The worth
    is in 1/scale points.
    """
    after = work.after
    turn_facts = work.turn_facts
    components = components_at(before.components)
    for seat in range(components.players):
        work.scores[seat] = turn_facts.known_hidden * (seat == before.seat)
    for turn in range(components.turns):
        colour = after.order[turn]
        seat = after.seat_of[colour]
        unknown = after.hidden_counts[colour]
        unknown -= before.hidden_counts[colour] * (seat == before.seat)
        work.scores[seat] += unknown * turn_facts.unknown_mean


@inlined
def _add_markers(work: Rating) -> None:
    """Add each seat's markers in `work.after`, times `scale`, to `work.scores[seat]`."""
    after = work.after
    components = components_at(work.after.components)
    for turn in range(components.turns):
        colour = after.order[turn]
        work.scores[after.seat_of[colour]] += after.markers[colour] * components.scale


@inlined
def _score_inputs(net: PackedNet, work: Rating, count: int, before: Position) -> int:
    after = work.after
    components = components_at(before.components)
    _fill_hidden_points(work, before)
    for turn in range(components.turns):
        colour = after.order[turn]
        first = _inputs_of(work, colour)
        held = after.hidden_counts[colour]
        hidden = _points(net, work.scores[after.seat_of[colour]])
        lacking = components.target - after.markers[colour]
        if components.reveals:
            lacking -= held * components.hidden_mean // components.scale
        lacking = _points(net, lacking * components.scale)
        count = _on(work, count, first + shape.HIDDEN_POINTS, hidden, 16)
        count = _on(work, count, first + shape.HIDDEN_COUNT, held, 5)
        count = _on(work, count, first + shape.TO_TARGET, lacking, 32)
    _add_markers(work)
    for seat in range(components.players):
        lead = _points(net, 2 * _lead(work, seat))
        count = _on(work, count, _inputs_of(work, after.order[seat]) + shape.LEAD, lead + 38, 64)
    return count


@inlined
def _lead(work: Rating, seat: int) -> int:
    """Return `work.scores[seat]` minus the highest score of any other seat."""
    best = -(1 << 40)
    for other in range(components_at(work.after.components).players):
        best = best if other == seat else max(best, work.scores[other])
    return work.scores[seat] - best


# The stakes of a threat are one word, with a bit for each of these values of its inputs.
# Where a threat allows several numbers of samurai, the highest bit of each field counts.
_GAINS = 0  # 16 bits: the gain from the cards
_LOSSES = 16  # 8 bits: the loss from them, if it is one
_LEADS = 24  # 3 bits: whether the scorer would then be behind, level or in front
_TRIGGERS = 27  # 1 bit: its marker would have reached the target


@inlined
def _bit_for(value: int, size: int) -> int:
    """Return `1 << value`, with `value` first clamped to the range from 0 to `size - 1`."""
    return 1 << min(max(value, 0), size - 1)


@compiled
def fill_stakes(net: PackedNet, work: Rating, scoring: Scoring) -> None:
    """Fill the table `scoring.stakes` with what each colour would score if its samurai came home.

    The index is `[offset, numbers]`: the colour's place in the turn order, and a bit mask of how
    many could come home. An entry packs the gain, the loss, the lead and whether the target is
    reached. The cards are those of `work.after`, whose scores must already be in `work.scores`.
    """
    after = work.after
    components = components_at(after.components)
    for offset in range(components.turns):
        scorer = work.turn_facts.colour[offset]
        stakes = scoring.stakes[offset]
        lead = _lead(work, after.seat_of[scorer])
        marker = after.markers[scorer]
        total = 0
        stakes[0] = (marker >= components.target) << _TRIGGERS
        for card in range(4):
            gain, marker = gain_of_card(after, card, marker)
            total += gain
            points = _points(net, total)
            word = _bit_for(points + 4, 16) << _GAINS
            word |= (total < 0) * _bit_for(-points, 8) << _LOSSES
            word |= _bit_for(_points(net, lead + total) + 1, 3) << _LEADS
            word |= (marker >= components.target) << _TRIGGERS
            for fewer in range(1 << card):
                stakes[1 << card | fewer] = stakes[fewer] | word


@inlined
def threat_inputs(work: Rating, count: int, scoring: Scoring, threats: Array, others: Array) -> int:
    """Append to `work.on` the net's inputs for the threats in `threats` that are not in `others`.

    A threat is that a colour could bring samurai home on its next move; `threats.py` has the
    encoding. `count` is the length of the list so far, and its new length is returned.
    """
    homecomings = 0  # a bit at 8 * the scorer's offset + the mover's
    for offset in range(components_at(work.after.components).turns):
        first = SHARED_INPUTS + offset * COLOUR_INPUTS
        word = threats[offset]
        wanted = fields_in_use(word) & fields_in_use(word ^ others[offset])
        _put(work, count, first + shape.ORIGINS + field(word, ORIGINS) - 1)
        count += field(wanted, ORIGINS)
        _put(work, count, first + shape.SAFE_THREAT + field(word, SAFE))
        count += field(wanted, SAFE)
        homecomings |= (wanted & (1 << 8 * SAFE) - 1) << offset
    while homecomings:
        bit = lowest(homecomings)
        homecomings = without_lowest(homecomings)
        mover = bit & 7
        scorer = bit >> 3 & 7
        numbers = field(threats[mover], scorer)
        count = _homecoming_inputs(work, count, scoring, mover, scorer, numbers)
    return count


@inlined
def _homecoming_inputs(
    work: Rating, count: int, scoring: Scoring, mover: int, scorer: int, numbers: int
) -> int:
    """Append to `work.on` the net's inputs for a move that could bring samurai to their home room.

    `mover` would make the move and `scorer` owns the samurai; both are places in the turn order.
    `numbers` is a bit mask of how many could come home. `count` is the length of the list so far,
    and its new length is returned.
    """
    first = SHARED_INPUTS + mover * COLOUR_INPUTS
    stakes = scoring.stakes[scorer, numbers]
    gains = stakes >> _GAINS & 0xFFFF
    losses = stakes >> _LOSSES & 0xFF
    leads = stakes >> _LEADS & 7
    _put(work, count, first + shape.THREAT + 16 * scorer + numbers)
    _put(work, count + 1, first + shape.BEST_GAIN + 16 * scorer + highest(gains))
    _put(work, count + 2, first + shape.WORST_GAIN + 8 * scorer + highest(losses))
    count += 2 + (losses != 0)
    _put(work, count, first + shape.TRIGGER + 3 * scorer + highest(leads))
    return count + (stakes >> _TRIGGERS)


@compiled
def all_inputs(net: PackedNet, work: Rating, before: Position) -> int:
    """List all active inputs for `work.after` in `work.on`, and return their number.

    Training uses this. `rate_move` is quicker, as it lists only the inputs that a move changes.
    """
    fill_turn_facts(work, before)
    find_threats(work, work.after)
    rooms = rooms_with(work.after, -1)
    count = 0
    while rooms:
        room = lowest(rooms)
        rooms = without_lowest(rooms)
        count = room_inputs(net, work, count, room, work.after.board[room])
    count = card_and_score_inputs(net, work, count, before)
    scoring = work.scorings[0]
    fill_stakes(net, work, scoring)
    return threat_inputs(work, count, scoring, work.threats, net.no_threats)
