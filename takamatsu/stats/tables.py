"""This module builds a run's ratings, standings and match-ups from the sums of its games.

The ratings are Bradley-Terry's on the Elo scale. Their intervals allow for the correlation among
games of one deal, which share a shuffle of the cards and turn order.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd
from scipy.special import expit, ndtri, stdtrit

from takamatsu.columns import CAUSES
from takamatsu.stats.intervals import correlation_of, difference, discounted, means, shares
from takamatsu.stats.sums import COUNT, DEALS, Array, Tally
from takamatsu.stats.tallies import MatchInfo, meetings

AVERAGE = 1500.0
_ELO = 400 / math.log(10)

_MOST_CYCLES = 10
_RISK_OF_NAMING = 0.025
"""The accepted chance of reporting a cycle, or an order effect, that is only luck."""


@dataclass(frozen=True)
class Ratings:
    """The entrants' ratings on the Elo scale, with a covariance matrix for their intervals."""

    rating: Array
    covariance: Array  # scaled so that a square root is half the width of a 95% interval

    def half_width(self) -> Array:
        return np.sqrt(self.covariance.diagonal().clip(0))

    def tells_apart(self, first: Array, second: Array) -> Array:
        """Return whether the ratings of entrants `first[i]` and `second[i]` differ significantly.

        That is, whether the 95% interval of their difference excludes 0.
        """
        own = self.covariance.diagonal()
        variance = own[first] + own[second] - 2 * self.covariance[first, second]
        return (self.rating[first] - self.rating[second]) ** 2 > variance.clip(1e-9)


def _prior(entrants: int) -> Array:
    """Return a matrix of made-up wins between entrants, worth one drawn game for each entrant.

    Adding it to the real wins keeps an unbeaten entrant's rating finite.
    """
    return (1 - np.eye(entrants)) / (2 * max(entrants - 1, 1))


def _laplacian(weights: Array) -> Array:
    return np.diag(weights.sum(axis=1)) - weights


def strengths(above: Array) -> Array:
    """Fit Bradley-Terry strengths, and return them as log-odds with mean 0.

    `above[i, j]` counts i's wins over j. One made-up draw for each entrant is added (`_prior`).
    """
    above = above + _prior(len(above))
    met = above + above.T
    strength = np.zeros(len(above))
    for _ in range(200):  # Newton's method, with steps short enough to be safe.
        chance = expit(strength[:, None] - strength)
        curvature = _laplacian(met * chance * chance.T) + 1 / len(above)
        step = np.linalg.solve(curvature, (above - met * chance).sum(axis=1))
        strength += step / max(1.0, abs(step).max())
        if abs(step).max() < 1e-10:
            break
    return strength - strength.mean()


def rate(tally: Tally, info: MatchInfo, batches: Iterable[pd.DataFrame]) -> Ratings:
    """Return the entrants' Elo-scale ratings, fitted to how often each finished above each other.

    Their covariance is the sandwich estimate, clustered by deal. That takes a second pass over the
    games that `tally` sums, whose rows `batches` provides. The covariance is then scaled, so that
    the square root of a variance is half the width of a 95% interval.
    """
    count = len(info.labels)
    deals = tally["deals"]
    if count == 1:
        return Ratings(np.array([AVERAGE]), np.zeros((1, 1)))
    pairs = shares(tally["above"])
    above = np.zeros((count, count))
    above.flat[pairs.index.to_numpy()] = (pairs.estimate * pairs["count"]).to_numpy()
    strength = strengths(above)
    prior = _prior(count)
    chance = expit(strength[:, None] - strength)
    information = _laplacian((above + above.T + 2 * prior) * chance * chance.T)
    scatter = np.zeros((count, count))
    for games in batches:
        deal, pair, result = meetings(games, info)
        if len(deal):
            key = (deal - deal[0]) * count + pair // count
            size = (deal[-1] - deal[0] + 1) * count
            residuals = np.bincount(key, result - chance.flat[pair], size).reshape(-1, count)
            scatter += residuals.T @ residuals
    quantile = stdtrit(deals - 1, 0.975) if deals > 1 else ndtri(0.975)
    if deals > 1:
        scatter *= deals / (deals - 1)
    else:  # One deal says nothing of scatter, so it counts as a single meeting of each pair.
        scatter = _laplacian((above + above.T) ** 2 * chance * chance.T)
    inverse = np.linalg.pinv(information, hermitian=True)
    covariance = inverse @ (scatter + _laplacian(prior) / 2) @ inverse
    return Ratings((AVERAGE + _ELO * strength).round(6), covariance * (_ELO * quantile) ** 2)


def renamed(figures: pd.DataFrame, estimate: str, prefix: str = "") -> pd.DataFrame:
    """Return the columns estimate, low and high of `figures` under new names.

    For example, `renamed(figures, "mean_score", "score_")` has mean_score, score_low and
    score_high.
    """
    names = {"estimate": estimate, "low": f"{prefix}low", "high": f"{prefix}high"}
    return figures[list(names)].rename(columns=names)


def _results(key: str, names: Array, wins: Array, scores: Array) -> pd.DataFrame:
    table = renamed(shares(wins), "win_rate").join(renamed(means(scores), "mean_score", "score_"))
    table.insert(0, key, np.array(names, dtype=object if key != "seat" else int)[table.index])
    return table


