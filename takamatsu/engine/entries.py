"""The kernels that Python calls: for one `Game` or `View`, and for a `RatingStrategy`."""

import numpy as np
from numba import boolean, int64

from takamatsu.engine.cards import sample, take_card
from takamatsu.engine.groups import MOVE_BITS, MoveCode, marked_gains
from takamatsu.engine.jit.compiler import array_of, compiled, entry
from takamatsu.engine.jit.instructions import call_strategy, components_at, overwrite
from takamatsu.engine.jit.object_table import TABLE, append_objects
from takamatsu.engine.layout import (
    GAME,
    LEVELS,
    POSITION,
    STREAM,
    WORKSPACE,
    Array,
    GameState,
    Position,
    Records,
    Stream,
    Workspace,
)
from takamatsu.engine.loop import SLOT, SlotState
from takamatsu.engine.moves import LEGAL, IllegalMove, faults_of, list_moves, with_gain
from takamatsu.engine.shortcuts import best_gain
from takamatsu.engine.streams import below, open_stream, shuffle
from takamatsu.engine.turns import deal, play, play_in_public, score_of


@compiled
def list_with_gains(position: Position, moves: Array) -> int:
    """Fill `moves` with the legal moves, each encoded with its gain, and return their number."""
    count = list_moves(position, moves)
    for index in range(count):
        moves[index] = with_gain(position, moves[index])
    return count


@entry(GAME, int64, int64, int64, int64, int64)
def deal_game(
    game: GameState, components: int, key: int, number: int, script: int, length: int
) -> None:
    deal(game, components, key, number, script, length)


@entry(POSITION, STREAM, boolean, WORKSPACE, TABLE, int64, _nrt=False)
def offer_moves(
    position: Position,
    stream: Stream,
    shuffled: bool,
    workspace: Workspace,
    objects: Array,
    target: int,
) -> int:
    """Write the legal moves' codes to `workspace.moves[LEVELS]`, and return their number.

    The codes include the gains, and are in random order if `shuffled`. Unless `target` is 0, it is
    the `id` of a Python list, to which the matching `Move` objects from the hash table `objects`
    are appended, up to the first that is missing there.
    """
    count = list_with_gains(position, workspace.moves[LEVELS])
    if shuffled:
        shuffle(workspace.moves[LEVELS], count, stream)
    append_objects(target, objects, workspace.moves[LEVELS], count if target else 0)
    return count


@entry(GAME, int64)
def play_checked(game: GameState, move: MoveCode) -> MoveCode:
    """Play a move and return its code with the gain added, or raise `IllegalMove`."""
    move &= MOVE_BITS
    if faults_of(game.position, move) != LEGAL:
        raise IllegalMove
    marked = with_gain(game.position, move)
    play(game, move)
    return marked


@entry(POSITION, int64)
def find_faults(position: Position, move: MoveCode) -> int:
    return faults_of(position, move)


@entry(GAME, POSITION, int64, STREAM)
def sample_game(game: GameState, position: Position, seat: int, stream: Stream) -> None:
    sample(game, position, seat, stream)


@entry(int64, int64, POSITION, STREAM, WORKSPACE)
def ask(
    pick: int, parameters: int, position: Position, stream: Stream, workspace: Workspace
) -> MoveCode:
    """Call a compiled strategy on `position`, and return the code of the move that it chooses.

    `pick` is the address of its compiled method, and `parameters` that of its `self`.
    """
    return call_strategy(pick, parameters, position, stream, workspace)


@entry(GAME, int64)
def score(game: GameState, seat: int) -> int:
    return score_of(game, seat)


@entry(GAME, int64, int64)
def shuffle_pile(game: GameState, key: int, number: int) -> None:
    open_stream(game.secrets.stream, key, number)


@entry(GAME, array_of("i2"))
def use_up_cards(game: GameState, cards: Array) -> int:
    """Fill `cards` with the next cards of `game` in the order they are taken; return how many.

    That is fewer than `len(cards)` only if the deck runs out. The cards are really taken, so `game`
    cannot be played afterwards.
    """
    for count in range(len(cards)):
        if game.position.row_length == 0:
            return count
        cards[count] = game.secrets.row[0]
        take_card(game, game.position.colour)
    return len(cards)


# Listing the moves of many waiting games at once, and playing the best rated


ENOUGH_ROWS = 1 << 15
"""A batch takes in no more games once it has this many rows."""
TIE = 1e-6
NEXT_COLOUR, MOVER, RIVALS = range(3)

_WORDS = array_of("i8")
_NUMBERS = array_of("f8")


@entry(array_of(SLOT), _WORDS, array_of(POSITION), _WORDS, _WORDS)
def list_rows(
    slots: Records[SlotState],
    indexes: Array,
    positions: Records[Position],
    ends: Array,
    rows: Array,
) -> int:
    """List the legal moves of the games `slots[indexes]` in `rows`, one game after another.

    For the `i`th game, `positions[i]` gets its position and `ends[i]` the index after its last
    move. It stops once there are `ENOUGH_ROWS` moves, and returns the number of games listed.
    """
    end = 0
    for game in range(len(indexes)):
        if end >= ENOUGH_ROWS:
            return game
        overwrite(positions[game], slots[indexes[game]].game.position)
        end += list_with_gains(positions[game], rows[end:])
        ends[game] = end
    return len(indexes)


@entry(array_of(SLOT), _WORDS, _WORDS, _WORDS, _NUMBERS, _nrt=False)
def reply_with_best(
    slots: Records[SlotState], indexes: Array, ends: Array, rows: Array, ratings: Array
) -> None:
    """Set the next move of each game `slots[indexes[i]]` to its move with the highest rating.

    `rows` and `ratings` hold all the games' moves, and those of game `i` end at `ends[i]`. Ratings
    within `TIE` of the highest tie with it, and ties are broken at random. `rows` is overwritten.
    """
    start = 0
    for game in range(len(ends)):
        slot = slots[indexes[game]]
        best = -np.inf
        kept = start
        for row in range(start, ends[game]):
            best = max(best, ratings[row])
        for row in range(start, ends[game]):
            rows[kept] = rows[row]
            kept += ratings[row] >= best - TIE
        choice = below(slot.streams[slot.game.position.seat], kept - start)
        slot.reply = rows[start + choice] & MOVE_BITS
        start = ends[game]


@entry(_NUMBERS, _nrt=False)
def has_nan(ratings: Array) -> bool:
    """Return whether any of `ratings` is NaN. On so short an array, NumPy takes 4 times as long."""
    found = False
    for row in range(len(ratings)):
        found |= np.isnan(ratings[row])
    return found


@entry(_WORDS, int64, int64, _NUMBERS, _NUMBERS, _nrt=False)
def points_of(rows: Array, scale: int, bonus_bits: int, gains: Array, rival_gains: Array) -> None:
    """Fill `gains[i]` and `rival_gains[i]` with the points stored in the move code `rows[i]`.

    They are what the move scores for the mover and for an opponent. A code holds the cards' points
    times `scale`, and has `bonus_bits` bits for a room's bonus.
    """
    for row in range(len(rows)):
        gain, rival_gain = marked_gains(rows[row], scale, bonus_bits)
        gains[row] = gain / scale
        rival_gains[row] = rival_gain / scale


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
    """Fill `gains[i]` with the most that a colour could score in one move after move `rows[i]`.

    That move is played in `positions[games[i]]`. `whose` picks the colour: NEXT_COLOUR, the MOVER
    if it moved again, or the best of its RIVALS. Gains are in 1/scale points, from the cards left
    in the row, and 0 if the move ends the game.
    """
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
