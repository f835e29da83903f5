"""From a net's rating of a move to the mover's chance: how often it wins when `neural` plays on.

A net learns to pick moves, and its ratings can be ten points off as chances. Nor does it know the
rule for ties. A calibration mends both. It is a logistic regression on fresh self-play under the
very rules in play, as in Platt scaling, with a term for each seat and a slope for each range of
ratings. It rises with the rating, so it keeps the order of a position's moves.
"""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
from scipy.special import expit, logit

from takamatsu.engine.layout import Array, scratch
from takamatsu.net.loaded import LoadedNet
from takamatsu.net.self_play import OUTCOME, play_itself
from takamatsu.schema import Model
from takamatsu.seeds import derive

_KNOTS = (-2.0, -0.5, 1.0)  # in log odds: ratings of 12, 38 and 73%
_LEAST_SLOPE = 0.1
_PRIOR = 300.0  # pulls toward no correction, about as hard as fifty games
_PARTS = 8  # of the self-play, whatever the number of threads
_CERTAIN = 1e-12


class Calibration(Model):
    """The log odds of a chance are its seat's offset, plus a broken line in those of the rating."""

    offsets: tuple[float, ...]
    slopes: tuple[float, ...]

    def chances(
        self, ratings: Array, seats: Array | int, is_counted: Array | bool = False
    ) -> Array:
        """Return the chances for these ratings by these seats.

        Where the best move ends the game, its rating `is_counted` from the cards, and the ratings
        of that position stay as they are.
        """
        log_odds = np.take(self.offsets, seats) + _stretches(ratings) @ self.slopes
        is_exact = is_counted | (ratings == 0) | (ratings == 1)
        return np.where(is_exact, ratings, expit(log_odds))


def calibrate(
    net: LoadedNet, components: int, players: int, moves: int, threads: int = 1
) -> Calibration:
    """Return a net's calibration for the rules at `components`, from so many moves of self-play."""

    def play(part: int) -> Array:
        outcomes = np.zeros(moves // _PARTS, OUTCOME)
        key = derive(0, "calibration", part)
        play_itself.call(net.address, components, key, outcomes, scratch.workspace)
        return outcomes[outcomes["weight"] > 0]

    _ = play_itself.call  # Compile it in this thread, which may be holding the compiler's lock.
    with ThreadPoolExecutor(threads) as pool:
        return fit(np.concatenate(list(pool.map(play, range(_PARTS)))), players)


def fit(outcomes: Array, players: int) -> Calibration:
    """Return the calibration of the most likelihood, by Newton's method."""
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
    """Split the log odds of each rating into the parts that lie between each two knots."""
    log_odds = logit(np.clip(ratings, _CERTAIN, 1 - _CERTAIN))
    ranges = pairwise([-np.inf, *_KNOTS, np.inf])
    parts = [log_odds.clip(low, high) - np.clip(0, low, high) for low, high in ranges]
    return np.stack(parts, axis=-1)
