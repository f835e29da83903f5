"""A rebalancing: search for a repair, and prove it on games that the search never saw."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from takamatsu.pages.rulebook import changes_in_words
from takamatsu.pages.words import place_names
from takamatsu.plugins.entrants import built_in
from takamatsu.rules import Rules, load_rules, player_counts
from takamatsu.stats.fairness import all_measures, check_both
from takamatsu.stats.intervals import INTERVAL
from takamatsu.tools.experiment import repair_page
from takamatsu.tools.experiment.design import Design, Setup
from takamatsu.tools.experiment.file import broken_limits
from takamatsu.tools.experiment.lab import COUNTS, Lab, Outcome
from takamatsu.tools.experiment.proof import (
    BeforeAndAfter,
    changed_keys,
    is_surely_better,
    save_beside,
    try_file,
    whole_file,
)
from takamatsu.tools.experiment.repairs import declared_knobs
from takamatsu.tools.experiment.search import Goal, repair_all, repair_count

log = logging.getLogger("takamatsu")


class Rebalance:
    """`saved_repair` is the ruleset file that an earlier version's search has left, if any."""

    saved_repair: Path | None = None

    def __init__(self, design: Design) -> None:
        design.allow_only("rule", "the rules")
        self.design, self.setups, self.knobs = design, design.setups, declared_knobs(design)
        self.file = file = design.file
        games, self.trials = (48_000, 1000) if file.is_joint else (160_000, 2000)
        self.goal = Goal(self.setups, file.tolerance.model_dump(), file.games or games, file.keep)
        self.measures = [*dict.fromkeys(["mean_rounds", *file.keep, "seat_bias", "colour_bias"])]

    def run(self, lab: Lab, folder: Path) -> Outcome:
        base = self.design.base.rules
        best, tried = (
            (load_rules(self.saved_repair), None) if self.saved_repair else self._search(lab)
        )
        text, changes = whole_file(best, "rebalanced"), changed_keys(base, best)
        played = try_file(lab, text, list(self._settings(best)), self.measures)
        searched = played[: len(self.setups)]
        (was_fair, was_broken), (is_fair, broken) = (
            self._standing(searched, when) for when in ("before", "after")
        )
        # Rules that break a limit of [keep] are also mended by meeting it.
        is_better = is_surely_better(searched) or bool(is_fair and was_broken)
        saved = None
        if changes and is_better and {*broken} <= {*was_broken}:
            saved = self.saved_repair or save_beside(folder / "rules.toml", text)
        verdict = repair_page.Verdict(
            fair=is_fair if saved else was_fair,
            saved=saved.name if saved else None,
            sentences=changes_in_words(base, best, self.file.counts),
            broken=broken if saved else was_broken,
            candidates=tried,
        )
        results, rates = self._tables(played)
        facts = {"fair": verdict.fair, "changes": changes if saved else {}, "candidates": tried}
        return Outcome(
            list(repair_page.conclusion(verdict, results)),
            list(repair_page.evidence(results, rates, self.goal.tolerances, text if saved else "")),
            {"results": results, "win_rates": rates},
            [tally for result in played for tally in (result.before, result.after)],
            facts | {"saved": saved and str(saved)},
        )

    def _search(self, lab: Lab) -> tuple[Rules, int]:
        best, tried = repair_all(lab, self.goal, self.knobs, self.file.trials or self.trials)
        if any(axis.asks_for_head_starts for axis in self.design.axes):
            for players in self.file.counts:
                log.info("Fitting the rules for %s players.", players)
                best = repair_count(lab, self.goal, best, players, self.knobs)
        return best, tried

    def _settings(self, repaired: Rules) -> Iterator[tuple[Setup, int]]:
        """Yield what was searched, with its games; then for one setup, other counts and styles."""
        base, games = self.design.base, self.goal.games
        if self.file.is_joint:
            yield from ((setup, setup.share_of(4 * games)) for setup in self.setups)
            return
        yield base, 4 * games
        for players in player_counts([base.rules, repaired]):
            if players != base.players:
                yield replace(base, players=players), 2 * games
        if [entrant.target for entrant in base.entrants] != ["lookahead"]:
            yield replace(base, entrants=(built_in("lookahead"),)), max(1, games // 4)

    def _standing(self, played: Sequence[BeforeAndAfter], when: str) -> tuple[bool, list[str]]:
        """Return whether the rules "before" or "after" are fair, and the limits that they break."""
        verdicts, broken = set[str](), dict[str, float]()
        for result in played:
            tally, players = getattr(result, when), result.setup.players
            verdicts |= {
                c.verdict for c in check_both(tally, players, self.goal.tolerances).values()
            }
            broken |= broken_limits(self.file.keep, all_measures(tally, players).estimate)
        return verdicts == {"fair"} and not broken, list(broken)

    def _tables(self, played: Sequence[BeforeAndAfter]) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return the measures, and the win rates of seats and colours, before and after."""
        results, rates = [], []
        for result in played:
            players, style = result.setup.players, result.setup.style
            for when, tally in (("before", result.before), ("after", result.after)):
                where = f"{players} players, {style}", players, style, when
                checks = check_both(tally, players, self.goal.tolerances)
                verdicts = {f"{topic}_bias": check.verdict for topic, check in checks.items()}
                counts = [int(tally[key]) for key in COUNTS]
                for name, *figure in (
                    all_measures(tally, players).reindex(self.measures).itertuples()
                ):
                    results.append([*where, name, *figure, verdicts.get(name, ""), *counts])
                for topic, check in checks.items():
                    places = place_names(topic, result.setup.rules.colours, check.rates.index)
                    rows = zip(places, check.rates[INTERVAL].to_numpy())
                    rates += [[*where, topic, place, *row] for place, row in rows]
        keys = ["setting", "players", "style", "rules"]
        return (
            pd.DataFrame(results, columns=[*keys, "measure", *INTERVAL, "verdict", *COUNTS]),
            pd.DataFrame(rates, columns=[*keys, "topic", "name", *INTERVAL]),
        )
