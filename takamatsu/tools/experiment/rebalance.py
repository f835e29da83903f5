"""Rebalancing: searching for better rules, testing them on fresh games, and reporting that."""

import logging
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from takamatsu.pages.blocks import Block, Code, Heading, Table, Text
from takamatsu.pages.rulebook import changes_in_words
from takamatsu.pages.sections import fairness_chart
from takamatsu.pages.words import counted, figure, subject_names
from takamatsu.plugins.entrants import built_in
from takamatsu.rules import Rules, load_rules, player_counts
from takamatsu.stats.colours import set_names
from takamatsu.stats.figures import ALL_MEASURES, all_measures
from takamatsu.stats.intervals import INTERVAL
from takamatsu.stats.rows import Row
from takamatsu.tools.experiment.claims import claim_lines, judge_claims
from takamatsu.tools.experiment.design import Design, Setup, Tolerance
from takamatsu.tools.experiment.head_starts import add_head_starts
from takamatsu.tools.experiment.repairs import changed_keys, declared_knobs, save_beside, whole_file
from takamatsu.tools.experiment.search import TOPICS, Goal, Sample, repair_all, repair_count
from takamatsu.tools.experiment.study import COUNTS, FRESH, GamesRequest, Outcome, Study

log = logging.getLogger("takamatsu")

_BIASES = {"seat_bias": "seat", "colour_bias": "colour", "set_bias": "set"}


@dataclass(frozen=True)
class Verdict:
    """Whether a rebalancing keeps the rule changes that it found, and what fresh games showed.

    `is_fair` and the claims are about the changed rules if those are kept, or else about the user's
    rules.
    """

    is_kept: bool
    is_fair: bool
    is_fairer: bool
    is_for_brief: bool  # whether the claims were the whole goal
    claims: Sequence[Row]
    cells: Sequence[Row]  # of the claims
    harmed: Sequence[str]  # the settings that the best candidate surely makes less fair

    @property
    def unmet(self) -> list[str]:
        return [row["claim"] for row in self.claims if row["verdict"] != "holds"]


