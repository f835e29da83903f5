"""Reading and writing a run's `manifest.json`, which holds all that its games depend on."""

import json
import os
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StrictInt, model_validator

from takamatsu.errors import InputError, command, quoted
from takamatsu.files import nearest_path, read_json, write_whole
from takamatsu.rules import Rules
from takamatsu.schema import Format, Mistake, Model, Players, Seed, validate
from takamatsu.version import FORMAT, PLAY_VERSION

Count = Annotated[StrictInt, Field(ge=1)]


class StoredEntrant(Model):
    label: str
    origin: Literal["built-in", "file", "module", "object", "program"]
    target: str
    class_name: str
    kind: str
    parameters: dict[str, Any]
    arguments: dict[str, str]
    files: dict[str, str]  # the SHA-256 of each copy under plugins/
    data: dict[str, str] = Field(default_factory=dict)  # the same for its data files
    # Those that it first read in a game. They are no part of its version. "" is one that it missed.
    found: dict[str, str] = Field(default_factory=dict)
    written: tuple[str, ...] = ()  # those of both that it changes itself
    starts_in: str | None = None  # the working folder, as seen from its own, if it needs that

    @model_validator(mode="after")
    def _check_paths(self) -> Self:
        for name in (*self.files, *self.data, *self.found):
            if PureWindowsPath(name).anchor or ".." in PureWindowsPath(name).parts:
                raise Mistake(("files",), f"names {quoted(name)}, outside its folder. Restore it.")
        return self


class StoredSchedule(Model):
    players: Players
    deals: Count
    lineups: Count  # that play each deal
    gauntlet: bool = False
    fixed: tuple[tuple[int, ...], ...] = ()
    in_order: bool = False


class Manifest(Model):
    format: Format = FORMAT
    play_version: StrictInt = PLAY_VERSION
    seed: Seed
    schedule: StoredSchedule
    entrants: Annotated[tuple[StoredEntrant, ...], Field(min_length=1)]
    left_out: dict[str, str] = Field(default_factory=dict)  # why each did not load
    keep_moves: bool
    keep_records: bool = False  # as every run with a user's bot does, but for those of 0.1
    shared_random: bool = True  # In runs of 0.1, all plugins draw from the same global generators.
    raw_move_values: bool = True  # Before 0.3, plugins got a net's ratings without calibration.
    on_error: Literal["stop", "forfeit"]
    move_timeout: Annotated[float, Field(gt=0)]
    isolate: bool = False
    rules: Rules
    versions: dict[str, str]
    start: dict[str, Any] | None = None  # a record, from whose end every game goes on
    store: str | None = None  # a folder that holds the entrants' files, as seen from the run's

    @model_validator(mode="after")
    def _check_labels(self) -> Self:
        if len(set(self.labels)) < len(self.labels):
            raise Mistake(("entrants",), "has a label twice. Restore the manifest.")
        return self

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(entrant.label for entrant in self.entrants)

    @property
    def games_per_deal(self) -> int:
        return self.schedule.lineups * self.schedule.players

    @property
    def games(self) -> int:
        return self.schedule.deals * self.games_per_deal


def read_manifest(folder: Path) -> Manifest:
    path = folder / "manifest.json"
    try:
        found = path.is_file()
    except (OSError, ValueError):
        found = False
    if not found and os.path.isfile(folder / "league.json"):  # noqa: PTH113
        raise InputError(
            f"{folder}: is a league, not a run. For its standings: {command('league', folder)}. "
            f"Its games are in runs such as {folder / 'runs' / '0001'}."
        )
    if not found:
        raise InputError(
            f"{folder}: is not a run, as it has no manifest.json. {nearest_path(folder)}"
        )
    return validate(Manifest, read_json(path), str(path))


def write_manifest(folder: Path, manifest: Manifest) -> None:
    text = json.dumps(manifest.model_dump(), indent=1, ensure_ascii=False)
    write_whole(folder / "manifest.json", text + "\n")
