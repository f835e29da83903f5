"""Searching for the fewest changes that make seats and colours fair."""

import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

import pandas as pd

from takamatsu.analysis.fairness import (
    TOPICS,
    Check,
    all_measures,
    check,
    count_intervals,
    distance_from_fair,
)
from takamatsu.analysis.sums import INTERVAL, Tally
from takamatsu.errors import InputError
from takamatsu.files import write_whole
from takamatsu.render import experiments as report
from takamatsu.render.progress import Progress
from takamatsu.rules.loading import as_toml, nested
from takamatsu.rules.ruleset import player_counts
from takamatsu.schema import dotted
from takamatsu.strategies.entrants import built_in
from takamatsu.study.experiment.design import Design, Setup
from takamatsu.study.experiment.lab import STAGES, Lab, Outcome, games_at, race
from takamatsu.study.experiment.repairs import Repair, Repairs, changes_in
from takamatsu.study.findings import place_names

_GAMES = 160_000
_TRIALS = 2_000
_GENERATION = 256
_PARENTS = 6
_COST_OF_A_CHANGE = 0.02  # in loss: enough to order repairs that are equally fair
_COST_OF_A_BROKEN_LIMIT = 100.0


class Rebalance:
    def __init__(self, design: Design) -> None:
        design.allow_only("rule", "the rules")
        self.design, self.file, self.repairs = design, design.file, Repairs(design)
        self.games, self.players = self.file.games or _GAMES, design.base.players
        self.tolerances = self.file.tolerance.model_dump()
        self.setups = [design.base]

    def run(self, lab: Lab, folder: Path) -> Outcome:
        best, tried = self._search(lab)
        changes = {dotted(key): value for key, value in self.repairs.changes(best).items()}
        ruleset = {"extends": self.design.extends(folder), "name": "rebalanced"}
        text = as_toml(ruleset | nested(self.file.set | changes))
        write_whole(folder / "rules.toml", text)
        results, rates = self._verify(lab, self._setup(best))
        after = results[(results.rules == "after") & (results.setting == results.setting[0])]
        kept = not self._excess(after.set_index("measure").estimate)
        fair = bool(kept and (after.verdict[after.verdict != ""] == "fair").all())
        return Outcome(
            list(report.rebalance_conclusion(results, changes_in(best), text, fair, kept, tried)),
            list(report.rebalance_evidence(results, rates, self.players, self.tolerances)),
            {"results": results, "win_rates": rates},
            {"fair": fair, "changes": changes, "candidates": tried},
        )

    def _setup(self, repair: Repair) -> Setup:
        return self.design.setup(self.repairs.changes(repair))

    def _search(self, lab: Lab) -> tuple[Repair, int]:
        """Breed from the best so far. Once one is fair, only smaller repairs are tried."""
        rng, trials = random.Random(lab.chosen.seed), self.file.trials or _TRIALS
        setups: dict[Repair, Setup | None] = {}
        finalists: list[tuple[float, Repair]] = []
        fair: set[Repair] = set()

        def untried(proposals: Iterable[Repair]) -> Iterator[Repair]:
            fewest = min(map(changes_in, fair), default=len(self.repairs.knobs) + 1)
            for repair in proposals:
                if repair not in setups and changes_in(repair) < fewest:
                    setups[repair] = None
                    with suppress(InputError):  # Values that are fine alone may clash.
                        setups[repair] = self._setup(repair)
                        yield repair

        def losses(repairs: Sequence[Repair], stage: int) -> list[float]:
            games = games_at(stage, self.games)
            cells = [
                lab.cell(setups[r] or self.design.base, games, self.file.keep) for r in repairs
            ]
            found = []
            for repair, tally in zip(repairs, lab.play(cells, with_bar=False)):
                excess = (
                    self._excess(all_measures(tally, self.players).estimate)
                    if self.file.keep
                    else 0
                )
                if stage == STAGES - 1 and not excess and self._is_fair(tally):
                    fair.add(repair)
                loss = distance_from_fair(tally, self.players, self.tolerances)
                found.append(
                    loss + _COST_OF_A_BROKEN_LIMIT * excess + _COST_OF_A_CHANGE * changes_in(repair)
                )
            return found

        tried, proposals = 0, self.repairs.simple()
        with Progress(trials, "candidates") as progress:
            while batch := list(islice(untried(proposals), min(_GENERATION, trials - tried))):
                finalists = sorted(finalists + race(batch, losses))
                tried += len(batch)
                progress.advance(len(batch))
                setups |= dict.fromkeys(batch)
                proposals = self._offspring(finalists, fair, rng)
        return min(finalists, key=lambda f: (changes_in(f[1]) if f[1] in fair else 10**6, f[0]))[
            1
        ], tried

    def _offspring(
        self, finalists: list[tuple[float, Repair]], fair: set[Repair], rng: random.Random
    ) -> Iterator[Repair]:
        fewest = min(map(changes_in, fair), default=len(self.repairs.knobs))
        parents = [repair for _, repair in finalists if changes_in(repair) <= fewest][:_PARENTS]
        for parent in sorted(fair):
            yield from self.repairs.smaller(parent)
        for _ in range(20 * _GENERATION):
            yield self.repairs.near(rng.choice(parents), rng)

    def _excess(self, figures: Mapping[str, float]) -> float:
        return sum(limits.excess(figures.get(name, 0.0)) for name, limits in self.file.keep.items())

    def _verdicts(self, tally: Tally, players: int) -> dict[str, Check]:
        alpha = 0.05 / count_intervals([tally])
        return {t: check(tally, t, players, self.tolerances[t], alpha) for t in TOPICS}

    def _is_fair(self, tally: Tally) -> bool:
        return all(
            result.verdict == "fair" for result in self._verdicts(tally, self.players).values()
        )

    def _verify(self, lab: Lab, repaired: Setup) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Before and after on fresh seeds: as searched, with other counts, with stronger play."""
        base, names = self.design.base, [*dict.fromkeys(["mean_rounds", *self.file.keep])]
        others = [n for n in player_counts([base.rules, repaired.rules]) if n != base.players]
        settings = [
            (base, 4 * self.games),
            *((replace(base, players=n), 2 * self.games) for n in others),
        ]
        if [entrant.target for entrant in base.entrants] != ["lookahead"]:
            settings.append(
                (replace(base, entrants=(built_in("lookahead"),)), max(1, self.games // 4))
            )
        sides = [
            (s, n, when, rules)
            for s, n in settings
            for when, rules in (("before", base.rules), ("after", repaired.rules))
        ]
        cells = [
            lab.cell(replace(s, rules=rules), n, names, fresh=True) for s, n, _, rules in sides
        ]
        results, rates = [], []
        for (setup, _, when, rules), tally in zip(sides, lab.play(cells)):
            setting = f"{setup.players} players, {' and '.join(e.label for e in setup.entrants)}"
            figures, verdicts = (
                all_measures(tally, setup.players),
                self._verdicts(tally, setup.players),
            )
            for name in figures.index.intersection([*(f"{t}_bias" for t in TOPICS), *names]):
                result = verdicts.get(name.removesuffix("_bias"))
                results.append(
                    [
                        setting,
                        when,
                        name,
                        *figures.loc[name],
                        result.verdict if result else "",
                        int(tally["games"]),
                    ]
                )
            for topic, result in verdicts.items():
                places = zip(place_names(topic, rules, result.rates.index), result.rates.to_numpy())
                rates += [[setting, when, topic, place, *row[:3]] for place, row in places]
        return (
            pd.DataFrame(
                results, columns=["setting", "rules", "measure", *INTERVAL, "verdict", "games"]
            ),
            pd.DataFrame(rates, columns=["setting", "rules", "topic", "name", *INTERVAL]),
        )
