"""One repair for several numbers of players and several styles."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from takamatsu.rules import Rules, changed
from takamatsu.schema import dotted
from takamatsu.stats.fairness import all_measures
from takamatsu.stats.sums import Tally
from takamatsu.tools.experiment import repair_page as report
from takamatsu.tools.experiment.design import Setup
from takamatsu.tools.experiment.head_starts import biases, games_for, is_quick, near_worst
from takamatsu.tools.experiment.lab import STAGES, Lab, Outcome, games_at
from takamatsu.tools.experiment.per_count import repair_count
from takamatsu.tools.experiment.rebalance import Rebalance
from takamatsu.tools.experiment.repairs import Repair, changes_in
from takamatsu.tools.experiment.search import Search

log = logging.getLogger("takamatsu")

Tallied = list[tuple[Setup, Tally]]

_GAMES, _TRIALS = 48_000, 1_000
_COST_OF_A_CHANGE = 0.0003  # of win rate
_LEAST_BIAS = 0.01  # A style that starts fairer than this counts as if it started here.


class _JointSearch(Search):
    """Screens with the quick styles alone. All styles play the last stage of each race."""

    generation = 96

    @cached_property
    def weights(self) -> dict[str, float]:
        """By style. A bias counts as a share of the worst that the style began with.

        Otherwise the style with the largest bias would be mended at the cost of the others.
        """
        worst: dict[str, float] = defaultdict(lambda: _LEAST_BIAS)
        for setup, tally in self._play([self.repairs.nothing], self.games, everyone=True)[0]:
            worst[setup.style] = max(worst[setup.style], *abs(biases(tally, setup.players)))
        return {style: min(worst.values()) / bias for style, bias in worst.items()}

    def best(self, trials: int) -> Repair:
        found = self.run(trials)
        finalists = list(dict.fromkeys([self._pruned(found), found, self.repairs.nothing]))
        return finalists[int(np.argmin(self._losses(finalists, STAGES - 1)))]

    def _pruned(self, repair: Repair) -> Repair:
        """Undo changes for as long as that makes it no worse for the quick styles."""
        while True:
            smaller = (
                r for r in self.repairs.smaller(repair) if changes_in(r) < changes_in(repair)
            )
            candidates = [repair, *filter(self.setups, smaller)]
            played = self._play(candidates, self.games, everyone=False)
            best = candidates[int(np.argmin([*map(self._loss, candidates, played)]))]
            if best == repair:
                return repair
            repair = best

    def _losses(self, repairs: Sequence[Repair], stage: int) -> list[float]:
        played = self._play(repairs, games_at(stage, self.games), everyone=stage == STAGES - 1)
        return [*map(self._loss, repairs, played)]

    def _play(self, repairs: Sequence[Repair], games: int, everyone: bool) -> list[Tallied]:
        everyone |= not any(map(is_quick, self.design.setups))
        playing = [
            [s for s in self.setups(repair) if everyone or is_quick(s)] for repair in repairs
        ]
        keep = self.design.file.keep
        cells = [self.lab.cell(s, games_for(s, games), keep) for setups in playing for s in setups]
        tallies = iter(self.lab.play(cells, with_bar=False))
        return [[(setup, next(tallies)) for setup in setups] for setups in playing]

    def _loss(self, repair: Repair, played: Tallied) -> float:
        """Near the worst bias, and far more if the repair breaks a limit."""
        file, excess = self.design.file, 0.0
        for setup, tally in played:
            excess += tally["forfeits"] / tally["games"]
            if file.keep:
                excess += sum(
                    file.broken_limits(all_measures(tally, setup.players).estimate).values()
                )
        bias = np.concatenate([self.weights[s.style] * biases(t, s.players) for s, t in played])
        return near_worst(bias) + excess + _COST_OF_A_CHANGE * changes_in(repair)


class JointRebalance(Rebalance):
    def run(self, lab: Lab, folder: Path) -> Outcome:
        self.games, base = self.file.games or _GAMES, self.design.base.rules
        search = _JointSearch(lab, self.design, self.repairs, self.games)
        if self.repairs.fits_head_starts:
            log.info("Searching first. Fitting head starts follows, and may take longer than that.")
        best = search.best(self.file.trials or _TRIALS)
        changes = {dotted(key): value for key, value in self.repairs.changes(best).items()}
        count = changes_in(best)
        if self.repairs.fits_head_starts:
            fitted = dict(self._by_count(lab, changed(base, changes), search.weights))
            changes, count = changes | fitted, count + len(fitted)
        text, cells = self._save(folder, changes), self._fresh_cells(lab, changed(base, changes))
        tallies = lab.play(list(cells.values()))
        results, rates = self._tables(cells, tallies)
        after = results[results.rules == "after"]
        figures = (
            rows.set_index("measure").estimate.dropna() for _, rows in after.groupby("setting")
        )
        broken = list({name: 0 for some in figures for name in self.file.broken_limits(some)})
        fair = not broken and {*after.verdict} - {""} == {"fair"}
        first = results[results.setting == results.setting[0]]
        return Outcome(
            list(report.joint_conclusion(results, count, text, broken)),
            list(report.rebalance_evidence(first, rates, self.players, self.tolerances)),
            {"results": results, "win_rates": rates},
            tallies,
            {"fair": fair, "changes": changes, "candidates": search.tried},
        )

    def _by_count(
        self, lab: Lab, rules: Rules, weights: Mapping[str, float]
    ) -> Iterator[tuple[str, Any]]:
        for players in self.file.counts:
            log.info("Fitting the rules for %s players.", players)
            setups = [replace(s, rules=rules) for s in self.setups if s.players == players]
            by_style = [weights[setup.style] for setup in setups]
            found = repair_count(lab, setups, self.repairs.knobs, self.games, by_style)
            yield from ((f"with.{players}.{key}", value) for key, value in found.items())

    def _settings(self, repaired: Rules) -> Iterator[tuple[Setup, int]]:
        return ((setup, games_for(setup, 4 * self.games)) for setup in self.setups)
