"""What stands out in a report's tables: the largest biases, and the largest effects."""

import math
from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean

from takamatsu.stats.causes import PARTS
from takamatsu.stats.intervals import INTERVAL
from takamatsu.stats.rows import Row, select
from takamatsu.tools.balance.result import BalanceReport


def biases(report: BalanceReport) -> list[Row]:
    """Return each seat or colour that is surely too strong or too weak, where it is most so.

    The worst comes first. `counts` and `styles` say where else it is.
    """
    groups: dict[tuple[str, str, bool], list[Row]] = defaultdict(list)
    for finding in select(report.findings, verdict="unfair"):
        fair = 1 / finding["players"]
        where = {key: dict(finding)[key] for key in _WHERE}
        for rate in finding["rates"]:
            if max(rate["low"] - fair, fair - rate["high"]) > finding["tolerance"]:
                row: Row = where | rate | {"bias": rate["estimate"] - fair}
                groups[finding["topic"], rate["name"], row["bias"] > 0].append(row)
    merged = []
    for rows in groups.values():
        worst = max(rows, key=_size)
        styles = {row["strategy"] for row in rows}
        elsewhere = {
            "counts": sorted({row["players"] for row in rows}),
            "styles": [style for style in report.styles if style in styles],
        }
        notice = {"games_to_notice": games_to_notice(worst["bias"], worst["players"])}
        merged.append(worst | elsewhere | notice | {"surplus": _surplus(worst, report)})
    return sorted(merged, key=_size, reverse=True)


_WHERE = ("topic", "players", "strategy")


def _size(row: Row) -> float:
    return abs(row["bias"])


def games_to_notice(bias: float, players: int) -> int:
    """Return the games after which a bias is twice the standard error of a fair win rate."""
    return math.ceil(4 * (1 / players) * (1 - 1 / players) / bias**2)


def _surplus(bias: Row, report: BalanceReport) -> Row | None:
    """Return a colour's score and its parts, less the other colours' means."""
    rows = select(report.causes, players=bias["players"], strategy=bias["strategy"])
    own = select(rows, colour=bias["name"])
    others = [r for r in rows if r["colour"] != bias["name"]]
    if bias["topic"] != "colour" or not own or not others:
        return None
    more = {key: own[0][key] - fmean(row[key] for row in others) for key in ("score", *PARTS)}
    return more | {key: own[0][key] for key in ("first_room", "second_room")}


_PACTS = {"pact_win_rate": "pact", "opposed_pact_win_rate": "resisted pact"}


def effects(report: BalanceReport) -> list[Row]:
    """Return what each advantage adds to one seat's win rate, the largest first."""
    rows = [
        {"players": skill["players"], "strategy": skill["strategy"], "effect": name}
        | dict(zip(INTERVAL, figures))
        for skill in select(report.measures, measure="skill_gain")
        for name, *figures in _effects(report, skill["players"], skill["strategy"])
    ]
    return sorted(rows, key=lambda row: -row["estimate"])


def _effects(report: BalanceReport, players: int, style: str) -> Iterator[tuple[object, ...]]:
    for topic in ("seat", "colour"):
        (check,) = select(report.findings, topic=topic, players=players, strategy=style)
        yield topic, check["size"], check["least"], check["most"]
    for row in select(report.measures, players=players, strategy=style):
        if row["measure"] in _PACTS:
            yield _PACTS[row["measure"]], *(row[key] / 2 - 1 / players for key in INTERVAL)
        elif row["measure"].endswith("_gain"):
            yield row["measure"].removesuffix("_gain"), *(row[key] for key in INTERVAL)
