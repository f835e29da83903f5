"""Listing the moves of many waiting games at once, and playing the best rated."""

import numpy as np
from numba import int64

from takamatsu.engine.entries import list_with_gains
from takamatsu.engine.groups import MOVE_BITS, marked_gains
from takamatsu.engine.jit.compiler import array_of, compiled, entry
from takamatsu.engine.jit.instructions import components_at, overwrite
from takamatsu.engine.layout import LEVELS, POSITION, WORKSPACE, Array, Position, Workspace
from takamatsu.engine.loop import SLOT, SlotState
from takamatsu.engine.shortcuts import best_gain
from takamatsu.engine.streams import below
from takamatsu.engine.structs import Records
from takamatsu.engine.turns import play_in_public

ENOUGH_ROWS = 1 << 15
"""A batch takes in no more games once it has this many rows."""
TIE = 1e-6
NEXT_COLOUR, MOVER, RIVALS = range(3)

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


@compiled
def _best_gain_of_rivals(after: Position, seat: int, workspace: Workspace) -> int:
    best = 0
    for turn in range(components_at(after.components).turns):
        colour = after.order[turn]
        if after.seat_of[colour] != seat:
            best = max(best, best_gain(after, colour, workspace))
    return best


@entry(array_of(POSITION), _WORDS, _WORDS, int64, _WORDS, WORKSPACE)
def gains_left(
    positions: Records[Position],
    games: Array,
    rows: Array,
    whose: int,
    gains: Array,
    workspace: Workspace,
) -> None:
    """Fill `gains` with the best gain that each move leaves for NEXT_COLOUR, MOVER or RIVALS."""
    after = workspace.positions[LEVELS]
    for row in range(len(rows)):
        before = positions[games[row]]
        overwrite(after, before)
        play_in_public(after, rows[row] & MOVE_BITS)
        if after.over:
            gains[row] = 0
        elif whose == RIVALS:
            gains[row] = _best_gain_of_rivals(after, before.seat, workspace)
        else:
            colour = before.colour if whose == MOVER else after.colour
            gains[row] = best_gain(after, colour, workspace)
