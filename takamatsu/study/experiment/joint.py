"""One repair for several numbers of players and several styles."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from takamatsu.analysis.fairness import all_measures
from takamatsu.render import experiments as report
from takamatsu.rules import Rules, changed
from takamatsu.schema import dotted
from takamatsu.study.experiment.design import Setup
from takamatsu.study.experiment.lab import Lab, Outcome, games_at
from takamatsu.study.experiment.rebalance import Rebalance
from takamatsu.study.experiment.repairs import Repair, changes_in
from takamatsu.study.experiment.search import Search
from takamatsu.study.head_starts import biases, fit_head_starts, games_for, is_quick

_GAMES, _TRIALS = 48_000, 1_000
_COST_OF_A_CHANGE = 0.0003  # of win rate
_FINALISTS = 4


class _JointSearch(Search):
    """Screens with the quick styles alone, and lets the strong ones choose among the best."""

    def best(self, trials: int) -> Repair:
        self.run(trials)
        finalists = [repair for _, repair in self.finalists[:_FINALISTS]]
        finalists = list(dict.fromkeys([*map(self._pruned, finalists), self.repairs.nothing]))
        losses = self._worst(finalists, self.design.setups, self.games)
        return finalists[int(np.argmin(losses))]

    @property
    def _screen(self) -> list[Setup]:
        return [*filter(is_quick, self.design.setups)] or self.design.setups

    def _pruned(self, repair: Repair) -> Repair:
        """Undo changes for as long as that makes it no worse."""
        while True:
            candidates = [
                repair,
                *(r for r in self.repairs.smaller(repair) if changes_in(r) < changes_in(repair)),
            ]
            candidates = [r for r in candidates if self.is_valid(r)]
            best = candidates[int(np.argmin(self._worst(candidates, self._screen, self.games)))]
            if best == repair:
                return repair
            repair = best

    def _losses(
        self, setups: dict[Repair, Setup], repairs: Sequence[Repair], stage: int
    ) -> list[float]:
        return self._worst(repairs, self._screen, games_at(stage, self.games))

    def _worst(self, repairs: Sequence[Repair], setups: Sequence[Setup], games: int) -> list[float]:
        """Return each repair's loss: near its worst bias, and far more if it breaks a limit."""
        file, losses = self.design.file, []
        cells = [
            self.lab.cell(
                self.design.setup(self.repairs.changes(repair), setup),
                games_for(setup, games),
                file.keep,
            )
            for repair in repairs
            for setup in setups
        ]
        tallies = iter(self.lab.play(cells, with_bar=False))
        for repair in repairs:
            own = [(next(tallies), setup.players) for setup in setups]
            bias = np.concatenate([biases(*played) for played in own])
            broken = (
                file.broken_limits(all_measures(*played).estimate) for played in own if file.keep
            )
            excess = sum(sum(limits.values()) for limits in broken)
            excess += sum(tally["forfeits"] / tally["games"] for tally, _ in own)
            losses.append(
                float((bias**4).sum() ** 0.25) + excess + _COST_OF_A_CHANGE * changes_in(repair)
            )
        return losses


class JointRebalance(Rebalance):
    def run(self, lab: Lab, folder: Path) -> Outcome:
        self.games, base = self.file.games or _GAMES, self.design.base.rules
        search = _JointSearch(lab, self.design, self.repairs, self.games)
        best = search.best(self.file.trials or _TRIALS)
        changes = {dotted(key): value for key, value in self.repairs.changes(best).items()}
        count = changes_in(best)
        if self.repairs.fits_head_starts:
            fitted = dict(self._head_starts(lab, changed(base, changes)))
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

    def _head_starts(self, lab: Lab, rules: Rules) -> Iterator[tuple[str, Any]]:
        for players in self.file.counts:
            setups = [replace(s, rules=rules) for s in self.setups if s.players == players]
            for key, value in fit_head_starts(lab, setups, self.games).changes().items():
                yield f"with.{players}.scoring.{key}", value

    def _settings(self, repaired: Rules) -> Iterator[tuple[Setup, int]]:
        return ((setup, games_for(setup, 4 * self.games)) for setup in self.setups)
