"""A rebalancing: search for a repair, and prove it on games that the search never saw."""

import logging
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from takamatsu.pages.changes import changes_in_words
from takamatsu.pages.words import place_names
from takamatsu.plugins.entrants import built_in
from takamatsu.rules import Rules, load_rules, player_counts
from takamatsu.stats.colour_sets import set_names
from takamatsu.stats.figures import all_measures
from takamatsu.stats.intervals import INTERVAL
from takamatsu.tools.experiment import repair_page
from takamatsu.tools.experiment.claims import judge_claims
from takamatsu.tools.experiment.design import Design, Setup
from takamatsu.tools.experiment.goal import TOPICS, Goal, Sample
from takamatsu.tools.experiment.head_starts import add_head_starts
from takamatsu.tools.experiment.lab import COUNTS, FRESH, Lab, Outcome, Trial
from takamatsu.tools.experiment.repairs import declared_knobs
from takamatsu.tools.experiment.saving import changed_keys, save_beside, whole_file
from takamatsu.tools.experiment.search import repair_all, repair_count

log = logging.getLogger("takamatsu")

_BIASES = {"seat_bias": "seat", "colour_bias": "colour", "set_bias": "set"}


class Rebalance:
    """`saved_repair` is the ruleset file that an earlier version's search has left, if any."""

    saved_repair: Path | None = None

    def __init__(self, design: Design) -> None:
        design.allow_only("rule", "the rules")
        self.design = design
        self.file = file = design.file
        self.setups = design.setups
        self.knobs = declared_knobs(design)
        self.trials = file.trials or (1000 if file.is_joint else 2000)
        games = file.games or (48_000 if file.is_joint else 160_000)
        # A brief says how fair the game must be, unless the file has a tolerance too.
        is_brief_all = file.brief is not None and "tolerance" not in file.model_fields_set
        tolerance = None if is_brief_all else file.tolerance
        self.goal = Goal(tolerance, games, design.claims, file.seconds_per_move)
        self.fairness = Goal(file.tolerance, games)
        claimed = [claim.measure for claim in design.claims.values()]
        self.measures = [*dict.fromkeys(["mean_rounds", *claimed, *_BIASES])]

    def run(self, lab: Lab, folder: Path) -> Outcome:
        base = self.design.base.rules
        best, tried = (
            (load_rules(self.saved_repair), None) if self.saved_repair else self._search(lab)
        )
        text = whole_file(best, "rebalanced")
        changes = changed_keys(base, best)
        before, after = self._prove(lab, text)

        verdict = self._verdict(before, after, bool(changes))
        saved = None
        if verdict.is_kept:
            saved = self.saved_repair or save_beside(folder / "rules.toml", text)
        sentences = changes_in_words(base, best, player_counts([base, best]))

        results, rates = self._tables(before, after)
        tables = {"results": results, "win_rates": rates}
        if verdict.claims:
            tables["claims"] = pd.DataFrame(verdict.claims)
        conclusion = repair_page.conclusion(verdict, saved, sentences, tried, results)
        evidence = repair_page.evidence(results, rates, self.file.tolerance, text if saved else "")
        return Outcome(
            list(conclusion),
            list(evidence),
            tables,
            [sample.tally for sample in (*before, *after)],
            {
                "fair": verdict.is_fair and not verdict.unmet,
                "changes": changes if saved else {},
                "candidates": tried,
                "saved": saved and str(saved),
            },
        )

    def _search(self, lab: Lab) -> tuple[Rules, int]:
        best, tried = repair_all(lab, self.goal, self.setups, self.knobs, self.trials)
        if any(axis.asks_for_head_starts for axis in self.design.axes):
            for players in self.file.counts:
                log.info("Fitting the rules for %s players.", players)
                best = self._fit_count(lab, best, players)
        return best, tried

    def _fit_count(self, lab: Lab, rules: Rules, players: int) -> Rules:
        """Return the rules with values of keys and head starts for this count alone."""
        setups = [setup for setup in self.setups if setup.players == players]
        rules = repair_count(lab, self.goal, setups, self.knobs, rules)
        unplayed = [Sample(setup, {}) for setup in setups]
        original = self.goal.replay(lab, unplayed, self.design.base.rules, deals="")
        repaired = self.goal.replay(lab, unplayed, rules, deals="")
        return add_head_starts(lab, self.goal, repaired, original)[0].setup.rules

    def _prove(self, lab: Lab, text: str) -> tuple[list[Sample], list[Sample]]:
        """Play the user's rules and those of this file on fresh deals, each by a net that fits."""
        # A name is part of a cell's fingerprint, though it changes no game.
        name = self.design.base.rules.name
        repaired = load_rules(tomllib.loads(text)).model_copy(update={"name": name})
        trials = [
            Trial(replace(setup, rules=rules), games, self.measures, FRESH)
            for setup, games in self._settings(repaired)
            for rules in (setup.rules, repaired)
        ]
        samples = [Sample(t.setup, tally) for t, tally in zip(trials, lab.measure(trials))]
        return samples[::2], samples[1::2]

    def _settings(self, repaired: Rules) -> Iterator[tuple[Setup, int]]:
        """Yield what was searched, with its games; then for one setup, other counts and styles."""
        base = self.design.base
        games = self.goal.games
        if self.file.is_joint:
            yield from ((setup, setup.share_of(4 * games)) for setup in self.setups)
            return
        yield base, 4 * games
        for players in player_counts([base.rules, repaired]):
            if players != base.players:
                yield replace(base, players=players), 2 * games
        if [entrant.target for entrant in base.entrants] != ["lookahead"]:
            yield replace(base, entrants=(built_in("lookahead"),)), max(1, games // 4)

    def _verdict(
        self, before: Sequence[Sample], after: Sequence[Sample], has_changes: bool
    ) -> repair_page.Verdict:
        """Decide whether the repair is kept. The claims come before fairness."""
        goal = self.goal
        # Harm is told wherever it shows, but only the setups of the search decide.
        harmed = self.fairness.harmed(before, after)
        before = before[: len(self.setups)]
        after = after[: len(self.setups)]
        was_failing = goal.failing(before)
        failing = goal.failing(after)
        was_unmet = goal.unmet(before)
        unmet = goal.unmet(after)
        is_fairer = not goal.harmed(before, after) and any(
            goal.helps(_at(before, players), _at(after, players), topic)
            for players in self.file.counts
            for topic in TOPICS
        )
        is_better = failing < was_failing or unmet < was_unmet or is_fairer
        is_kept = has_changes and is_better and failing <= was_failing
        standing = after if is_kept else before
        cells = goal.claim_cells(standing)
        return repair_page.Verdict(
            is_kept=is_kept,
            is_fair=all(map(self.fairness.is_fair, standing)),
            is_fairer=is_fairer,
            is_for_brief=goal.tolerance is None,
            claims=judge_claims(goal.claims, cells),
            cells=cells,
            harmed=[_setting(setup) for setup in harmed],
        )

    def _tables(
        self, before: Sequence[Sample], after: Sequence[Sample]
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return the measures, and the win rates of seats, colours and sets, before and after."""
        results = []
        rates = []
        for pair in zip(before, after):
            for when, sample in zip(("before", "after"), pair):
                setup = sample.setup
                where = _setting(setup), setup.players, setup.style, when
                results += [[*where, *row] for row in self._results(sample)]
                rates += [[*where, *row] for row in self._rates(sample)]
        keys = ["setting", "players", "style", "rules"]
        return (
            pd.DataFrame(results, columns=[*keys, "measure", *INTERVAL, "verdict", *COUNTS]),
            pd.DataFrame(rates, columns=[*keys, "topic", "name", *INTERVAL]),
        )

    def _results(self, sample: Sample) -> Iterator[list[object]]:
        counts = [int(sample.tally[key]) for key in COUNTS]
        figures = all_measures(sample.tally, sample.setup.players, self.file.seconds_per_move)
        for name, *figure in figures.reindex(self.measures).itertuples():
            verdict = self.fairness.check(sample, _BIASES[name]).verdict if name in _BIASES else ""
            yield [name, *figure, verdict, *counts]

    def _rates(self, sample: Sample) -> Iterator[list[object]]:
        rules = sample.setup.rules
        players = sample.setup.players
        in_sets = [f"{one} in {', '.join(of)}" for of in set_names(rules, players) for one in of]
        for topic in _BIASES.values():
            rates = self.fairness.check(sample, topic).biases[INTERVAL] + 1 / players
            names = place_names(topic, in_sets if topic == "set" else rules.colours, rates.index)
            yield from ([topic, name, *rate] for name, rate in zip(names, rates.to_numpy()))


def _at(samples: Sequence[Sample], players: int) -> list[Sample]:
    return [sample for sample in samples if sample.setup.players == players]


def _setting(setup: Setup) -> str:
    return f"{setup.players} players, {setup.style}"
