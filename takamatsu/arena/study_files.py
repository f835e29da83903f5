"""`files.json`: which files a study's plugins have read, so that it never mixes two versions."""

import json
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from takamatsu.errors import InputError
from takamatsu.files import read_json, write_whole
from takamatsu.plugins.entrants import Entrant
from takamatsu.plugins.folders import PluginFolder, PluginFolders
from takamatsu.schema import Model, validate
from takamatsu.store.journal import fingerprint

FILES = "files.json"


class _Used(Model):
    """The files of one plugin."""

    digests: dict[str, str]
    written: tuple[str, ...]


class _Record(Model):
    plugins: dict[str, _Used]


def check_and_record_files(
    study: Path, entrants: Iterable[Entrant], folders: PluginFolders
) -> None:
    """Refuse a study if a file that its plugins read has changed, and keep the record current."""
    path = study.absolute() / FILES
    for entrant in entrants:
        if entrant.origin == "file":
            key, folder = fingerprint(entrant.file_key), folders.of(entrant)
            if folders.on_change(partial(_record, path, key, folder), once_for=(path, key)):
                _check(study, _read(path).get(key), folder)
                _record(path, key, folder)


def _read(path: Path) -> dict[str, _Used]:
    return dict(validate(_Record, read_json(path), str(path)).plugins) if path.exists() else {}


def _check(study: Path, before: _Used | None, folder: PluginFolder) -> None:
    if before is None:
        return
    folder.written.update(before.written)
    for name in before.digests:
        folder.add(name)
    names = (before.digests.keys() | (folder.read & folder.digests.keys())) - folder.written
    for name in sorted(names):
        if before.digests.get(name) != folder.digests.get(name):
            raise InputError(
                f"{study}: was begun with other options, rules or strategies, since "
                f"{folder.original / name} has changed. Restore it to go on, or name another --out."
            )


def _record(path: Path, key: str, folder: PluginFolder) -> None:
    plugins = _read(path)
    used = _Used(digests=folder.digests, written=tuple(sorted(folder.written)))
    if used != plugins.get(key) and path.parent.is_dir():  # A finished report's folder is gone.
        record = _Record(plugins=plugins | {key: used})
        write_whole(path, json.dumps(record.model_dump(), indent=1) + "\n")
