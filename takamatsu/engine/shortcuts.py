"""The moves of `random` and `greedy`, found without listing every legal move.

The plain way is `moves.list_moves`: list them all, and draw one, or one of the best.
`_best_by_listing` below does that for `greedy`. The shortcuts must give each move exactly the
probability that the plain way gives it; tests/engine/test_referee.py checks that.

`random` counts instead of listing. Each room's legal groups can be counted from the number of
samurai of each colour in it, so it draws one number below the total, and builds only that move.

`greedy` works back from the homes. Only a move that brings samurai home is worth anything, and
a table says which group sizes do that from each room. If none is worth more than nothing, it
takes a random move that is worth exactly nothing. Rules with `has_extras` take the plain way.
"""

import numpy as np

from takamatsu.engine.groups import (
    Group,
    MoveCode,
    all_of,
    count_of,
    first_colour,
    group_of,
    make_move,
    next_subgroup,
    origin_of,
    samurai_of,
    size,
)
from takamatsu.engine.jit.compiler import compiled, inlined
from takamatsu.engine.jit.instructions import components_at, lowest, overwrite, without_lowest
from takamatsu.engine.jit.vectors import local_record
from takamatsu.engine.layout import LEVELS, Array, Position, Stream, Workspace
from takamatsu.engine.moves import (
    LEGAL,
    add_moves,
    gain_of_card,
    gain_of_cards,
    gains_of,
    group_faults,
    largest_group,
    list_moves,
    origins,
)
from takamatsu.engine.streams import as_word, below, split

_TRIES_AT_RANDOM = 4
_new_position = local_record(Position)
_SUBGROUPS_OF_TWO_COLOURS = np.outer(np.arange(1, 17), np.arange(1, 17)).ravel()


@inlined
def _count_subgroups(group: Group) -> int:
    """Return the number of ways to pick some, all or none of `group`."""
    count = 1
    for pair in range(4):
        count *= _SUBGROUPS_OF_TWO_COLOURS[group >> 8 * pair & 0xFF]
    return count


@inlined
def _legal_group_range(position: Position, room: Group) -> tuple[int, int, int]:
    """Number the groups that could leave `room`, and return `(start, end, total)`.

    The numbers from `start` to `end - 1` are the legal groups. All `total` groups hold a samurai of
    the mover (rule 7). A number's digits say how many more of each colour come along, with the
    rivals' digits most significant. So the groups without a rival (rule 8) come first, and the
    whole room (rule 9) is last.
    """
    colour = position.colour
    rivals = position.rivals[position.colour]
    staying = size(room) - largest_group(position, room)
    own = count_of(room, colour)
    parts = _count_subgroups(room - samurai_of(colour, 1))
    without_rivals = own * (size(room & ~rivals) - own + 1)
    return without_rivals * (room & rivals != 0), parts - staying, parts


@compiled
def random_move(position: Position, stream: Stream, workspace: Workspace) -> MoveCode:
    """Return a legal move, drawn uniformly at random without listing all moves.

    This is rejection sampling. Each legal group of a room gets as many numbers, or tickets, as any
    group there can have destinations. A ticket is drawn, and its digits give the group and the
    destination. If the group has no such destination, another ticket is drawn.
    """
    components = components_at(position.components)
    colour = position.colour
    rooms = origins(position, colour)
    count = 0
    total = 0
    while rooms:
        origin = lowest(rooms)
        rooms = without_lowest(rooms)
        start, end, parts = _legal_group_range(position, position.board[origin])
        largest = largest_group(position, position.board[origin])
        width = components.most_destinations[origin, largest]
        room = workspace.tickets[count]
        room.origin = origin
        room.width = width
        room.span = parts * width
        room.shift = start * width - total
        total += (end - start) * width
        room.end = total
        count = count + 1
    while True:
        ticket = below(stream, total)
        index = 0
        for passed in range(count):
            index += ticket >= workspace.tickets[passed].end
        room = workspace.tickets[index]
        group = samurai_of(colour, 1)
        others = position.board[room.origin] - group
        word = as_word(ticket + room.shift, room.span)
        for digit in range(components.turns):
            other = position.order[components.rivals_first[position.turn, digit]]
            followers, word = split(word, count_of(others, other) + 1)
            group += samurai_of(other, followers)
        way, _ = split(word, room.width)
        destination = _nth_room(components.reach[room.origin, size(group)], way)
        if destination >= 0:
            return make_move(room.origin, destination, group)


