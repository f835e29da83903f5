"""The sections of a balance report that put two rulesets side by side."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from takamatsu.pages.blocks import Block, Code, Folded, Heading, Table, Text
from takamatsu.pages.words import capitalised, counts_of, points, rough
from takamatsu.stats.figures import ALL_MEASURES
from takamatsu.stats.rows import Row, select
from takamatsu.tools.balance.fairness_page import table_of_checks
from takamatsu.tools.balance.result import BalanceReport, Comparison, Overall
from takamatsu.tools.balance.wording import bounded, in_100, table_of, who

_MOST_LISTED = 4
_ANSWERS = {"fairer": "Yes.", "less fair": "No.", "partly": "Partly."}
_BIASES = {"seat": "Seat bias", "colour": "Colour bias", "set": "The worst set’s bias"}


def answer(report: BalanceReport, found: Comparison) -> Iterator[Block]:
    """Yield the blocks that say which rules differ, which ruleset is fairer, and what changed."""
    yield Heading(f"Is it fairer than {report.versus}?")
    if found["answer"] == "same":
        yield from _same(report, found["other_changes"])
        return
    yield from (Text(text, tag="changed") for text in _some(found["changes"], "change"))
    if found["answer"] == "no verdict":
        cause = "hit the round limit or had a forfeit" if report.forfeits else "hit the round limit"
        yield Text(f"There is no answer: under one of the two, too many games {cause}.")
        return

    yield Text(_ANSWERS.get(found["answer"]) or _no_sure_change(report, found))
    yield Table(
        ["Worst bias", str(report.versus), report.rules],
        [
            [f"{ours['players']} players", _worst(theirs), _worst(ours)]
            for ours, theirs in zip(report.overall, report.versus_overall)
        ],
        names=3,
    )
    for tag, side in (("better", True), ("worse", False), ("also", None)):
        checks = [_check(row) for row in select(found["checks"], is_better=side)]
        measures = [_measure(row, report) for row in select(found["measures"], is_better=side)]
        if checks or measures:
            yield Text(" ".join([*_some(checks, "check"), *measures]), tag=tag)


def _same(report: BalanceReport, other_changes: list[str]) -> Iterator[Text]:
    if not other_changes:
        yield Text("The rules are the same.")
        return
    counts = counts_of(row["players"] for row in report.overall)
    yield Text(f"With {counts} nothing differs. The changes are at counts that were not played:")
    yield from (Text(text, tag="changed") for text in other_changes)


def _no_sure_change(report: BalanceReport, found: Comparison) -> str:
    """Return the text for two rulesets of which neither is surely fairer.

    It says whether they are alike or the games too few. If any win rates surely moved, it names the
    one that moved most.
    """
    text = "They are about as fair: no largest bias changes by more than the tolerance."
    if needed := found["games_needed"]:
        text = f"Too few games to tell whether the largest bias changes. Try --games {needed}."
    moved = [row for row in select(report.differences, is_sure=True) if row["topic"] != "measure"]
    if not moved:
        return text
    most = max(moved, key=lambda row: abs(row["estimate"]))
    return (
        f"{text} Win rates do move: among {table_of(most)}, {who(most)} goes from "
        f"{100 * most['versus']:.1f} to {100 * most['value']:.1f} games in 100."
    )


def _worst(count: Overall) -> str:
    return f"{bounded(count['bias'])}, {count['verdict']}" if count["bias"] else "no answer"


def _some(sentences: list[str], noun: str) -> list[str]:
    more = len(sentences) - _MOST_LISTED
    if more < 2:
        return sentences
    return [*sentences[:_MOST_LISTED], f"There are {more} more {noun}s further down."]


def _check(row: Row) -> str:
    change = f"{in_100(row['versus'])} → {in_100(row['value'])}"
    return f"{_BIASES[row['topic']]} for {table_of(row)}: {change}."


def _measure(row: Row, report: BalanceReport) -> str:
    def change(of: Row) -> str:
        unit = ALL_MEASURES[of["name"]].unit
        return f"{rough(of['versus'], unit)} → {rough(of['value'], unit)}"

    text = f"{ALL_MEASURES[row['name']].title}, for {table_of(row)}: {change(row)}"
    if row["name"] == "pact_win_rate":
        table = {key: row[key] for key in ("players", "strategy")}
        for resisted in select(report.differences, name="opposed_pact_win_rate", **table):
            text += f", or if the others resist, {change(resisted)}"
    return f"{text}."


def side_by_side(report: BalanceReport, found: Comparison) -> Folded:
    """Return a folded section with every change, and every check and figure of both rulesets."""
    blocks: list[Block] = [
        Code("\n".join([*found["changes"], *map(_check, found["checks"])])),
        Text(f"These are the checks under {report.versus}."),
        table_of_checks(report.versus_findings, report.styles),
        Text(
            "Each difference below is this ruleset less the other, with its 95% interval; for "
            "rates it is in points. A colour that only one of them has is left out."
        ),
    ]
    header = ["", report.rules, str(report.versus), "Difference"]
    for (players, style), rows in groupby(report.differences, itemgetter("players", "strategy")):
        blocks.append(Heading(f"{players} players, {style}", 3))
        blocks.append(Table(header, [_difference(row) for row in rows]))
    return Folded(f"Side by side with {report.versus}", blocks)


def _difference(row: Row) -> list[str]:
    title = capitalised(f"{who(row)} wins") if row["topic"] == "seat" else f"{row['name']} wins"
    is_share = True
    if row["topic"] == "measure":
        title = ALL_MEASURES[row["name"]].title
        is_share = bool(ALL_MEASURES[row["name"]].unit)
    estimate = row["estimate"]
    low = row["low"]
    high = row["high"]
    if is_share:
        return [title, f"{row['value']:.1%}", f"{row['versus']:.1%}", points(estimate, low, high)]
    change = f"{estimate:+z.1f} ({low:+z.1f} to {high:+z.1f})"
    return [title, f"{row['value']:.1f}", f"{row['versus']:.1f}", change]
