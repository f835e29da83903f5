"""The shape of a net: what each input means, and the layers after them.

Inputs are on or off. A block of inputs stands for one fact, with an input for each value that the
fact can have. Colours count from the one to move, so a net serves every seat. Points are scaled
to the standard game's cards, and cut off at the ends of their block. Changing anything here
changes the format of net files.
"""

from itertools import accumulate

MAX_TURNS = 5

FIRST_LAYER = 128
SECOND_LAYER = 32
ONE = 1024
"""A weight or an activation of 1.0, as an integer."""
CEILING = 8
"""The first layer's activations stop here, so that the second's sums fit in 32 bits."""

LEADS_SEEN = -19, 12.5
"""The lowest and the highest lead that the block LEAD tells apart, in points."""
CARDS_SEEN = 6
(
    ROW,  # for each of the first cards: its value, face down, or absent
    ROW_SUMS,  # of the first two cards, and of the first three
    TURN_IN_ROUND,  # with whether the end is triggered
    ROUNDS_LEFT,  # until the rules stop the game
    PILE_MEAN,  # of the cards that are still to be drawn
    PILE_HIDDEN,  # how many of those are hidden cards
    SHARED_INPUTS,
) = accumulate((CARDS_SEEN * 16, 2 * 20, MAX_TURNS * 2, 12, 12, 4), initial=0)

# These follow for each colour. Blocks that begin with MAX_TURNS are about it and another colour.
(
    TO_TARGET,  # the points that its marker lacks
    HIDDEN_COUNT,
    HIDDEN_POINTS,  # as far as they are known, and else at the mean of the unknown cards
    LEAD,  # of its seat over the best other, in half points
    ORIGINS,  # how many rooms it may move from
    SAMURAI,  # for each room with some: steps to their home, how many, and how many others
    COMPANY,  # it shares a room with the other colour, so many steps from the other's home
    THREAT,  # which numbers of the other's samurai it could now bring home, as four bits
    BEST_GAIN,  # the most that this would give the other, from the row as it lies
    WORST_GAIN,  # and the least, if that is a loss
    TRIGGER,  # this could trigger the end, with the other behind, level or in front
    SAFE_THREAT,  # its own homecomings that no colour before it could spoil by moving them
    COLOUR_INPUTS,
) = accumulate(
    (32, 5, 16, 64, 8, 10 * 3 * 6, *(MAX_TURNS * size for size in (8, 16, 16, 8, 3)), 16), initial=0
)


def general_inputs(turns: int) -> int:
    """Return how many of the net's inputs do not depend on the board, for `turns` colours."""
    return SHARED_INPUTS + turns * COLOUR_INPUTS


def board_inputs(turns: int, colours: int, rooms: int) -> int:
    """Return how many of the net's inputs are tied to particular rooms of one board.

    There is one for each place in the turn order, colour, room, and count of 1, 2, or more samurai.
    They come after the general inputs, and are unused on any board but the one that the net was
    trained on.
    """
    return turns * colours * rooms * 3
