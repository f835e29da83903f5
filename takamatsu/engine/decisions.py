"""What the mover knew and chose on each move, worked out from the move log."""

import numpy as np
from numba import int64

from takamatsu.engine.gains import gains_of
from takamatsu.engine.groups import (
    MOVE_BITS,
    MoveCode,
    count_of,
    destination_of,
    group_of,
    origin_of,
)
from takamatsu.engine.jit.compiler import array_of, compiled, entry, inlined
from takamatsu.engine.jit.instructions import components_at
from takamatsu.engine.layout import (
    FACE_DOWN,
    LEVELS,
    NOBODY,
    WORKSPACE,
    Array,
    GameState,
    Workspace,
)
from takamatsu.engine.loop import FIXTURE, Fixture
from takamatsu.engine.moves import list_moves
from takamatsu.engine.structs import Records
from takamatsu.engine.turns import arrivals, deal_or_go_on, play, score_of, visible_points

# The rows of the two arrays that `list_decisions` fills, so that each column is contiguous.
COUNTS = (
    *("move", "round", "seat", "colour", "origin", "destination", "own_size", "rival_size"),
    *("scorer_seat", "marker", "choices"),
)
POINTS = ("gain", "rival_gain", "lead", "next_card", "best_gain")


@inlined
def _lead(game: GameState) -> float:
    """Return the mover's score less the best opponent's, whose hidden cards count at the mean."""
    position, best = game.position, -(1 << 40)
    components = components_at(position.components)
    for seat in range(components.players):
        if seat != position.seat:
            best = max(best, visible_points(position, seat))
    return score_of(game, position.seat) - best / components.scale


@compiled
def _note(game: GameState, move: MoveCode, moves: Array, counts: Array, points: Array) -> None:
    position, components = game.position, components_at(game.position.components)
    choices, best, rival_size = list_moves(position, moves), -(1 << 40), 0
    for place in range(choices):
        best = max(best, gains_of(position, moves[place])[0])
    for turn in range(components.turns):
        if position.seat_of[position.order[turn]] != position.seat:
            rival_size += count_of(group_of(move), position.order[turn])
    scorer, arrived = arrivals(position, move)
    counts[0], counts[1], counts[2] = position.move_count, position.round, position.seat
    counts[3], counts[4], counts[5] = position.colour, origin_of(move), destination_of(move)
    counts[6], counts[7] = count_of(group_of(move), position.colour), rival_size
    counts[8] = position.seat_of[scorer] if arrived and position.row_length else NOBODY
    counts[9], counts[10] = position.markers[position.colour], choices
    gain, rival_gain = gains_of(position, move)
    is_open = position.row_length and position.row[0] != FACE_DOWN
    points[0], points[1] = gain / components.scale, rival_gain / components.scale
    points[2], points[3] = _lead(game), position.row[0] if is_open else np.nan
    points[4] = best / components.scale


@entry(
    *(int64, int64, int64, array_of(FIXTURE), array_of("i8", 2)),
    *(array_of("i4", 2), array_of("f8", 2), WORKSPACE),
    _nrt=False,
)
def list_decisions(
    components: int,
    start: int,
    key: int,
    fixtures: Records[Fixture],
    log: Array,
    counts: Array,
    points: Array,
    workspace: Workspace,
) -> None:
    """Play the logged games again, and fill a column of `counts` and `points` for each move."""
    game, at = workspace.games[LEVELS], 0
    for row in range(len(fixtures)):
        deal_or_go_on(game, components, start, key, fixtures[row].deal)
        for number in range(game.position.move_count, fixtures[row].moves):
            move = log[row, number] & MOVE_BITS
            _note(game, move, workspace.moves[LEVELS], counts[:, at], points[:, at])
            play(game, move)
            at += 1
