"""Finding a repair of the rules, and proving it on games that the search never saw."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd

from takamatsu.analysis.fairness import all_measures, check_both
from takamatsu.analysis.sums import INTERVAL
from takamatsu.files import write_whole
from takamatsu.render import experiments as report
from takamatsu.render.words import place_names
from takamatsu.rules import Rules, as_toml, player_counts
from takamatsu.rules.loading import nested
from takamatsu.schema import dotted
from takamatsu.strategies.entrants import built_in
from takamatsu.study.experiment.design import Design, Setup
from takamatsu.study.experiment.lab import Lab, Outcome
from takamatsu.study.experiment.repairs import Repairs, changes_in
from takamatsu.study.experiment.search import Search

_GAMES = 160_000
_TRIALS = 2_000


class Rebalance:
    def __init__(self, design: Design) -> None:
        design.allow_only("rule", "the rules")
        self.design, self.file, self.repairs = design, design.file, Repairs(design)
        self.games, self.players = self.file.games or _GAMES, design.base.players
        self.tolerances = self.file.tolerance.model_dump()
        self.setups = [design.base]

    def run(self, lab: Lab, folder: Path) -> Outcome:
        search = Search(lab, self.design, self.repairs, self.games)
        best = search.run(self.file.trials or _TRIALS)
        changes = {dotted(key): value for key, value in self.repairs.changes(best).items()}
        ruleset = {"extends": self.design.extends(folder), "name": "rebalanced"}
        text = as_toml(ruleset | nested(self.file.set | changes))
        write_whole(folder / "rules.toml", text)

        results, rates = self._verify(lab, self.design.setup(self.repairs.changes(best)).rules)
        after = results[(results.rules == "after") & (results.setting == results.setting[0])]
        kept = not self.file.excess(after.set_index("measure").estimate)
        fair = bool(kept and (after.verdict[after.verdict != ""] == "fair").all())
        count, tried = changes_in(best), search.tried
        return Outcome(
            list(report.rebalance_conclusion(results, count, text, fair, kept, tried)),
            list(report.rebalance_evidence(results, rates, self.players, self.tolerances)),
            {"results": results, "win_rates": rates},
            {"fair": fair, "changes": changes, "candidates": tried},
        )

    def _settings(self, repaired: Rules) -> Iterator[tuple[Setup, int]]:
        """With their games: as searched, with other numbers of players, and with stronger play."""
        base = self.design.base
        yield base, 4 * self.games
        for players in player_counts([base.rules, repaired]):
            if players != base.players:
                yield replace(base, players=players), 2 * self.games
        if [entrant.target for entrant in base.entrants] != ["lookahead"]:
            yield replace(base, entrants=(built_in("lookahead"),)), max(1, self.games // 4)

    def _verify(self, lab: Lab, repaired: Rules) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The measures, and the win rates of seats and colours, before and after."""
        names = [*dict.fromkeys(["mean_rounds", *self.file.keep])]
        cells = {}
        for setup, games in self._settings(repaired):
            setting = f"{setup.players} players, {' and '.join(e.label for e in setup.entrants)}"
            for when, rules in (("before", setup.rules), ("after", repaired)):
                cells[setting, when] = lab.cell(
                    replace(setup, rules=rules), games, names, fresh=True
                )

        results, rates = [], []
        for (where, cell), tally in zip(cells.items(), lab.play(list(cells.values()))):
            players, colours = cell.match.schedule.players, cell.match.rules.colours
            figures = all_measures(tally, players)
            checks = check_both(tally, players, self.tolerances)
            verdicts = {f"{topic}_bias": check.verdict for topic, check in checks.items()}
            for name in figures.index.intersection([*verdicts, *names]):
                verdict = verdicts.get(name, "")
                results.append([*where, name, *figures.loc[name], verdict, int(tally["games"])])
            for topic, check in checks.items():
                places = place_names(topic, colours, check.rates.index)
                rows = zip(places, check.rates[INTERVAL].to_numpy())
                rates += [[*where, topic, place, *row] for place, row in rows]
        keys = ["setting", "rules"]
        return (
            pd.DataFrame(results, columns=[*keys, "measure", *INTERVAL, "verdict", "games"]),
            pd.DataFrame(rates, columns=[*keys, "topic", "name", *INTERVAL]),
        )
