"""A run's results as files: its chart, its tables and its page."""

import logging
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow as pa

from takamatsu.analysis.results import Summary
from takamatsu.files import write_whole
from takamatsu.render import tournament
from takamatsu.render.blocks import Repeat
from takamatsu.render.charts import picture
from takamatsu.render.data import write_csv
from takamatsu.rules import is_standard
from takamatsu.run.options import options
from takamatsu.run.results import Run
from takamatsu.run.stored import entrant_of
from takamatsu.store.chunks import games_between
from takamatsu.store.manifest import Manifest, StoredEntrant

log = logging.getLogger("takamatsu")

SPREADSHEET_ROWS = (1 << 20) - 1  # below the header
_TABLES = (
    "standings",
    "seats",
    "colours",
    "matchups",
    "order_effects",
    "cycles",
    "profiles",
    "forfeits",
)


def write_chart(summary: Summary, folder: Path) -> Path:
    charts, path = tournament.charts(summary), folder / "chart.png"
    write_whole(path, picture([charts["win_rates"], charts["seats"]], "png", summary["notice"]))
    return path


def write_tables(run: Run, folder: Path) -> None:
    write_csv(folder, {name: getattr(run, name) for name in _TABLES})
    for kind in reversed(run._chunks.kinds):
        write_csv(folder, {kind: _first_rows(run, kind)})


def _first_rows(run: Run, kind: str) -> pd.DataFrame:
    """Return as many whole games as a spreadsheet can hold, and say so if that is not all."""
    tables, rows = [], 0
    for table in run._chunks.tables(kind):
        tables.append(table)
        if (rows := rows + len(table)) > SPREADSHEET_ROWS:
            break
    table = pa.concat_tables(tables or [run._chunks.whole(kind)])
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


def write_report(run: Run, path: Path) -> None:
    from takamatsu.render.pages import check_page_path, write_page

    check_page_path(path)
    blocks = tournament.page(
        run.summary(), run.rules, _repeat(run._manifest, Path(run.path.name if run.path else ""))
    )
    write_page(path, "Takamatsu tournament", list(blocks))


def _repeat(manifest: Manifest, folder: Path) -> Repeat:
    plan, start = manifest.schedule, manifest.start and folder / "start.json"
    files = ["rules.toml"] * (not start and not is_standard(manifest.rules))
    stored = manifest.model_dump(include={"seed", "on_error", "move_timeout"})
    chosen = options(players=plan.players, games=plan.deals * plan.players, **stored)
    flags = {
        "gauntlet": plan.gauntlet,
        "keep_moves": manifest.keep_moves,
        "rules": files,
        "start": start,
    }
    entrants = map(_as_text, manifest.entrants)
    repeat = chosen.repeat("tournament", *entrants, files=files, lineups=plan.lineups, **flags)
    return replace(repeat, objects=[e.label for e in manifest.entrants if e.origin == "object"])


def _as_text(stored: StoredEntrant) -> str:
    entrant = entrant_of(stored, {})
    if entrant.origin == "built-in":
        from takamatsu.strategies.loader import built_in_blueprint

        defaults, values = built_in_blueprint(entrant.target).parameters, entrant.argument_values()
        changed = {k: v for k, v in entrant.arguments.items() if values[k] != defaults.get(k)}
        entrant = replace(entrant, arguments=changed)
    text = entrant.text()
    return text if text == entrant.label else f"{entrant.label}={text}"
