"""This module builds a tournament's charts and page, and writes them and its rows to files."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa

from takamatsu.files import nearby_path, write_whole
from takamatsu.pages.blocks import Block, Chart, Repeat
from takamatsu.pages.charts import heat_map, intervals, picture, rows_height
from takamatsu.pages.export import write_csv
from takamatsu.pages.palace import paints_for
from takamatsu.pages.sections import HOW_TO_READ, closing
from takamatsu.pages.words import ordinal
from takamatsu.rules import Rules, is_standard
from takamatsu.stats.rows import Row
from takamatsu.stats.tables import AVERAGE
from takamatsu.store.runs import Chunks, Manifest, StoredEntrant, games_between
from takamatsu.tools.tournament import summary as text
from takamatsu.tools.tournament.summary import Summary
from takamatsu.work.options import Options
from takamatsu.work.stored import entrant_of

log = logging.getLogger("takamatsu")

_MOST_ROWS = 60

SPREADSHEET_ROWS = (1 << 20) - 1  # below the header


def _dots(
    name: str,
    title: str,
    names: list[str],
    figures: pd.DataFrame,
    mark: tuple[str, float],
    reading: str,
    form: str = "{:.1%}",
) -> Chart:
    """Return a chart with a dot and an interval bar for each of `names`, from its row of `figures`.

    `mark` is the label and value of a dashed reference line. `reading` ends the caption, and `name`
    is the chart's file name. Only the first `_MOST_ROWS` names are drawn.
    """
    if len(names) > _MOST_ROWS:
        title = f"{title}, top {_MOST_ROWS}"
        names = names[:_MOST_ROWS]
        figures = figures[:_MOST_ROWS]
    draw = partial(intervals, title=title, names=names, figures=figures, mark=mark, form=form)
    return Chart(name, f"{HOW_TO_READ} {reading}", draw, rows_height(len(names)))


def charts(summary: Summary) -> dict[str, Chart]:
    """Return all the charts of a tournament, by name."""
    entrants = summary["strategies"]
    seats = summary["seats"]
    colours = summary["colours"]
    names = [row["name"] for row in entrants]

    def win_rates(name: str, by: str, labels: list[str], rows: list[Row]) -> Chart:
        figures = pd.DataFrame(rows, columns=["win_rate", "low", "high"])
        reading = "A bar that misses the dashed line points to an advantage or a handicap."
        fair = "fair", 1 / summary["players"]
        chart = _dots(name, f"Win rate by {by}", labels, figures, fair, reading)
        paints = [*paints_for(labels).values()] if by == "colour" else None
        return replace(chart, draw=partial(chart.draw, paints=paints))

    found = [
        win_rates("win_rates", "strategy", names, entrants),
        win_rates("seats", "seat", [ordinal(row["seat"]) for row in seats], seats),
        win_rates("colours", "colour", [row["colour"] for row in colours], colours),
        ratings_chart(entrants),
        matchups_chart(summary["matchups"], names),
    ]
    return {chart.name: chart for chart in found}


def chart_to_share(summary: Summary) -> list[Chart]:
    """Return the three charts of `chart.png`, each titled with the conclusion that it shows."""
    fair = 1 / summary["players"]
    found = charts(summary)

    def verdict(rows: list[Row], names: list[str], otherwise: str) -> str:
        ranked = sorted(zip(rows, names), key=lambda pair: -pair[0]["win_rate"])
        rest = max([fair, *(row["high"] for row, _ in ranked[1:])])
        if not ranked or ranked[0][0]["low"] <= rest:
            return otherwise
        best, name = ranked[0]
        return f"{name} wins most: {best['win_rate']:.0%}"

    entrants = summary["strategies"]
    seats = summary["seats"]
    colours = summary["colours"]
    titles = {
        "win_rates": verdict(
            entrants, [row["name"] for row in entrants], "No strategy is surely the best"
        ),
        "seats": verdict(
            seats,
            [f"The {ordinal(row['seat'])} seat" for row in seats],
            "No seat is surely the best",
        ),
        "colours": verdict(
            colours, [row["colour"] for row in colours], "No colour is surely the best"
        ),
    }
    return [
        replace(found[name], draw=partial(found[name].draw, title=title))
        for name, title in titles.items()
    ]


def ratings_chart(entrants: list[Row]) -> Chart:
    ratings = pd.DataFrame(entrants, columns=["rating", "rating_low", "rating_high"])
    odds = "An entrant 200 points ahead of another finishes above it three times in four."
    names = [row["name"] for row in entrants]
    return _dots("ratings", "Rating", names, ratings, ("average", AVERAGE), odds, "{:.0f}")


def matchups_chart(rows: list[Row], names: list[str]) -> Chart:
    above = pd.DataFrame(rows, columns=["name", "opponent", "above"])
    grid = above.pivot(index="name", columns="opponent", values="above")
    draw = partial(
        heat_map,
        title="Finishes above, in %",
        shares=grid.reindex(index=names, columns=names),
        middle=0.5,
        across="opponent, by its number",
    )
    reading = (
        "Read along a row: blue where that entrant usually finishes above the opponent, orange "
        "where below."
    )
    return Chart("matchups", reading, draw, min(1.2 + 0.28 * len(names), 8))


def page(summary: Summary, thinking: list[Row], rules: Rules, repeat: Repeat) -> Iterator[Block]:
    yield from text.overview(summary)
    if summary["games"]:
        chart = charts(summary)
        several = len(summary["strategies"]) > 1
        yield from text.standings(
            summary["strategies"], summary["players"], summary["forfeits_by_strategy"]
        )
        yield from text.thinking(thinking)
        yield from [chart["win_rates"], chart["ratings"]] if several else []
        yield from text.failures(summary)
        yield from text.matchups(summary)
        yield from [chart["matchups"]] if several else []
        yield from text.profiles(summary)
        yield from text.seats_and_colours(summary)
        yield from [chart["seats"], chart["colours"]] if summary["seats"] else []
    yield from closing([rules], repeat)


def write_chart(summary: Summary, folder: Path) -> Path:
    """Write `chart.png` into the run's folder, and return its path."""
    shown = chart_to_share(summary)
    path = folder / "chart.png"
    write_whole(path, picture(shown, "png", summary["notice"]))
    return path


