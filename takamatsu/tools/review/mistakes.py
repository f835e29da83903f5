"""Summaries of judged moves: a game's turning points, and each entrant's mean loss."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from takamatsu.stats.intervals import means
from takamatsu.stats.rows import Row
from takamatsu.stats.sums import sums
from takamatsu.stats.tables import renamed
from takamatsu.stats.tallies import numbers
from takamatsu.tools.review.result import Judgement

_TURNING_POINTS = 3
_LEAST_SWING = 0.12  # The playouts' own noise is about a third of that.
IN_THE_RACE = 0.5
"""A move counts toward the mean loss only if its seat could still keep this part of a fair share.

A seat that has lost already has nothing to lose, and would otherwise seem to play well.
"""


def turning_points(moves: Sequence[Judgement]) -> list[Row]:
    """Return the moves that shifted most chance, with the seat that gained most by each."""
    if not moves:
        return []
    after = np.array([move["chances"] for move in moves])
    # Nothing is known of the chances before the first move, so it counts as no change.
    before = np.vstack([after[:1], after[:-1]])
    change = after - before
    swings = change.max(axis=1)
    largest = np.argsort(-swings, kind="stable")[:_TURNING_POINTS]
    points = []
    for at in sorted(largest[swings[largest] >= _LEAST_SWING]):
        seat = int(change[at].argmax())
        points.append(
            {
                "move": moves[at]["move"],
                "seat": seat,
                "before": before[at, seat].item(),
                "after": after[at, seat].item(),
            }
        )
    return points


def mean_losses(moves: pd.DataFrame, labels: Sequence[str], players: int) -> pd.DataFrame:
    """Return each entrant's mean loss for a move, the lowest first, and its count of each label."""
    counted = moves[(moves.choices > 1) & (moves.best_chance >= IN_THE_RACE / players)]
    deal = pd.factorize(counted.deal)[0]
    scale = 1e4  # since `sums` rounds to sixtieths
    totals = sums(deal, numbers(counted.strategy, labels), len(labels), scale * counted.loss)
    figures = means(totals)
    table = (renamed(figures, "mean_loss") / scale).clip(lower=0).assign(moves=figures["count"])
    table.insert(0, "name", [labels[entrant] for entrant in table.index])
    for label, column in (
        ("inaccuracy", "inaccuracies"),
        ("mistake", "mistakes"),
        ("blunder", "blunders"),
    ):
        table[column] = [
            int((moves.label[moves.strategy == name] == label).sum()) for name in table.name
        ]
    return table.sort_values("mean_loss", ignore_index=True)
