"""This module shows a league's result, in the organiser's terminal and as a public page.

The page has no command, path, source or seed. With the seed, a bot could know the hidden cards.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from urllib.parse import quote

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num

from takamatsu.columns import DISQUALIFIED
from takamatsu.pages.blocks import Block, Chart, Code, Heading, Table, Text
from takamatsu.pages.charts import PALETTE, curves
from takamatsu.pages.results import Result
from takamatsu.pages.words import amount, counted, moment
from takamatsu.stats.rows import Row, select
from takamatsu.tools.tournament import summary
from takamatsu.tools.tournament.page import matchups_chart, ratings_chart

_MOST_CHANGES = 30  # from before the last update
_MOST_ERRORS = 5  # of one entrant
_LEAST_MARGIN = 5 / 86_400  # of the axis of dates, in days
_FAILURES = {
    "error": "raising an error",
    "illegal": "giving no legal move",
    "crash": "ending its process",
    "timeout": "taking over {limit:g} s for a move",
    DISQUALIFIED: "being disqualified, after three timeouts or crashes",
}


@dataclass
class LeagueStandings(Result):
    """The result of `league`, which `--json` prints and docs/league.md describes."""

    played: int  # the games that this call played
    games: int  # the games that the standings rest on
    players: int
    seed: int
    move_timeout: float
    rules: str
    notice: str
    updated: str  # when the standings last changed, in ISO 8601
    strategies: list[Row]
    matchups: list[Row]
    failures: list[Row]
    errors: list[Row]
    left_out: list[Row]
    thinking: list[Row]
    changes: list[Row]
    history: list[Row]


def overview(league: LeagueStandings) -> Iterator[Block]:
    league = _with_one_rating_each(league)
    yield Text(f"{_setting(league)}, seed {league.seed}. {league.notice}")
    yield from summary.standings(league.strategies, league.players, league.failures)
    yield from summary.thinking(league.thinking)
    yield from _changes(row for row in league.changes if row["date"] == league.updated)
    if league.failures or league.left_out:
        yield Heading("Failures")
    yield from summary.forfeits(league.failures)
    for name, errors in _by_name(league.errors).items():
        for row in errors[:_MOST_ERRORS]:
            yield Text(
                f"{name}, in {counted(row['seats'], 'seat')}: {row['reason'] or row['cause']}"
            )
            yield Code(row["command"])
        yield from _rarer_errors(errors)
    yield from summary.left_out(league.left_out)


def page(league: LeagueStandings) -> Iterator[Block]:
    league = _with_one_rating_each(league)
    yield Text(f"Updated {datetime.fromisoformat(league.updated):%Y-%m-%d at %H:%M %Z}.")
    yield Text(f"{_setting(league)}, {league.move_timeout:g} s for a move. {league.notice}")
    yield from summary.standings(league.strategies, league.players, league.failures, _anchor)
    if league.left_out:
        yield Heading("Not in the standings")
        yield from summary.left_out(league.left_out)
    latest = [row for row in league.changes if row["date"] == league.updated]
    newest_first = sorted(league.changes, key=lambda row: -row["update"])
    yield from _changes(newest_first[: len(latest) + _MOST_CHANGES])
    yield from _charts(league)
    yield from _entrants(league)


def _with_one_rating_each(league: LeagueStandings) -> LeagueStandings:
    """Return a copy in which the newest rows of history and changes have the standings' ratings.

    The stored ratings can differ slightly, and the page would then show two for one entrant.
    """
    last_update = max((row["update"] for row in league.history), default=0)
    standings = {row["name"]: row for row in league.strategies}

    def exact(row: Row) -> Row:
        if row["update"] != last_update or row["name"] not in standings:
            return row
        now = standings[row["name"]]
        return row | {key: now[key] for key in ("rating", "rating_low", "rating_high")}

    history = [exact(row) for row in league.history]
    return replace(league, history=history, changes=[exact(row) for row in league.changes])


def _setting(league: LeagueStandings) -> str:
    games = counted(league.games, "game")
    return f"{games} among the current entrants, {league.players} players, {league.rules} rules"


def _anchor(name: str) -> str:
    return "entrant-" + quote(name, safe="", errors="backslashreplace").replace("%", ".")


def _rarer_errors(errors: list[Row]) -> Iterator[Block]:
    if rest := errors[_MOST_ERRORS:]:
        seats = counted(sum(row["seats"] for row in rest), "more seat")
        yield Text(f"It forfeited {seats} by {counted(len(rest), 'rarer error')}.")


def _when(row: Row) -> str:
    return f"{datetime.fromisoformat(row['date']):%Y-%m-%d %H:%M}"


def _version(number: int | None, rating: float | None) -> str:
    if number is None:
        return ""
    return f"v{number}" if rating is None else f"v{number}: {rating:.0f}"


def _changes(changes: Iterable[Row]) -> Iterator[Block]:
    rows = [
        [
            row["name"],
            row["change"],
            _when(row),
            _version(row["version_before"], row["rating_before"]),
            _version(row["version"], row["rating"]),
        ]
        for row in changes
    ]
    if rows:
        yield Heading("What changed")
        yield Table(["Strategy", "Change", "When", "Rating before", "Rating after"], rows, names=3)


def _charts(league: LeagueStandings) -> Iterator[Block]:
    if not league.strategies:
        return
    names = [row["name"] for row in league.strategies]
    yield Heading("Charts")
    yield ratings_chart(league.strategies)
    yield from _history_chart(league.history, names)
    yield matchups_chart(league.matchups, names)


def _history_chart(history: list[Row], names: list[str]) -> Iterator[Chart]:
    ratings = pd.DataFrame(history).dropna()
    if ratings["update"].nunique() < 2:
        return
    # The organiser's local time, as the tables have it.
    dates = [datetime.fromisoformat(date).replace(tzinfo=None) for date in ratings.date]
    columns = {"rating": "estimate", "rating_low": "low", "rating_high": "high"}
    ratings = ratings.rename(columns=columns).set_axis(date2num(dates))
    lines = {name: ratings[ratings["name"] == name] for name in names[: len(PALETTE)]}
    title = "Ratings over time" + (f", top {len(lines)}" if len(lines) < len(names) else "")
    caption = "Each entrant's table below has its dates and versions."
    yield Chart("history", caption, partial(_over_time, title, lines), 3.2)


def _over_time(title: str, lines: Mapping[str, pd.DataFrame], ax: Axes) -> Axes:
    """Draw each entrant's rating against the date. The tables are indexed by `date2num` values."""
    curves(ax, title, lines, across="", percent=False, to_scale=True)
    first = min(line.index.min() for line in lines.values())
    last = max(line.index.max() for line in lines.values())
    margin = max((last - first) / 20, _LEAST_MARGIN)
    ax.set_xlim(first - margin, last + margin)
    locator = AutoDateLocator(minticks=3, maxticks=7)
    ax.xaxis.set_major_locator(locator)
    ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    return ax


