"""Whether a seat's or a colour's wins in a few games are more than luck."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

RISK = 0.05
"""How often a fair game is to be called unfair, over all its seats and colours together."""

_POWER = 0.8
_NEGLIGIBLE = 1e-14


def p_value(wins: float, winners: Sequence[int], players: int) -> float:
    """Return how often luck leaves a player's wins at least this far from an equal share.

    `winners` says how many shared the win in each game. In a fair game with `k` of them, a player
    gets `1/k` with a chance of `k/players`. Without ties, this is the exact binomial test.
    """
    from scipy.signal import convolve  # These two take a second to import.
    from scipy.stats import binom

    parts = math.lcm(*set(winners))  # of a win
    chances = np.ones(1)
    least = 0  # the parts that `chances[0]` stands for
    for sharing, games in Counter(winners).items():
        step = parts // sharing
        of_wins = binom.pmf(np.arange(games + 1), games, sharing / players)
        first, last = np.flatnonzero(of_wins > _NEGLIGIBLE)[[0, -1]]
        of_parts = np.zeros((last - first) * step + 1)
        of_parts[::step] = of_wins[first : last + 1]
        chances = convolve(chances, of_parts)
        least += first * step
    share = len(winners) / players
    distances = abs((least + np.arange(len(chances))) / parts - share)
    return float(np.clip(chances[distances >= abs(wins - share) - 1e-9].sum(), 0, 1))


def games_to_show(rate: float, players: int, risk: float) -> int:
    """Return in how many games a true win rate is told from an equal share, four times in five.

    This is the normal approximation, with Fleiss's correction for continuity.
    """
    share = 1 / players
    bias = abs(rate - share)
    if_fair = ndtri(1 - risk / 2) * math.sqrt(share * (1 - share))
    if_true = ndtri(_POWER) * math.sqrt(rate * (1 - rate))
    return math.ceil(((if_fair + if_true) / bias) ** 2 + 1 / bias)