def standings(tally: Tally, info: MatchInfo, ratings: Ratings) -> pd.DataFrame:
    table = _results("name", info.labels, tally["wins"], tally["scores"])
    won = shares(tally["games won"])
    # An entrant wins a game at most once, however many seats it holds there.
    games_per_seat = won["count"] / tally["wins"][COUNT, won.index]
    table["low"] = np.minimum(won.low * games_per_seat, table.win_rate)
    table["high"] = np.maximum(won.high * games_per_seat, table.win_rate)
    table = table.join(renamed(won, "game_share", "game_share_")).assign(games=won["count"])
    if len(info.labels) == 1 and not tally["forfeits"]:  # Then these are facts, not estimates.
        table["low"] = table["high"] = table.win_rate
        table["game_share_low"] = table["game_share_high"] = table.game_share
    rating = ratings.rating[table.index]
    half = ratings.half_width()[table.index].round(6)
    table = table.assign(rating=rating, rating_low=rating - half, rating_high=rating + half)
    table = table.sort_values(["rating", "win_rate", "name"], ascending=[False, False, True])
    order = table.index.to_numpy()
    tied = order[:-1][~ratings.tells_apart(order[:-1], order[1:])]
    table["tied_with_next"] = table.index.isin(tied)
    return table.reset_index(drop=True)


def seats(tally: Tally, info: MatchInfo) -> pd.DataFrame:
    table = _results("seat", range(info.players), tally["seat wins"], tally["seat scores"])
    return table.reset_index(drop=True)


def colours(tally: Tally, info: MatchInfo) -> pd.DataFrame:
    table = _results("colour", info.rules.colours, tally["colour wins"], tally["colour scores"])
    return table.reset_index(drop=True)


def _of_pairs(table: pd.DataFrame, info: MatchInfo, other: str) -> pd.DataFrame:
    """Replace a table's index of pairs of entrants by two columns with their labels, and return it.

    The index is `first * entrants + second`. The first's label goes in the column "name", and the
    second's in the column that `other` names.
    """
    first, second = np.divmod(table.index.to_numpy(), len(info.labels))
    labels = np.array(info.labels, dtype=object)
    table.insert(0, "name", labels[first])
    table.insert(1, other, labels[second])
    return table.reset_index(drop=True)


def matchups(tally: Tally, info: MatchInfo) -> pd.DataFrame:
    """Return, by entrant and opponent, the share of meetings in which the entrant came higher.

    A tie counts half.
    """
    above = shares(tally["above"])
    return _of_pairs(renamed(above, "above").assign(meetings=above["count"]), info, "opponent")


def order_effects(tally: Tally, info: MatchInfo) -> pd.DataFrame:
    """Return a row for each entrant and opponent, on what moving just after that opponent does.

    `win_rate` is the entrant's when it sits just after the opponent. `effect` is that minus its win
    rate in the other seats at the opponent's tables. `win_rate` has a 95% interval. That of
    `effect` has a higher level, which allows for the number of rows.
    """
    after = tally["wins after"]
    apart = tally["wins apart"]
    rates = shares(after)
    alpha = _RISK_OF_NAMING / max(1, len(rates))
    correlation = correlation_of(after, apart, tally["wins after and apart"])
    correlation = discounted(correlation, np.minimum(after[DEALS], apart[DEALS]))
    effect = difference(shares(after, alpha), shares(apart, alpha), correlation)
    table = renamed(rates, "win_rate").join(renamed(effect, "effect", "effect_"), how="inner")
    return _of_pairs(table, info, "after")


def forfeits(tally: Tally, info: MatchInfo) -> pd.DataFrame:
    rows = [
        (label, cause, int(seats))
        for entrant, label in enumerate(info.labels)
        for cause in CAUSES
        if (seats := tally[f"forfeits by {cause}"][entrant])
    ]
    return pd.DataFrame(rows, columns=["name", "cause", "seats"])


def cycles(tally: Tally, info: MatchInfo) -> list[list[str]]:
    """Return up to ten of the shortest cycles such as "A beats B beats C beats A", as labels.

    Each step must be statistically significant.
    """
    above = shares(tally["above"], _RISK_OF_NAMING / max(1, len(shares(tally["above"])) / 2))
    sure = _of_pairs(above[above.low > 0.5].copy(), info, "opponent")
    while len(onward := sure[sure.opponent.isin(sure.name)]) < len(sure):
        sure = onward  # No cycle passes through an entrant that is above no one.
    if sure.empty:
        return []
    import networkx

    graph = networkx.DiGraph(sorted(zip(sure.name, sure.opponent)))
    searches = (networkx.simple_cycles(graph, length) for length in range(3, len(graph) + 1))
    rings = next(filter(None, (list(islice(search, _MOST_CYCLES)) for search in searches)))
    return sorted(map(_from_first_name, rings))


def _from_first_name(ring: list[str]) -> list[str]:
    """Rotate a cycle so that it begins with the name that sorts first."""
    start = ring.index(min(ring))
    return ring[start:] + ring[:start]


def thinking(tally: Tally, labels: Sequence[str]) -> pd.DataFrame:
    """Return a row for each entrant that was timed: its seconds, moves and seconds per move."""
    none = np.zeros(len(labels))
    table = pd.DataFrame(
        {"name": labels, "seconds": tally.get("seconds", none), "moves": tally.get("moves", none)}
    )
    table = table[(table.moves > 0) & (table.seconds > 0)].reset_index(drop=True)
    return table.assign(
        moves=np.ceil(table.moves).astype(int), seconds_per_move=table.seconds / table.moves
    )