def _by_name(rows: Iterable[Row]) -> defaultdict[str, list[Row]]:
    grouped = defaultdict(list)
    for row in rows:
        grouped[row["name"]].append(row)
    return grouped


def _entrants(league: LeagueStandings) -> Iterator[Block]:
    history = _by_name(league.history)
    failures = _by_name(league.failures)
    errors = _by_name(league.errors)
    thinking = _by_name(league.thinking)
    left_out = _by_name(league.left_out)
    last_update = max((row["update"] for row in league.history), default=0)
    current = [name for name, rows in history.items() if rows[-1]["update"] == last_update]
    yield Heading("Each entrant")
    yield Text(
        "A rating is relative to the field of its day, whose average is 1500. So it also moves "
        "when the others change."
    )
    for name in sorted({*current, *(left_out.keys() & history.keys())}, key=str.casefold):
        yield Heading(name, 3, _anchor(name))
        yield from summary.left_out(left_out[name])
        for row in errors[name][:_MOST_ERRORS] + select(failures[name], cause=DISQUALIFIED):
            cause = _FAILURES[row["cause"]].format(limit=league.move_timeout)
            yield Text(f"It forfeited {counted(row['seats'], 'seat')} by {cause}.")
            if row["reason"] and row["cause"] != "timeout":
                yield Code(row["reason"])
        yield from _rarer_errors(errors[name])
        yield _versions(history[name])
        for row in thinking[name]:
            yield Text(f"It thinks for {moment(row['seconds_per_move'])} a move.")


def _versions(history: list[Row]) -> Table:
    """Return a table of one entrant's ratings, newest first, with one row per version and day."""
    last = {(datetime.fromisoformat(row["date"]).date(), row["version"]): row for row in history}
    rows = [
        [
            _when(row),
            f"v{row['version']}",
            str(row["rank"] or "-"),
            amount(row["rating"], row["rating_low"], row["rating_high"], 0)
            if row["rank"]
            else "no games",
        ]
        for row in sorted(last.values(), key=lambda row: -row["update"])
    ]
    return Table(["When", "Version", "Rank", "Rating"], rows)
