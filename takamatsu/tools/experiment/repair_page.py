"""The page of a rebalancing, as blocks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from takamatsu.pages.blocks import Block, Code, Heading, Table, Text
from takamatsu.pages.sections import fairness_chart
from takamatsu.pages.words import counted, figure
from takamatsu.stats.figures import ALL_MEASURES
from takamatsu.stats.rows import Row
from takamatsu.tools.experiment.claims_page import claim_lines
from takamatsu.tools.experiment.file import Tolerance


@dataclass(frozen=True)
class Verdict:
    """`is_fair` and the claims are about the repair if it is kept, or else the user's rules."""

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


def conclusion(
    verdict: Verdict,
    saved: Path | None,
    sentences: Sequence[str],
    candidates: int | None,
    results: pd.DataFrame,
) -> Iterator[Block]:
    """Yield the answer, what the best candidate changes, and the biases before and after."""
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
    aim = "make the game fair" + " within your limits" * bool(verdict.claims)
    if verdict.is_for_brief:
        aim = "meet the brief"

    if saved and is_met:
        yield f"This repair is shown to {aim}. It is saved as {saved.name}."
    elif saved:
        better = "is surely fairer than your rules, and " * verdict.is_fairer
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


def evidence(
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
        if len(places := rates[rates.topic == topic]):
            band = tolerance.of(topic, players)
            yield fairness_chart(f"{topic}s", title, topic, places, "rules", players, band)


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
