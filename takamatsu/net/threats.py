"""Finding threats: how many samurai of each colour each colour could bring home in one move.

Colours are known by their place, counted from the one to move. The threats of one mover are a word
with a byte for each field:

    0 to 4    for the colour at that place, a bit each for whether 1, 2, 3 and more could come home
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
    """Return a word with a 1 in each field of `threats` that is not 0."""
    return (threats + 0x0F0F0F0F0F0F0F) >> 4 & 0x01010101010101


@compiled
def find_threats(work: Rating, position: Position) -> None:
    """Fill `work.origins`, `work.threats` and `work.room_threats` for all of `position`."""
    for place in range(components_at(position.components).turns):
        work.origins[place] = origins(position, work.outlook.colour[place])
        work.threats[place] = _origins_field(work.origins[place])
    rooms = rooms_with(position, -1)
    work.threatening_rooms = 0
    while rooms:
        room = lowest(rooms)
        rooms = without_lowest(rooms)
        if _scorers(position, room):
            work.threatening_rooms |= 1 << room
            for place in range(MAX_TURNS):
                work.room_threats[room, place] = 0
            _add_room(work, position, room, work.origins, work.room_threats[room])
            for place in range(MAX_TURNS):
                work.threats[place] |= work.room_threats[room, place]


@inlined
def update_threats(work: Rating, origin: int, destination: int) -> None:
    """Fill `work.threats_after`, recomputing only the rooms that a move has affected.

    The move went from `origin` to `destination`, and `work.after` is the position after it.
    """
    after = work.after
    components = components_at(work.after.components)
    changed = moved = 1 << origin | 1 << destination
    for place in range(components.turns):
        colour = work.outlook.colour[place]
        if components.must_escort:  # Rule 12 lets a move change the origins anywhere.
            rooms = origins(after, colour)
            changed |= rooms ^ work.origins[place]
        else:
            rooms = work.origins[place] & ~moved
            rooms |= (count_of(after.board[origin], colour) > 0) << origin
            rooms |= (count_of(after.board[destination], colour) > 0) << destination
        work.origins_after[place] = rooms
        work.threats_after[place] = _origins_field(rooms)
    rooms = work.threatening_rooms & ~changed
    while rooms:
        room = lowest(rooms)
        rooms = without_lowest(rooms)
        for place in range(MAX_TURNS):
            work.threats_after[place] |= work.room_threats[room, place]
    while changed:
        room = lowest(changed)
        changed = without_lowest(changed)
        _add_room(work, work.after, room, work.origins_after, work.threats_after)


@inlined
def _origins_field(rooms: int) -> int:
    count = 0
    while rooms:
        rooms = without_lowest(rooms)
        count = count + 1
    return min(1 + count, 8) << 8 * ORIGINS


@inlined
def _scorers(position: Position, room: int) -> int:
    """Return the samurai of a room whose home some group from there could reach."""
    samurai = position.board[room]
    largest = largest_group(position, samurai)
    return samurai & components_at(position.components).homebound[room, largest]


@inlined
def _add_room(
    work: Rating, position: Position, room: int, origins_of: Array, threats: Array
) -> None:
    """Add to `threats` the moves from one room that would bring samurai home."""
    samurai = position.board[room]
    scorers = _scorers(position, room)
    while scorers:
        scorer = first_colour(scorers)
        scorers &= ~all_of(scorer)
        movers = samurai
        own = 0
        is_safe = True
        scorers_place = work.outlook.place[scorer]
        while movers:
            mover = first_colour(movers)
            movers &= ~all_of(mover)
            place = work.outlook.place[mover]
            if origins_of[place] >> room & 1:
                sizes, escorts = homecoming_sizes(position, room, mover, scorer)
                numbers = _numbers(sizes, escorts, count_of(samurai, scorer))
                threats[place] |= numbers << 8 * scorers_place
                own |= numbers * (mover == scorer)
                is_safe &= place >= scorers_place
        threats[scorers_place] |= own * is_safe << 8 * SAFE


@inlined
def _numbers(sizes: int, escorts: int, present: int) -> int:
    """Return four bits: whether 1, 2, 3, or more of `present` samurai can be brought home.

    `sizes` and `escorts` come from `homecoming_sizes`.
    """
    numbers = 0
    for number in range(1, 4):
        numbers |= (sizes >> number & escorts != 0) << number - 1
    while present > 3:
        numbers = numbers | (sizes >> present & escorts != 0) << 3
        present = present - 1
    return numbers & (8 | (1 << present) - 1)
