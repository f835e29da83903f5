"""Compiled functions that replay logged games, for statistics that the game loop does not record.

Each takes the same first arguments: the addresses of the ruleset's tables and of the game that all
start from (or 0), the seed of the deals, the scheduled games, and a row of moves for each game.
"""

from typing import Annotated

import numpy as np
from numba import int64

from takamatsu.engine.cards import move_marker, take_card
from takamatsu.engine.groups import (
    MOVE_BITS,
    MoveCode,
    count_of,
    destination_of,
    group_of,
    origin_of,
    size,
)
from takamatsu.engine.jit.compiler import array_of, compiled, entry, inlined
from takamatsu.engine.jit.instructions import components_at, overwrite
from takamatsu.engine.layout import (
    FACE_DOWN,
    LEVELS,
    MAX_SEATS,
    NOBODY,
    WORKSPACE,
    Array,
    GameState,
    Int32,
    Int64,
    Records,
    Workspace,
    dtype_of,
)
from takamatsu.engine.loop import SCHEDULED_GAME, ScheduledGame
from takamatsu.engine.moves import gains_of, list_moves
from takamatsu.engine.turns import (
    arrivals,
    bonus_of,
    deal_or_go_on,
    play,
    score_of,
    visible_points,
    winners_of,
)

# What happened on each move. Only `keep_moves` pays for it.


class Event:
    """A record of what happened in one played move: who moved where, and what it scored.

    It is a row of the table `columns.MOVES`, except for `markers`, which only reports and
    experiments use.
    """

    game: Int64
    move: Int32
    round: Int32
    seat: Int32
    colour: Int32
    origin: Int32
    destination: Int32
    size: Int32
    choices: Int32
    scorer: Int32
    cards: Int32
    open_points: Int32
    hidden_points: Int32
    hidden_cards: Int32
    bad_cards: Int32
    bonus_points: Int32
    markers: Annotated[Array, "i4", MAX_SEATS]  # after the move, by turn


EVENT = dtype_of(Event)


@compiled
def _note_cards(event: Event, game: GameState, move: int, spare: GameState) -> None:
    """Fill in the fields of `event` that say which cards and points `move` scores, and for whom.

    The cards are taken in the scratch game `spare`, so `game` does not change.
    """
    event.cards = event.hidden_cards = event.bad_cards = event.open_points = event.hidden_points = 0
    event.scorer = NOBODY
    event.bonus_points = 0
    colour, arrived = arrivals(game.position, move)
    mover = game.position.colour
    markers = spare.position.markers
    if arrived or bonus_of(game.position, move):
        overwrite(spare, game)
        move_marker(spare.position, mover, bonus_of(game.position, move))
        event.bonus_points = markers[mover] - game.position.markers[mover]
    if arrived and game.position.row_length:
        before = markers[colour]
        seat = game.position.seat_of[colour]
        while event.cards < arrived and spare.position.row_length:
            card = spare.position.row[0]
            event.cards += 1
            event.hidden_cards += card == FACE_DOWN
            event.bad_cards += FACE_DOWN < card < 0
            take_card(spare, colour)
        event.scorer = colour
        event.open_points = markers[colour] - before
        event.hidden_points = spare.secrets.hidden_points[seat] - game.secrets.hidden_points[seat]


@entry(
    int64,
    int64,
    int64,
    array_of(SCHEDULED_GAME),
    array_of("i8", 2),
    array_of(EVENT),
    WORKSPACE,
    nogil=True,
)
def list_events(
    components: int,
    start: int,
    key: int,
    scheduled: Records[ScheduledGame],
    log: Array,
    events: Records[Event],
    workspace: Workspace,
) -> None:
    """Replay the logged games, and fill `events` with an `Event` record for each move, in order."""
    game = workspace.games[LEVELS]
    count = 0
    position = game.position
    for row in range(len(scheduled)):
        deal_or_go_on(game, components, start, key, scheduled[row].deal)
        for number in range(position.move_count, scheduled[row].moves):
            event = events[count]
            move = log[row, number] & MOVE_BITS
            event.game = scheduled[row].number
            event.move = number
            event.round = position.round
            event.seat = position.seat
            event.colour = position.colour
            event.origin = origin_of(move)
            event.destination = destination_of(move)
            event.size = size(group_of(move))
            event.choices = list_moves(position, workspace.moves[LEVELS])
            _note_cards(event, game, move, workspace.games[0])
            play(game, move)
            for turn in range(MAX_SEATS):
                event.markers[turn] = position.markers[position.order[turn]]
            count += 1


# What the mover knew and chose on each move


# The rows of the two arrays that `list_decisions` fills, so that each column is contiguous.
COUNTS = (
    *("move", "round", "seat", "colour", "origin", "destination", "own_size", "rival_size"),
    *("scorer_seat", "marker", "choices"),
)
POINTS = ("gain", "rival_gain", "lead", "next_card", "best_gain")


@inlined
def _lead(game: GameState) -> float:
    """Return the mover's true score minus the best score of an opponent.

    Each hidden card of an opponent counts as the mean of all hidden cards.
    """
    position = game.position
    best = -(1 << 40)
    components = components_at(position.components)
    for seat in range(components.players):
        if seat != position.seat:
            best = max(best, visible_points(position, seat))
    return score_of(game, position.seat) - best / components.scale


