"""What judged moves add up to: why one was bad, where a game turned, and who loses most."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from takamatsu.stats.intervals import means
from takamatsu.stats.rows import Row
from takamatsu.stats.sums import sums
from takamatsu.stats.tables import renamed
from takamatsu.stats.tallies import numbers
from takamatsu.tools.review.result import Judgement, Ply

_CLEAR = 2.0  # points by which two lines must differ, for that to be given as the reason
_TURNING_POINTS, _LEAST_SWING = 3, 0.05
IN_THE_RACE = 0.5
"""A move counts toward the mean loss only if its seat could still keep this part of a fair share.

A seat that has lost already has nothing to lose, and would otherwise seem to play well.
"""


@dataclass(frozen=True)
class Difference:
    """What sets the line after the played move apart from that after the best one."""

    kind: str
    ply: Ply | None = None  # of the played line; or for the kinds that miss something, of the best


def _kind(ply: Ply, is_first: bool) -> str:
    """What this ply does to the seat that is reviewed: a harm, or a chance that can be missed."""
    if ply["is_own"] and ply["points"] < 0:
        return "takes a bad card" if ply["by_self"] else "is forced onto a bad card"
    if ply["is_own"]:
        return "misses points" if is_first else "misses a set-up"
    if ply["points"] < 0:
        return "misses a bad card for a rival"
    return "hands over points" if is_first else "lets a rival score"


def compare_lines(judgement: Judgement) -> Difference:
    """Find the largest thing that happens in one line and not in the other."""
    lines = judgement["line"], judgement["best_line"]
    trigger, other = (next((ply for ply in line if ply["triggers"]), None) for line in lines)
    if trigger and not other:
        return Difference(
            "ends the game too soon" if trigger["is_own"] else "lets a rival end the game", trigger
        )
    if other and other["is_own"] and not trigger:
        return Difference("misses the end", other)
    gained = Counter[str | None]()  # by colour: in the played line, less in the best
    for sign, line in zip((1, -1), lines):
        for ply in line:
            gained[ply["scorer"]] += sign * ply["points"]  # type: ignore[assignment]
    found = []
    for sign, line in zip((1, -1), lines):
        for place, ply in enumerate(line):
            harms = (ply["points"] < 0) == ply["is_own"]
            # It counts only as far as the other line does not make up for it.
            size = min(abs(ply["points"]), sign * np.sign(ply["points"]) * gained[ply["scorer"]])
            if ply["scorer"] and harms == (sign > 0) and size >= _CLEAR:
                found.append((size, -place, Difference(_kind(ply, place == 0), ply)))
    return (
        max(found, key=lambda item: item[:2])[2] if found else Difference("leaves a worse position")
    )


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
