"""What judged moves add up to: where a game turned, and who loses most."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from takamatsu.stats.intervals import means
from takamatsu.stats.rows import Row
from takamatsu.stats.sums import sums
from takamatsu.stats.tables import renamed
from takamatsu.stats.tallies import numbers
from takamatsu.tools.review.result import Judgement

_TURNING_POINTS, _LEAST_SWING = 3, 0.12  # The playouts' own noise is about a third of that.
IN_THE_RACE = 0.5
"""A move counts toward the mean loss only if its seat could still keep this part of a fair share.

A seat that has lost already has nothing to lose, and would otherwise seem to play well.
"""


def turning_points(moves: Sequence[Judgement]) -> list[Row]:
    """Return the moves that shifted most chance, with the seat that gained most by each."""
    if not moves:
        return []
    after = np.array([move["chances"] for move in moves])
    before = np.vstack([np.full(after.shape[1], 1 / after.shape[1]), after[:-1]])
    change = (after - before)[1:]  # Nothing is known of the chances before the first move.
    largest = np.argsort(-change.max(axis=1), kind="stable")[:_TURNING_POINTS] + 1
    return [
        {
            "move": moves[at]["move"],
            "seat": seat,
            "before": before[at, seat].item(),
            "after": after[at, seat].item(),
        }
        for at in sorted(largest.tolist())
        if change[at - 1, seat := int(change[at - 1].argmax())] >= _LEAST_SWING
    ]


def mean_losses(moves: pd.DataFrame, labels: Sequence[str], players: int) -> pd.DataFrame:
    """Return each entrant's mean loss for a move, the lowest first, and its count of each label."""
    counted = moves[(moves.choices > 1) & (moves.best_chance >= IN_THE_RACE / players)]
    deal, scale = pd.factorize(counted.deal)[0], 1e4  # `sums` rounds to sixtieths.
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