@compiled
def _note(game: GameState, move: MoveCode, moves: Array, counts: Array, points: Array) -> None:
    position = game.position
    components = components_at(game.position.components)
    choices = list_moves(position, moves)
    best = -(1 << 40)
    rival_size = 0
    for index in range(choices):
        best = max(best, gains_of(position, moves[index])[0])
    for turn in range(components.turns):
        if position.seat_of[position.order[turn]] != position.seat:
            rival_size += count_of(group_of(move), position.order[turn])
    scorer, arrived = arrivals(position, move)
    counts[0] = position.move_count
    counts[1] = position.round
    counts[2] = position.seat
    counts[3] = position.colour
    counts[4] = origin_of(move)
    counts[5] = destination_of(move)
    counts[6] = count_of(group_of(move), position.colour)
    counts[7] = rival_size
    counts[8] = position.seat_of[scorer] if arrived and position.row_length else NOBODY
    counts[9] = position.markers[position.colour]
    counts[10] = choices
    gain, rival_gain = gains_of(position, move)
    is_open = position.row_length and position.row[0] != FACE_DOWN
    points[0] = gain / components.scale
    points[1] = rival_gain / components.scale
    points[2] = _lead(game)
    points[3] = position.row[0] if is_open else np.nan
    points[4] = best / components.scale


@entry(
    *(int64, int64, int64, array_of(SCHEDULED_GAME), array_of("i8", 2)),
    *(array_of("i4", 2), array_of("f8", 2), WORKSPACE),
    _nrt=False,
)
def list_decisions(
    components: int,
    start: int,
    key: int,
    scheduled: Records[ScheduledGame],
    log: Array,
    counts: Array,
    points: Array,
    workspace: Workspace,
) -> None:
    """Replay the logged games, and record what the mover knew and chose at each move.

    Move `i` fills column `i` of `counts` and of `points`, whose rows are named by `COUNTS` and
    `POINTS`. They become the table `run.decisions`.
    """
    game = workspace.games[LEVELS]
    at = 0
    for row in range(len(scheduled)):
        deal_or_go_on(game, components, start, key, scheduled[row].deal)
        for number in range(game.position.move_count, scheduled[row].moves):
            move = log[row, number] & MOVE_BITS
            _note(game, move, workspace.moves[LEVELS], counts[:, at], points[:, at])
            play(game, move)
            at += 1


# Kingmakers: seats that could not win, but chose who did.
#
# Each turn of a game's last round is tried with every legal move, on the true cards. The later
# seats of the round then each take the move that is best for themselves at once.


@compiled
def _selfish_move(game: GameState, workspace: Workspace) -> MoveCode:
    """Return the move that leaves the mover the largest share of the win if the game ended now.

    Ties go to the move with the highest score, and then to the first.
    """
    moves = workspace.moves[1]
    tried = workspace.games[1]
    seat = game.position.seat
    chosen = 0
    best = -(1 << 62)
    for index in range(list_moves(game.position, moves)):
        overwrite(tried, game)
        play(tried, moves[index])
        winners, count = winners_of(tried)
        sixtieths_of_win = (winners >> seat & 1) * (60 // count)
        worth = (sixtieths_of_win << 40) + score_of(tried, seat)
        if worth > best:
            chosen = moves[index]
            best = worth
    return chosen


@compiled
def _is_kingmaker(game: GameState, workspace: Workspace) -> bool:
    """Return whether the mover cannot win, but decides by its move who does.

    Each legal move is tried, and the rest of the round played by `_selfish_move`. The game must end
    in this round after all of them.
    """
    moves = workspace.moves[0]
    tried = workspace.games[0]
    first = 0
    differ = False
    for index in range(list_moves(game.position, moves)):
        overwrite(tried, game)
        play(tried, moves[index])
        while not tried.position.over and tried.position.round == game.position.round:
            play(tried, _selfish_move(tried, workspace))
        winners = winners_of(tried)[0]
        if not tried.position.over or winners >> game.position.seat & 1:
            return False
        first = first or winners
        differ |= winners != first
    return differ


@entry(int64, int64, int64, array_of(SCHEDULED_GAME), array_of("i8", 2), array_of("?"), WORKSPACE)
def find_kingmakers(
    components: int,
    start: int,
    key: int,
    scheduled: Records[ScheduledGame],
    log: Array,
    found: Array,
    workspace: Workspace,
) -> None:
    """Replay the logged games, and set `found[i]` if game `i` had a kingmaker in its last round.

    That is a player who could not win by any move, but whose choice of move decided who did. The
    round's later players are taken to play `_selfish_move`.
    """
    game = workspace.games[LEVELS]
    turns = components_at(components).turns
    for row in range(len(scheduled)):
        deal_or_go_on(game, components, start, key, scheduled[row].deal)
        for number in range(game.position.move_count, scheduled[row].moves):
            in_last_round = number // turns == (scheduled[row].moves - 1) // turns
            if in_last_round and not found[row]:
                found[row] = _is_kingmaker(game, workspace)
            play(game, log[row, number] & MOVE_BITS)
