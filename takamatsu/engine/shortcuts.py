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
from takamatsu.engine.streams import as_word, below, split

_TRIES_AT_RANDOM = 4
_PARTS_OF_TWO_COLOURS = np.outer(np.arange(1, 17), np.arange(1, 17)).ravel()


@inlined
def _parts(group: Group) -> int:
    """In how many ways some, all or none of `group` can be picked."""
    count = 1
    for pair in range(4):
        count *= _PARTS_OF_TWO_COLOURS[group >> 8 * pair & 0xFF]
    return count


@inlined
def _legal_numbers(room: Group, colour: int, rivals: Group) -> tuple[int, int, int]:
    """Number the groups that hold the mover (rule 7) as an odometer does, with the rivals as its
    slowest wheels. Those without a rival then come first (rule 8) and the whole room comes last
    (rule 9), so the legal ones are a range. Returns its start, its end and the count of all."""
    own, parts = count_of(room, colour), _parts(room - samurai_of(colour, 1))
    without_rivals = own * (size(room & ~rivals) - own + 1)
    return without_rivals * (room & rivals != 0), parts - (size(room) - largest_group(room)), parts


@compiled
def random_move(position: Position, stream: Stream, workspace: Workspace) -> Move:
    """Give each legal group a ticket for each destination that it may have, and draw one."""
    components, colour = components_at(position.components), position.colour
    rooms, count, total = origins(position, colour), 0, 0
    while rooms:
        origin, rooms = lowest(rooms), without_lowest(rooms)
        start, end, parts = _legal_numbers(position.board[origin], colour, position.rivals[colour])
        width = components.most_destinations[origin, largest_group(position.board[origin])]
        lot = workspace.lots[count]
        lot.origin, lot.width = origin, width
        lot.span, lot.shift = parts * width, start * width - total
        total += (end - start) * width
        lot.end, count = total, count + 1
    while True:
        ticket, place = below(stream, total), 0
        for passed in range(count):
            place += ticket >= workspace.lots[passed].end
        lot, group = workspace.lots[place], samurai_of(colour, 1)
        others, word = position.board[lot.origin] - group, as_word(ticket + lot.shift, lot.span)
        for wheel in range(components.turns):
            other = position.order[components.rivals_first[position.turn, wheel]]
            followers, word = split(word, count_of(others, other) + 1)
            group += samurai_of(other, followers)
        way, _ = split(word, lot.width)
        destination = _nth_room(components.reach[lot.origin, size(group)], way)
        if destination >= 0:  # Else this group has fewer destinations than the room's widest.
            return make_move(lot.origin, destination, group)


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
