"""Encoding a group of samurai, or a move, as one 64-bit int.

A group has four bits for each colour, so that groups add and subtract as numbers. A room's
contents are a group. A move's code holds all that Python needs to know about it:

    bits   63..46   45            44            43..38        37..32   31..0
           gain     for a rival   takes cards   destination   origin   group

Bits 44 and up are 0 until `moves.with_gain` marks the move. MOVE_BITS strips them again. The gain
is that of the cards. Under rules with bonus rooms, its lowest BONUS_BITS hold the mover's bonus.

These functions work on ints and NumPy arrays in Python too, through `in_python`.
"""

from takamatsu.engine.jit.compiler import inlined
from takamatsu.engine.jit.instructions import lowest

Group = int
MoveCode = int

NO_MOVE = -1
MOVE_BITS = (1 << 44) - 1
BONUS_BITS = 5


@inlined
def samurai_of(colour: int, count: int) -> Group:
    """Return a group of `count` samurai of one colour."""
    return count << 4 * colour


@inlined
def all_of(colour: int) -> Group:
    """Return the bit mask that selects one colour's count in a group."""
    return 15 << 4 * colour


@inlined
def count_of(group: Group, colour: int) -> int:
    return group >> 4 * colour & 15


@inlined
def first_colour(group: Group) -> int:
    return lowest(group) >> 2


@inlined
def size(group: Group) -> int:
    """Return the number of samurai in a group."""
    pairs = (group & 0x0F0F0F0F) + (group >> 4 & 0x0F0F0F0F)
    return pairs * 0x01010101 >> 24 & 0xFF


@inlined
def next_subgroup(group: Group, room: Group) -> Group:
    """Return the subset of the samurai in `room` that comes after `group`, for iterating.

    Starting from the whole room, this counts down through every selection, and ends at 0.
    """
    one = 1 << 4 * first_colour(group)
    return (group - one) | (room & (one - 1))


@inlined
def make_move(origin: int, destination: int, group: Group) -> MoveCode:
    return group | origin << 32 | destination << 38


@inlined
def group_of(move: MoveCode) -> Group:
    return move & 0xFFFFFFFF


@inlined
def origin_of(move: MoveCode) -> int:
    return move >> 32 & 63


@inlined
def destination_of(move: MoveCode) -> int:
    return move >> 38 & 63


@inlined
def mark_gain(move: MoveCode, gain: int, has_cards: bool, for_rival: bool) -> MoveCode:
    """Return the integer code `move` with `gain` and the two flags packed into its top 20 bits.

    The flags say whether the move takes cards, and whether an opponent gets them.
    """
    return move | has_cards << 44 | for_rival << 45 | gain << 46


@inlined
def takes_cards(move: MoveCode) -> int:
    return move >> 44 & 1


@inlined
def marked_gains(move: MoveCode, scale: int, bonus_bits: int) -> tuple[int, int]:
    """Return `(mover's gain, opponent's gain)` as stored in the top bits of the code `move`.

    Both are in points times `scale`. `bonus_bits` is how many of the bits hold a room's bonus.
    """
    half = 1 << bonus_bits >> 1  # rounds to the nearest, as both parts are signed
    cards = ((move >> 46) + half) >> bonus_bits
    bonus = (move >> 46) - (cards << bonus_bits)
    for_rival = move >> 45 & 1
    return bonus * scale + cards * (1 - for_rival), cards * for_rival
