"""Random and greedy moves, with exactly their distributions, without listing every move."""

import numpy as np

from takamatsu.engine.compiling import compiled, inlined
from takamatsu.engine.gains import gain_of_card, priced
from takamatsu.engine.groups import (
    Group,
    Move,
    all_of,
    count_of,
    first_colour,
    group_of,
    make_move,
    next_subgroup,
    origin_of,
    own_price,
    rival_price,
    samurai_of,
    size,
)
from takamatsu.engine.layout import LEVELS, Array, Position, Stream, Workspace
from takamatsu.engine.machine import components_at, lowest, without_lowest
from takamatsu.engine.moves import (
    LEGAL,
    add_moves,
    group_faults,
    largest_group,
    list_moves,
    origins,
)
from takamatsu.engine.streams import below, next_word, split

_TRIES_AT_RANDOM = 4
_PARTS_OF_TWO_COLOURS = np.outer(np.arange(1, 17), np.arange(1, 17)).ravel()


@inlined
def _parts(group: Group) -> int:
    """In how many ways some, all or none of `group` can be picked."""
    count = 1
    for pair in range(4):
        count *= _PARTS_OF_TWO_COLOURS[group >> 8 * pair & 0xFF]
    return count


@compiled
def random_move(position: Position, stream: Stream, workspace: Workspace) -> Move:
    """Draw evenly from a simple set that contains the legal moves, until the draw is one."""
    components, colour = components_at(position.components), position.colour
    leader, widths = samurai_of(colour, 1), components.most_destinations
    rooms, count, total = origins(position, colour), 0, 0
    while rooms:
        origin, rooms = lowest(rooms), without_lowest(rooms)
        room = position.board[origin]
        total += _parts(room - leader) * widths[origin, largest_group(room)]
        workspace.origins[count], workspace.weights[count] = origin, total
        count += 1
    while True:
        ticket, word = split(next_word(stream), total)
        place = 0
        for passed in range(count):
            place += ticket >= workspace.weights[passed]
        origin = workspace.origins[place]
        room, group = position.board[origin], leader
        for turn in range(components.turns):
            other = position.order[turn]
            followers, word = split(word, count_of(room - leader, other) + 1)
            group += samurai_of(other, followers)
        legal = group_faults(group, room, all_of(colour), position.rivals[colour]) == LEGAL
        destinations = components.reach[origin, size(group)] * legal
        destination = _nth_room(destinations, split(word, widths[origin, largest_group(room)])[0])
        if destination >= 0:
            return make_move(origin, destination, group)


@inlined
def _nth_room(rooms: int, n: int) -> int:
    """Room `n` of a set, or -1. The first step has no branch, as it is mostly the last."""
    rooms = without_lowest(rooms) if n else rooms
    while n > 1:
        rooms, n = without_lowest(rooms), n - 1
    room: int = lowest(rooms) if rooms else -1
    return room


@compiled
def best_leads(
    position: Position, mover: int, own: int, rival: int, leads: Array
) -> tuple[int, int]:
    """The highest `own * gain - rival * rival_gain` of `mover`'s moves, if it is above 0.

    This works back from the homes. A lead is an origin with the samurai that would score from
    it, without their escort. Returns the worth, and the number of `leads` that have it.
    """
    components = components_at(position.components)
    rooms, rivals = origins(position, mover), position.rivals[mover]
    best, kept = 0, 0
    while rooms:
        origin, rooms = lowest(rooms), without_lowest(rooms)
        room = position.board[origin]
        candidates = room & components.homebound[origin, largest_group(room)]
        while candidates:
            colour = first_colour(candidates)
            candidates &= ~all_of(colour)
            # Rules 7 and 8 set the smallest escort, and the room sets the largest.
            fewest = (colour != mover) + ((room & rivals != 0) & (count_of(rivals, colour) == 0))
            escorts = (2 << size(room & ~all_of(colour))) - (1 << fewest)
            sizes = components.scoring_sizes[origin, colour] & (2 << largest_group(room)) - 1
            weight = own if position.seat_of[colour] == position.seat_of[mover] else -rival
            count, total, marker = 0, 0, position.markers[colour]
            while count < count_of(room, colour):
                gain, marker = gain_of_card(position, count, marker)
                count, total = count + 1, total + gain
                worth = weight * total * (sizes >> count & escorts != 0)
                kept, best = kept * (worth <= best), max(best, worth)
                leads[kept] = make_move(origin, 0, samurai_of(colour, count))
                kept += worth == best
    return best, kept


@inlined
def _follow_lead(position: Position, lead: Move, moves: Array, count: int) -> int:
    """Add the legal moves that bring exactly the lead's samurai home."""
    components, origin = components_at(position.components), origin_of(lead)
    own, rivals = all_of(position.colour), position.rivals[position.colour]
    room, scorer = position.board[origin], first_colour(lead)
    escort = others = room & ~all_of(scorer)
    while True:
        group = group_of(lead) + escort
        homes = components.reach[origin, size(group)] & components.home_rooms[scorer]
        homes *= group_faults(group, room, own, rivals) == LEGAL
        count = add_moves(moves, count, origin, homes, group)
        if not escort:
            return count
        escort = next_subgroup(escort, others)


@compiled
def _best_by_listing(position: Position, opponents: int, moves: Array) -> int:
    kept, best = 0, -(1 << 62)
    for place in range(list_moves(position, moves)):
        price = priced(position, moves[place])
        worth = opponents * own_price(price) - rival_price(price)
        kept, best = kept * (worth <= best), max(best, worth)
        moves[kept] = moves[place]
        kept += worth == best
    return kept


@compiled
def greedy_move(position: Position, stream: Stream, workspace: Workspace) -> Move:
    """Any one of the moves with the highest `gain - rival_gain / (players - 1)`."""
    opponents = components_at(position.components).players - 1
    moves, count = workspace.moves[LEVELS], 0
    best, leads = best_leads(position, position.colour, opponents, 1, workspace.leads)
    if best > 0:
        for lead in range(leads):
            count = _follow_lead(position, workspace.leads[lead], moves, count)
    else:
        # Most moves are worth nothing, and the first such that chance turns up is a fair pick.
        for _ in range(_TRIES_AT_RANDOM):
            move = random_move(position, stream, workspace)
            price = priced(position, move)
            if own_price(price) == rival_price(price):
                return move
        count = _best_by_listing(position, opponents, moves)
    chosen: Move = moves[below(stream, count)]
    return chosen
