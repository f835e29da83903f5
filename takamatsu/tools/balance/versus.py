"""`--versus`: what differs between two rulesets, and what that improved and made worse."""

from collections.abc import Sequence
from operator import itemgetter

from takamatsu.pages.rulebook import changes_in_words
from takamatsu.rules import Rules
from takamatsu.stats.fairness import MOST_CAPPED
from takamatsu.stats.rows import Row, select
from takamatsu.tools.balance.result import BalanceReport, Comparison

# The measures that are summed up, and whether more of each is better. None is a matter of taste.
_MORE_IS_BETTER = {
    "mean_rounds": None,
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


def compare(report: BalanceReport, rulesets: Sequence[Rules]) -> Comparison:
    counts = sorted({finding["players"] for finding in report.findings})
    changes, checks = changes_in_words(rulesets[1], rulesets[0], counts), _checks(report)
    both = report.findings, report.versus_findings
    ours, theirs = (max(finding["size"] for finding in findings) for findings in both)
    better, worse = (select(checks, is_better=side) for side in (True, False))
    if not changes:
        answer = "same"
    elif any(all(finding["capped"] > MOST_CAPPED for finding in findings) for findings in both):
        answer = "no verdict"
    elif better:
        answer = "partly" if worse or ours > theirs else "fairer"
    else:
        answer = "less fair" if worse else "undecided"
    return Comparison(
        answer=answer,
        changes=changes,
        checks=checks,
        measures=_measures(report),
        worst_bias=ours,
        versus_worst_bias=theirs,
    )


def _checks(report: BalanceReport) -> list[Row]:
    """A check surely differs if the most that one's bias can be is below the other's least."""
    where, rows = itemgetter("topic", "players", "strategy"), []
    others = {where(other): other for other in report.versus_findings}
    for finding in report.findings:
        other = others[where(finding)]
        differs = finding["most"] < other["least"] or other["most"] < finding["least"]
        if differs and max(finding["capped"], other["capped"]) <= MOST_CAPPED:
            rows.append(
                dict(zip(("topic", "players", "strategy"), where(finding)))
                | {"value": finding["size"], "versus": other["size"]}
                | {"is_better": finding["size"] < other["size"]}
            )
    return sorted(rows, key=lambda row: -abs(row["value"] - row["versus"]))


def _measures(report: BalanceReport) -> list[Row]:
    """Return each measure's sure rise and sure fall, by the last style and usual count with one."""
    found = {}
    sure = select(report.differences, topic="measure", is_sure=True)
    for row in sorted(sure, key=lambda row: row["players"] == report.usual_players):
        if row["name"] in _MORE_IS_BETTER:
            more_is_better, rose = _MORE_IS_BETTER[row["name"]], row["estimate"] > 0
            is_better = None if more_is_better is None else more_is_better == rose
            found[row["name"], rose] = row | {"is_better": is_better}
    return list(found.values())
