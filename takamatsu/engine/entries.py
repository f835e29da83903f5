"""The kernels that `Game` and `View` call from Python."""

from numba import boolean, int64

from takamatsu.engine.cards import take_card
from takamatsu.engine.gains import priced
from takamatsu.engine.groups import MOVE_BITS, Move
from takamatsu.engine.jit.compiler import array_of, compiled, entry
from takamatsu.engine.jit.instructions import call_strategy
from takamatsu.engine.jit.shelf import TABLE, append_from_shelf
from takamatsu.engine.layout import (
    GAME,
    LEVELS,
    POSITION,
    STREAM,
    WORKSPACE,
    Array,
    Game,
    Position,
    Stream,
    Workspace,
)
from takamatsu.engine.moves import LEGAL, IllegalMove, faults_of, list_moves
from takamatsu.engine.samples import sample
from takamatsu.engine.streams import open_stream, shuffle
from takamatsu.engine.turns import deal, play, score_of


@compiled
def list_priced(position: Position, moves: Array) -> int:
    count = list_moves(position, moves)
    for place in range(count):
        moves[place] = priced(position, moves[place])
    return count


@entry(GAME, int64, int64, int64, int64, int64)
def deal_game(game: Game, components: int, key: int, number: int, script: int, length: int) -> None:
    deal(game, components, key, number, script, length)


@entry(POSITION, STREAM, boolean, WORKSPACE, TABLE, int64, _nrt=False)
def offer(
    position: Position,
    stream: Stream,
    shuffled: bool,
    workspace: Workspace,
    shelf: Array,
    target: int,
) -> int:
    """List the priced legal moves at the engine's level of the workspace.

    Unless `target` is 0, their objects go from the shelf into that Python list.
    """
    count = list_priced(position, workspace.moves[LEVELS])
    if shuffled:
        shuffle(workspace.moves[LEVELS], count, stream)
    append_from_shelf(target, shelf, workspace.moves[LEVELS], count if target else 0)
    return count


@entry(GAME, int64)
def play_checked(game: Game, move: Move) -> Move:
    """Play a move, and return it with its price in this position."""
    move &= MOVE_BITS
    if faults_of(game.position, move) != LEGAL:
        raise IllegalMove
    price = priced(game.position, move)
    play(game, move)
    return price


@entry(POSITION, int64)
def find_faults(position: Position, move: Move) -> int:
    return faults_of(position, move)


@entry(GAME, POSITION, int64, STREAM)
def sample_game(game: Game, position: Position, seat: int, stream: Stream) -> None:
    sample(game, position, seat, stream)


@entry(int64, int64, POSITION, STREAM, WORKSPACE)
def ask(
    pick: int, parameters: int, position: Position, stream: Stream, workspace: Workspace
) -> Move:
    """The move of a compiled strategy, which is given by two addresses."""
    return call_strategy(pick, parameters, position, stream, workspace)


@entry(GAME, int64)
def score(game: Game, seat: int) -> int:
    return score_of(game, seat)


@entry(GAME, int64, int64)
def shuffle_pile(game: Game, key: int, number: int) -> None:
    open_stream(game.secrets.stream, key, number)


@entry(GAME, array_of("i2"))
def use_up_cards(game: Game, cards: Array) -> int:
    """Fill `cards` with the sequence of a fresh deal, as far as it goes, and spoil the game."""
    for count in range(len(cards)):
        if game.position.row_length == 0:
            return count
        cards[count] = game.secrets.row[0]
        take_card(game, game.position.colour)
    return len(cards)
