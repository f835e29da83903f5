"""The page of a rebalancing, as blocks."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from takamatsu.pages.blocks import Block, Code, Heading, Table, Text
from takamatsu.pages.sections import fairness_chart
from takamatsu.pages.words import counted, figure, listed
from takamatsu.stats.fairness import ALL_MEASURES, TOPICS


@dataclass(frozen=True)
class Verdict:
    """`fair` and `broken` are about the saved repair, or else about the rules as they are."""

    fair: bool
    saved: str | None  # the file's name
    sentences: Sequence[str]  # what the best candidate changes
    broken: Sequence[str]  # the measures outside the limits of [keep]
    candidates: int | None


def conclusion(verdict: Verdict, results: pd.DataFrame) -> Iterator[Block]:
    tried = (
        f"the {counted(verdict.candidates, 'candidate')}"
        if verdict.candidates
        else "the candidates"
    )
    if verdict.saved and verdict.fair:
        answer = f"This repair makes the game fair. It is saved as {verdict.saved}."
    elif verdict.saved:
        answer = (
            f"None of {tried} is shown to make the game fair. The best is surely fairer than your "
            f"rules, and is saved as {verdict.saved}."
        )
    elif verdict.fair:
        answer = "Keep your rules: the game is fair as it is."
    else:
        answer = f"Keep your rules. None of {tried} is surely better, so none is saved."
    searched = results[results["style"] == results["style"].iloc[0]]
    if results.estimate.isna().all() or (searched.forfeits == searched.games).all():
        answer = "There is no answer: forfeits left nothing to compare."
    elif verdict.broken:
        answer += f" The game is outside the limits of [keep] on {listed(verdict.broken)}."
    yield Heading("Conclusion")
    yield Text(answer)
    yield from (Text(text, "change" if verdict.saved else "tried") for text in verdict.sentences)
    yield _largest_biases(results, bool(verdict.sentences))
    yield Text("Biases are in points of win rate, in games that the search never saw.")


def _largest_biases(results: pd.DataFrame, has_after: bool) -> Table:
    cells = {
        (r.setting, r.measure, r.rules): f"{100 * r.estimate:.1f} {r.verdict}".replace("nan", "-")
        for r in results.itertuples()
    }
    times = ("before", "after") if has_after else ("before",)
    columns = [(topic, when) for topic in TOPICS for when in times]
    header = [f"{t.title()}s {when}" if has_after else f"{t.title()}s" for t, when in columns]
    rows = [
        [setting, *(cells[setting, f"{topic}_bias", when] for topic, when in columns)]
        for setting in results.setting.unique()
    ]
    return Table(["Largest bias", *header], rows, names=5)


def evidence(
    results: pd.DataFrame, rates: pd.DataFrame, tolerances: Mapping[str, float], ruleset: str
) -> Iterator[Block]:
    if ruleset:
        yield Code(ruleset, "The saved ruleset")
    for number, (setting, rows) in enumerate(results.groupby("setting", sort=False)):
        yield Heading(f"With {setting}")
        yield _before_and_after(rows)
        shown = rates[(rates.setting == setting) & (number == 0)]
        for topic, places in shown.groupby("topic", sort=False):
            name, title, players = f"{topic}s", f"Win rate by {topic}", rows.players.iloc[0]
            yield fairness_chart(name, title, topic, places, "rules", players, tolerances[topic])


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
