"""Listing the legal moves, checking a move against rules 7 to 12, and computing its gain.

A move's gain is the points that it scores at once, judged from the cards in view. Gains are whole
numbers of 1/scale points, where `scale` is the number of hidden cards. That makes the mean of the
hidden cards a whole number too.
"""

from typing import Annotated

from takamatsu.engine.cards import apply_extras
from takamatsu.engine.groups import (
    MOVE_BITS,
    Group,
    MoveCode,
    all_of,
    destination_of,
    group_of,
    make_move,
    mark_gain,
    next_subgroup,
    origin_of,
    size,
)
from takamatsu.engine.jit.compiler import compiled, inlined
from takamatsu.engine.jit.instructions import components_at, lowest, rooms_with, without_lowest
from takamatsu.engine.jit.vectors import local_record
from takamatsu.engine.layout import FACE_DOWN, MAX_MOVES, Array, Position
from takamatsu.engine.turns import arrivals, bonus_of
from takamatsu.errors import TooManyMoves
from takamatsu.rules.ruleset import MAX_COLOURS

# What is wrong with a move, a bit for each fault.
LEGAL = 0
GAME_OVER = 1
NOT_THERE = 2
RULE_7 = 4
RULE_8 = 8
RULE_9 = 16
RULE_10 = 32
RULE_12 = 64


class IllegalMove(ValueError):
    """Raised on an attempt to play a move that breaks the rules."""


_TOO_MANY = (
    f"A turn has more than {MAX_MOVES:,} legal moves, which is the most that can be listed. "
    "Use a ruleset with fewer samurai or fewer rooms with several exits."
)


@inlined
def largest_group(position: Position, room: Group) -> int:
    """Return the most samurai that may leave a room. Rule 9: of three or more, one stays."""
    return size(room) - (size(room) >= components_at(position.components).keep_one_from)


@inlined
def group_faults(group: Group, room: Group, own: Group, rivals: Group, largest: int) -> int:
    """Return bit flags for the rules (7 to 9) that `group` would break by leaving `room`, or 0.

    The group needs a samurai of the mover (the mask `own`), an opposing one (the mask `rivals`) if
    the room holds any, and at most `largest` samurai. Summing the flags is quicker than branching.
    """
    lacks_own = group & own == 0
    lacks_rival = (room & rivals != 0) & (group & rivals == 0)
    leaves_too_few = size(group) > largest
    return RULE_7 * lacks_own + RULE_8 * lacks_rival + RULE_9 * leaves_too_few


@inlined
def origins(position: Position, colour: int) -> int:
    """Return a bit mask of the rooms from which `colour` may move, under rule 12."""
    rooms: int = rooms_with(position, all_of(colour))
    if components_at(position.components).must_escort:
        return rooms & rooms_with(position, position.rivals[colour]) or rooms
    return rooms


@inlined
def add_moves(moves: Array, count: int, origin: int, destinations: int, group: Group) -> int:
    """Append to `moves` a move of `group` from `origin` to each room in the mask `destinations`.

    `count` is the number of moves in the array so far. Returns the new number.
    """
    while destinations:
        if count == MAX_MOVES:
            raise TooManyMoves(_TOO_MANY)
        moves[count] = make_move(origin, lowest(destinations), group)
        count = count + 1
        destinations = without_lowest(destinations)
    return count


@compiled
def list_moves(position: Position, moves: Array) -> int:
    """Fill `moves` with the legal moves, and return how many there are."""
    reach = components_at(position.components).reach
    own = all_of(position.colour)
    rivals = position.rivals[position.colour]
    rooms = 0 if position.over else origins(position, position.colour)
    count = 0
    while rooms:
        origin = lowest(rooms)
        rooms = without_lowest(rooms)
        room = group = position.board[origin]
        largest = largest_group(position, room)
        while group:
            if group_faults(group, room, own, rivals, largest) == LEGAL:
                count = add_moves(moves, count, origin, reach[origin, size(group)], group)
            group = next_subgroup(group, room)
    return count


