"""Games of a net against itself, for comparing its ratings with how often the mover then won.

High ratings are rare, so few games would test them. But they come late in a game. So from the first
one on, the rest of the game is played several times, which is known as splitting.
"""

import math

import numpy as np
from numba import int64

from takamatsu.engine.jit.compiler import array_of, compiled, entry
from takamatsu.engine.jit.instructions import components_at, overwrite
from takamatsu.engine.layout import LEVELS, WORKSPACE, GameState, Stream, Workspace
from takamatsu.engine.moves import list_moves
from takamatsu.engine.streams import below, open_stream
from takamatsu.engine.structs import Int64, Records, dtype_of
from takamatsu.engine.turns import deal, play
from takamatsu.net.layout import PackedNet, net_at, new_rating
from takamatsu.net.playouts import ends_the_game, fill_wins, neural_move

_ENDINGS = 6
_HIGH = 2.0  # as a multiple of an equal share
_MANY_CHOICES = 40  # A turn with more legal moves takes longer, and counts as several.


class Outcome:
    """One move's rating, and what came of it."""

    seat: Int64
    rating: float
    win: float
    weight: float  # 0 where there is nothing to learn from


OUTCOME = dtype_of(Outcome)


@entry(int64, int64, int64, array_of(OUTCOME), WORKSPACE, nogil=True)
def play_itself(
    address: int, components: int, key: int, outcomes: Records[Outcome], workspace: Workspace
) -> None:
    """Play games until the zeroed `outcomes` are full. An unfinished one gets no weight."""
    net, stream = net_at(address), new_rating().stream
    opening, ending = workspace.games[0], workspace.games[1]
    players = components_at(components).players
    wins = np.empty(players)
    used = 0
    open_stream(stream, key, 0)
    while used < len(outcomes):
        deal(opening, components, below(stream, 1 << 62), 0, 0, 0)
        first = used
        used = _play_until(net, opening, _HIGH / players, outcomes, used, stream, workspace)
        split = used
        for _ in range(_ENDINGS):
            overwrite(ending, opening)
            open_stream(ending.secrets.stream, below(stream, 1 << 62), 0)
            begin = used
            used = _play_until(net, ending, math.inf, outcomes, used, stream, workspace)
            fill_wins(ending, wins)
            for row in range(first, split):
                outcomes[row].win += wins[outcomes[row].seat] / _ENDINGS
            for row in range(begin, used):
                outcomes[row].win = wins[outcomes[row].seat]
                outcomes[row].weight /= _ENDINGS
        if not ending.position.over:
            for row in range(first, len(outcomes)):
                outcomes[row].weight = 0.0


@compiled
def _play_until(
    net: PackedNet,
    game: GameState,
    high: float,
    outcomes: Records[Outcome],
    used: int,
    stream: Stream,
    workspace: Workspace,
) -> int:
    """Note and play moves until one is rated `high`, and return how many outcomes are used."""
    position = game.position
    while not position.over and used < len(outcomes):
        move, rating = neural_move(net, position, 0.0, stream, workspace)
        if rating >= high:
            break
        outcome = outcomes[used]
        outcome.seat = position.seat
        outcome.rating = rating
        outcome.weight = 0.0 if ends_the_game(position, move) else 1.0
        effort = 1 + list_moves(position, workspace.moves[LEVELS]) // _MANY_CHOICES
        used = min(used + effort, len(outcomes))
        play(game, move)
    return used
