"""A run's results as files: its chart, its tables and its page."""

import logging
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow as pa

from takamatsu.arena.options import Options
from takamatsu.arena.stored import entrant_of
from takamatsu.files import nearby_path, write_whole
from takamatsu.pages.blocks import Repeat
from takamatsu.pages.charts import picture
from takamatsu.pages.export import write_csv
from takamatsu.rules import is_standard
from takamatsu.stats.rows import Row
from takamatsu.store.chunks import Chunks, games_between
from takamatsu.store.manifest import Manifest, StoredEntrant
from takamatsu.tools.tournament import page as tournament
from takamatsu.tools.tournament.result import Summary

log = logging.getLogger("takamatsu")

SPREADSHEET_ROWS = (1 << 20) - 1  # below the header


def write_chart(summary: Summary, folder: Path) -> Path:
    """Write `chart.png` into the run's folder, and return its path."""
    charts = tournament.chart_to_share(summary)
    path = folder / "chart.png"
    write_whole(path, picture(charts, "png", summary["notice"]))
    return path


def write_rows(chunks: Chunks, folder: Path) -> None:
    """Write the run's raw rows to `games.csv`, and to `moves.csv` if it kept its moves."""
    for kind in ("games", "moves"):
        if kind in chunks.kinds:
            write_csv(folder, {kind: _first_rows(chunks, kind)})


def _first_rows(chunks: Chunks, kind: str) -> pd.DataFrame:
    """Return the rows of as many whole games as fit in a spreadsheet, and warn if some do not."""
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
    write_page(
        path, "Takamatsu tournament", [*tournament.page(summary, thinking, manifest.rules, repeat)]
    )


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
        from takamatsu.plugins.loader import built_in_blueprint

        defaults = built_in_blueprint(entrant.target).parameters
        values = entrant.argument_values()
        changed = {k: v for k, v in entrant.arguments.items() if values[k] != defaults.get(k)}
        entrant = replace(entrant, arguments=changed)
    return entrant.as_word()
