"""Judging moves from Python: by the net alone, or by short games that end in the net."""

from numba import int64

from takamatsu.engine.groups import MoveCode
from takamatsu.engine.jit.compiler import array_of, compiled, entry
from takamatsu.engine.jit.instructions import components_at, overwrite
from takamatsu.engine.layout import (
    POSITION,
    WORKSPACE,
    Array,
    GameState,
    Position,
    Stream,
    Workspace,
)
from takamatsu.engine.samples import sample
from takamatsu.engine.streams import open_stream, uniform
from takamatsu.engine.turns import play
from takamatsu.engine.winners import winners_of
from takamatsu.net.inference import begin_rating, best_rated, rate_move, rate_moves
from takamatsu.net.layout import PackedNet, net_at, new_rating

_NOISE = 0.02
"""The most that is added at random to a move's value in a playout. With five cards in view, exact
play would follow one line only, and every playout would repeat the net's own mistakes."""


@entry(int64, POSITION, array_of("i8"), array_of("f8", 2), nogil=True)
def chances_after(address: int, position: Position, moves: Array, chances: Array) -> None:
    """Fill a row of `chances` for each of these legal moves."""
    net, work = net_at(address), new_rating()
    begin_rating(net, work, position, moves[0])
    for place in range(len(moves)):
        rate_move(net, work, position, moves[place])
        for seat in range(chances.shape[1]):
            chances[place, seat] = work.chances[seat]


@entry(int64, POSITION, array_of("i8"), int64, int64, array_of("f8", 2), WORKSPACE, nogil=True)
def play_out(
    address: int,
    position: Position,
    moves: Array,
    rounds: int,
    key: int,
    results: Array,
    workspace: Workspace,
) -> None:
    """Fill `results`, by sample and then by move, with the mover's chance some rounds later.

    In one sample, every move meets the same cards, so that luck counts less in their difference.
    """
    dealt, game, stream = workspace.games[0], workspace.games[1], new_rating().stream
    plies = rounds * components_at(position.components).turns
    for number in range(len(results)):
        open_stream(stream, key, number)
        sample(dealt, position, position.seat, stream)
        for place in range(len(moves)):
            overwrite(game, dealt)
            play(game, moves[place])
            results[number, place] = _win_chance_after(
                net_at(address), game, position.seat, plies, stream, workspace
            )


@compiled
def _win_chance_after(
    net: PackedNet, game: GameState, seat: int, plies: int, stream: Stream, workspace: Workspace
) -> float:
    """Play on for `plies` moves or to the end, and return the chance that `seat` wins."""
    position, work = game.position, new_rating()
    while not position.over:
        move = _noisy_move(net, position, stream, workspace)
        if (plies := plies - 1) == 0:
            begin_rating(net, work, position, move)
            rate_move(net, work, position, move)
            return work.chances[seat]
        play(game, move)
    winners, count = winners_of(game)
    return (winners >> seat & 1) / count


@compiled
def _noisy_move(
    net: PackedNet, position: Position, stream: Stream, workspace: Workspace
) -> MoveCode:
    count = rate_moves(net, position, workspace)
    for place in range(count):
        workspace.values[place] += _NOISE * uniform(stream)
    return best_rated(position, count, stream, workspace)
