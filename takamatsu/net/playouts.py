"""Judging moves from Python: by the net alone, or by playouts in which it plays every seat."""

from numba import int64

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
from takamatsu.engine.loyalties import SELFISH, best_rated
from takamatsu.engine.samples import sample
from takamatsu.engine.shortcuts import greedy_move
from takamatsu.engine.streams import open_stream, uniform
from takamatsu.engine.turns import play
from takamatsu.engine.winners import winners_of
from takamatsu.net.inference import HASTE, begin_rating, chance_of, rate_move, rate_moves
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
            chances[place, seat] = chance_of(work, seat)


@entry(int64, POSITION, array_of("i8"), int64, int64, array_of("f8", 3), WORKSPACE, nogil=True)
def play_out(
    address: int,
    position: Position,
    moves: Array,
    rounds: int,
    key: int,
    results: Array,
    workspace: Workspace,
) -> None:
    """Fill `results`, by sample, move and seat, with the win chance `rounds` later, or the win.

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
            _play_on(net_at(address), game, plies, stream, workspace, results[number, place])


@entry(int64, GAME, int64, int64, array_of("f8", 2), WORKSPACE, nogil=True)
def play_to_the_end(
    address: int, start: GameState, rounds: int, key: int, wins: Array, workspace: Workspace
) -> None:
    """Fill each row of `wins` by a playout in which only the cards still to be drawn are unknown.

    The net plays for `rounds`, and then `greedy`, which is some twenty times as quick.
    """
    game, stream = workspace.games[1], new_rating().stream
    careful = start.position.move_count + rounds * components_at(start.position.components).turns
    for number in range(len(wins)):
        overwrite(game, start)
        game.secrets.script_length = 0
        open_stream(game.secrets.stream, key, 2 * number)
        open_stream(stream, key, 2 * number + 1)
        while not game.position.over:
            if game.position.move_count < careful:
                play(game, _noisy_move(net_at(address), game.position, stream, workspace))
            else:
                play(game, greedy_move(game.position, stream, workspace))
        _fill_wins(game, wins[number])


@compiled
def _fill_wins(game: GameState, wins: Array) -> None:
    winners, count = winners_of(game)
    for seat in range(len(wins)):
        wins[seat] = (winners >> seat & 1) / count


@compiled
def _play_on(
    net: PackedNet,
    game: GameState,
    plies: int,
    stream: Stream,
    workspace: Workspace,
    chances: Array,
) -> None:
    """Play on for `plies` moves, or with 0 to the end, and fill in each seat's chance to win."""
    position, work = game.position, new_rating()
    while not position.over:
        move, plies = _noisy_move(net, position, stream, workspace), plies - 1
        if plies == 0:
            begin_rating(net, work, position, move)
            rate_move(net, work, position, move)
            for seat in range(len(chances)):
                chances[seat] = chance_of(work, seat)
            return
        play(game, move)
    _fill_wins(game, chances)


@compiled
def _noisy_move(
    net: PackedNet, position: Position, stream: Stream, workspace: Workspace
) -> MoveCode:
    count = rate_moves(net, position, SELFISH, workspace)
    for place in range(count):
        workspace.values[place] += _NOISE * uniform(stream)
    return best_rated(position, count, HASTE, stream, workspace)
