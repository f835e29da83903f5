"""Whether the bots of a run without stored moves may be run, just to show one of its games.

Runs of 0.1 have no stored moves. Their bots are taken to be the user's own if the originals are on
this machine, unchanged. Anyone can write a manifest, so nothing in the run's folder counts.
"""

import os
import sys
from importlib.machinery import PathFinder
from pathlib import Path

import click

from takamatsu.errors import InputError, one_line
from takamatsu.pages.words import listed
from takamatsu.plugins.attachments import INTERPRETERS
from takamatsu.plugins.data import is_intact
from takamatsu.plugins.entrants import command_words
from takamatsu.plugins.lookup import installed_plugins
from takamatsu.store.manifest import Manifest, StoredEntrant, read_manifest


def require_own_bots(folder: Path, manifest: Manifest) -> None:
    """Raise an InputError if showing a game would run code that is not the user's own.

    That concerns only runs of 0.1, which have no stored moves. A bot counts as the user's own if
    its original files are on this machine, unchanged. Anyone can write a manifest, so files inside
    the run's folder prove nothing.
    """
    if warning := _warning(folder, manifest):
        raise InputError(
            f"{warning} Read the files under plugins/ and the commands in manifest.json. If you "
            "trust them, add --trust, or in Python use takamatsu.load(path, trust=True)."
        )


def asks_and_trusts(folder: Path) -> bool:
    """Ask the person at the terminal, if there is one, whether a run's bots may be run."""
    if not (sys.stdin.isatty() and (folder / "manifest.json").is_file()):
        return False
    warning = _warning(folder, read_manifest(folder))
    return bool(warning) and click.confirm(f"{warning} Run it?", err=True)


def _warning(folder: Path, manifest: Manifest) -> str:
    """Return a warning that names the untrusted bots that a replay would run, or "" if none."""
    foreign = [entrant.label for entrant in manifest.entrants if not _is_own(entrant, folder)]
    if manifest.keep_records or not foreign:
        return ""
    return one_line(
        f"{folder}: has no stored moves, so showing a game runs the code of {listed(foreign)}, "
        "whose source is not on this machine as it was."
    )


def _is_own(entrant: StoredEntrant, run: Path) -> bool:
    if entrant.origin == "built-in":
        return True
    if entrant.origin == "file":
        path = Path(os.path.normpath(entrant.target))
        return path.name in entrant.files and _holds_originals(path.parent, entrant, run)
    if entrant.origin == "program":
        return _only_starts_own_file(entrant) and _holds_originals(Path.cwd(), entrant, run)
    if entrant.files:  # An instance is stored as a pickle, which can run anything.
        return False
    return entrant.target in sys.modules or _is_installed(entrant.target)


def _holds_originals(folder: Path, entrant: StoredEntrant, run: Path) -> bool:
    """Return whether `folder` lies outside the run and has the entrant's files unchanged."""
    # A relative path or a link, as /proc/self/cwd is, could lead to files that came with the run.
    if "\0" in str(folder) or folder.resolve() != folder or folder.is_relative_to(run.resolve()):
        return False
    digests = entrant.files | entrant.data
    return all(
        is_intact(folder / name, digest) and not (folder / name).is_relative_to(run.resolve())
        for name, digest in digests.items()
    )


def _only_starts_own_file(entrant: StoredEntrant) -> bool:
    """Return whether a program's command is one of its files, with or without an interpreter."""
    words = command_words(entrant.parameters.get("command"))
    if repr(entrant.parameters["command"]) != entrant.arguments.get("command"):
        return False
    if len(words) > 1 and (INTERPRETERS.fullmatch(words[0]) or words[0] == sys.executable):
        words = words[1:]
    return len(words) == 1 and Path(words[0]).as_posix() in entrant.data


def _is_installed(module: str) -> bool:
    announced = (reference.partition(":")[0].strip() for reference in installed_plugins().values())
    path = [entry for entry in sys.path if Path(entry).resolve() != Path.cwd()]
    return module in announced or bool(PathFinder.find_spec(module.partition(".")[0], path))