@inlined
def _nth_room(rooms: int, n: int) -> int:
    """Return the index of the `n`th set bit of `rooms`, counting from 0, or -1 if there is none.

    `n` is mostly 0 or 1, and those cases need no branch.
    """
    rooms = without_lowest(rooms) if n else rooms
    while n > 1:
        rooms = without_lowest(rooms)
        n = n - 1
    return lowest(rooms) if rooms else -1


@inlined
def homecoming_sizes(position: Position, origin: int, mover: int, colour: int) -> tuple[int, int]:
    """Return `(sizes, escorts)`, two bit masks for bringing `colour` home from the room `origin`.

    `sizes` has a bit for each legal size of group that reaches a home of `colour`. `escorts` has a
    bit for each number of samurai of other colours that can legally come along when `mover` moves.

    So `n` of the room's samurai of `colour` can be brought home if `sizes >> n & escorts` is not 0.
    """
    room = position.board[origin]
    rivals = position.rivals[mover]
    # Rules 7 and 8 set the smallest escort, and the room sets the largest.
    fewest = (colour != mover) + ((room & rivals != 0) & (count_of(rivals, colour) == 0))
    sizes = components_at(position.components).scoring_sizes[origin, colour]
    most = size(room & ~all_of(colour))
    return sizes & (2 << largest_group(position, room)) - 1, (2 << most) - (1 << fewest)


@compiled
def _best_homecomings(position: Position, opponents: int, found: Array) -> tuple[int, int]:
    """Find the moves that `greedy` rates highest, and return `(their worth, their count)`.

    A move is worth `opponents * gain - rival_gain`. `found` gets each as a move code with only
    the origin and the samurai that would reach home, not the others that go along. If no move is
    worth more than 0, the worth is 0 and `found` is of no use.
    """
    mover = position.colour
    components = components_at(position.components)
    rooms = origins(position, mover)
    best = 0
    kept = 0
    while rooms:
        origin = lowest(rooms)
        rooms = without_lowest(rooms)
        room = position.board[origin]
        candidates = room & components.homebound[origin, largest_group(position, room)]
        while candidates:
            colour = first_colour(candidates)
            candidates &= ~all_of(colour)
            sizes, escorts = homecoming_sizes(position, origin, mover, colour)
            weight = opponents if position.seat_of[colour] == position.seat else -1
            count = 0
            total = 0
            marker = position.markers[colour]
            while count < count_of(room, colour):
                gain, marker = gain_of_card(position, count, marker)
                count = count + 1
                total = total + gain
                worth = weight * total * (sizes >> count & escorts != 0)
                kept = kept * (worth <= best)
                best = max(best, worth)
                found[kept] = make_move(origin, 0, samurai_of(colour, count))
                kept += worth == best
    return best, kept


@inlined
def _add_escorts(position: Position, homecoming: MoveCode, moves: Array, count: int) -> int:
    """Append to `moves` every legal move in which exactly the samurai in `homecoming` reach home.

    `homecoming` is a move code with an origin and samurai of one colour. The moves differ in which
    samurai of other colours go along, and in which home room they end. `count` is the number of
    moves so far, and the new number is returned.
    """
    components = components_at(position.components)
    origin = origin_of(homecoming)
    own = all_of(position.colour)
    rivals = position.rivals[position.colour]
    room = position.board[origin]
    scorer = first_colour(homecoming)
    escort = others = room & ~all_of(scorer)
    largest = largest_group(position, room)
    while True:
        group = group_of(homecoming) + escort
        homes = components.reach[origin, size(group)] & components.home_rooms[scorer]
        homes *= group_faults(group, room, own, rivals, largest) == LEGAL
        count = add_moves(moves, count, origin, homes, group)
        if not escort:
            return count
        escort = next_subgroup(escort, others)


