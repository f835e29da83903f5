"""Who won: rules 18 and 19, for many games at once. Arrays are by seat, then by game."""

import numpy as np

from takamatsu.engine.layout import Array

_LAST = np.iinfo(np.int32).min


def ranks_and_wins(
    scores: Array, markers: Array, ties: str, forfeited: Array | bool = False
) -> tuple[Array, Array]:
    """Places as 1, 1, 3, and shares of the win. A seat that forfeits is last and wins nothing."""
    standing = np.where(forfeited, _LAST, scores)
    ranks = 1 + (standing[:, None] > standing[None]).sum(axis=0, dtype=np.int32)
    winners = (ranks == 1) & (standing > _LAST)
    if ties == "earlier-seat":
        winners &= winners.cumsum(axis=0) == 1
    elif ties == "higher-marker":
        winners &= markers == np.where(winners, markers, _LAST).max(axis=0)
    elif ties == "later-seat":
        winners &= winners[::-1].cumsum(axis=0)[::-1] == 1
    return ranks, winners / np.maximum(winners.sum(axis=0), 1)
