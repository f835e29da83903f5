"""Bradley-Terry ratings on the Elo scale, with intervals that take the deal as the unit."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, ndtri, stdtrit

from takamatsu.stats.intervals import shares
from takamatsu.stats.sums import Array, Tally
from takamatsu.stats.tallies import Field, meetings

AVERAGE = 1500.0
_ELO = 400 / math.log(10)


@dataclass(frozen=True)
class Ratings:
    """The entrants' ratings, with their covariance."""

    rating: Array
    covariance: Array  # scaled so that a square root is half the width of a 95% interval

    def half_width(self) -> Array:
        return np.sqrt(self.covariance.diagonal().clip(0))

    def tells_apart(self, first: Array, second: Array) -> Array:
        """Return whether the 95% interval of each pair's difference excludes 0."""
        own = self.covariance.diagonal()
        variance = own[first] + own[second] - 2 * self.covariance[first, second]
        return (self.rating[first] - self.rating[second]) ** 2 > variance.clip(1e-9)


def _prior(entrants: int) -> Array:
    """Return a prior of one drawn game per entrant, which keeps an unbeaten one's rating finite."""
    return (1 - np.eye(entrants)) / (2 * max(entrants - 1, 1))


def _laplacian(weights: Array) -> Array:
    return np.diag(weights.sum(axis=1)) - weights


def strengths(above: Array) -> Array:
    """Fit Bradley-Terry strengths, and return them as log-odds with mean 0.

    `above[i, j]` counts i's wins over j.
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


def rate(tally: Tally, field: Field, batches: Iterable[pd.DataFrame]) -> Ratings:
    """Fit ratings to the tally. Their covariance is the sandwich estimate, clustered by deal.

    That takes a second pass over the games, which `batches` provides.
    """
    count = len(field.labels)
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
        deal, pair, result = meetings(games, field)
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
