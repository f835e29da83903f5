"""This module saves a match (rules, schedule and strategies) in a run's folder, and loads it."""

import hashlib
import json
import logging
import platform
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from pathlib import Path

from takamatsu.arena.match import Match, StrategyError
from takamatsu.arena.schedule import Schedule
from takamatsu.errors import RunError
from takamatsu.files import new_path, write_whole
from takamatsu.plugins.attachments import originals_of
from takamatsu.plugins.data import ABSENT, OpenedFiles, copy_of, is_intact
from takamatsu.plugins.entrants import INSTANCE_FILE, Entrant
from takamatsu.plugins.folders import PluginFolders, announce_edit
from takamatsu.plugins.objects import found_again
from takamatsu.store.runs import (
    Manifest,
    StoredEntrant,
    StoredSchedule,
    write_manifest,
)
from takamatsu.version import PLAY_VERSION, VERSION
from takamatsu.work.work_folder import WorkFolder

log = logging.getLogger("takamatsu")

_SHARED_FIELDS = StoredEntrant.model_fields.keys() - {
    "files",
    "data",
    "found",
    "written",
    "starts_in",
}


@cache
def _versions() -> dict[str, str]:
    packages = {name: version(name) for name in ("numba", "numpy", "pyarrow")}
    return {"takamatsu": VERSION, "python": platform.python_version(), **packages}


def manifest_of(
    match: Match, deals: int, keep_moves: bool, left_out: Mapping[str, str]
) -> Manifest:
    plan = match.schedule
    return Manifest.model_validate(
        {
            "seed": plan.seed,
            "schedule": StoredSchedule(
                players=plan.players,
                deals=deals,
                lineups=plan.lineups,
                gauntlet=plan.gauntlet,
                fixed=plan.fixed,
                in_order=plan.in_order,
                own_deals=plan.own_deals,
            ),
            "entrants": tuple(map(description_of, match.entrants)),
            "left_out": left_out,
            "keep_moves": bool(keep_moves),
            "on_error": match.on_error,
            "move_timeout": match.move_timeout,
            "rules": match.rules,
            "start": match.start,
            "keep_records": match.has_users_bots,
            "shared_random": match.shared_random,
            "raw_move_values": match.raw_move_values,
            "versions": _versions(),
        }
    )


def description_of(entrant: Entrant) -> StoredEntrant:
    description = StoredEntrant(
        files={name: hashlib.sha256(data).hexdigest() for name, data in entrant.sources.items()},
        data=dict(entrant.data.digests) if entrant.data else {},
        **{name: getattr(entrant, name) for name in _SHARED_FIELDS},
    )
    if not (opened := entrant.opened):
        return description
    files = {
        "data": {name: opened.digests[name] for name in opened.digests if name not in opened.late},
        "found": {name: opened.digests[name] for name in opened.digests if name in opened.late},
        "written": tuple(sorted(opened.written)),
        "starts_in": opened.starts_in,
    }
    return description.model_copy(update=files)


def _digests(stored: StoredEntrant) -> dict[str, str]:
    """Return {file name: SHA-256} for a stored entrant's source and data files that exist."""
    every = stored.files | stored.data | stored.found
    return {name: digest for name, digest in every.items() if digest != ABSENT}


def save_files(folder: Path, entrant: Entrant) -> None:
    """Write an entrant's files into `folder` under their names, except those already there."""
    for name, content in _contents(entrant).items():
        if not (folder / name).exists():
            write_whole(folder / name, content)


def keep_files(store: Path, entrant: Entrant) -> None:
    """Copy an entrant's files into a store that many share, each under its SHA-256."""
    digests = _digests(description_of(entrant))
    for name, content in _contents(entrant).items():
        copy = store / digests[name]
        if not is_intact(copy, digests[name]):
            write_whole(copy, content)
        elif isinstance(content, Path):  # Another entrant's copy may lack the right to run.
            copy.chmod(copy.stat().st_mode | content.stat().st_mode)


