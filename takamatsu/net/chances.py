"""The net's ratings as users get them: in `kernel.chances`, and as columns of tables."""

import numpy as np
from numba import int64

from takamatsu.engine.cares import SELFISH
from takamatsu.engine.groups import MOVE_BITS
from takamatsu.engine.jit.compiler import array_of, checked, entry
from takamatsu.engine.jit.instructions import components_at
from takamatsu.engine.layout import LEVELS, POSITION, WORKSPACE, Array, Position, Records, Workspace
from takamatsu.engine.loop import SCHEDULED_GAME, ScheduledGame
from takamatsu.engine.moves import LEGAL, faults_of
from takamatsu.engine.turns import deal_or_go_on, play
from takamatsu.net.inference import begin_rating, chance_of, rate_move, rate_moves
from takamatsu.net.layout import net_at, new_rating
from takamatsu.net.playouts import ends_the_game


@checked
def chances(position: Position, move: int) -> Array:
    """Return each seat's chance to win after `move` in `position`, by the package's neural net.

    These are the net's raw outputs, by which the strategy `neural` picks. They are not calibrated,
    and stay the same in every release, so that a bot which uses them plays the same games. A move
    that ends the game is rated instead by counting wins over random deals of the unknown cards.

    Example:
        assert 0 <= kernel.chances(position, move)[kernel.seat(position)] <= 1
    """
    if faults_of(position, move) != LEGAL:
        raise ValueError("the move is not legal in this position")
    components = components_at(position.components)
    work = new_rating()
    if not components.net:
        raise ValueError("no net is loaded; import this function from takamatsu.kernel")
    begin_rating(net_at(components.net), work, position, move)
    rate_move(net_at(components.net), work, position, move)
    by_seat = np.empty(components.players)
    for seat in range(components.players):
        by_seat[seat] = chance_of(work, seat)
    return by_seat


@entry(array_of(POSITION), array_of("i8"), array_of("i8"), array_of("f8"))
def chances_of_rows(positions: Records[Position], games: Array, rows: Array, found: Array) -> None:
    """Fill `found[i]` with the net's raw estimate that the mover wins after the move `rows[i]`.

    That move is played in `positions[games[i]]`.
    """
    for row in range(len(rows)):
        position = positions[games[row]]
        found[row] = chances(position, rows[row] & MOVE_BITS)[position.seat]


@entry(
    *(int64, int64, int64, array_of(SCHEDULED_GAME), array_of("i8", 2)),
    *(int64, array_of("f8", 2), array_of("b1"), WORKSPACE),
)
def list_ratings(
    components: int,
    start: int,
    key: int,
    scheduled: Records[ScheduledGame],
    log: Array,
    net: int,
    ratings: Array,
    best_is_last: Array,
    workspace: Workspace,
) -> None:
    """Replay the logged games, and let the net at address `net` rate every move that was played.

    For the `i`th move in all, `ratings[0, i]` gets its rating, `ratings[1, i]` that of the best
    legal move, and `best_is_last[i]` whether that best move would have ended the game.
    """
    game = workspace.games[LEVELS]
    moves = workspace.moves[LEVELS]
    at = 0
    for row in range(len(scheduled)):
        deal_or_go_on(game, components, start, key, scheduled[row].deal)
        for number in range(game.position.move_count, scheduled[row].moves):
            move = log[row, number] & MOVE_BITS
            best = 0
            for index in range(rate_moves(net_at(net), game.position, SELFISH, workspace)):
                if moves[index] == move:
                    ratings[0, at] = workspace.values[index]
                if workspace.values[index] > workspace.values[best]:
                    best = index
            ratings[1, at] = workspace.values[best]
            best_is_last[at] = ends_the_game(game.position, moves[best])
            play(game, move)
            at += 1
