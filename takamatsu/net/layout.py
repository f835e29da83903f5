"""The memory layout of a net's weights and of the kernels' work on them, and loading a net."""

import mmap
from statistics import fmean
from typing import Annotated

import numpy as np

from takamatsu.engine.jit.instructions import record_at
from takamatsu.engine.jit.vectors import local_record, sum_of_rows
from takamatsu.engine.layout import (
    MAX_SEATS,
    Array,
    GameState,
    Int64,
    Position,
    Records,
    Stream,
    dtype_of,
)
from takamatsu.net.files import Net
from takamatsu.net.shape import (
    FIRST_LAYER,
    MAX_TURNS,
    ONE,
    SECOND_LAYER,
    board_inputs,
    general_inputs,
)
from takamatsu.rules import Rules, colours_in_play, standard
from takamatsu.rules.ruleset import MAX_COLOURS, MAX_ROOMS, MAX_SAMURAI

MAX_INPUTS = general_inputs(MAX_TURNS) + board_inputs(MAX_TURNS, MAX_COLOURS, MAX_ROOMS)
MAX_ON = MAX_TURNS * MAX_SAMURAI * (1 + MAX_TURNS) + 200
"""The most inputs that can be on at once: for the samurai, and for all else."""
NO_ROOM = MAX_ROOMS
"""The row of `Rating.room_sums` that is all zeros."""


class PackedNet:
    """A net's weights as integers, for one ruleset. `LoadedNet` fills it."""

    first: Annotated[Array, "i2", MAX_INPUTS, FIRST_LAYER]  # Unused rows cost no memory.
    second: Annotated[Array, "i2", FIRST_LAYER // 2, SECOND_LAYER, 2]  # see `dense_layer`
    first_bias: Annotated[Array, "i2", FIRST_LAYER]
    zeros: Annotated[Array, "i2", FIRST_LAYER]
    second_bias: Annotated[Array, "i4", SECOND_LAYER]
    third: Annotated[Array, "i4", MAX_SEATS, SECOND_LAYER]
    third_bias: Annotated[Array, "i8", MAX_SEATS]
    no_threats: Annotated[Array, "i8", MAX_TURNS]
    powers: Annotated[Array, "i4", ONE]  # 2 ** (30 - index / ONE), for the softmax
    board_inputs: Int64  # the first of them, or 0 on a board that the net has not learned
    points_factor: Int64  # the net's points for each 1/scale point of the game, times 2**20


class TurnFacts:
    """A record of the net's input data that is the same whichever move the mover picks this turn.

    It has the turn order and the mean values of the unknown cards. Points are in units of 1/scale.
    """

    offset: Annotated[Array, "u1", MAX_COLOURS]  # of each colour, from the one that moves next
    colour: Annotated[Array, "u1", MAX_COLOURS]  # at each offset
    known_hidden: Int64  # the mover's hidden points before its move
    unknown_mean: Int64  # of the hidden cards that the mover does not hold
    pile_mean: Int64
    pile_hidden: Int64  # how many cards of the pile are hidden ones


class Scoring:
    """A cache of the net's partial sums, shared by a turn's moves that score the same."""

    sums: Annotated[Array, "i2", FIRST_LAYER]  # the first layer, with the rooms before the move
    threats: Annotated[Array, "i8", MAX_TURNS]  # those that are in `sums`
    bonus: Int64
    next_seat: Int64
    padding: Int64  # keeps `sums` on the start of a cache line
    stakes: Annotated[Array, "u4", MAX_TURNS, 16]  # see `inputs.fill_stakes`


class Rating:
    """The working memory for rating the moves of one position."""

    sums: Annotated[Array, "i2", FIRST_LAYER]  # the first layer, for the move that is being rated
    room_sums: Annotated[Array, "i2", NO_ROOM + 1, FIRST_LAYER]  # each one's part, before the move
    board_sums: Annotated[Array, "i2", FIRST_LAYER]  # all of those, and the bias
    scorings: Annotated[Records[Scoring], 1 + MAX_TURNS * MAX_SAMURAI]
    second: Annotated[Array, "i4", SECOND_LAYER]
    on: Annotated[Array, "i2", MAX_ON]  # a list of inputs
    filled_scorings: Int64  # a bit for each
    turn_facts: TurnFacts
    after: Position  # after the last move that was played out in full
    marched: Position  # the position before the move, but with the samurai where they are after it
    # These are by the mover's offset; see `threats.py`.
    origins: Annotated[Array, "i8", MAX_TURNS]
    origins_after: Annotated[Array, "i8", MAX_TURNS]
    threats: Annotated[Array, "i8", MAX_TURNS]
    threats_after: Annotated[Array, "i8", MAX_TURNS]
    room_threats: Annotated[Array, "i8", MAX_ROOMS, MAX_TURNS]
    threatening_rooms: Int64  # the set of rooms whose `room_threats` are filled
    scores: Annotated[Array, "i8", MAX_SEATS]
    logits: Annotated[Array, "i8", MAX_SEATS]
    odds: Annotated[Array, "i8", MAX_SEATS]  # by seat; see `inference.chance_of`
    total_odds: Int64
    game: GameState
    stream: Stream


NET = dtype_of(PackedNet)
net_at = record_at(PackedNet)
new_rating = local_record(Rating)
add_rows = sum_of_rows(FIRST_LAYER, "add")
subtract_rows = sum_of_rows(FIRST_LAYER, "sub")


# Loading a net for one ruleset


_POWERS = np.array([round(2 ** (20 - step / ONE)) << 10 for step in range(ONE)])


class LoadedNet:
    """A net's weights, packed for the kernels and scaled to one ruleset.

    Kernels get only its `address`, so keep this object alive while they run.
    """

    def __init__(self, net: Net, rules: Rules) -> None:
        self._memory = mmap.mmap(-1, NET.itemsize, access=mmap.ACCESS_COPY)  # aligned, and lazy
        records = np.frombuffer(self._memory, NET)
        weights = net.weights
        self.address = records.ctypes.data
        record = records[0]
        for name, values in (
            *((name, weights[name]) for name in weights if name not in ("second", "third")),
            ("second", weights["second"].reshape(-1, 2, len(weights["third"])).swapaxes(1, 2)),
            ("third", weights["third"].T),
            ("powers", _POWERS),
        ):
            record[name][: len(values)] = values
        turns = colours_in_play(net.about.players)
        record["board_inputs"] = general_inputs(turns) if net.knows_board(rules) else 0
        self.unit = _unit(rules)
        record["points_factor"] = round(2**20 / self.unit / (len(rules.cards.hidden) or 1))


def _unit(rules: Rules) -> float:
    """Return the divisor that scales these rules' points to the size that the net expects.

    It is the cards' mean absolute value over that of the standard cards, or 1 if that ratio is at
    most 1.5.
    """
    sizes = [fmean(map(abs, (*r.cards.open, *r.cards.hidden))) for r in (rules, standard())]
    ratio = sizes[0] / sizes[1]
    return ratio if ratio > 1.5 else 1.0