@inlined
def faults_of(position: Position, move: MoveCode) -> int:
    """Return a bit for each rule that `move` breaks, or LEGAL. Any int is safe to pass."""
    if position.over:
        return GAME_OVER
    origin = origin_of(move)
    group = group_of(move)
    colour = position.colour
    room = position.board[origin]
    # Taking more of a colour than the room has would borrow from the next colour's bits.
    if move & ~MOVE_BITS or ((room - group) ^ room ^ group) & 0x111111110:
        return NOT_THERE
    destinations = components_at(position.components).reach[origin, size(group)]
    out_of_reach: int = ~destinations >> destination_of(move) & 1
    must_start_elsewhere = ~origins(position, colour) >> origin & 1
    largest = largest_group(position, room)
    faults = group_faults(group, room, all_of(colour), position.rivals[colour], largest)
    return faults + RULE_10 * out_of_reach + RULE_12 * must_start_elsewhere


class _Markers:
    points: Annotated[Array, "i4", MAX_COLOURS]


_new_markers = local_record(_Markers)


@inlined
def gain_of_card(position: Position, index: int, marker: int) -> tuple[int, int]:
    """Return `(gain, new marker)` for taking the card at `index` of the row of cards on offer.

    `marker` is the taker's open score, which cannot fall below the rules' floor. The gain is in
    1/scale points. A face-down card gains the mean of all hidden cards, and leaves the marker as it
    is. An index past the end of the row gains 0. Catch-up points are not counted.
    """
    components = components_at(position.components)
    card = position.row[index]
    moved = marker if card == FACE_DOWN else max(marker + card, components.floor)
    return (moved - marker) * components.scale + (card == FACE_DOWN) * components.hidden_mean, moved


@compiled
def _gain_with_extras(position: Position, bonus: int, colour: int, count: int) -> int:
    """Return the points that `colour` gains from the next `count` cards, times the rules' `scale`.

    This allows for cards that steal, and for the extra points of the colour in last place. The
    mover's `bonus` for the room that it enters is applied first. `position` does not change.
    """
    components = components_at(position.components)
    markers = _new_markers().points
    total = 0
    for other in range(MAX_COLOURS):
        markers[other] = position.markers[other]
    markers[position.colour] += bonus
    for index in range(count):
        if position.row[index] == FACE_DOWN:
            total += components.hidden_mean
        else:
            points = apply_extras(position, markers, colour, position.row[index])
            moved = max(markers[colour] + points, components.floor)
            total = total + (moved - markers[colour]) * components.scale
            markers[colour] = moved
    return total


@inlined
def gain_of_cards(position: Position, bonus: int, colour: int, count: int) -> int:
    """Return the points that `colour` gains from the next `count` cards, times the rules' `scale`.

    `bonus` is what the mover gets first, for the room that it enters.
    """
    if components_at(position.components).has_extras:
        return _gain_with_extras(position, bonus, colour, count)
    total = 0
    marker = position.markers[colour]
    index = 0
    while index < count:
        gain, marker = gain_of_card(position, index, marker)
        total = total + gain
        index = index + 1
    return total


@inlined
def _price(position: Position, move: MoveCode) -> tuple[int, int, bool, bool]:
    """Return what `move` scores, as `(bonus, card_gain, takes_cards, for_rival)`.

    `bonus` is the points that the destination room gives the mover. `card_gain` is the worth of the
    cards taken, in 1/scale points. `for_rival` says whether an opponent gets those cards.
    """
    components = components_at(position.components)
    bonus = 0
    colour, count = arrivals(position, move)
    if components.has_extras:
        bonus = max(bonus_of(position, move), components.floor - position.markers[position.colour])
    if count == 0 or position.row_length == 0:
        return bonus, 0, False, False
    total = gain_of_cards(position, bonus, colour, count)
    return bonus, total, True, position.seat_of[colour] != position.seat


@inlined
def gains_of(position: Position, move: MoveCode) -> tuple[int, int]:
    """Return `(gain, rival_gain)`: what `move` adds to the mover's score and to an opponent's.

    Both are in 1/scale points. What a stealing card takes from its victim is not counted.
    """
    bonus, cards, _, for_rival = _price(position, move)
    own = bonus * components_at(position.components).scale
    return (own, cards) if for_rival else (own + cards, 0)


@compiled
def with_gain(position: Position, move: MoveCode) -> MoveCode:
    """Return the integer code `move` with the points that it scores stored in its top bits.

    Two more bits say whether it takes cards, and whether an opponent gets them.
    """
    bonus, cards, has_cards, for_rival = _price(position, move)
    gain = (cards << components_at(position.components).bonus_bits) + bonus
    return mark_gain(move, gain, has_cards, for_rival)
