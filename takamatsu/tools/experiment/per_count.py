"""The part of a repair that holds for one number of players only, under `[with.N]`."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from takamatsu.errors import InputError
from takamatsu.rules import Rules, changed
from takamatsu.schema import dotted
from takamatsu.stats.sums import Array
from takamatsu.tools.experiment.design import Setup
from takamatsu.tools.experiment.head_starts import (
    WORTH_A_CHANGE,
    fit_head_starts,
    measure_biases,
    near_worst,
)
from takamatsu.tools.experiment.lab import Lab
from takamatsu.tools.experiment.repairs import Knob

_FINALISTS = 3


def repair_count(
    lab: Lab, setups: Sequence[Setup], knobs: Sequence[Knob], games: int, weights: Sequence[float]
) -> dict[str, Any]:
    """Return head starts for these styles, and the value of one knob if that helps.

    Head starts move all styles alike. So a knob is judged by how far the styles still disagree.
    """
    scale = np.array(weights)[:, None]

    def disagreement(bias: Array) -> float:
        common = np.average(bias, axis=0, weights=weights)
        return near_worst(scale * (bias - 0.7 * common))  # Whole points cannot remove all of it.

    def fit(change: dict[str, Any], rules: Rules) -> tuple[float, dict[str, Any]]:
        fitted, loss = fit_head_starts(
            lab, [replace(s, rules=rules) for s in setups], games, weights
        )
        starts = {f"scoring.{key}": value for key, value in fitted.changes().items()}
        return loss + WORTH_A_CHANGE * len(change), change | starts

    rules = setups[0].rules.for_players(setups[0].players)
    turned = list(_turned(rules, setups[0].players, knobs))
    measured = measure_biases(lab, [other for _, other in turned], setups, games)
    best = [turned[place] for place in np.argsort([*map(disagreement, measured)])[:_FINALISTS]]
    fitted = [fit({}, rules), *(fit(change, other) for change, other in best)]
    return min(fitted, key=lambda pair: pair[0])[1]


def _turned(
    rules: Rules, players: int, knobs: Sequence[Knob]
) -> Iterator[tuple[dict[str, Any], Rules]]:
    """Yield each change of one key that can matter to so many players, with the changed rules."""
    for knob in knobs:
        first, *rest = knob.key
        is_for_others = (first == "two_players" and players != 2) or (
            first == "samurai" and rest not in ([], [str(players)])
        )
        if knob.home is None and first != "with" and not is_for_others:
            for change in ({dotted(knob.key): value} for value in knob.options):
                with suppress(InputError):  # The value may clash with the rest of the repair.
                    if (other := changed(rules, change)) != rules:
                        yield change, other
