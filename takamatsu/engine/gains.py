"""What a move adds to a score now, as far as the row shows it, in 1/scale points."""

from takamatsu.engine.groups import MoveCode, mark_gain
from takamatsu.engine.jit.compiler import compiled, inlined
from takamatsu.engine.jit.instructions import components_at
from takamatsu.engine.layout import FACE_DOWN, Position
from takamatsu.engine.turns import arrivals


@inlined
def gain_of_card(position: Position, place: int, marker: int) -> tuple[int, int]:
    """Return the gain from the card at `place` for a colour at `marker`, and its new marker.

    An open card counts after the floor, and a hidden one at the mean. The row is padded with 0.
    """
    components = components_at(position.components)
    card = position.row[place]
    moved = marker if card == FACE_DOWN else max(marker + card, components.floor)
    return (moved - marker) * components.scale + (card == FACE_DOWN) * components.hidden_mean, moved


@compiled
def with_gain(position: Position, move: MoveCode) -> MoveCode:
    """Return `move` marked with its gain. One that takes no cards is returned as it is."""
    colour, count = arrivals(position, move)
    if count == 0 or position.row_length == 0:
        return move
    total, marker, place = 0, position.markers[colour], 0
    while place < count:
        gain, marker = gain_of_card(position, place, marker)
        total, place = total + gain, place + 1
    return mark_gain(move, total, position.seat_of[colour] != position.seat)
