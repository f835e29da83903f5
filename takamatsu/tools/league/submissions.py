"""This module finds the submissions in the files, folders and archives that a league is given.

Nothing here runs a plugin. Archives are untrusted input.
"""

import gzip
import io
import os
import re
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath, PureWindowsPath
from tempfile import mkdtemp
from typing import IO, Any, NamedTuple

from takamatsu.errors import InputError, quoted
from takamatsu.files import MEGABYTE
from takamatsu.pages.words import listed
from takamatsu.plugins.entrants import Entrant
from takamatsu.plugins.lookup import (
    TOOLS_FOLDERS,
    StrategySource,
    as_list,
    files_below,
    is_path,
    others_in,
    resolve,
    resolve_one,
    why_passed_over,
)
from takamatsu.plugins.sources import may_define_strategy, plugin_files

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
    """Unpacks untrusted archives below the folder `scratch`, within size limits.

    The caller deletes that folder.
    """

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
    """Return an archive's files, without those in virtual environments, node_modules and such."""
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
    """Return the parts of an archive member's path, or raise an InputError if it is unsafe.

    A link is unsafe, and so is a path that leaves the folder.
    """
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


@dataclass(frozen=True)
class Submission:
    """A file, folder, archive or name given to a league, with its entrant or why it has none."""

    name: str  # the name that it asks for, which may be taken
    source: Path | str  # a file, subfolder or archive; or the name of a built-in or a module
    entrant: Entrant | None = None
    problem: str = ""
    folder: Path | None = None  # the named folder or archive in which it was found
    is_labelled: bool = False  # whether the user chose its name, as in mine=bot.py


def collect(strategies: Iterable[StrategySource], unpacker: Unpacker) -> list[Submission]:
    """Return the submissions that these strategies, folders and archives contain."""
    if isinstance(strategies, Mapping):
        found = [_named(entrant, True) for entrant in resolve(strategies)] if strategies else []
    else:
        found = [one for word in as_list(strategies) for one in _from_word(word, unpacker)]
    # A subfolder that is named as well is a folder of submissions, and not itself one.
    folders = {one.folder.resolve() for one in found if one.folder}
    return [one for one in found if not one.folder or Path(one.source).resolve() not in folders]


def _from_word(word: StrategySource, unpacker: Unpacker) -> list[Submission]:
    """Return the league submissions that one command-line argument, `word`, stands for.

    It may be a strategy's name, a file, a folder or an archive, with an optional "label=" in front.
    """
    if not isinstance(word, str | os.PathLike):
        return [_named(resolve_one(word), False)]
    text = str(word)
    path = Path(os.path.expanduser(text))  # noqa: PTH111 (pathlib's can raise)
    if is_path(text) and is_archive(path):
        return _from_named_archive(path, unpacker)
    if is_path(text) and path.is_dir():
        if found := list(_in_folder(path, path, unpacker)):
            return found
        raise InputError(f"{text}: no .py file in it defines a strategy. Check the folder.")
    label, _, rest = text.partition("=")
    if label and not is_path(text) and is_path(rest):
        path = Path(os.path.expanduser(rest))  # noqa: PTH111
        if path.is_dir() or is_archive(path):
            one = _bundle(path, unpacker)
            if one.problem:
                raise InputError(f"{rest}: {one.problem}")
            return [replace(one, name=label.strip(), is_labelled=True)]
    return [
        _named(entrant, bool(re.match(rf"\s*{re.escape(entrant.label)}\s*=", text)))
        for entrant in resolve([text])
    ]


def _named(entrant: Entrant, is_labelled: bool) -> Submission:
    if entrant.origin == "object":
        raise InputError(
            f"{entrant.label} is a Python object, but a league keeps its entrants for later "
            "calls. Save its class in a file, and name that."
        )
    source = Path(entrant.target) if entrant.origin == "file" else entrant.target
    return Submission(entrant.label, source, entrant, is_labelled=is_labelled)


