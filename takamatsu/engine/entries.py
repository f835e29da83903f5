"""The kernels that `Game` and `View` call from Python."""

from numba import boolean, int64

from takamatsu.engine.cards import take_card
from takamatsu.engine.gains import with_gain
from takamatsu.engine.groups import MOVE_BITS, MoveCode
from takamatsu.engine.jit.compiler import array_of, compiled, entry
from takamatsu.engine.jit.instructions import call_strategy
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
    Stream,
    Workspace,
)
from takamatsu.engine.moves import LEGAL, IllegalMove, faults_of, list_moves
from takamatsu.engine.samples import sample
from takamatsu.engine.streams import open_stream, shuffle
from takamatsu.engine.turns import deal, play, score_of


@compiled
def list_with_gains(position: Position, moves: Array) -> int:
    """Fill `moves` with the legal moves, marked with their gains, and return their number."""
    count = list_moves(position, moves)
    for place in range(count):
        moves[place] = with_gain(position, moves[place])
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
    """List the legal moves, with their gains, at the engine's level, and return their number.

    `target` is 0 or the `id` of a Python list, which gets their `Move` objects from the table
    `objects`, up to the first that is missing there.
    """
    count = list_with_gains(position, workspace.moves[LEVELS])
    if shuffled:
        shuffle(workspace.moves[LEVELS], count, stream)
    append_objects(target, objects, workspace.moves[LEVELS], count if target else 0)
    return count


@entry(GAME, int64)
def play_checked(game: GameState, move: MoveCode) -> MoveCode:
    """Play a move and return it marked with its gain, or raise `IllegalMove`."""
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
    """Return the move of a compiled strategy, given the addresses of its `pick` and its `self`."""
    return call_strategy(pick, parameters, position, stream, workspace)


@entry(GAME, int64)
def score(game: GameState, seat: int) -> int:
    return score_of(game, seat)


@entry(GAME, int64, int64)
def shuffle_pile(game: GameState, key: int, number: int) -> None:
    open_stream(game.secrets.stream, key, number)


@entry(GAME, array_of("i2"))
def use_up_cards(game: GameState, cards: Array) -> int:
    """Fill `cards` with those that a fresh deal would draw, and return how many there are.

    This takes the cards out of `game`, which cannot be played afterwards.
    """
    for count in range(len(cards)):
        if game.position.row_length == 0:
            return count
        cards[count] = game.secrets.row[0]
        take_card(game, game.position.colour)
    return len(cards)
