"""Finding a repair of the rules, and proving it on games that the search never saw."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from takamatsu.arena.cells import Cell
from takamatsu.files import write_whole
from takamatsu.pages.words import place_names
from takamatsu.plugins.entrants import built_in
from takamatsu.rules import Rules, as_toml, player_counts
from takamatsu.rules.files import nested
from takamatsu.schema import dotted
from takamatsu.stats.fairness import all_measures, check_both
from takamatsu.stats.intervals import INTERVAL
from takamatsu.stats.sums import Tally
from takamatsu.tools.experiment import repair_page as report
from takamatsu.tools.experiment.design import Design, Setup
from takamatsu.tools.experiment.lab import COUNTS, Lab, Outcome
from takamatsu.tools.experiment.repairs import Repairs, changes_in
from takamatsu.tools.experiment.search import Search

log = logging.getLogger("takamatsu")

_GAMES = 160_000
_TRIALS = 2_000


class Rebalance:
    def __init__(self, design: Design) -> None:
        design.allow_only("rule", "the rules")
        self.design, self.file, self.repairs = design, design.file, Repairs(design)
        self.games, self.players = self.file.games or _GAMES, design.base.players
        self.tolerances = self.file.tolerance.model_dump()
        self.measures = [
            *dict.fromkeys(["mean_rounds", *self.file.keep, "seat_bias", "colour_bias"])
        ]
        self.setups = design.setups

    def run(self, lab: Lab, folder: Path) -> Outcome:
        search = Search(lab, self.design, self.repairs, self.games)
        best = search.run(self.file.trials or _TRIALS)
        by_key = self.repairs.changes(best)
        changes = {dotted(key): value for key, value in by_key.items()}
        text = self._save(folder, changes)

        cells = self._fresh_cells(lab, self.design.setup(by_key).rules)
        tallies = lab.play(list(cells.values()))
        results, rates = self._tables(cells, tallies)
        after = results[(results.rules == "after") & (results.setting == results.setting[0])]
        broken = list(self.file.broken_limits(after.set_index("measure").estimate.dropna()))
        fair = not broken and {*after.verdict} - {""} == {"fair"}
        count, tried = changes_in(best), search.tried
        return Outcome(
            list(report.rebalance_conclusion(results, count, text, fair, broken, tried)),
            list(report.rebalance_evidence(results, rates, self.players, self.tolerances)),
            {"results": results, "win_rates": rates},
            tallies,
            {"fair": fair, "changes": changes, "candidates": tried},
        )

    def _save(self, folder: Path, changes: Mapping[str, Any]) -> str:
        """Write the repaired ruleset, and return its text."""
        ruleset = {"extends": self.design.extends(folder), "name": "rebalanced"}
        text, path = as_toml(ruleset | nested({**self.file.set, **changes})), folder / "rules.toml"
        if not path.exists():
            write_whole(path, text)
        elif path.read_bytes() != text.encode():
            log.warning(
                "%s has been edited, and is left as it is. The report has the original.", path
            )
        return text

    def _settings(self, repaired: Rules) -> Iterator[tuple[Setup, int]]:
        """With their games: as searched, with other numbers of players, and with stronger play."""
        base = self.design.base
        yield base, 4 * self.games
        for players in player_counts([base.rules, repaired]):
            if players != base.players:
                yield replace(base, players=players), 2 * self.games
        if [entrant.target for entrant in base.entrants] != ["lookahead"]:
            yield replace(base, entrants=(built_in("lookahead"),)), max(1, self.games // 4)

    def _fresh_cells(self, lab: Lab, repaired: Rules) -> dict[tuple[str, str], Cell]:
        cells = {}
        for setup, games in self._settings(repaired):
            setting = f"{setup.players} players, {setup.style}"
            for when, version in (("before", setup), ("after", replace(setup, rules=repaired))):
                cells[setting, when] = lab.cell(version, games, self.measures, fresh=True)
        return cells

    def _tables(
        self, cells: Mapping[tuple[str, str], Cell], tallies: Sequence[Tally]
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The measures, and the win rates of seats and colours, before and after."""
        results, rates = [], []
        for (where, cell), tally in zip(cells.items(), tallies):
            players, colours = cell.match.schedule.players, cell.match.rules.colours
            checks = check_both(tally, players, self.tolerances)
            verdicts = {f"{topic}_bias": check.verdict for topic, check in checks.items()}
            counts = [int(tally[key]) for key in COUNTS]
            for name, *figure in all_measures(tally, players).reindex(self.measures).itertuples():
                results.append([*where, name, *figure, verdicts.get(name, ""), *counts])
            for topic, check in checks.items():
                places = place_names(topic, colours, check.rates.index)
                rows = zip(places, check.rates[INTERVAL].to_numpy())
                rates += [[*where, topic, place, *row] for place, row in rows]
        keys = ["setting", "rules"]
        return (
            pd.DataFrame(results, columns=[*keys, "measure", *INTERVAL, "verdict", *COUNTS]),
            pd.DataFrame(rates, columns=[*keys, "topic", "name", *INTERVAL]),
        )
