"""Groups of samurai, and moves, as single words.

A group has four bits for each colour, so that groups add and subtract as numbers. A room's
contents are a group. A move is a group with an origin and a destination above it, and a priced
move also carries what it gains, so that one number is all that Python needs to know about it.

These functions work on ints and NumPy arrays in Python too, through `in_python`.
"""

from takamatsu.engine.jit.compiler import inlined
from takamatsu.engine.jit.instructions import lowest

Group = int
Move = int

NO_MOVE = -1
MOVE_BITS = (1 << 44) - 1


@inlined
def samurai_of(colour: int, count: int) -> Group:
    return count << 4 * colour


@inlined
def all_of(colour: int) -> Group:
    """A mask for one colour of a group."""
    return 15 << 4 * colour


@inlined
def count_of(group: Group, colour: int) -> int:
    return group >> 4 * colour & 15


@inlined
def first_colour(group: Group) -> int:
    return lowest(group) >> 2


@inlined
def size(group: Group) -> int:
    pairs = (group & 0x0F0F0F0F) + (group >> 4 & 0x0F0F0F0F)
    return pairs * 0x01010101 >> 24 & 0xFF


@inlined
def next_subgroup(group: Group, room: Group) -> Group:
    """Return the next smaller selection from `room`. From the whole room, all come by, then 0."""
    one = 1 << 4 * first_colour(group)
    return (group - one) | (room & (one - 1))


@inlined
def make_move(origin: int, destination: int, group: Group) -> Move:
    return group | origin << 32 | destination << 38


@inlined
def group_of(move: Move) -> Group:
    return move & 0xFFFFFFFF


@inlined
def origin_of(move: Move) -> int:
    return move >> 32 & 63


@inlined
def destination_of(move: Move) -> int:
    return move >> 38 & 63


@inlined
def with_price(move: Move, gain: int, for_rival: bool) -> Move:
    """Mark a move as one that takes cards. The gain, with its sign, fills the top 18 bits."""
    return move | 1 << 44 | for_rival << 45 | gain << 46


@inlined
def takes_cards(move: Move) -> int:
    return move >> 44 & 1


@inlined
def own_price(move: Move) -> int:
    return (move >> 46) * (~move >> 45 & 1)


@inlined
def rival_price(move: Move) -> int:
    return (move >> 46) * (move >> 45 & 1)
