"""A net as the kernels read it, and their working memory."""

from takamatsu.engine.jit.instructions import record_at
from takamatsu.engine.jit.vectors import local_record
from takamatsu.engine.layout import GAME, MAX_SEATS, POSITION, STREAM, record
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

NET = record(
    first=("i2", (MAX_INPUTS, FIRST_LAYER)),  # Rows that are not used cost no memory.
    second=("i2", (FIRST_LAYER // 2, SECOND_LAYER, 2)),  # as `vectors.multiply` takes it
    first_bias=("i2", FIRST_LAYER),
    zeros=("i2", FIRST_LAYER),
    second_bias=("i4", SECOND_LAYER),
    third=("i4", (MAX_SEATS, SECOND_LAYER)),
    third_bias=("i8", MAX_SEATS),
    powers=("i4", ONE),  # of a half, for the fraction of an exponent
    board_inputs="i8",  # where they begin, or 0 on a board that the net has not learned
    per_price="i8",  # the net's points for each 1/scale point of the game, times 2**20
)

# What the positions after each move of one turn have in common.
OUTLOOK = record(
    place=("i8", MAX_COLOURS),  # of each colour, counted from the one that moves next
    known_hidden="i8",  # The mover's hidden points before its move. All points are in 1/scale.
    unknown_mean="i8",  # of the hidden cards that it does not hold
    pile_mean="i8",
    pile_hidden="i8",
)

RATING = record(
    sums=("i2", FIRST_LAYER),
    board_sums=("i2", FIRST_LAYER),  # for the rooms before the move
    left=("i2", FIRST_LAYER),  # for the two rooms that the move changes
    second=("i4", SECOND_LAYER),
    on=("i2", MAX_ON),
    outlook=OUTLOOK,
    after=POSITION,
    origins=("i8", MAX_COLOURS),
    threats=("i8", MAX_COLOURS),  # by mover: four bits for each colour that it could bring home
    safe=("i8", MAX_COLOURS),
    scores=("i8", MAX_SEATS),
    gains=("i8", 4),
    logits=("i8", MAX_SEATS),
    chances=("f8", MAX_SEATS),  # by seat
    game=GAME,
    stream=STREAM,
)

net_at = record_at(NET)
new_rating = local_record(RATING)
