"""Finding threats, for the net's inputs: the samurai that each colour could bring home next move.

Colours are known by their offset in the turn order from the one to move. The threats of one mover
are a word with a byte for each field:

    0 to 4    for the colour at that offset, a bit each for whether 1, 2, 3 and more could come home
    SAFE      the same for the mover's own samurai, where no earlier mover could spoil it
    ORIGINS   1 + the number of rooms that it may move from, up to 8

A position's threats are those of its rooms together, so after a move only a few rooms are redone.
"""

from takamatsu.engine.groups import all_of, count_of, first_colour
from takamatsu.engine.jit.compiler import compiled, inlined
from takamatsu.engine.jit.instructions import components_at, lowest, rooms_with, without_lowest
from takamatsu.engine.layout import Array, Position
from takamatsu.engine.moves import largest_group, origins
from takamatsu.engine.shortcuts import homecoming_sizes
from takamatsu.net.layout import Rating
from takamatsu.net.shape import MAX_TURNS

SAFE = MAX_TURNS
ORIGINS = MAX_TURNS + 1


@inlined
def field(threats: int, number: int) -> int:
    return threats >> 8 * number & 15


@inlined
def fields_in_use(threats: int) -> int:
    """Return an int with a 1 in each byte where the packed int `threats` has a nonzero byte.

    The other bytes are 0. `threats` has seven bytes in use, each from 0 to 15.
    """
    return (threats + 0x0F0F0F0F0F0F0F) >> 4 & 0x01010101010101


@compiled
def find_threats(work: Rating, position: Position) -> None:
    """Find which samurai each colour could bring home in one move, and store that in `work`.

    `work.threats` gets it for the whole board and `work.room_threats` by room. `work.origins` gets
    the rooms from which each colour may move.
    """
    for offset in range(components_at(position.components).turns):
        work.origins[offset] = origins(position, work.turn_facts.colour[offset])
        work.threats[offset] = _origins_field(work.origins[offset])
    rooms = rooms_with(position, -1)
    work.threatening_rooms = 0
    while rooms:
        room = lowest(rooms)
        rooms = without_lowest(rooms)
        if _scorers(position, room):
            work.threatening_rooms |= 1 << room
            for offset in range(MAX_TURNS):
                work.room_threats[room, offset] = 0
            _add_room(work, position, room, work.origins, work.room_threats[room])
            for offset in range(MAX_TURNS):
                work.threats[offset] |= work.room_threats[room, offset]


@inlined
def update_threats(work: Rating, origin: int, destination: int) -> None:
    """Set `work.threats_after` to which samurai each colour could bring home after a move.

    The move went from `origin` to `destination`, and `work.marched` has the board after it. Only
    the rooms that it affects are recomputed.
    """
    after = work.marched
    components = components_at(after.components)
    changed = moved = 1 << origin | 1 << destination
    for offset in range(components.turns):
        colour = work.turn_facts.colour[offset]
        if components.must_escort:  # Rule 12 lets a move change the origins anywhere.
            rooms = origins(after, colour)
            changed |= rooms ^ work.origins[offset]
        else:
            rooms = work.origins[offset] & ~moved
            rooms |= (count_of(after.board[origin], colour) > 0) << origin
            rooms |= (count_of(after.board[destination], colour) > 0) << destination
        work.origins_after[offset] = rooms
        work.threats_after[offset] = _origins_field(rooms)
    rooms = work.threatening_rooms & ~changed
    while rooms:
        room = lowest(rooms)
        rooms = without_lowest(rooms)
        for offset in range(MAX_TURNS):
            work.threats_after[offset] |= work.room_threats[room, offset]
    while changed:
        room = lowest(changed)
        changed = without_lowest(changed)
        _add_room(work, after, room, work.origins_after, work.threats_after)


@inlined
def _origins_field(rooms: int) -> int:
    count = 0
    while rooms:
        rooms = without_lowest(rooms)
        count = count + 1
    return min(1 + count, 8) << 8 * ORIGINS


@inlined
def _scorers(position: Position, room: int) -> int:
    """Return, as a packed group, the samurai in `room` whose home is within one move's reach."""
    samurai = position.board[room]
    largest = largest_group(position, samurai)
    return samurai & components_at(position.components).homebound[room, largest]


@inlined
def _add_room(
    work: Rating, position: Position, room: int, origins_of: Array, threats: Array
) -> None:
    """Record in `threats` which samurai each colour could bring home by a move from `room`.

    `threats` and `origins_of` have an entry for each colour, in turn order. The latter is a bit
    mask of the rooms from which that colour may move.
    """
    samurai = position.board[room]
    scorers = _scorers(position, room)
    while scorers:
        scorer = first_colour(scorers)
        scorers &= ~all_of(scorer)
        movers = samurai
        own = 0
        is_safe = True
        scorers_offset = work.turn_facts.offset[scorer]
        while movers:
            mover = first_colour(movers)
            movers &= ~all_of(mover)
            offset = work.turn_facts.offset[mover]
            if origins_of[offset] >> room & 1:
                sizes, escorts = homecoming_sizes(position, room, mover, scorer)
                numbers = _numbers(sizes, escorts, count_of(samurai, scorer))
                threats[offset] |= numbers << 8 * scorers_offset
                own |= numbers * (mover == scorer)
                is_safe &= offset >= scorers_offset
        threats[scorers_offset] |= own * is_safe << 8 * SAFE


@inlined
def _numbers(sizes: int, escorts: int, present: int) -> int:
    """Return a 4-bit mask of how many samurai of a colour one move can bring home from a room.

    The bits stand for 1, 2, 3, and 4 or more. `present` is how many are in the room. `sizes` has a
    bit for each size of group that reaches home, and `escorts` one for each number of samurai of
    other colours that may go along.
    """
    numbers = 0
    for number in range(1, 4):
        numbers |= (sizes >> number & escorts != 0) << number - 1
    smallest_escort = escorts & -escorts
    numbers |= ((escorts != 0) & (sizes >> 4 >= smallest_escort)) << 3
    return numbers & (1 << present) - 1
