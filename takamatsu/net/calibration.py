"""Converting a net's rating of a move into how often the mover wins when `neural` plays on.

A net learns to pick moves, and its ratings can be ten points off as chances. Nor does it know the
rule for ties. A calibration mends both. It is a logistic regression on fresh self-play under the
very rules in play, as in Platt scaling, with a term for each seat and a slope for each range of
ratings. It rises with the rating, so it keeps the order of a position's moves.
"""

import math
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
from numba import int64
from scipy.special import expit, logit

from takamatsu.engine.jit.compiler import array_of, compiled, entry
from takamatsu.engine.jit.instructions import components_at, overwrite
from takamatsu.engine.layout import (
    LEVELS,
    WORKSPACE,
    Array,
    GameState,
    Int64,
    Records,
    Stream,
    Workspace,
    dtype_of,
    scratch,
)
from takamatsu.engine.moves import list_moves
from takamatsu.engine.streams import below, open_stream
from takamatsu.engine.turns import deal, play
from takamatsu.net.layout import LoadedNet, PackedNet, net_at, new_rating
from takamatsu.net.playouts import ends_the_game, fill_wins, neural_move
from takamatsu.schema import Model
from takamatsu.seeds import derive

_KNOTS = (-2.0, -0.5, 1.0)  # in log odds: ratings of 12, 38 and 73%
_LEAST_SLOPE = 0.1
_PRIOR = 300.0  # pulls toward no correction, about as hard as fifty games
_PARTS = 8  # of the self-play, whatever the number of threads
_CERTAIN = 1e-12


class Calibration(Model):
    """A fitted map from a net's rating of a move to the mover's chance to win.

    In log odds, the chance is a piecewise linear function of the rating, plus the seat's offset.
    """

    offsets: tuple[float, ...]
    slopes: tuple[float, ...]

    def chances(
        self, ratings: Array, seats: Array | int, is_counted: Array | bool = False
    ) -> Array:
        """Convert the net's raw `ratings` of moves into the movers' chances to win.

        `seats` has the mover of each. A rating is returned unchanged if it is 0 or 1, or where
        `is_counted` is true. That marks positions whose best move ends the game, and so is rated by
        counting wins and not by the net.
        """
        log_odds = np.take(self.offsets, seats) + _stretches(ratings) @ self.slopes
        is_exact = is_counted | (ratings == 0) | (ratings == 1)
        return np.where(is_exact, ratings, expit(log_odds))


def calibrate(
    net: LoadedNet, components: int, players: int, moves: int, threads: int = 1
) -> Calibration:
    """Let `net` play itself for `moves` moves, and return the `Calibration` fitted to the results.

    `components` is the address of the ruleset's tables. A turn with very many legal moves counts as
    several moves.
    """

    def play_part(part: int) -> Array:
        outcomes = np.zeros(moves // _PARTS, OUTCOME)
        key = derive(0, "calibration", part)
        play_itself.call(net.address, components, key, outcomes, scratch.workspace)
        return outcomes[outcomes["weight"] > 0]

    _ = play_itself.call  # Compile it in this thread, which may be holding the compiler's lock.
    with ThreadPoolExecutor(threads) as pool:
        return fit(np.concatenate(list(pool.map(play_part, range(_PARTS)))), players)


def fit(outcomes: Array, players: int) -> Calibration:
    """Fit a calibration to the outcomes by regularized logistic regression (Newton's method)."""
    terms = np.hstack([np.eye(players)[outcomes["seat"]], _stretches(outcomes["rating"])])
    weights = outcomes["weight"]
    unchanged = np.append(np.zeros(players), np.ones(len(_KNOTS) + 1))
    factors = unchanged.copy()
    for _ in range(100):
        chances = expit(terms @ factors)
        slope = terms.T @ (weights * (outcomes["win"] - chances)) - _PRIOR * (factors - unchanged)
        curvature = (terms.T * (weights * chances * (1 - chances))) @ terms
        step = np.linalg.solve(curvature + _PRIOR * np.eye(len(factors)), slope)
        factors += step / max(1.0, 2 * abs(step).max())
        if abs(step).max() < 1e-5:
            break
    factors = factors.round(3)  # so that machines agree, though their floats add up differently
    slopes = factors[players:].clip(_LEAST_SLOPE)
    return Calibration(offsets=factors[:players].tolist(), slopes=slopes.tolist())


def _stretches(ratings: Array) -> Array:
    """Return the features for a piecewise linear fit: a row for each rating, a column per segment.

    The segments lie between the `_KNOTS`. A column has the part of the rating's log odds that falls
    in its segment, so a row sums to the log odds.
    """
    log_odds = logit(np.clip(ratings, _CERTAIN, 1 - _CERTAIN))
    ranges = pairwise([-np.inf, *_KNOTS, np.inf])
    parts = [log_odds.clip(low, high) - np.clip(0, low, high) for low, high in ranges]
    return np.stack(parts, axis=-1)


# The self-play that a calibration is fitted to.
#
# High ratings are rare, so few games would test them. But they come late in a game. So from the
# first one on, the rest of the game is played several times, which is known as splitting.


_ENDINGS = 6
_HIGH = 2.0  # as a multiple of an equal share
_MANY_CHOICES = 40  # A turn with more legal moves takes longer, and counts as several.


class Outcome:
    """A move of self-play: its rating, and the share of the win that the mover went on to get."""

    seat: Int64
    rating: float
    win: float
    weight: float  # 0 where there is nothing to learn from


OUTCOME = dtype_of(Outcome)


@entry(int64, int64, int64, array_of(OUTCOME), WORKSPACE, nogil=True)
def play_itself(
    address: int, components: int, key: int, outcomes: Records[Outcome], workspace: Workspace
) -> None:
    """Let the net at `address` play itself until it has filled the zeroed array `outcomes`.

    A move's entry gets its rating and its mover's final share of the win, averaged over the endings
    that are played from there. Entries with weight 0 are to be ignored. `key` seeds the games. The
    moves of the last game get weight 0 if the array is full before that game ends.
    """
    net = net_at(address)
    stream = new_rating().stream
    opening = workspace.games[0]
    ending = workspace.games[1]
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
    """Let the net play `game`, appending each move to `outcomes`, and return the entries now used.

    `used` entries are taken already. A turn with very many legal moves takes several, as it is
    slow. Play stops before a move whose chance to win is rated `high` or more, or when the game
    ends or the array is full.
    """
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
