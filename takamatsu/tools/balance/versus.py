"""`balance --versus` finds what differs between two rulesets, and what is better or worse."""

from collections.abc import Iterator, Sequence

import pandas as pd

from takamatsu.pages.rulebook import changes_in_words
from takamatsu.pages.words import subject_names
from takamatsu.rules import Rules, player_counts, title
from takamatsu.stats.fairness import (
    TOPICS,
    Risk,
    Size,
    change_in_size,
    count_intervals,
    games_to_narrow,
    largest_bias,
    largest_of,
)
from takamatsu.stats.figures import measures_of_play
from takamatsu.stats.intervals import INTERVAL, difference, shares
from takamatsu.stats.rows import Row, select
from takamatsu.tools.balance.checks import Count, Style
from takamatsu.tools.balance.result import BalanceReport, Comparison

Pair = tuple[Count, Count]
"""One player count under the report's ruleset, and under the other."""

# The measures that are summed up, and whether more of each is better. None is a matter of taste.
_MORE_IS_BETTER = {
    "minutes": None,
    "lead_changes": True,
    "comeback_rate": True,
    "leader_win_rate": False,
    "longest_stall": False,
    "pact_win_rate": False,
    "grudge_win_rate": True,
    "kingmaker_rate": False,
    "kingmaker_gain": False,
    "skill_gain": None,
}


def names(rulesets: Sequence[Rules], is_changed: bool) -> tuple[str, str]:
    """Return distinct display names for two rulesets.

    `is_changed` says whether the first was modified with the `--set` option.
    """
    ours, theirs = map(title, rulesets)
    if ours != theirs:
        return ours, theirs
    if is_changed and not ours.endswith("(changed)"):
        return f"{ours} (changed)", theirs
    return f"{ours} (new)", f"{theirs} (old)"


def differences(pairs: Sequence[Pair], seconds_per_move: float) -> Iterator[Row]:
    """Yield a row for each win rate and measure, with its values under both rulesets.

    `is_sure` says whether they surely differ, allowing for the number of figures that are compared
    for that bot and player count.
    """
    for ours, theirs in pairs:
        for style, other in zip(ours.styles, theirs.styles):
            sides = (ours, style), (theirs, other)
            now, before = (_figures(*side, 0.05, seconds_per_move) for side in sides)
            alpha = 0.05 / len(now)
            strict = difference(*(_figures(*side, alpha, seconds_per_move) for side in sides))
            table = difference(now, before).assign(
                value=now.estimate,
                versus=before.estimate,
                is_sure=(strict.low > 0) | (strict.high < 0),
            )
            for row in table.reset_index().to_dict("records"):
                yield {"players": ours.players, "strategy": style.label, **row}


def _figures(count: Count, style: Style, alpha: float, seconds_per_move: float) -> pd.DataFrame:
    """Return a table of win rates and measures, with intervals, from one bot's games.

    It is indexed by topic ("seat", "colour" or "measure") and name.
    """
    tables = {}
    for topic in ("seat", "colour"):
        rates = shares(style.fairness[f"{topic} wins"], alpha)[INTERVAL]
        tables[topic] = rates.set_axis(subject_names(topic, count.rules.colours, rates.index))
    tables["measure"] = measures_of_play(style.play, count.players, alpha, seconds_per_move)
    return pd.concat(tables, names=["topic", "name"])


def compare(report: BalanceReport, rulesets: Sequence[Rules], pairs: Sequence[Pair]) -> Comparison:
    """Return a `Comparison`: whether the first of two rulesets is fairer, and what differs.

    `pairs` has the results under both rulesets, for each player count.
    """
    played = [ours.players for ours, _ in pairs]
    unplayed = [players for players in player_counts(rulesets) if players not in played]
    changes = changes_in_words(rulesets[1], rulesets[0], played)
    checks = _checks(pairs)
    differing = [row for row in checks if row["is_better"] is not None]
    ours, theirs = (_worst(counts) for counts in zip(*pairs))

    better, worse = (select(differing, is_better=side) for side in (True, False))
    if not changes:
        answer = "same"
    elif not checks:
        answer = "no verdict"
    elif better:
        answer = "partly" if worse or ours.estimate > theirs.high else "fairer"
    else:
        answer = "less fair" if worse else "undecided"
    needed = [row["games_needed"] for row in checks if row["games_needed"]]
    return Comparison(
        answer=answer,
        changes=changes,
        other_changes=[] if changes else _changes_by_count(rulesets, unplayed),
        checks=sorted(differing, key=lambda row: -abs(row["value"] - row["versus"])),
        measures=_measures(report),
        worst_bias=ours.estimate,
        versus_worst_bias=theirs.estimate,
        games_needed=max(needed) if needed and answer == "undecided" else None,
    )


