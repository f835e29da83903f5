"""This module reads and writes `league.json`: a league's settings and its current entrants.

The league's games are stored apart from it, as ordinary saved tournaments.
"""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from pydantic import Field

from takamatsu.files import read_json, write_whole
from takamatsu.plugins.failures import cut_paths
from takamatsu.rules import Rules
from takamatsu.schema import Format, Model, Players, Seed, validate
from takamatsu.store.journal import fingerprint
from takamatsu.store.runs import Count, StoredEntrant
from takamatsu.version import FORMAT

STORE = "files"
"""The league's subfolder with one copy of every entrant's files."""


class Source(Model):
    """Where a league's entrant was submitted from: a file, folder or archive, or a built-in.

    The league keeps one for each name, so that a resubmission gets the same name. Paths are
    relative to the league's folder.
    """

    path: str  # a file, subfolder or archive; or the name of a built-in or a module
    folder: str | None = None  # the named folder in which it was found
    code: str = ""  # as `code_of` gives it


class League(Model):
    """The content of `league.json`: a league's settings and its current entrants."""

    format: Format = FORMAT
    players: Players
    seed: Seed
    games: Count  # for each entrant
    move_timeout: Annotated[float, Field(gt=0)]
    isolate: bool = False
    rules: Rules
    entrants: tuple[StoredEntrant, ...] = ()
    sources: dict[str, Source] = Field(default_factory=dict)  # by name, also of past entrants
    removed: dict[str, str] = Field(default_factory=dict)  # by name: its version, if it loaded
    left_out: dict[str, str] = Field(default_factory=dict)  # by name: a reason fit to publish

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(entrant.label for entrant in self.entrants)


class _LeagueOfFirstRelease(League):
    folders: dict[str, str] = Field(default_factory=dict)  # in which each name was found


def version_of(entrant: StoredEntrant) -> str:
    """Return a hash of an entrant's name, code, arguments and data, wherever its files are kept."""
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


def code_of(files: Mapping[str, str]) -> str:
    """Return a hash of an entrant's source files, given the digest of each by its name."""
    return fingerprint(sorted(files.items()))


def relative_to_league(folder: Path, path: Path) -> str:
    """Return a path as seen from the league's folder, so that the two can move together."""
    # A link to a file stays one source, wherever it is made to point.
    real = path.resolve() if path.name in ("", "..") else path.parent.resolve() / path.name
    try:
        return Path(os.path.relpath(real, folder.resolve())).as_posix()
    except ValueError:  # On Windows, it is on another drive.
        return real.as_posix()


def read_league(folder: Path) -> League:
    path = folder / "league.json"
    stored = validate(_LeagueOfFirstRelease, read_json(path), str(path))
    fields = {name: getattr(stored, name) for name in League.model_fields}
    if "sources" not in stored.model_fields_set:
        fields["sources"] = _sources_of_first_release(folder, stored)
        fields["left_out"] = {
            name: cut_paths(reason.strip().rpartition("\n")[2], map(Path, stored.folders.values()))
            for name, reason in stored.left_out.items()
        }
    return League.model_construct(**fields)


def _sources_of_first_release(folder: Path, stored: _LeagueOfFirstRelease) -> dict[str, Source]:
    found_in = {name: relative_to_league(folder, Path(at)) for name, at in stored.folders.items()}
    sources = {
        name: Source(path=f"{at}/{name}" if "." in name else f"{at}/{name}.py", folder=at)
        for name, at in found_in.items()
    }
    for entrant in stored.entrants:
        is_file = entrant.origin == "file"
        sources[entrant.label] = Source(
            path=relative_to_league(folder, Path(entrant.target)) if is_file else entrant.target,
            folder=found_in.get(entrant.label),
            code=code_of(entrant.files),
        )
    return sources


def write_league(folder: Path, league: League) -> None:
    write_whole(folder / "league.json", league.model_dump_json(indent=1) + "\n")
