"""Every combination of some values, with measures as the result."""

import json
import math
from itertools import chain, product
from pathlib import Path
from typing import Any

import pandas as pd

from takamatsu.errors import InputError
from takamatsu.schema import dotted
from takamatsu.stats.figures import all_measures
from takamatsu.stats.intervals import INTERVAL
from takamatsu.tools.experiment import sweep_page as report
from takamatsu.tools.experiment.design import Design, Setup
from takamatsu.tools.experiment.file import MAX_CELLS
from takamatsu.tools.experiment.lab import COUNTS, Lab, Outcome, Trial

_GAMES = 24_000
_DEFAULT_MEASURES = ("first_player_advantage", "mean_rounds")


def _as_cell(value: Any) -> Any:
    if isinstance(value, list | dict | bool):
        return json.dumps(value, ensure_ascii=False, default=str)
    return value


class Sweep:
    def __init__(self, design: Design) -> None:
        self.file = design.file
        axes = design.axes
        for axis in axes:
            if isinstance(axis.given, str):
                line = f'vary.{axis.key[0]} = "{axis.given}"'
                raise InputError(f"{design.path}: {line} is for rebalance. List what to try.")
        starts = {name: design.variant(name) for name in self.file.variants} or {"": design.base}
        if len(starts) * math.prod(len(axis.values) for axis in axes) > MAX_CELLS:
            raise InputError(
                f"{design.path}: vary makes over {MAX_CELLS:,} cells. Try fewer values."
            )
        varied = [dotted(axis.key) for axis in axes]
        self.keys = ["variant", *varied] if self.file.variants else varied
        self.points: list[list[Any]] = []
        self.setups: list[Setup] = []
        for name, values in product(starts, product(*(axis.values for axis in axes))):
            point = [*map(_as_cell, values)]
            self.points.append([name, *point] if self.file.variants else point)
            self.setups.append(design.setup({a.key: v for a, v in zip(axes, values)}, starts[name]))
        self.claims = design.claims
        claimed = [claim.measure for claim in self.claims.values()]
        self.measures = [*dict.fromkeys([*self.file.measures, *claimed] or _DEFAULT_MEASURES)]

    def _games(self, setup: Setup) -> int:
        games = self.file.games or _GAMES
        return games if setup.is_quick else min(games, self.file.strong_games or games)

    def run(self, lab: Lab, folder: Path) -> Outcome:
        rows = []
        verdicts: dict[str, list[list[Any]]] = {text: [] for text in self.claims}
        tallies = lab.measure([Trial(s, self._games(s), self.measures) for s in self.setups])
        for point, setup, tally in zip(self.points, self.setups, tallies):
            figures = all_measures(tally, setup.players, self.file.seconds_per_move)
            figures = figures.reindex(self.measures)
            counts = [int(tally[key]) for key in COUNTS]
            rows += [[*point, *row, *counts] for row in figures.itertuples()]
            for text, claim in self.claims.items():
                if claim.applies_to(setup.players, setup.style):
                    _, low, high = figures.loc[claim.measure]
                    verdicts[text].append([*point, text, claim.verdict(low, high)])
        results = pd.DataFrame(rows, columns=[*self.keys, "measure", *INTERVAL, *COUNTS])
        claims = pd.DataFrame(chain(*verdicts.values()), columns=[*self.keys, "claim", "verdict"])
        names = list(dict.fromkeys(e.label for setup in self.setups for e in setup.entrants))
        return Outcome(
            list(report.conclusion(results, list(self.claims), claims, self.keys, names)),
            list(report.evidence(results, self.keys)),
            {"results": results, **({"claims": claims} if verdicts else {})},
            tallies,
        )