@compiled
def _best_by_listing(position: Position, opponents: int, moves: Array) -> int:
    """Put the moves that `greedy` rates highest at the front of `moves`, and return their number.

    It lists every legal move, and rates each as `opponents * gain - rival_gain`.
    """
    kept = 0
    best = -(1 << 62)
    for index in range(list_moves(position, moves)):
        gain, rival_gain = gains_of(position, moves[index])
        worth = opponents * gain - rival_gain
        kept = kept * (worth <= best)
        best = max(best, worth)
        moves[kept] = moves[index]
        kept += worth == best
    return kept


@compiled
def best_gain(position: Position, colour: int, workspace: Workspace) -> int:
    """Return the most points that `colour` could score if it moved now, times the rules' `scale`.

    The result is at least 0. Without bonus rooms, it depends only on how many samurai of the
    seat's own colours could reach home, so no move is listed.
    """
    components = components_at(position.components)
    if components.bonus_bits:
        return _best_gain_by_listing(position, colour, workspace.moves[LEVELS])
    rooms = origins(position, colour)
    best = 0
    for turn in range(position.seat_of[colour], components.turns, components.players):
        scorer = position.order[turn]
        counts = _counts_brought_home(position, rooms, colour, scorer)
        while counts:
            best = max(best, gain_of_cards(position, 0, scorer, lowest(counts)))
            counts = without_lowest(counts)
    return best


@inlined
def _counts_brought_home(position: Position, rooms: int, mover: int, scorer: int) -> int:
    """Return a bit for each number of `scorer`'s samurai that `mover` can bring home in one move.

    `rooms` has a bit for each room that it may move from.
    """
    homebound = components_at(position.components).homebound
    counts = 0
    while rooms:
        origin = lowest(rooms)
        rooms = without_lowest(rooms)
        room = position.board[origin]
        present = count_of(room & homebound[origin, largest_group(position, room)], scorer)
        if present:
            sizes, escorts = homecoming_sizes(position, origin, mover, scorer)
            while present:
                counts |= (sizes >> present & escorts != 0) << present
                present = present - 1
    return counts


@compiled
def _best_gain_by_listing(position: Position, colour: int, moves: Array) -> int:
    """Return what `best_gain` does, by pricing every legal move. `moves` is scratch memory."""
    turned = _new_position()
    best = 0
    overwrite(turned, position)
    turned.colour = colour
    turned.seat = position.seat_of[colour]
    for index in range(list_moves(turned, moves)):
        best = max(best, gains_of(turned, moves[index])[0])
    return best


@compiled
def greedy_move(position: Position, stream: Stream, workspace: Workspace) -> MoveCode:
    """Return a random one of the moves with the highest `gain - rival_gain / (players - 1)`."""
    opponents = components_at(position.components).players - 1
    moves = workspace.moves[LEVELS]
    count = 0
    if components_at(position.components).has_extras:
        return moves[below(stream, _best_by_listing(position, opponents, moves))]
    best, found = _best_homecomings(position, opponents, workspace.homecomings)
    if best > 0:
        for index in range(found):
            count = _add_escorts(position, workspace.homecomings[index], moves, count)
    else:
        # No move is worth more than 0, and most are worth just that: draw until one is.
        for _ in range(_TRIES_AT_RANDOM):
            move = random_move(position, stream, workspace)
            gain, rival_gain = gains_of(position, move)
            if gain == rival_gain:
                return move
        count = _best_by_listing(position, opponents, moves)
    return moves[below(stream, count)]
