"""The house rules that give or take points beside a card's own value: catch-up and stealing.

They work on `markers`, which may be a copy of the position's, so that a move can be priced.
"""

from takamatsu.engine.jit.compiler import inlined
from takamatsu.engine.jit.instructions import components_at
from takamatsu.engine.layout import NOBODY, Array, Position


@inlined
def apply_extras(position: Position, markers: Array, colour: int, card: int) -> int:
    """Steal with an open card that `colour` is about to take. Return its value with catch-up."""
    if card <= 0:
        return card
    components = components_at(position.components)
    points = card + components.catch_up * _is_last(position, markers, colour)
    if components.steals[card]:
        victim = _leading_opponent(position, markers, colour)
        markers[victim] = max(markers[victim] - card, components.floor)
    return points


@inlined
def _is_last(position: Position, markers: Array, colour: int) -> bool:
    is_last = True
    for turn in range(components_at(position.components).turns):
        other = position.order[turn]
        is_last &= (other == colour) | (markers[colour] < markers[other])
    return is_last


@inlined
def _leading_opponent(position: Position, markers: Array, colour: int) -> int:
    """Return another player's colour with the highest marker; of equals, the earliest."""
    leader, highest = NOBODY, -(1 << 62)
    for turn in range(components_at(position.components).turns):
        other = position.order[turn]
        is_opponent = position.seat_of[other] != position.seat_of[colour]
        leads = is_opponent & (markers[other] > highest)
        leader, highest = (other, markers[other]) if leads else (leader, highest)
    return leader