def _changes_by_count(rulesets: Sequence[Rules], counts: Sequence[int]) -> list[str]:
    """Return sentences on how two rulesets differ, or [] if `counts` is empty.

    `counts` are the player counts that the report did not play. The sentences cover every player
    count that both rulesets allow.
    """
    return changes_in_words(rulesets[1], rulesets[0], player_counts(rulesets)) if counts else []


def _worst(counts: Sequence[Count]) -> Size:
    sizes = [style.worst for count in counts for style in count.judges]
    return largest_of(sizes) if sizes else Size(0.0, 0.0, 0.0)


def _checks(pairs: Sequence[Pair]) -> list[Row]:
    """Return rows that compare the largest biases under two rulesets.

    There is one for each player count, style and kind of bias: seat, colour, or colour within a
    set. Only the styles on which both verdicts rest are compared, or if there are none, those whose
    games are usable under both rulesets.
    """
    sides = [
        (ours, style, other)
        for ours, theirs in pairs
        for style, other in zip(ours.styles, theirs.styles)
        if style.checks.has_answer and other.checks.has_answer
        # If the two rulesets have no judge in common, those that stall are all there is.
        if (ours.is_judge(style) and theirs.is_judge(other)) or not _share_a_judge(ours, theirs)
    ]
    return [
        _check(count, style, other, topic, len(sides) * len(TOPICS))
        for count, style, other in sides
        for topic in TOPICS
    ]


def _share_a_judge(ours: Count, theirs: Count) -> bool:
    return any(ours.is_judge(style) and theirs.is_judge(style) for style in ours.styles)


def _check(count: Count, style: Style, other: Style, topic: str, checks: int) -> Row:
    """Return a row that says whether a style's largest bias is smaller than under other rules.

    `style` and `other` are its results under the two rulesets, and `topic` is "seat", "colour" or
    "set". `checks` is the number of such comparisons, for which the intervals are widened. If both
    biases are within the tolerance, neither counts as better.
    """

    def size(side: Style) -> Size:
        risk = Risk.of(checks * count_intervals(side.fairness, topic)).for_best_of(checks)
        return largest_bias(side.fairness, topic, count.players, risk)

    now = size(style)
    was = size(other)
    change = change_in_size(was, now)
    band = count.tolerance
    is_sure = change.low > 0 or change.high < 0
    is_better = None
    if is_sure and max(now.estimate, was.estimate) > band:
        is_better = change.estimate < 0

    games_needed = None
    if max(-change.low, change.high) > band:  # A change as large as the band may be hidden.
        distance = max(abs(change.estimate), band - abs(change.estimate))
        width = (change.high - change.low) / 2
        games_needed = games_to_narrow(style.fairness["games"], width, min(distance, band) / 2)
    return {
        "topic": topic,
        "players": count.players,
        "strategy": style.label,
        "value": now.estimate,
        "versus": was.estimate,
        "is_better": is_better,
        "games_needed": games_needed,
    }


def _measures(report: BalanceReport) -> list[Row]:
    """Return a row for each main measure, such as length, that surely differs between rulesets.

    Only the bots on which the verdict rests count. `is_better` says whether the change is good, and
    is None for a matter of taste, such as length. A measure gets at most one row for a rise and one
    for a fall. If several qualify, the report's main player count is preferred, then its last bot.
    """
    judges = {(row["players"], style) for row in report.overall for style in row["styles"]}
    sure = select(report.differences, topic="measure", is_sure=True)
    found = {}
    for row in sorted(sure, key=lambda row: row["players"] == report.usual_players):
        if row["name"] in _MORE_IS_BETTER and (row["players"], row["strategy"]) in judges:
            more_is_better = _MORE_IS_BETTER[row["name"]]
            rose = row["estimate"] > 0
            is_better = None if more_is_better is None else more_is_better == rose
            found[row["name"], rose] = row | {"is_better": is_better}
    return list(found.values())
