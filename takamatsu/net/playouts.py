"""Judging moves from Python: by the net alone, or by playouts in which it plays every seat.

What the net says of a position is a *rating*, which `calibration.py` turns into a chance.
"""

from numba import float64, int64

from takamatsu.engine.cards import sample
from takamatsu.engine.cares import SELFISH, best_rated
from takamatsu.engine.groups import MoveCode
from takamatsu.engine.jit.compiler import array_of, compiled, entry
from takamatsu.engine.jit.instructions import components_at, overwrite
from takamatsu.engine.layout import (
    GAME,
    POSITION,
    WORKSPACE,
    Array,
    GameState,
    Position,
    Stream,
    Workspace,
)
from takamatsu.engine.shortcuts import greedy_move
from takamatsu.engine.streams import open_stream, uniform
from takamatsu.engine.turns import play, play_in_public, winners_of
from takamatsu.net.inference import HASTE, begin_rating, chance_of, rate_move, rate_moves
from takamatsu.net.layout import PackedNet, net_at, new_rating

_MOST_ROUNDS = 200
"""After so many rounds in the open, `greedy` plays out the stuck game, forty times as fast."""


@entry(int64, POSITION, array_of("i8"), array_of("f8", 2), nogil=True)
def ratings_after(address: int, position: Position, moves: Array, ratings: Array) -> None:
    """Fill `ratings[i, seat]` with the net's raw estimate of that seat's win after `moves[i]`.

    `address` points to the loaded net. The moves must be legal in `position`.
    """
    net = net_at(address)
    work = new_rating()
    begin_rating(net, work, position, moves[0])
    for index in range(len(moves)):
        rate_move(net, work, position, moves[index])
        for seat in range(ratings.shape[1]):
            ratings[index, seat] = chance_of(work, seat)


@compiled
def ends_the_game(position: Position, move: MoveCode) -> bool:
    """Return whether `move` would end the game, judged only from the face-up cards.

    Such a move is rated by counting wins over samples of the unknown cards, not by the net.
    """
    after = new_rating().after
    overwrite(after, position)
    play_in_public(after, move)
    return after.over


@entry(POSITION, int64)
def is_last_move(position: Position, move: MoveCode) -> bool:
    """Return whether `move` would end the game, judged only from the face-up cards.

    This wraps `ends_the_game`, so that Python can call it.
    """
    return ends_the_game(position, move)


@entry(
    *(int64, POSITION, array_of("i8"), int64, float64, int64, array_of("f8", 3), WORKSPACE),
    nogil=True,
)
def play_out(
    address: int,
    position: Position,
    moves: Array,
    rounds: int,
    noise: float,
    key: int,
    results: Array,
    workspace: Workspace,
) -> None:
    """Play on from each of `moves` with the net at every seat, and fill in `results`.

    `results[sample, move, seat]` is the net's rating `rounds` rounds later, or the seat's share of
    the win if the game has ended. If `rounds` is 0, each game is played to its end.

    In one sample, every move meets the same cards, so that luck counts less in their difference.
    Up to `noise` is added at random to each move's rating. Without any, the net plays as `neural`.
    """
    dealt = workspace.games[0]
    game = workspace.games[1]
    stream = new_rating().stream
    plies = rounds * components_at(position.components).turns
    for number in range(len(results)):
        open_stream(stream, key, number)
        sample(dealt, position, position.seat, stream)
        for index in range(len(moves)):
            overwrite(game, dealt)
            play(game, moves[index])
            _play_on(net_at(address), game, plies, noise, stream, workspace, results[number, index])


@entry(int64, GAME, int64, array_of("f8", 2), WORKSPACE, nogil=True)
def play_in_the_open(
    address: int, start: GameState, key: int, wins: Array, workspace: Workspace
) -> None:
    """Let the net at `address` play `start` to its end once for each row of `wins`.

    The row gets each seat's share of the win. The cards on the table and in the hands stay as they
    are. Only the draw pile is reshuffled, from the seed `key`. After `_MOST_ROUNDS` rounds,
    `greedy` takes over from the net.
    """
    net = net_at(address)
    game = workspace.games[1]
    stream = new_rating().stream
    for number in range(len(wins)):
        overwrite(game, start)
        game.secrets.script_length = 0
        open_stream(game.secrets.stream, key, 2 * number)
        open_stream(stream, key, 2 * number + 1)
        while not game.position.over:
            if game.position.round < start.position.round + _MOST_ROUNDS:
                move, _ = neural_move(net, game.position, 0.0, stream, workspace)
            else:
                move = greedy_move(game.position, stream, workspace)
            play(game, move)
        fill_wins(game, wins[number])


@compiled
def fill_wins(game: GameState, wins: Array) -> None:
    """Set `wins[seat]` to 1 for the winner of `game` and 0 for the rest. A shared win is split."""
    winners, count = winners_of(game)
    for seat in range(len(wins)):
        wins[seat] = (winners >> seat & 1) / count


@compiled
def _play_on(
    net: PackedNet,
    game: GameState,
    plies: int,
    noise: float,
    stream: Stream,
    workspace: Workspace,
    ratings: Array,
) -> None:
    """Let the net play `plies` more moves of `game`, and fill `ratings` with each seat's prospects.

    Those are the net's estimates of the chances to win, or the shares of the win if the game ends
    first. If `plies` is 0, the game is played to its end.
    """
    position = game.position
    work = new_rating()
    while not position.over:
        move, _ = neural_move(net, position, noise, stream, workspace)
        plies -= 1
        if plies == 0:
            begin_rating(net, work, position, move)
            rate_move(net, work, position, move)
            for seat in range(len(ratings)):
                ratings[seat] = chance_of(work, seat)
            return
        play(game, move)
    fill_wins(game, ratings)


@compiled
def neural_move(
    net: PackedNet, position: Position, noise: float, stream: Stream, workspace: Workspace
) -> tuple[MoveCode, float]:
    """Return the move that the net picks in `position`, and the highest rating of any legal move.

    Before it picks, a random amount of up to `noise` is added to each move's rating.
    """
    count = rate_moves(net, position, SELFISH, workspace)
    highest = 0.0
    for index in range(count):
        highest = max(highest, workspace.values[index])
        workspace.values[index] += noise * uniform(stream)
    return best_rated(position, count, HASTE, stream, workspace), highest
