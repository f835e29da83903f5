"""Listing the moves of many waiting games at once, and playing the best rated."""

import numpy as np
from numba import boolean, int64

from takamatsu.engine.entries import list_with_gains
from takamatsu.engine.groups import MOVE_BITS, marked_gains
from takamatsu.engine.jit.compiler import array_of, entry
from takamatsu.engine.jit.instructions import overwrite
from takamatsu.engine.layout import LEVELS, POSITION, WORKSPACE, Array, Position, Workspace
from takamatsu.engine.loop import SLOT, SlotState
from takamatsu.engine.shortcuts import best_gain
from takamatsu.engine.streams import below
from takamatsu.engine.structs import Records
from takamatsu.engine.turns import play_in_public

ENOUGH_ROWS = 1 << 15
"""A batch takes in no more games once it has this many rows."""
TIE = 1e-6

_WORDS, _NUMBERS = array_of("i8"), array_of("f8")


@entry(array_of(SLOT), _WORDS, array_of(POSITION), _WORDS, _WORDS)
def list_rows(
    slots: Records[SlotState], places: Array, positions: Records[Position], ends: Array, rows: Array
) -> int:
    """List the moves of the slots at `places`, and return how many of those games fitted."""
    end = 0
    for game in range(len(places)):
        if end >= ENOUGH_ROWS:
            return game
        overwrite(positions[game], slots[places[game]].game.position)
        end += list_with_gains(positions[game], rows[end:])
        ends[game] = end
    return len(places)


@entry(array_of(SLOT), _WORDS, _WORDS, _WORDS, _NUMBERS, _nrt=False)
def reply_with_best(
    slots: Records[SlotState], places: Array, ends: Array, rows: Array, ratings: Array
) -> None:
    """Make each game's best-rated move its reply. Ties are broken at random."""
    start = 0
    for game in range(len(ends)):
        slot, best, kept = slots[places[game]], -np.inf, start
        for row in range(start, ends[game]):
            best = max(best, ratings[row])
        for row in range(start, ends[game]):
            rows[kept] = rows[row]
            kept += ratings[row] >= best - TIE
        choice = below(slot.streams[slot.game.position.seat], kept - start)
        slot.reply, start = rows[start + choice] & MOVE_BITS, ends[game]


@entry(_NUMBERS, _nrt=False)
def has_nan(ratings: Array) -> bool:
    """Return whether a rating is NaN. On one game's rows, NumPy takes four times as long."""
    found = False
    for row in range(len(ratings)):
        found |= np.isnan(ratings[row])
    return found


@entry(_WORDS, int64, int64, _NUMBERS, _NUMBERS, _nrt=False)
def points_of(rows: Array, scale: int, bonus_bits: int, gains: Array, rival_gains: Array) -> None:
    """Fill `gains` and `rival_gains`, in points, from the moves in `rows`."""
    for row in range(len(rows)):
        gain, rival_gain = marked_gains(rows[row], scale, bonus_bits)
        gains[row], rival_gains[row] = gain / scale, rival_gain / scale


@entry(array_of(POSITION), _WORDS, _WORDS, boolean, _WORDS, WORKSPACE)
def gains_left(
    positions: Records[Position],
    games: Array,
    rows: Array,
    own: bool,
    gains: Array,
    workspace: Workspace,
) -> None:
    """Fill `gains` with the best gain on offer after each move.

    It is that of the mover's colour if `own` is set, and otherwise of the next colour.
    """
    after = workspace.positions[LEVELS]
    for row in range(len(rows)):
        before = positions[games[row]]
        overwrite(after, before)
        play_in_public(after, rows[row] & MOVE_BITS)
        colour = before.colour if own else after.colour
        gains[row] = 0 if after.over else best_gain(after, colour, workspace)
