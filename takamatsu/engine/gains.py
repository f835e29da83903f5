"""Computing a move's gain: the points that it scores at once, judged from the cards in view.

Gains are whole numbers of 1/scale points, where `scale` is the number of hidden cards. That makes
the mean of the hidden cards a whole number too.
"""

from typing import Annotated

from takamatsu.engine.cards import apply_extras
from takamatsu.engine.groups import MoveCode, mark_gain
from takamatsu.engine.jit.compiler import compiled, inlined
from takamatsu.engine.jit.instructions import components_at
from takamatsu.engine.jit.vectors import local_record
from takamatsu.engine.layout import FACE_DOWN, Array, Position
from takamatsu.engine.turns import arrivals, bonus_of
from takamatsu.rules.ruleset import MAX_COLOURS


class _Markers:
    points: Annotated[Array, "i4", MAX_COLOURS]


_new_markers = local_record(_Markers)


@inlined
def gain_of_card(position: Position, place: int, marker: int) -> tuple[int, int]:
    """Return the gain from the row's card at index `place`, and the marker's new value.

    An open card cannot push `marker` below the floor. A hidden card counts as the mean of all
    hidden cards. An index past the end of the row gains 0.
    """
    components = components_at(position.components)
    card = position.row[place]
    moved = marker if card == FACE_DOWN else max(marker + card, components.floor)
    return (moved - marker) * components.scale + (card == FACE_DOWN) * components.hidden_mean, moved


@compiled
def _gain_with_extras(position: Position, bonus: int, colour: int, count: int) -> int:
    """Return the gain from `count` cards, by taking them one by one on a copy of the markers."""
    components = components_at(position.components)
    markers = _new_markers().points
    total = 0
    for other in range(MAX_COLOURS):
        markers[other] = position.markers[other]
    markers[position.colour] += bonus
    for place in range(count):
        if position.row[place] == FACE_DOWN:
            total += components.hidden_mean
        else:
            points = apply_extras(position, markers, colour, position.row[place])
            moved = max(markers[colour] + points, components.floor)
            total = total + (moved - markers[colour]) * components.scale
            markers[colour] = moved
    return total


@inlined
def _price(position: Position, move: MoveCode) -> tuple[int, int, bool, bool]:
    """Return a move's room bonus, its gain from cards, if it takes any, and if a rival does."""
    components = components_at(position.components)
    bonus = 0
    total = 0
    colour, count = arrivals(position, move)
    if components.has_extras:
        bonus = max(bonus_of(position, move), components.floor - position.markers[position.colour])
    if count == 0 or position.row_length == 0:
        return bonus, 0, False, False
    if components.has_extras:
        total = _gain_with_extras(position, bonus, colour, count)
    else:
        marker = position.markers[colour]
        place = 0
        while place < count:
            gain, marker = gain_of_card(position, place, marker)
            total = total + gain
            place = place + 1
    return bonus, total, True, position.seat_of[colour] != position.seat


@inlined
def gains_of(position: Position, move: MoveCode) -> tuple[int, int]:
    """Return what a move adds to the mover's score and to a rival's, leaving out stolen points."""
    bonus, cards, _, for_rival = _price(position, move)
    own = bonus * components_at(position.components).scale
    return (own, cards) if for_rival else (own + cards, 0)


@compiled
def with_gain(position: Position, move: MoveCode) -> MoveCode:
    """Return the code of `move` with its gain in the top bits; unchanged if it scores nothing."""
    bonus, cards, has_cards, for_rival = _price(position, move)
    gain = (cards << components_at(position.components).bonus_bits) + bonus
    return mark_gain(move, gain, has_cards, for_rival)
