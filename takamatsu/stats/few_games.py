"""Statistical tests for small samples: do games resemble a bot's, and are wins more than luck?

For the first, each measure of a game becomes a normal score (z-score), from its rank among all the
bots' games. The sample's total is then compared with one bot's mean and covariance by its
Mahalanobis distance. Games are only compared within a *table*, which is one turn order of colours,
since that affects the measures too.
"""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtri

from takamatsu.stats.sums import Array

LIKENESS_RISK = 0.02
"""How often games that do come from a style are to be called unlike it."""

_LEAST_VARIANCE = 1e-3  # of a normal score, for measures that the rules fix

LUCK_RISK = 0.05
"""How often a fair game is to be called unfair, over all its seats and colours together."""

_POWER = 0.8
_NEGLIGIBLE = 1e-14


def likeness(games: pd.DataFrame, bots: pd.DataFrame, measures: Sequence[str]) -> pd.DataFrame:
    """Test how much `games` resemble each bot's games. Return a row for each bot, closest first.

    Both frames have a row for each game, with `table` (its turn order of colours) and the
    `measures`, which `games` may lack in some rows. In `bots`, `style` names the bot. In the
    result, `p_value` is how often the bot's own games are as unusual, and each measure says by how
    many standard errors `games` lie above the bot's. A bot with under two games at one of the
    tables has no row.
    """
    measures = [name for name in measures if games[name].notna().any()]
    bots = bots[bots.table.isin(games.table)]
    scale = np.sort(bots[measures].to_numpy(float), axis=0)
    seen = _by_table(games, measures, scale)
    rows = {}
    for style, its_games in bots.groupby("style", sort=False):
        expected = _by_table(its_games, measures, scale)
        if all(len(expected.get(table, ())) > 1 for table in seen):
            rows[style] = _compare([(seen[table], expected[table]) for table in seen])
    columns = ["log_likelihood", "p_value", *measures]
    table = pd.DataFrame.from_dict(rows, orient="index", columns=columns)
    return table.sort_values("log_likelihood", ascending=False, kind="stable")


def _by_table(games: pd.DataFrame, measures: list[str], scale: Array) -> dict[object, Array]:
    """Convert the games' measures to z-scores by rank, and group them by the column `table`.

    `scale` has the sorted reference values, a column for each measure. Each array of the result has
    a row for each game and a column for each measure.
    """
    values = games[measures].to_numpy(float)
    scores = np.empty_like(values)
    for column, known in enumerate(scale.T):
        below = np.searchsorted(known, values[:, column], "left")
        not_above = np.searchsorted(known, values[:, column], "right")
        scores[:, column] = ndtri((below + not_above + 1) / (2 * len(known) + 2))
    scores[np.isnan(values)] = np.nan
    return {table: scores[rows] for table, rows in games.groupby("table").indices.items()}


def _compare(tables: Sequence[tuple[Array, Array]]) -> list[float]:
    """Compare observed games with one bot's. Return `[log-likelihood, p-value, *differences]`.

    `tables` has a pair of arrays for each turn order: the z-scores of the observed games and of the
    bot's, by game and measure. There is a difference for each measure, in standard errors.
    """
    size = tables[0][0].shape[1]
    excess = np.zeros(size)
    covariance = np.zeros((size, size))
    for seen, expected in tables:
        is_known = (~np.isnan(seen)).astype(float)
        counts = is_known.sum(axis=0)
        excess += np.nansum(seen - expected.mean(axis=0), axis=0)
        of_one_game = np.cov(expected, rowvar=False) + _LEAST_VARIANCE * np.eye(size)
        # The second term is the doubt about the style's own mean.
        covariance += of_one_game * (
            is_known.T @ is_known + np.outer(counts, counts) / len(expected)
        )
    distance = excess @ np.linalg.solve(covariance, excess)
    log_likelihood = -(distance + np.linalg.slogdet(covariance).logabsdet) / 2
    return [log_likelihood, chdtrc(size, distance), *excess / np.sqrt(covariance.diagonal())]


def luck_p_value(wins: float, winners: Sequence[int], players: int) -> float:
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
    """Return how many games it takes to detect that a win `rate` differs from `1 / players`.

    The test has the significance level `risk` and a power of 80%. This is the normal approximation,
    with Fleiss's correction for continuity.
    """
    share = 1 / players
    bias = abs(rate - share)
    if_fair = ndtri(1 - risk / 2) * math.sqrt(share * (1 - share))
    if_true = ndtri(_POWER) * math.sqrt(rate * (1 - rate))
    return math.ceil(((if_fair + if_true) / bias) ** 2 + 1 / bias)
