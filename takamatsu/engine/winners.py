"""Who won (rule 19): of one game in a kernel, or of many at once in NumPy."""

import numpy as np

from takamatsu.engine.jit.compiler import compiled, in_python, inlined
from takamatsu.engine.jit.instructions import components_at
from takamatsu.engine.layout import TIES, Array, GameState
from takamatsu.engine.turns import marker_points, score_of

_EARLIER_SEAT, _LATER_SEAT, _HIGHER_MARKER = map(
    TIES.index, ("earlier-seat", "later-seat", "higher-marker")
)
_LOWEST = -(1 << 62)


@inlined
def _sort_key(score: int, marker: int, seat: int, tie_break: int) -> int:
    """Return a number that orders seats by score, and then by the rule for ties."""
    key = score << 32
    if tie_break == _EARLIER_SEAT:
        return key - seat
    if tie_break == _LATER_SEAT:
        return key + seat
    if tie_break == _HIGHER_MARKER:
        return key + marker
    return key


@compiled
def winners_of(game: GameState) -> tuple[int, int]:
    """Return the seats that share the win, a bit for each, and their number."""
    components, best, winners, count = components_at(game.position.components), _LOWEST, 0, 0
    for seat in range(components.players):
        marker = marker_points(game.position, seat)
        key = _sort_key(score_of(game, seat), marker, seat, components.tie_break)
        if key > best:
            best, winners, count = key, 1 << seat, 1
        elif key == best:
            winners, count = winners | 1 << seat, count + 1
    return winners, count


def ranks_and_wins(
    scores: Array, markers: Array, ties: str, forfeited: Array | bool = False
) -> tuple[Array, Array]:
    """Return places (as 1, 1, 3) and shares of the win. Arrays are by seat, and then by game.

    Places go by score alone. A seat that forfeits is last and wins nothing.
    """
    standing = np.where(forfeited, np.iinfo(np.int32).min, scores)
    ranks = 1 + (standing[:, None] > standing[None]).sum(axis=0, dtype=np.int32)
    seats = np.arange(len(scores))[:, None] if scores.ndim == 2 else np.arange(len(scores))
    keys = in_python(_sort_key)(scores.astype(np.int64), markers, seats, TIES.index(ties))
    keys = np.where(forfeited, _LOWEST, keys)
    winners = (keys == keys.max(axis=0)) & (keys > _LOWEST)
    return ranks, winners / np.maximum(winners.sum(axis=0), 1)