def _contents(entrant: Entrant) -> dict[str, bytes | Path]:
    if entrant.sources.get(INSTANCE_FILE) == b"":
        log.warning(_not_stored(entrant))
    contents: dict[str, bytes | Path] = dict(entrant.sources)
    if entrant.data:
        contents |= {name: entrant.data.here / name for name in entrant.data.digests}
    if entrant.opened:
        contents |= entrant.opened.copies
    return contents


def entrant_from(folder: Path, stored: StoredEntrant) -> Entrant:
    """Rebuild the `Entrant` described by `stored`, with its files as saved in `folder`."""
    return _entrant_with(stored, {name: folder / name for name in _digests(stored)})


def entrant_from_store(store: Path, stored: StoredEntrant) -> Entrant:
    """Rebuild the `Entrant` described by `stored`, with its files from the folder `store`.

    There each file is named by its SHA-256, as `keep_files` wrote it.
    """
    return _entrant_with(stored, {name: store / hash for name, hash in _digests(stored).items()})


def _entrant_with(stored: StoredEntrant, copies: Mapping[str, Path]) -> Entrant:
    for name, digest in _digests(stored).items():
        if not is_intact(copies[name], digest):
            raise RunError(
                f"{copies[name]}: the copy of {name} is missing or was changed. Restore it."
            )
    entrant = entrant_of(stored, {name: copies[name].read_bytes() for name in stored.files})
    data = {name: copy.absolute() for name, copy in copies.items() if name not in stored.files}
    if stored.origin == "file":
        late = frozenset(stored.found)
        written = frozenset(stored.written)
        opened = OpenedFiles(stored.data | stored.found, data, late, written, stored.starts_in)
        return replace(entrant, opened=opened)
    if stored.origin == "program":
        return replace(entrant, data=copy_of(data, {}, _edited_files(stored)))
    return _found_again(entrant) if entrant.origin == "object" else entrant


def run_folder(path: Path) -> WorkFolder:
    return WorkFolder(path, "manifest.json", unmarked=r"plugins/\d+/.*")


def save(folder: Path, manifest: Manifest, match: Match) -> None:
    """Write a new run's manifest, its entrants' files and any starting position into `folder`.

    The entrants' files come first, so that a run with a manifest never lacks them.
    """
    shutil.rmtree(folder / "plugins", ignore_errors=True)  # those of a start that was killed
    for number, entrant in enumerate(match.entrants):
        _save_entrant(folder, manifest, number, entrant)
    write_manifest(folder, manifest)
    save_start(folder, match)


def _save_entrant(folder: Path, manifest: Manifest, number: int, entrant: Entrant) -> None:
    if manifest.store:
        keep_files((folder / manifest.store).resolve(), entrant)
    else:
        save_files(folder / "plugins" / str(number), entrant)


def keep_up_to_date(folder: Path, manifest: Manifest, match: Match, folders: PluginFolders) -> None:
    """From now on, copy each file that a plugin is found to use into the run's `folder`.

    This registers a listener with `folders`. It updates the manifest too, and runs before the games
    that read the file are saved.
    """
    folder = folder.absolute()

    def save_new_files() -> None:
        nonlocal manifest
        described = list(manifest.entrants)
        for number, entrant in enumerate(map(folders.with_files, match.entrants)):
            if entrant.opened and description_of(entrant) != described[number]:
                _save_entrant(folder, manifest, number, entrant)
                described[number] = description_of(entrant)
        if tuple(described) != manifest.entrants:
            manifest = manifest.model_copy(update={"entrants": tuple(described)})
            write_manifest(folder, manifest)

    folders.on_change(save_new_files, once_for=folder)


def save_start(folder: Path, match: Match) -> None:
    """Write the match's starting position, if any, to `start.json` in `folder`, for `--start`."""
    if match.start:
        write_whole(folder / "start.json", json.dumps(match.start))


