"""Unpacking the archives that students hand in. They are untrusted input."""

import gzip
import io
import os
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath, PureWindowsPath
from tempfile import mkdtemp
from typing import IO, Any, NamedTuple

from takamatsu.errors import InputError, quoted
from takamatsu.files import MEGABYTE
from takamatsu.plugins.misfits import TOOLS_FOLDERS

MAX_SIZE = 100 * MEGABYTE  # of one archive, packed or unpacked
MAX_FILES = 2000  # not counting virtual environments and the like, which are not unpacked
_MOST_LISTED = 200_000
MAX_TOTAL_SIZE = 2000 * MEGABYTE  # of all that one call unpacks
_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz")
_TOO_LARGE = f"it holds over {MAX_SIZE // MEGABYTE} MB. Pack only the bot and its data."
_CORRUPTION_ERRORS = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    EOFError,
    ValueError,
    RuntimeError,
)


class _Member(NamedTuple):
    name: str
    size: int
    is_folder: bool
    is_link: bool  # or a device, or anything else but a file or a folder
    open: Callable[[], IO[bytes] | Any]


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith(_SUFFIXES) and path.is_file()


def name_without_suffix(archive: Path) -> str:
    suffix = next(suffix for suffix in _SUFFIXES if archive.name.lower().endswith(suffix))
    return archive.name[: -len(suffix)]


class Unpacker:
    """Unpacks untrusted archives, within size limits, below `scratch`. The caller deletes that."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self._bytes_left = MAX_TOTAL_SIZE

    def unpack(self, archive: Path) -> Path:
        """Unpack an archive into a new folder and return that, or raise an InputError."""
        folder = Path(mkdtemp(dir=self.scratch))
        try:
            if archive.stat().st_size > MAX_SIZE:
                raise InputError(_TOO_LARGE)
            if archive.suffix.lower() == ".zip":
                with zipfile.ZipFile(archive) as packed:
                    self._write(_zip_members(packed), folder)
            else:
                with tarfile.open(fileobj=_tar_in_memory(archive), mode="r:") as tar:
                    self._write(_tar_members(tar), folder)
        except InputError:
            raise
        except (*_CORRUPTION_ERRORS, OSError):
            raise InputError(
                "it cannot be unpacked: it is damaged, or has a password. Pack it again."
            ) from None
        return folder

    def _write(self, listing: Iterator[_Member], folder: Path) -> None:
        """Check the size and path of every member, and only then write the files into `folder`."""
        everything = list(islice(listing, _MOST_LISTED + 1))
        members = _without_tools_folders(everything)
        if len(members) > MAX_FILES or len(everything) > _MOST_LISTED:
            raise InputError(f"it holds over {MAX_FILES:,} files. Pack only the bot and its data.")
        size = sum(max(0, member.size) for member in members)
        if size > MAX_SIZE:
            raise InputError(_TOO_LARGE)
        if size > self._bytes_left:
            raise InputError(
                f"the archives hold over {MAX_TOTAL_SIZE // MEGABYTE:,} MB in all. Unpack this one."
            )
        self._bytes_left -= size
        paths = [folder.joinpath(*_safe_parts(member)) for member in members]
        for member, path in zip(members, paths):
            path.parent.mkdir(parents=True, exist_ok=True)
            with member.open() as packed:
                path.write_bytes(packed.read(max(0, member.size)))


def _without_tools_folders(members: list[_Member]) -> list[_Member]:
    """Return the members that are files, except in virtual environments, node_modules and such."""
    parts = [_path_parts(member.name) for member in members]
    environments = {path[:-1] for path in parts if path[-1:] == ("pyvenv.cfg",)} - {()}

    def is_of_a_tool(path: tuple[str, ...]) -> bool:
        in_environment = any(path[:depth] in environments for depth in range(len(path)))
        return in_environment or not TOOLS_FOLDERS.isdisjoint(path)

    pairs = zip(members, parts)
    return [member for member, path in pairs if not member.is_folder and not is_of_a_tool(path)]


def _path_parts(name: str) -> tuple[str, ...]:
    return PurePosixPath(name.replace("\\", "/")).parts


def _safe_parts(member: _Member) -> tuple[str, ...]:
    """Split a member's path into its parts. Refuse a link, or a path that leaves the folder."""
    path = PureWindowsPath(member.name)  # which takes both kinds of slash
    if path.root or ".." in path.parts:
        raise InputError("it holds a path that leads out of its folder. Pack it again.")
    if member.is_link:
        raise InputError(f"{quoted(path.name)} in it is a link. Pack the file itself.")
    # On Windows a colon would name a drive or a hidden stream.
    return _path_parts(member.name.replace(":", "_") if os.name == "nt" else member.name)


def _zip_members(packed: zipfile.ZipFile) -> Iterator[_Member]:
    for info in packed.infolist():
        # zipfile puts no limit on the memory that the other methods take.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError("it uses an unusual compression. Pack it as an ordinary zip file.")
        is_folder = info.filename.endswith(("/", "\\"))
        is_link = stat.S_ISLNK(info.external_attr >> 16)
        yield _Member(info.filename, info.file_size, is_folder, is_link, partial(packed.open, info))


def _tar_in_memory(archive: Path) -> io.BytesIO:
    """Return the decompressed bytes of a tar archive, or refuse one that is over the size limit.

    tarfile reads headers of any length, so the limit must be checked before it sees them.
    """
    with archive.open("rb") if archive.suffix.lower() == ".tar" else gzip.open(archive) as file:
        data = file.read(MAX_SIZE + 1)
    if len(data) > MAX_SIZE:
        raise InputError(_TOO_LARGE)
    return io.BytesIO(data)


def _tar_members(tar: tarfile.TarFile) -> Iterator[_Member]:
    for info in tar:
        is_link = not (info.isfile() or info.isdir())
        yield _Member(info.name, info.size, info.isdir(), is_link, partial(tar.extractfile, info))