class Rebalance:
    """An experiment that searches for the fewest rule changes that make the game fair.

    It can also aim to meet a designer's claims (limits on measures). `saved_repair` is the ruleset
    file that a search by version 0.1 left in the folder, if any.
    """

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

    def run(self, study: Study, folder: Path) -> Outcome:
        base = self.design.base.rules
        best, tried = (
            (load_rules(self.saved_repair), None) if self.saved_repair else self._search(study)
        )
        text = whole_file(best, "rebalanced")
        changes = changed_keys(base, best)
        before, after = self._prove(study, text)

        verdict = self._verdict(before, after, bool(changes))
        saved = None
        if verdict.is_kept:
            saved = self.saved_repair or save_beside(folder / "rules.toml", text)
        sentences = changes_in_words(base, best, player_counts([base, best]))

        results, rates = self._tables(before, after)
        tables = {"results": results, "win_rates": rates}
        if verdict.claims:
            tables["claims"] = pd.DataFrame(verdict.claims)
        conclusion = _conclusion(verdict, saved, sentences, tried, results)
        evidence = _evidence(results, rates, self.file.tolerance, text if saved else "")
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

    def _search(self, study: Study) -> tuple[Rules, int]:
        best, tried = repair_all(study, self.goal, self.setups, self.knobs, self.trials)
        if any(axis.asks_for_head_starts for axis in self.design.axes):
            for players in self.file.counts:
                log.info("Fitting the rules for %s players.", players)
                best = self._fit_count(study, best, players)
        return best, tried

    def _fit_count(self, study: Study, rules: Rules, players: int) -> Rules:
        """Search for further changes and head starts for one player count, and return the rules.

        They are added to `rules` under `[with.N]`, so that other counts are not affected.
        """
        setups = [setup for setup in self.setups if setup.players == players]
        rules = repair_count(study, self.goal, setups, self.knobs, rules)
        unplayed = [Sample(setup, {}) for setup in setups]
        original = self.goal.replay(study, unplayed, self.design.base.rules, deals="")
        repaired = self.goal.replay(study, unplayed, rules, deals="")
        return add_head_starts(study, self.goal, repaired, original)[0].setup.rules

    def _prove(self, study: Study, text: str) -> tuple[list[Sample], list[Sample]]:
        """Play the original rules and the changed ones (the TOML `text`) with new shuffles.

        Return two lists of results: under the original rules, and under the changed ones. Bots that
        use a neural net get one that was trained for the rules being played.
        """
        # A name is part of a cell's fingerprint, though it changes no game.
        name = self.design.base.rules.name
        repaired = load_rules(tomllib.loads(text)).model_copy(update={"name": name})
        requests = [
            GamesRequest(replace(setup, rules=rules), games, self.measures, FRESH)
            for setup, games in self._settings(repaired)
            for rules in (setup.rules, repaired)
        ]
        samples = [Sample(t.setup, tally) for t, tally in zip(requests, study.measure(requests))]
        return samples[::2], samples[1::2]

    def _settings(self, repaired: Rules) -> Iterator[tuple[Setup, int]]:
        """Yield (setup, number of games) for each test that compares the old and new rules.

        A setup is a player count with its bots, and those that the search used come first. If the
        experiment names just one player count and no `styles`, the other player counts and games
        among `lookahead` bots are tested too.
        """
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
    ) -> Verdict:
        """Decide whether to keep the rule changes, from games played `before` and `after` them.

        They are kept if they are surely fairer, or if fewer of the designer's claims (limits on
        measures) fail or more hold, provided that no claim newly fails. Only the player counts and
        bots that the search used decide this.
        """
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
        return Verdict(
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
        """Return two tables that compare the games `before` and `after` a change of rules.

        The first has measures such as game length, and the second each seat's and colour's win
        rate.
        """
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
        for name, *interval in figures.reindex(self.measures).itertuples():
            verdict = self.fairness.check(sample, _BIASES[name]).verdict if name in _BIASES else ""
            yield [name, *interval, verdict, *counts]

    def _rates(self, sample: Sample) -> Iterator[list[object]]:
        rules = sample.setup.rules
        players = sample.setup.players
        in_sets = [f"{one} in {', '.join(of)}" for of in set_names(rules, players) for one in of]
        for topic in _BIASES.values():
            rates = self.fairness.check(sample, topic).biases[INTERVAL] + 1 / players
            names = subject_names(topic, in_sets if topic == "set" else rules.colours, rates.index)
            yield from ([topic, name, *rate] for name, rate in zip(names, rates.to_numpy()))


def _at(samples: Sequence[Sample], players: int) -> list[Sample]:
    return [sample for sample in samples if sample.setup.players == players]


def _setting(setup: Setup) -> str:
    return f"{setup.players} players, {setup.style}"


def _conclusion(
    verdict: Verdict,
    saved: Path | None,
    sentences: Sequence[str],
    candidates: int | None,
    results: pd.DataFrame,
) -> Iterator[Block]:
    """Yield a rebalancing report's conclusion: its answer, the best changes, and the biases.

    `sentences` describe the changes, `saved` is their file if they were kept, and `candidates` is
    the number tried.
    """
    tried = f"the {counted(candidates, 'candidate')}" if candidates else "the candidates"
    searched = results[results["style"] == results["style"].iloc[0]]
    yield Heading("Conclusion")
    if results.estimate.isna().all() or (searched.forfeits == searched.games).all():
        yield Text("There is no answer: forfeits left nothing to compare.")
    else:
        yield Text(" ".join(_answer(verdict, saved, tried)))
    yield from (Text(text, "change" if saved else "tried") for text in sentences)
    yield from claim_lines(verdict.claims, verdict.cells)
    yield _largest_biases(results, bool(sentences))
    yield Text(
        "Biases are in points of win rate, in games that the search never saw. A colour's is its "
        "largest in any set of colours that the rules allow."
    )


def _answer(verdict: Verdict, saved: Path | None, tried: str) -> Iterator[str]:
    is_met = not verdict.unmet and (verdict.is_fair or verdict.is_for_brief)
    aim = "make the game fair within your limits" if verdict.claims else "make the game fair"
    if verdict.is_for_brief:
        aim = "meet the brief"

    if saved and is_met:
        yield f"This repair is shown to {aim}. It is saved as {saved.name}."
    elif saved:
        better = "is surely fairer than your rules, and " if verdict.is_fairer else ""
        yield f"None of {tried} is shown to {aim}. The best {better}is saved as {saved.name}."
    elif is_met:
        reason = "they meet the brief" if verdict.is_for_brief else "the game is fair as it is"
        yield f"Keep your rules: {reason}."
    elif verdict.unmet:
        yield f"None of {tried} is shown to {aim} or to be better, so none is saved."
    else:
        yield f"Keep your rules. None of {tried} is surely better, so none is saved."
    if verdict.unmet:
        yield f"Not met: {'; '.join(text.rstrip('.') for text in verdict.unmet)}."
    if verdict.harmed:
        yield f"The best is surely less fair than your rules with {'; '.join(verdict.harmed)}."


def _largest_biases(results: pd.DataFrame, has_after: bool) -> Table:
    cells = {(r.setting, r.measure, r.rules): _bias(r._asdict()) for r in results.itertuples()}
    times = ("before", "after") if has_after else ("before",)
    titles = {"seat_bias": "Seats", "set_bias": "Colours"}
    columns = [(measure, when) for measure in titles for when in times]
    header = [f"{titles[name]} {when}" if has_after else titles[name] for name, when in columns]
    rows = [
        [setting, *(cells[setting, measure, when] for measure, when in columns)]
        for setting in results.setting.unique()
    ]
    return Table(["Largest bias", *header], rows, names=5)


def _bias(row: dict[str, float]) -> str:
    if pd.isna(row["estimate"]):
        return "no data"
    estimate, low, high = (f"{100 * row[key]:.1f}" for key in ("estimate", "low", "high"))
    return f"{estimate} ({low} to {high}) {row['verdict']}"


def _evidence(
    results: pd.DataFrame, rates: pd.DataFrame, tolerance: Tolerance, ruleset: str
) -> Iterator[Block]:
    if ruleset:
        yield Code(ruleset, "The saved ruleset")
    for number, (setting, rows) in enumerate(results.groupby("setting", sort=False)):
        yield Heading(f"With {setting}")
        yield _before_and_after(rows)
        if number == 0:
            yield from _charts(rates[rates.setting == setting], rows.players.iloc[0], tolerance)


def _charts(rates: pd.DataFrame, players: int, tolerance: Tolerance) -> Iterator[Block]:
    titles = {"seat": "Win rate by seat", "colour": "Win rate by colour, over all sets"}
    for topic, title in titles.items():
        if len(of_topic := rates[rates.topic == topic]):
            band = tolerance.of(topic, players)
            yield fairness_chart(f"{topic}s", title, topic, of_topic, "rules", players, band)


def _before_and_after(rows: pd.DataFrame) -> Table:
    cells = {
        (row.rules, row.measure): figure(row, ALL_MEASURES[row.measure].unit)
        for _, row in rows.iterrows()
    }
    table = [
        [ALL_MEASURES[m].title, cells["before", m], cells["after", m]]
        for m in rows.measure.unique()
    ]
    return Table(["", "Before", "After"], table, names=3)
