"""This module builds a tournament's summary as fields, text and tables. It needs no matplotlib."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import TypedDict

from takamatsu.arena.match import describe_shared_state
from takamatsu.columns import DISQUALIFIED
from takamatsu.pages.blocks import Block, Heading, Mark, Table, Text
from takamatsu.pages.words import amount, counted, listed, moment, ordinal, points, span
from takamatsu.stats.rows import Interval, Row
from takamatsu.tools.tournament.profiles import TRAITS

_FAILURES = "failures"  # the anchor of that heading
_MOST_IN_GRID = 12
_MOST_EFFECTS = 3
_STRIKES = {"timeout": ("timeout", "timeouts"), "crash": ("crash", "crashes")}


class Summary(TypedDict):
    """The results of a tournament, as `tournament --json` prints them, without `thinking`."""

    games: int
    deals: int
    planned_games: int
    complete: bool
    players: int
    seed: int
    rules: str
    notice: str
    path: str | None
    mean_moves: float | None
    capped: int
    forfeits: int
    strategies: list[Row]
    seats: list[Row]
    colours: list[Row]
    first_player_advantage: Interval
    matchups: list[Row]
    order_effects: list[Row]
    cycles: list[list[str]]
    profiles: list[Row]
    forfeits_by_strategy: list[Row]
    left_out: list[Row]
    shared_state: list[Row]  # the `variables` that each entrant changed, and that its seats share
    start_move: int | None  # with --start: how many moves had been made


def overview(summary: Summary) -> Iterator[Block]:
    played = f"{counted(summary['games'], 'game')} in {counted(summary['deals'], 'deal')}"
    yield Text(
        f"{played}, {summary['players']} players, {summary['rules']} rules, seed {summary['seed']}."
    )
    if summary["notice"]:
        yield Text(summary["notice"])
    if summary["start_move"] is not None:
        yield Text(f"Every game went on from one position, at move {summary['start_move']}.")
    if not summary["complete"]:
        yield Text(
            f"The run is unfinished: {summary['planned_games']:,} games are planned, and only "
            "whole deals are counted."
        )
    if summary["capped"]:
        capped = counted(summary["capped"], "game")
        yield Text(f"The round limit stopped {capped}, and the score then counted.")


def standings(
    entrants: list[Row],
    players: int,
    forfeits: list[Row],
    anchor_of: Callable[[str], str] = lambda name: _FAILURES,
) -> Iterator[Block]:
    """Yield the standings table and its notes.

    An entrant that forfeited gets a warning after its name, which links to `anchor_of(name)`.
    """
    if not entrants:
        return
    shares_seats = _shares_seats(entrants)
    rows = [
        {
            **({"Rank": str(row["rank"])} if "rank" in row else {}),
            "Strategy": row["name"],
            "Win rate": f"{row['win_rate']:.1%}",
            "95% interval": span(row["low"], row["high"]),
            **({"Games won": f"{row['game_share']:.1%}"} if shares_seats else {}),
            "Mean score": f"{row['mean_score']:.1f}",
            "Rating": amount(row["rating"], row["rating_low"], row["rating_high"], 0)
            + ("~" if row["tied_with_next"] else " "),
        }
        for row in entrants
    ]
    yield Heading("Standings")
    header = list(rows[0])
    cells = [list(row.values()) for row in rows]
    marks = _forfeit_marks([row["name"] for row in entrants], forfeits, anchor_of)
    yield Table(header, cells, names=header.index("Strategy") + 1, marks=marks)
    several = " An entrant with several seats wins more games than that." if shares_seats else ""
    yield Text(f"A fair win rate is {1 / players:.1%} for each seat held.{several}")
    if any(row["tied_with_next"] for row in entrants):
        yield Text("~ The data cannot yet tell this entrant's rating from the next one down.")


def _forfeit_marks(
    names: list[str], forfeits: list[Row], anchor_of: Callable[[str], str]
) -> dict[int, Mark]:
    seats = Counter[str]()
    for row in forfeits:
        seats[row["name"]] += row["seats"]
    return {
        index: Mark(counted(seats[name], "forfeit"), anchor_of(name))
        for index, name in enumerate(names)
        if seats[name]
    }


def _shares_seats(entrants: list[Row]) -> bool:
    """Return whether any entrant in these rows of the standings held several seats in one game."""
    return any(abs(row["game_share"] - row["win_rate"]) > 1e-9 for row in entrants)


def thinking(times: list[Row]) -> Iterator[Block]:
    slowest = sorted(times, key=lambda row: -row["seconds_per_move"])
    if slowest:
        each = ", ".join(f"{row['name']} {moment(row['seconds_per_move'])}" for row in slowest)
        yield Text(f"Thinking time for a move: {each}.")


def forfeits(rows: list[Row]) -> Iterator[Block]:
    if rows:
        cells = [[row["name"], row["cause"], f"{row['seats']:,}"] for row in rows]
        yield Table(["Strategy", "Cause", "Seats forfeited"], cells, names=2)
    for out in (row for row in rows if row["cause"] == DISQUALIFIED):
        own = [row for row in rows if row["name"] == out["name"] and row["cause"] in _STRIKES]
        strikes = [f"{row['seats']} {_STRIKES[row['cause']][row['seats'] > 1]}" for row in own]
        yield Text(f"{out['name']}: {listed(strikes) or 'three strikes'}, then disqualified.")


def left_out(rows: list[Row]) -> Iterator[Block]:
    for row in rows:
        yield Text(f"{row['name']} was left out: {row['reason'].splitlines()[-1].strip()}")


def failures(summary: Summary) -> Iterator[Block]:
    if summary["forfeits"] or summary["left_out"] or summary["shared_state"]:
        yield Heading("Failures", anchor=_FAILURES)
    yield from forfeits(summary["forfeits_by_strategy"])
    if summary["forfeits"]:
        yield Text(
            f"{counted(summary['forfeits'], 'game')} had a forfeit. They count in the standings; "
            "they and their rotations are left out of the seat and colour figures."
        )
    yield from left_out(summary["left_out"])
    for row in summary["shared_state"]:
        yield Text(describe_shared_state(row["name"], row["variables"]))


def matchups(summary: Summary) -> Iterator[Block]:
    names = [row["name"] for row in summary["strategies"]]
    if len(names) < 2:
        return
    yield Heading("Match-ups: how often the row finishes above the column, in %")
    if len(names) <= _MOST_IN_GRID:
        above = {(r["name"], r["opponent"]): f"{100 * r['above']:.0f}" for r in summary["matchups"]}
        rows = [
            [f"{n} {a}", *(above.get((a, b), "-") for b in names)] for n, a in enumerate(names, 1)
        ]
        yield Table(["", *map(str, range(1, len(names) + 1))], rows)
        widest = max(
            max(r["high"] - r["above"], r["above"] - r["low"]) for r in summary["matchups"]
        )
        yield Text(
            f"A tie counts half. Each 95% interval is within {100 * widest:.1f} of its figure."
        )
    else:
        yield Text("The table is too wide to show. It is in --json and --csv.")
    for ring in summary["cycles"]:
        yield Text(f"A cycle: {' beats '.join([*ring, ring[0]])}.")
    yield from _order_effects(summary)


def _order_effects(summary: Summary) -> Iterator[Block]:
    """Yield sentences on the entrants whose win rate changes most when moving just after another.

    Only significant changes are reported, and at most `_MOST_EFFECTS` of them.
    """
    sure = [
        row for row in summary["order_effects"] if row["effect_low"] > 0 or row["effect_high"] < 0
    ]
    for row in sorted(sure, key=lambda row: -abs(row["effect"]))[:_MOST_EFFECTS]:
        effect = points(row["effect"], row["effect_low"], row["effect_high"])
        yield Text(
            f"Moving just after {row['after']}, {row['name']} wins {row['win_rate']:.1%}, against "
            f"{row['win_rate'] - row['effect']:.1%} elsewhere at its table: {effect} points."
        )
    if sure and _shares_seats(summary["strategies"]):
        yield Text(
            "An entrant follows an opponent more often where that one holds more seats, so such a "
            "figure also reflects who is at the table."
        )


def _win_rate_table(title: str, names: list[str], rows: list[Row]) -> Table:
    cells = [
        [name, f"{r['win_rate']:.1%}", span(r["low"], r["high"]), f"{r['mean_score']:.1f}"]
        for name, r in zip(names, rows)
    ]
    return Table([title, "Win rate", "95% interval", "Mean score"], cells)


def seats_and_colours(summary: Summary) -> Iterator[Block]:
    seats = summary["seats"]
    colours = summary["colours"]
    first = summary["first_player_advantage"]
    yield Heading("Seats and colours")
    if not seats:
        yield Text("Every table had a forfeit, so there are no figures for seats or colours.")
        return
    yield _win_rate_table("Seat", [ordinal(row["seat"]) for row in seats], seats)
    verdict = "cannot tell yet whether moving first helps or hurts"
    if first["low"] > 0 or first["high"] < 0:
        verdict = f"moving first {'helps' if first['low'] > 0 else 'hurts'}"
    if summary["start_move"] is None:
        yield Text(f"First-player advantage: {points(**first)} points of win rate; {verdict}.")
    yield _win_rate_table("Colour", [row["colour"] for row in colours], colours)
    yield Text(
        "Seat and colour figures describe this field of strategies only. To judge the game "
        "itself, run takamatsu-sim balance."
    )


def profiles(summary: Summary) -> Iterator[Block]:
    if summary["profiles"]:
        rows = [
            [row["name"], *(amount(row[t], row[f"{t}_low"], row[f"{t}_high"]) for t in TRAITS)]
            for row in summary["profiles"]
        ]
        yield Heading("Styles of play, for one seat in one game")
        yield Table(["Strategy", *TRAITS.values()], rows)


def everything(summary: Summary, times: list[Row]) -> Iterator[Block]:
    """Yield all the sections of a tournament's results for the terminal.

    `times` has a row with the thinking time of each entrant.
    """
    yield from overview(summary)
    if summary["games"]:
        yield from standings(
            summary["strategies"], summary["players"], summary["forfeits_by_strategy"]
        )
        yield from thinking(times)
        for section in (failures, matchups, profiles, seats_and_colours):
            yield from section(summary)
