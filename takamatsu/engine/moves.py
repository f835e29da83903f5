"""Listing the legal moves, and checking a move against rules 7 to 12."""

from takamatsu.engine.groups import (
    MOVE_BITS,
    Group,
    MoveCode,
    all_of,
    destination_of,
    group_of,
    make_move,
    next_subgroup,
    origin_of,
    size,
)
from takamatsu.engine.jit.compiler import compiled, inlined
from takamatsu.engine.jit.instructions import components_at, lowest, rooms_with, without_lowest
from takamatsu.engine.layout import MAX_MOVES, Array, Position
from takamatsu.errors import TooManyMoves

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
    """Return a bit for each of rules 7 to 9 that forbids `group` to leave `room`.

    The bits are summed, which is quicker than branching.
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
    """Append a move for each room in the bit mask `destinations`, and return the new count."""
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
