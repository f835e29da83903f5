"""`league.json`: a league's settings, and who is in it now. Its games are ordinary runs."""

import json
from pathlib import Path
from typing import Annotated

from pydantic import Field

from takamatsu.files import read_json, write_whole
from takamatsu.rules import Rules
from takamatsu.schema import Format, Model, Players, Seed, validate
from takamatsu.store.journal import fingerprint
from takamatsu.store.manifest import Count, StoredEntrant


class League(Model):
    format: Format = 1
    players: Players
    seed: Seed
    games: Count  # for each entrant
    move_timeout: Annotated[float, Field(gt=0)]
    isolate: bool = False
    rules: Rules
    entrants: tuple[StoredEntrant, ...] = ()
    folders: dict[str, str] = Field(default_factory=dict)  # that each was found in, if any
    removed: dict[str, str] = Field(default_factory=dict)  # the version of each, by name
    left_out: dict[str, str] = Field(default_factory=dict)  # why each did not load


def version_of(entrant: StoredEntrant) -> str:
    """Name what decides how an entrant plays. Where its files lie is no part of that."""
    target = entrant.target if entrant.origin in ("built-in", "module") else ""
    things = (
        entrant.label,
        target,
        entrant.class_name,
        entrant.arguments,
        entrant.files,
        entrant.data,
    )
    return fingerprint(json.dumps(things, sort_keys=True))


def read_league(folder: Path) -> League:
    return validate(League, read_json(folder / "league.json"), str(folder / "league.json"))


def write_league(folder: Path, league: League) -> None:
    write_whole(folder / "league.json", league.model_dump_json(indent=1) + "\n")


def run_folders(folder: Path) -> list[Path]:
    return sorted(path.parent for path in folder.glob("runs/*/manifest.json"))


def run_path(folder: Path, number: int) -> Path:
    return folder / "runs" / f"{number:04}"


def next_run_number(folder: Path) -> int:
    """Return the number after that of the last run that has a manifest or games."""
    begun = (*folder.glob("runs/*/manifest.json"), *folder.glob("runs/*/games"))
    names = (path.parent.name for path in begun)
    return max((int(name) for name in names if name.isdecimal()), default=0) + 1
