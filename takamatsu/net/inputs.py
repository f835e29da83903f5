"""Which inputs of a net are on, for the position just after a move. `shape.py` names them.

The row is not refilled yet, so the position holds nothing that the mover could not foresee.
Each function adds to the list `work.on`, which has `count` entries, and returns the new count.
"""

from takamatsu.engine.gains import gain_of_card
from takamatsu.engine.groups import Group, all_of, count_of, first_colour, size
from takamatsu.engine.jit.compiler import compiled, inlined
from takamatsu.engine.jit.instructions import components_at, lowest, rooms_with, without_lowest
from takamatsu.engine.layout import FACE_DOWN, Position
from takamatsu.engine.moves import largest_group, origins
from takamatsu.engine.shortcuts import homecoming_sizes
from takamatsu.net import shape
from takamatsu.net.layout import PackedNet, Rating
from takamatsu.net.shape import COLOUR_INPUTS, SHARED_INPUTS


@inlined
def _on(work: Rating, count: int, block: int, value: int, size: int) -> int:
    """Turn on the input for `value` in a block of `size` inputs, or the nearest one."""
    work.on[count] = block + min(max(value, 0), size - 1)
    return count + 1


@inlined
def _points(net: PackedNet, scaled: int) -> int:
    """Convert 1/scale points of the game to the net's whole points."""
    return (scaled * net.points_factor + (1 << 19)) >> 20


@inlined
def _inputs_of(work: Rating, colour: int) -> int:
    """Return the index of the first input about `colour`."""
    return SHARED_INPUTS + work.outlook.place[colour] * COLOUR_INPUTS


@compiled
def fill_outlook(work: Rating, before: Position) -> None:
    """Fill `work.outlook`. `work.after` is the position after any one of the moves."""
    components, outlook = components_at(before.components), work.outlook
    for place in range(components.turns):
        outlook.place[before.order[(work.after.turn + place) % components.turns]] = place
    known, held, total, hidden = 0, 0, 0, components.hidden_count
    for number in range(components.hidden_count):
        if before.own_hidden[number >> 6] >> (number & 63) & 1:
            known, held = known + components.hidden[number], held + 1
    outlook.known_hidden = known * components.scale
    unknown = (components.hidden_mean - known) * components.scale
    outlook.unknown_mean = unknown // max(1, components.hidden_count - held)
    for turn in range(components.turns):
        hidden -= before.hidden_counts[before.order[turn]]
    cards = components.open_count - before.discard_count
    for number in range(components.open_count):
        total += components.open[number]
    for place in range(before.discard_count):
        total -= before.discards[place]
    for place in range(before.row_length):
        if before.row[place] == FACE_DOWN:
            hidden -= 1
        else:
            total, cards = total - before.row[place], cards - 1
    total = total * components.scale + hidden * outlook.unknown_mean
    outlook.pile_mean, outlook.pile_hidden = total // max(1, cards + hidden), hidden


@compiled
def room_inputs(net: PackedNet, work: Rating, count: int, room: int, samurai: Group) -> int:
    """Add the inputs for one room that holds these samurai."""
    components, present = components_at(work.after.components), samurai
    while present:
        colour = first_colour(present)
        present &= ~all_of(colour)
        own, first = count_of(samurai, colour), _inputs_of(work, colour)
        steps, few = components.home_distance[room, colour], min(own, 3) - 1
        block = first + shape.SAMURAI + (min(steps, 9) * 3 + few) * 6
        count = _on(work, count, block, size(samurai) - own, 6)
        if net.board_inputs:
            who = work.outlook.place[colour] * components.colours + colour
            count = _on(work, count, net.board_inputs + (who * components.rooms + room) * 3, few, 3)
        others = samurai & ~all_of(colour)
        while others:
            other = first_colour(others)
            others &= ~all_of(other)
            block = _inputs_of(work, other) + shape.COMPANY + work.outlook.place[colour] * 8
            count = _on(work, count, block, steps, 8)
    return count


@compiled
def other_inputs(net: PackedNet, work: Rating, count: int, before: Position) -> int:
    """Add all inputs but those of the rooms."""
    count = _card_inputs(net, work, count)
    count = _score_inputs(net, work, count, before)
    find_threats(work)
    return _threat_inputs(net, work, count)


@inlined
def _card_inputs(net: PackedNet, work: Rating, count: int) -> int:
    after, outlook = work.after, work.outlook
    components, total = components_at(after.components), 0
    for place in range(min(components.row, shape.CARDS_SEEN)):
        scaled, block = after.row[place] * components.scale, shape.ROW + 16 * place
        if place >= after.row_length:
            scaled, count = outlook.pile_mean, _on(work, count, block, 15, 16)
        elif after.row[place] == FACE_DOWN:
            scaled, count = outlook.unknown_mean, _on(work, count, block, 14, 16)
        else:
            count = _on(work, count, block, _points(net, scaled) + 5, 14)
        total += scaled
        if 1 <= place <= 2:
            count = _on(work, count, shape.ROW_SUMS + 20 * (place - 1), _points(net, total) + 7, 20)
    count = _on(work, count, shape.PLACE_IN_ROUND, 2 * after.turn + after.last_round, 10)
    count = _on(work, count, shape.ROUNDS_LEFT, components.max_rounds - after.round - 1, 12)
    count = _on(work, count, shape.PILE_MEAN, _points(net, 2 * outlook.pile_mean) + 3, 12)
    return _on(work, count, shape.PILE_HIDDEN, outlook.pile_hidden, 4)