def write_rows(chunks: Chunks, folder: Path) -> None:
    """Write the run's raw rows to `games.csv`, and to `moves.csv` if it kept its moves.

    Each file stops at the last whole game that fits in a spreadsheet.
    """
    for kind in ("games", "moves"):
        if kind in chunks.kinds:
            write_csv(folder, {kind: _first_rows(chunks, kind)})


def _first_rows(chunks: Chunks, kind: str) -> pd.DataFrame:
    """Return the first rows of the stored table `kind`, "games" or "moves", that fit a spreadsheet.

    The cut falls between two games, and a warning is logged if any rows are left out.
    """
    tables = []
    rows = 0
    for table in chunks.tables(kind):
        tables.append(table)
        if (rows := rows + len(table)) > SPREADSHEET_ROWS:
            break
    table = pa.concat_tables(tables or [chunks.whole(kind)])
    if rows > SPREADSHEET_ROWS:
        end = table["game"][SPREADSHEET_ROWS].as_py()
        table = games_between(table, 0, end)
        log.warning(
            "A spreadsheet has a limit of 1,048,576 rows, so %s.csv ends before game %s. "
            "pandas.read_parquet reads them all from the run's folder %s.",
            kind,
            f"{end:,}",
            kind,
        )
    return table.to_pandas(types_mapper={pa.int32(): pd.Int32Dtype()}.get)


def write_report(
    path: Path, summary: Summary, thinking: list[Row], manifest: Manifest, folder: Path | None
) -> None:
    from takamatsu.pages.documents import check_page_path, write_page

    check_page_path(path)
    repeat = _repeat(manifest, nearby_path(folder or Path()))
    write_page(path, "Takamatsu tournament", [*page(summary, thinking, manifest.rules, repeat)])


def _repeat(manifest: Manifest, folder: Path) -> Repeat:
    """Return the command, seed and files with which a reader can play this run again."""
    plan = manifest.schedule
    start = manifest.start and folder / "start.json"
    files = [] if start or is_standard(manifest.rules) else ["rules.toml"]
    stored = manifest.model_dump(include={"seed", "on_error", "move_timeout", "isolate"})
    options = Options.checked(players=plan.players, games=plan.deals * plan.players, **stored)
    again = options.command(
        "tournament",
        *map(_as_text, manifest.entrants),
        lineups=plan.lineups,
        gauntlet=plan.gauntlet,
        in_order=plan.in_order,
        keep_moves=manifest.keep_moves,
        rules=files,
        start=start,
    )
    objects = [entrant.label for entrant in manifest.entrants if entrant.origin == "object"]
    return Repeat(again, manifest.seed, files, objects)


def _as_text(stored: StoredEntrant) -> str:
    """Return an entrant as a command-line argument, without a built-in's default parameters."""
    entrant = entrant_of(stored, {})
    if entrant.origin == "built-in":
        from takamatsu.plugins.loader import built_in_factory

        defaults = built_in_factory(entrant.target).parameters
        values = entrant.argument_values()
        changed = {k: v for k, v in entrant.arguments.items() if values[k] != defaults.get(k)}
        entrant = replace(entrant, arguments=changed)
    return entrant.as_word()
