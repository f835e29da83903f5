"""Logging which files of its folder a plugin reads and writes as it plays.

An audit hook hears of each file just before Python opens it. It appends a line to a log that all
processes of a run share, so a note outlives a crash. `folders.py` reads the log.
"""

import json
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from takamatsu.plugins.data import MAX_SIZE, DataFiles, FileLocation
from takamatsu.plugins.shared_memory import shared_memory
from takamatsu.plugins.sources import name_in

LOG = "notes.jsonl"

Use = Literal["read", "write", "connect"]
"""A connection to a database may read or write, and no event says which."""

_CHANGES = {"os.remove": [0], "os.truncate": [0], "os.rename": [0, 1], "os.link": [1]}
_EVENTS = {"open", "sqlite3.connect", "ctypes.dlopen", "subprocess.Popen", *_CHANGES}


class Note(NamedTuple):
    """A line of the log: a process's first use of one file in one way, such as reading it."""

    key: str
    name: str  # within the plugin's folder
    use: Use
    in_original: bool  # whether it reached the original, and not a copy
    plays_in_copy: bool
    exists: bool
    copy: str  # the path of its content at that moment, if that was kept
    starts_in: str | None  # the working folder, if the file was named from there


class NoteReader:
    """Reads the new lines of the log that records which files plugins use, each as a `Note`."""

    def __init__(self, scratch: Path) -> None:
        self._path = scratch / LOG
        self._offset = 0

    def new_notes(self) -> list[Note]:
        with suppress(FileNotFoundError), self._path.open("rb") as file:
            file.seek(self._offset)
            text = file.read()
            whole_lines = text[: text.rfind(b"\n") + 1]
            self._offset += len(whole_lines)
            return [Note(*json.loads(line)) for line in whole_lines.splitlines()]
        return []


def record_files(location: FileLocation) -> None:
    """Install an audit hook that logs the files in a plugin's folder that Python code uses.

    Hidden files are left out. With `location.spares_original`, a write to a known file in the
    original folder raises a PermissionError.
    """
    recorder = _Recorder(location)

    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _EVENTS:
            for file, use in _uses(event, arguments):
                recorder.note(file, use)

    sys.addaudithook(hear)


def _uses(event: str, arguments: tuple[Any, ...]) -> Iterator[tuple[Any, Use]]:
    """Yield the files that an audit event is about, and what is done with each."""
    if event == "open":
        file, _, flags = arguments
        if not flags & (os.O_WRONLY | os.O_TRUNC):
            yield file, "read"
        if flags & (os.O_WRONLY | os.O_RDWR):
            yield file, "write"
    elif event == "sqlite3.connect":
        yield re.sub(r"^file:(.*?)(\?.*)?$", r"\1", os.fsdecode(arguments[0])), "connect"
    elif event == "ctypes.dlopen":
        yield arguments[0], "read"
    elif event == "subprocess.Popen":
        words = arguments[1] if isinstance(arguments[1], list) else []
        yield from ((word, "read") for word in words if os.path.isfile(word))  # noqa: PTH113
    else:
        yield from ((arguments[number], "write") for number in _CHANGES[event])


class _Recorder:
    def __init__(self, location: FileLocation) -> None:
        self._location = location
        self._scratch = DataFiles.on_this_node or location.scratch
        self._noted: set[tuple[str, Use]] = set()
        self._room = MAX_SIZE  # for copies
        self._is_original: dict[str, bool] = {}  # by each spelling of the two folders
        for folder in (location.path, Path(location.original)):
            for spelling in (folder, folder.resolve()):
                self._is_original.setdefault(str(spelling), folder == Path(location.original))

    def note(self, file: Any, use: Use) -> None:
        if not isinstance(file, str | bytes | os.PathLike):
            return
        given = os.fsdecode(file)
        path = os.path.abspath(given)  # noqa: PTH100
        if path.endswith(".pyc") and use == "read":  # An import may never open the source.
            with suppress(ValueError):
                path = source_from_cache(path)
        for folder, is_original in self._is_original.items():
            if name := name_in(folder, path):
                if is_original and use == "write":
                    self._check_spared(name)
                if (path, use) not in self._noted and not self._is_scratch(folder, path):
                    starts_in = None if Path(given).is_absolute() else _working_folder_from(folder)
                    self._write(Path(path), name, use, is_original, starts_in)
                return

    def _is_scratch(self, folder: str, path: str) -> bool:
        return path.startswith(self._scratch) and not folder.startswith(self._scratch)

    def _check_spared(self, name: str) -> None:
        if self._location.spares_original and name in self._location.known:
            raise PermissionError(
                f"a league does not change {name} as it was handed in. Open its copy, which lies "
                "beside __file__"
            )

    def _write(
        self, path: Path, name: str, use: Use, in_original: bool, starts_in: str | None
    ) -> None:
        self._noted.add((str(path), use))
        if use == "write":  # What it reads there later is its own writing.
            self._noted.add((str(path), "read"))
        # The bot's own call will meet whatever is wrong with the file.
        with suppress(OSError, ValueError):
            if path.is_dir():
                return
            exists = path.is_file()
            needs_copy = exists and use != "write" and name not in self._location.known
            copy = self._copy(path) if needs_copy else ""
            location = self._location
            plays_in_copy = location.path != Path(location.original)
            note = Note(
                location.key, name, use, in_original, plays_in_copy, exists, copy, starts_in
            )
            Path(self._scratch).mkdir(parents=True, exist_ok=True)
            with Path(self._scratch, LOG).open("ab", buffering=0) as log:
                log.write(f"{json.dumps(note)}\n".encode())

    def _copy(self, path: Path) -> str:
        """Copy a file into the scratch folder, to keep its content, and return the new path.

        Return "" instead on a cluster, past the limit on the size of copies, or if copying fails.
        """
        size = path.stat().st_size
        if size > self._room or DataFiles.on_this_node:
            return ""
        self._room -= size
        self._noted.add((str(path), "read"))
        with suppress(OSError), shared_memory.paused():
            return str(copy_into(Path(self._scratch), path))
        return ""


def copy_into(folder: Path, path: Path) -> Path:
    """Copy the file `path` into `folder` under a new random name, and return the copy's path."""
    descriptor, copy = tempfile.mkstemp(dir=folder)
    os.close(descriptor)
    return Path(shutil.copy(path, copy))


def _working_folder_from(folder: str) -> str | None:
    """Return the working folder's path relative to `folder`, or None if neither holds the other."""
    here = Path.cwd()
    if here.is_relative_to(folder) or Path(folder).is_relative_to(here):
        return Path(os.path.relpath(here, folder)).as_posix()
    return None
