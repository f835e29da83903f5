"""Copies of a plugin's data files, and of an external program's files.

The files may be large, so an entrant does not carry their bytes. It names copies instead, which all
workers of a machine read, and which no edit of the originals can change.
"""

import hashlib
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import ClassVar

from takamatsu.errors import InputError, RunError, quoted
from takamatsu.files import MEGABYTE

MAX_SIZE = 500 * MEGABYTE
MAX_FILES = 10_000
ABSENT = ""
"""The digest of a file that a plugin looked for, and that was not there."""


@dataclass(frozen=True)
class DataFiles:
    """Copies of an entrant's data files, under their own names in a temporary folder."""

    digests: Mapping[str, str]  # the SHA-256 of each file, by its relative path
    key: str  # of these and of the sources beside them
    folder: str  # on the machine that made the copy
    outdated: frozenset[str] = frozenset()  # those whose originals differ from a run's copies

    on_this_node: ClassVar[str] = ""
    """On a cluster, the folder that holds a copy of each, under its key."""

    @property
    def here(self) -> Path:
        return Path(self.on_this_node, self.key) if self.on_this_node else Path(self.folder)

    def is_current(self, name: str, original: Path) -> bool:
        """Return whether the file `original` still matches the stored copy called `name`.

        On a cluster the content is compared. Elsewhere it must exist and not be listed as
        `outdated`.
        """
        if self.on_this_node:
            return is_intact(original, self.digests[name])
        return name not in self.outdated and original.exists()

    def __repr__(self) -> str:  # Fingerprints are made of this, so it must not hold the folder.
        return f"DataFiles({dict(self.digests)})"


@dataclass(frozen=True)
class OpenedFiles:
    """The files that a plugin was seen to use in its folder: their hashes, and copies to save."""

    digests: Mapping[str, str]
    copies: Mapping[str, Path]  # of all that are not ABSENT
    late: frozenset[str]  # those that were first read in a game, and are no part of its version
    written: frozenset[str]  # those that it changes itself
    starts_in: str | None  # as in a `FileLocation`


@dataclass(frozen=True)
class FileLocation:
    """Tells a plugin's process which folder to run in: the original, or a copy of it."""

    key: str  # of its `PluginFolder`
    original: str  # the folder that the user named
    folder: str  # the one that it runs in: a full path, or a path within `copy`
    copy: DataFiles | None
    starts_in: str | None  # its working folder, as seen from `folder`; None for the caller's
    scratch: str  # holds the log of `audit.py`, and the files as they were first read
    spares_original: bool  # whether it must not change its files in the original folder
    known: frozenset[str] = field(compare=False)  # the files that need no copy any more

    @property
    def path(self) -> Path:
        return self.copy.here / self.folder if self.copy else Path(self.folder)


def matching(folder: Path, pattern: str) -> list[str]:
    """Return the sorted paths, relative to `folder`, of the files that `pattern` matches there.

    The pattern is a file's name, a glob, or a subfolder, which stands for all files below it.
    """
    pattern = pattern.replace("\\", "/")
    if not pattern or PureWindowsPath(pattern).anchor or ".." in PurePosixPath(pattern).parts:
        raise InputError(f"{quoted(pattern)} is not a path in or below the folder. Move it there.")
    try:
        found = [folder / pattern] if (folder / pattern).exists() else list(folder.glob(pattern))
    except (ValueError, OSError) as error:
        raise InputError(f"{quoted(pattern)} is neither a file nor a glob ({error}).") from None
    files = (file for path in found for file in (path.rglob("*") if path.is_dir() else [path]))
    names = (file.relative_to(folder) for file in files if file.is_file())
    return sorted(name.as_posix() for name in names if "__pycache__" not in name.parts)


def copy_of(
    originals: Mapping[str, Path], sources: Mapping[str, bytes], outdated: Iterable[str] = ()
) -> DataFiles:
    """Put files into a new temporary folder, and return the `DataFiles` that describes it.

    `originals` maps names to files to copy, and `sources` maps names to contents. `outdated` names
    the files that the user has edited since they were stored. The folder is deleted when the result
    is garbage collected.
    """
    names = sorted(set(originals) - set(sources))
    size = sum(originals[name].stat().st_size for name in names)
    if size > MAX_SIZE or len(names) > MAX_FILES:
        raise InputError(
            f"The data files are {len(names):,} and have {size / MEGABYTE:,.0f} MB. One entrant "
            f"may have {MAX_FILES:,} and {MAX_SIZE // MEGABYTE} MB. Name fewer."
        )
    copy = Path(tempfile.mkdtemp(prefix="takamatsu-files-"))
    try:
        for name in (*sources, *names):
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            if name in sources:
                (copy / name).write_bytes(sources[name])
            else:
                shutil.copy(originals[name], copy / name)
        digests = {name: digest_of(copy / name) for name in names}
    except OSError as error:
        shutil.rmtree(copy, ignore_errors=True)
        raise RunError(
            f"{error.filename}: cannot be copied ({error.strerror}). Check it."
        ) from None
    key = hashlib.sha256(repr((digests, sorted(sources.items()))).encode()).hexdigest()[:24]
    files = DataFiles(digests, key, str(copy), frozenset(outdated))
    weakref.finalize(files, shutil.rmtree, copy, ignore_errors=True)
    return files


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest_or_absent(path: Path) -> str:
    try:
        return digest_of(path) if path.is_file() else ABSENT
    except (OSError, ValueError):
        return ABSENT


def is_intact(path: Path, digest: str) -> bool:
    return digest_or_absent(path) == digest


def as_patterns(value: object, name: str) -> tuple[str, ...]:
    items = [value] if isinstance(value, str | Path) else value
    if not isinstance(items, list | tuple) or not all(
        isinstance(item, str | Path) for item in items
    ):
        raise InputError(f'{name} is {quoted(value)}. Give a list of files, as in ["weights.npy"].')
    return tuple(map(str, items))