def schedule_of(manifest: Manifest) -> Schedule:
    plan = manifest.schedule
    return Schedule(
        plan.players,
        len(manifest.entrants),
        manifest.seed,
        most_lineups=plan.lineups,
        gauntlet=plan.gauntlet,
        fixed=plan.fixed,
        own_deals=plan.own_deals,
        in_order=plan.in_order,
    )


def entrant_of(stored: StoredEntrant, sources: Mapping[str, bytes]) -> Entrant:
    return Entrant(sources=sources, **{name: getattr(stored, name) for name in _SHARED_FIELDS})


def match_of(folder: Path, manifest: Manifest) -> Match:
    """Return the match of a saved run, with the run's own copies of its plugins.

    This may unpickle a stored instance, which runs code.
    """
    bare = bare_match(folder, manifest)
    entrants = (entrant_in(folder, manifest, number) for number in range(len(manifest.entrants)))
    return replace(bare, entrants=tuple(entrants))


def entrant_in(folder: Path, manifest: Manifest, number: int) -> Entrant:
    """Rebuild the `Entrant` at index `number` of the run saved in `folder`, with its files."""
    if manifest.store:
        return entrant_from_store((folder / manifest.store).resolve(), manifest.entrants[number])
    return entrant_from(folder / "plugins" / str(number), manifest.entrants[number])


def bare_match(folder: Path, manifest: Manifest) -> Match:
    """Return the `Match` of a saved run, without loading its entrants' files.

    That is enough to set up its games and replay stored moves, but not to run its plugins. Raise a
    RunError if the run has another play version.
    """
    if manifest.play_version != PLAY_VERSION:
        raise RunError(
            f"{folder}: was played under play version {manifest.play_version}, and this is "
            f"{PLAY_VERSION}, in which its seed gives other games. Its results still load; to play "
            f"on, install takamatsu {manifest.versions.get('takamatsu')}."
        )
    return Match(
        manifest.rules,
        schedule_of(manifest),
        tuple(entrant_of(entrant, {}) for entrant in manifest.entrants),
        manifest.on_error,
        manifest.move_timeout,
        manifest.start,
        shared_random=manifest.shared_random,
        raw_move_values=manifest.raw_move_values,
    )


def _found_again(entrant: Entrant) -> Entrant:
    if entrant.sources.get(INSTANCE_FILE) == b"":
        raise RunError(_not_stored(entrant))
    if found := found_again(entrant):
        return found
    raise RunError(
        f"{entrant.label} was a class in a notebook or script, and is gone. Define it again "
        "and use takamatsu.load there. A strategy in a file is stored with its run."
    )


def _not_stored(entrant: Entrant) -> str:
    return (
        f"{entrant.label} holds something that cannot be stored, such as a lambda, so its run "
        "cannot be replayed or resumed later. To allow that, create such things inside the class."
    )


def _edited_files(stored: StoredEntrant) -> dict[str, Path]:
    """Return {name: path} for an external program's files edited or deleted since being stored.

    Only the files that its command names by an absolute path are checked.
    """
    originals = originals_of(entrant_of(stored, {}), stored.data)
    return {
        name: path for name, path in originals.items() if not is_intact(path, stored.data[name])
    }


def announce_edits(manifest: Manifest) -> None:
    """Warn of each file of a run's external programs that has changed since it was stored.

    Only files that a command names by an absolute path are checked. A plugin's `PluginFolder` does
    the same for its files.
    """
    for program in (entrant for entrant in manifest.entrants if entrant.origin == "program"):
        for path in _edited_files(program).values():
            announce_edit(path)


def keep_for_replay(error: RunError) -> None:
    """If `error` is a strategy's failure, save its match under `runs/`, for `replay` to repeat it.

    This is for commands that save no games of their own. The error's message then names the folder.
    """
    if isinstance(error, StrategyError):
        folder = new_path("failed-")
        plan = error.match.schedule
        deals = error.failure.game // plan.games_per_deal + 1
        with suppress(RunError):
            save(folder, manifest_of(error.match, deals, False, {}), error.match)
            error.saved_in(folder)