@inlined
def _score_inputs(net: PackedNet, work: Rating, count: int, before: Position) -> int:
    """Add the inputs about scores, and fill `work.scores` with those that the mover expects."""
    after, outlook, scores = work.after, work.outlook, work.scores
    components = components_at(after.components)
    for seat in range(components.players):
        scores[seat] = outlook.known_hidden * (seat == before.seat)
    for turn in range(components.turns):
        colour = after.order[turn]
        seat, unknown = after.seat_of[colour], after.hidden_counts[colour]
        unknown -= before.hidden_counts[colour] * (seat == before.seat)
        scores[seat] += unknown * outlook.unknown_mean
    for turn in range(components.turns):
        colour = after.order[turn]
        first, lacking = _inputs_of(work, colour), components.target - after.markers[colour]
        hidden = _points(net, scores[after.seat_of[colour]])
        lacking -= (
            components.reveals
            * after.hidden_counts[colour]
            * components.hidden_mean
            // components.scale
        )
        count = _on(work, count, first + shape.HIDDEN_POINTS, hidden, 16)
        count = _on(work, count, first + shape.HIDDEN_COUNT, after.hidden_counts[colour], 5)
        count = _on(
            work, count, first + shape.TO_TARGET, _points(net, lacking * components.scale), 32
        )
    for turn in range(components.turns):
        colour = after.order[turn]
        scores[after.seat_of[colour]] += after.markers[colour] * components.scale
    for seat in range(components.players):
        lead = _points(net, 2 * _lead(work, seat))
        count = _on(work, count, _inputs_of(work, after.order[seat]) + shape.LEAD, lead + 38, 64)
    return count


@inlined
def _lead(work: Rating, seat: int) -> int:
    """Return a seat's expected score less that of its best opponent."""
    best = -(1 << 40)
    for other in range(components_at(work.after.components).players):
        best = best if other == seat else max(best, work.scores[other])
    return work.scores[seat] - best


@inlined
def find_threats(work: Rating) -> None:
    """Fill `work.threats` and `work.safe`: who could bring how many of whom home."""
    after, components = work.after, components_at(work.after.components)
    for turn in range(components.turns):
        colour = after.order[turn]
        work.origins[colour] = origins(after, colour)
        work.threats[colour] = work.safe[colour] = 0
    rooms = rooms_with(after, -1)
    while rooms:
        room, rooms = lowest(rooms), without_lowest(rooms)
        samurai = after.board[room]
        scorers = samurai & components.homebound[room, largest_group(samurai)]
        while scorers:
            scorer = first_colour(scorers)
            scorers &= ~all_of(scorer)
            movers, own, is_safe = samurai, 0, True
            while movers:
                mover = first_colour(movers)
                movers &= ~all_of(mover)
                if work.origins[mover] >> room & 1:
                    sizes, escorts = homecoming_sizes(after, room, mover, scorer)
                    numbers = 0
                    for number in range(1, count_of(samurai, scorer) + 1):
                        numbers |= (sizes >> number & escorts != 0) << min(number, 4) - 1
                    work.threats[mover] |= numbers << 4 * scorer
                    own |= numbers * (mover == scorer)
                    is_safe &= work.outlook.place[mover] >= work.outlook.place[scorer]
            work.safe[scorer] |= own * is_safe


@inlined
def _threat_inputs(net: PackedNet, work: Rating, count: int) -> int:
    after, components = work.after, components_at(work.after.components)
    for turn in range(components.turns):
        mover = after.order[turn]
        first, threats, rooms, choices = (
            _inputs_of(work, mover),
            work.threats[mover],
            work.origins[mover],
            0,
        )
        while rooms:
            rooms, choices = without_lowest(rooms), choices + 1
        count = _on(work, count, first + shape.ORIGINS, choices, 8)
        if work.safe[mover]:
            count = _on(work, count, first + shape.SAFE_THREAT, work.safe[mover], 16)
        while threats:
            scorer = first_colour(threats)
            numbers, other = count_of(threats, scorer), work.outlook.place[scorer]
            threats &= ~all_of(scorer)
            count = _on(work, count, first + shape.THREAT + 16 * other, numbers, 16)
            total, marker, place = 0, after.markers[scorer], 0
            best, worst, highest = -(1 << 40), 0, marker
            while numbers >> place:
                gain, marker = gain_of_card(after, place, marker)
                total += gain
                if numbers >> place & 1:
                    best, worst, highest = max(best, total), min(worst, total), max(highest, marker)
                place += 1
            count = _on(
                work, count, first + shape.BEST_GAIN + 16 * other, _points(net, best) + 4, 16
            )
            if worst < 0:
                count = _on(
                    work, count, first + shape.WORST_GAIN + 8 * other, -_points(net, worst), 8
                )
            if highest >= components.target:
                lead = _points(net, _lead(work, after.seat_of[scorer]) + best)
                count = _on(work, count, first + shape.TRIGGER + 3 * other, lead + 1, 3)
    return count


@compiled
def all_inputs(net: PackedNet, work: Rating, before: Position) -> int:
    """List every input that is on for `work.after`. `rate_move` lists only the changes."""
    fill_outlook(work, before)
    return other_inputs(net, work, board_inputs(net, work, work.after), before)


@compiled
def board_inputs(net: PackedNet, work: Rating, position: Position) -> int:
    """Start the list with the inputs of all rooms."""
    rooms, count = rooms_with(position, -1), 0
    while rooms:
        room, rooms = lowest(rooms), without_lowest(rooms)
        count = room_inputs(net, work, count, room, position.board[room])
    return count