def _from_named_archive(archive: Path, unpacker: Unpacker) -> list[Submission]:
    """Unpack an archive that the user named directly, and return the submissions in it.

    With one strategy inside, that is a single submission, named after the archive. With several,
    the archive is treated like a folder of submissions.
    """
    try:
        folder = unpacker.unpack(archive)
    except InputError as error:
        raise InputError(f"{archive}: {error}") from None
    while len(inside := others_in(folder, [])) == 1 and inside[0].is_dir():
        folder = inside[0]
    found = list(_in_folder(folder, archive, unpacker))
    entrants = [one.entrant for one in found if one.entrant]
    if not entrants:
        raise InputError(f"{archive}: no .py file in it defines a strategy. Check the archive.")
    if len(entrants) == 1:
        return [Submission(name_without_suffix(archive), archive, entrants[0])]
    return found


def _in_folder(folder: Path, named_as: Path, unpacker: Unpacker) -> Iterator[Submission]:
    """Yield a league submission for each strategy file, subfolder or archive in `folder`.

    Any other file gives one with a `problem`, unless a strategy uses it. `named_as` is the folder
    or archive as the user named it, and each submission's source is a path within that.
    """
    files = {file: _file(file) for file in plugin_files(folder)}
    others = others_in(folder, [one.entrant for one in files.values() if one.entrant])
    for path in [*files, *(path for path in others if path not in files)]:
        if path in files:
            one = files[path]
        elif path.is_dir() or is_archive(path):
            one = _bundle(path, unpacker)
        else:
            one = Submission(path.stem, path, problem=why_passed_over(path))
        yield replace(one, source=named_as / path.name, folder=named_as)


def _file(path: Path) -> Submission:
    try:
        entrant = resolve_one(path.absolute())
    except InputError as error:
        return Submission(path.stem, path, problem=str(error))
    return Submission(entrant.label, path, replace(entrant, from_folder=True))


def _bundle(path: Path, unpacker: Unpacker) -> Submission:
    """Return a subfolder or an archive as a single submission, which is named after it."""
    name = path.name if path.is_dir() else name_without_suffix(path)
    try:
        folder = path if path.is_dir() else unpacker.unpack(path)
        archives = [file for file in files_below(folder) if is_archive(file)]
        if len(archives) == 1 and not _main_files(folder):  # as course platforms hand them over
            folder = unpacker.unpack(archives[0])
    except InputError as error:
        return Submission(name, path, problem=str(error))
    mains = _main_files(folder)
    if len(mains) == 1:
        return replace(mains[0], name=name, source=path)
    if mains:
        files = listed([Path(one.source).relative_to(folder).as_posix() for one in mains[:5]])
        problem = (
            f"it holds several strategies, such as {files}. Leave one, or enter them all by "
            "naming it in the command too."
        )
    else:
        problem = why_passed_over(folder)
        if not path.is_dir() and "program(" in problem:
            problem = "it holds no Python strategy. Unpack it, to enter what it holds as a program."
    return Submission(name, path, problem=problem)


def _main_files(folder: Path) -> list[Submission]:
    """Return a submission for each likely strategy file in or below a folder.

    Files that another of them imports are taken to be helpers, and are left out.
    """
    files = [f for f in files_below(folder) if f.suffix == ".py" and may_define_strategy(f)]
    found = [_file(file) for file in files]
    entrants = [one.entrant for one in found if one.entrant]
    imported = {e.folder / name for e in entrants for name in list(e.sources)[1:]}
    found = [
        one for one in found if Path(os.path.normpath(Path(one.source).absolute())) not in imported
    ] or found
    return [one for one in found if _mentions_a_strategy(one)] or found


def _mentions_a_strategy(one: Submission) -> bool:
    return bool(one.entrant and any(b"Strategy" in text for text in one.entrant.sources.values()))
