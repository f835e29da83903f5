"""A net as the kernels read it, and their working memory."""

from typing import Annotated

from takamatsu.engine.jit.instructions import record_at
from takamatsu.engine.jit.vectors import local_record
from takamatsu.engine.layout import (
    MAX_SEATS,
    Array,
    GameState,
    Position,
    Stream,
)
from takamatsu.engine.structs import Int64, dtype_of
from takamatsu.net.shape import (
    FIRST_LAYER,
    MAX_TURNS,
    ONE,
    SECOND_LAYER,
    board_inputs,
    general_inputs,
)
from takamatsu.rules.ruleset import MAX_COLOURS, MAX_ROOMS, MAX_SAMURAI

MAX_INPUTS = general_inputs(MAX_TURNS) + board_inputs(MAX_TURNS, MAX_COLOURS, MAX_ROOMS)
MAX_ON = MAX_TURNS * MAX_SAMURAI * (1 + MAX_TURNS) + 200
"""The most inputs that can be on at once: for the samurai, and for all else."""


class PackedNet:
    """A net's weights as integers, for one ruleset. `LoadedNet` fills it."""

    first: Annotated[Array, "i2", MAX_INPUTS, FIRST_LAYER]  # Unused rows cost no memory.
    second: Annotated[Array, "i2", FIRST_LAYER // 2, SECOND_LAYER, 2]  # see `vectors.multiply`
    first_bias: Annotated[Array, "i2", FIRST_LAYER]
    zeros: Annotated[Array, "i2", FIRST_LAYER]
    second_bias: Annotated[Array, "i4", SECOND_LAYER]
    third: Annotated[Array, "i4", MAX_SEATS, SECOND_LAYER]
    third_bias: Annotated[Array, "i8", MAX_SEATS]
    powers: Annotated[Array, "i4", ONE]  # 2 ** (30 - index / ONE), for the softmax
    board_inputs: Int64  # the first of them, or 0 on a board that the net has not learned
    points_factor: Int64  # the net's points for each 1/scale point of the game, times 2**20


class Outlook:
    """What the positions after each move of one turn have in common. Points are in 1/scale."""

    place: Annotated[Array, "i8", MAX_COLOURS]  # of each colour, from the one that moves next
    known_hidden: Int64  # the mover's hidden points before its move
    unknown_mean: Int64  # of the hidden cards that the mover does not hold
    pile_mean: Int64
    pile_hidden: Int64  # how many cards of the pile are hidden ones


class Rating:
    """The working memory for rating the moves of one position."""

    sums: Annotated[Array, "i2", FIRST_LAYER]  # the first layer
    board_sums: Annotated[Array, "i2", FIRST_LAYER]  # its part from all rooms, before the move
    left: Annotated[Array, "i2", FIRST_LAYER]  # of that, the part from the move's two rooms
    second: Annotated[Array, "i4", SECOND_LAYER]
    on: Annotated[Array, "i2", MAX_ON]  # the inputs that are on
    outlook: Outlook
    after: Position
    origins: Annotated[Array, "i8", MAX_COLOURS]
    # By mover, four bits for each colour: whether it could bring 1, 2, 3 or more of them home.
    threats: Annotated[Array, "i8", MAX_COLOURS]
    safe: Annotated[Array, "i8", MAX_COLOURS]  # see `shape.SAFE_THREAT`
    scores: Annotated[Array, "i8", MAX_SEATS]
    gains: Annotated[Array, "i8", 4]
    logits: Annotated[Array, "i8", MAX_SEATS]
    chances: Annotated[Array, "f8", MAX_SEATS]  # by seat
    game: GameState
    stream: Stream


NET = dtype_of(PackedNet)
net_at = record_at(PackedNet)
new_rating = local_record(Rating)
