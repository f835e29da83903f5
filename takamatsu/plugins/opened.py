"""The files beside a plugin that it opens, declared or not: finding them, and reading their copies.

They are found before the first game, from the texts in its source and by watching it in a trial.
"""

import ast
import builtins
import glob
import io
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from takamatsu.errors import one_line
from takamatsu.plugins.entrants import Entrant
from takamatsu.plugins.failures import LIBRARIES, PACKAGE
from takamatsu.plugins.field import notice_once
from takamatsu.plugins.sources import parse

_MAY_OPEN = re.compile(
    rb"__file__|sys\.path|open|load|(?<![a-z])read|from_?(file|txt)|connect|CDLL"
)
_OPENS = {"open", "sqlite3.connect", "ctypes.dlopen"}  # audit events
_DESTROYS = {"os.remove", "os.rename", "os.rmdir", "os.truncate", "shutil.rmtree"}


def may_open_files(entrant: Entrant) -> bool:
    """Return whether a plugin's source has any sign of using files. Most have none."""
    return entrant.origin == "file" and any(map(_MAY_OPEN.search, entrant.sources.values()))


def folder_in_use(entrant: Entrant) -> Path:
    """Return the folder of a plugin's `__file__`.

    That is the copy of its files if it declares any, or if the originals have changed. Otherwise it
    is the original folder, where what it writes will last.
    """
    home, data = Path(entrant.target).parent, entrant.data
    declares = any(b"data_files" in source for source in entrant.sources.values())
    if data and (declares or not all(data.is_current(name, home / name) for name in data.digests)):
        return data.here
    return home


def name_in(folder: Path, file: object) -> str | None:
    """Return a file's path within a folder. Libraries and hidden files do not count."""
    if not isinstance(file, str | os.PathLike):
        return None
    path, folder = Path(os.path.normpath(Path(file).absolute())), Path(os.path.normpath(folder))
    if not path.is_relative_to(folder):
        path, folder = path.resolve(), folder.resolve()
    libraries = (
        library for library in (*LIBRARIES, str(PACKAGE)) if not folder.is_relative_to(library)
    )
    if not path.is_relative_to(folder) or any(map(path.is_relative_to, libraries)):
        return None
    name = path.relative_to(folder).as_posix()
    return None if re.search(r"(^|/)(\.|__pycache__|site-packages/)|\.nb[ic]$", name) else name


def modules_in(folder: Path) -> dict[str, str]:
    """Return the path within a folder of each imported Python file that lies there, by module."""
    folder, found = folder.absolute(), {}
    prefixes = os.path.normpath(folder), str(folder), str(folder.resolve())
    for module in list(sys.modules):
        file = str(getattr(sys.modules.get(module), "__dict__", {}).get("__file__"))
        is_there = file.endswith(".py") and file.startswith(prefixes)
        if is_there and not file.startswith(LIBRARIES) and (name := name_in(folder, file)):
            found[module] = name
    return found


def mentioned_files(entrant: Entrant) -> set[str]:
    """Return the files beside a plugin that a text in its source or its arguments names.

    That finds those which it opens only now and then, or through a library in C.
    """
    home = Path(entrant.target).parent
    code = [*entrant.sources.values(), *(text.encode() for text in entrant.arguments.values())]
    patterns = {pattern for tree in map(parse, code) if tree for pattern in _patterns(tree)}
    folders = [home, *(path for path in _matches(home, patterns) if path.is_dir())]
    paths = (path for folder in folders for path in _matches(folder, patterns) if path.is_file())
    return {name for path in paths if (name := name_in(home, path))}


def _patterns(tree: ast.Module) -> Iterator[str]:
    """Yield each text as a glob. In one such as f"book{n}.json", a field matches anything."""
    for node in ast.walk(tree):
        parts = node.values if isinstance(node, ast.JoinedStr) else [node]
        texts = [part.value if isinstance(part, ast.Constant) else None for part in parts]
        if texts and isinstance(texts[0], str) and isinstance(texts[-1], str):
            yield "".join(glob.escape(text) if isinstance(text, str) else "*" for text in texts)


def _matches(folder: Path, patterns: set[str]) -> Iterator[Path]:
    for pattern in patterns:
        with suppress(OSError, ValueError):
            if 0 < len(pattern) < 256:
                yield from (folder / name for name in glob.glob(pattern, root_dir=folder))  # noqa: PTH207


class FileTrial:
    """Notes which files a plugin uses, in a host that is thrown away afterwards.

    What it writes is discarded, and it may delete nothing, but in the folder `spared`.
    """

    def __init__(self, entrant: Entrant, spared: Path) -> None:
        self._home, self._spared = Path(entrant.target).parent, spared
        self._read, self._written = list[object](), list[object]()
        sys.addaudithook(self._hear)
        _redirect_open(self._discard_writes)

    def names(self) -> tuple[set[str], set[str]]:
        """Return the files beside it that it has read or run, and those that it has written."""
        read, written = (
            {name for file in files.copy() if (name := name_in(self._home, file))}
            for files in (self._read, self._written)
        )
        return read | set(modules_in(self._home).values()), written

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _OPENS:
            only_writes = event == "open" and arguments[2] & os.O_WRONLY
            (self._written if only_writes else self._read).append(arguments[0])
        elif event == "subprocess.Popen" and isinstance(arguments[1], list):
            self._read += arguments[1]
        elif event in _DESTROYS and not self._is_spared(arguments[0]):
            raise PermissionError("a trial game may change no file")

    def _discard_writes(self, file: Path, writes: bool) -> Path:
        if not writes or self._is_spared(file):
            return file
        self._written.append(file)
        return Path(os.devnull)

    def _is_spared(self, file: object) -> bool:
        return str(file).startswith(str(self._spared))


def read_from_copies(entrant: Entrant) -> None:
    """Patch `open` in this process, so that a plugin's data files are read from their copies.

    A file that it writes itself, or that was not stored, is opened as usual.
    """
    home, written = Path(entrant.target).parent, set[str | None]()
    stored = {home / name: name for name in (entrant.data.digests if entrant.data else ())}

    def redirect(file: Path, writes: bool) -> Path:
        name = name_in(home, file)
        if not name and not file.is_absolute():  # It was found from another working folder.
            ends = (n for path, n in stored.items() if path.parts[-len(file.parts) :] == file.parts)
            name = None if file.exists() else next(ends, None)
        if writes:
            written.add(name)
        if not name or name in written or name in entrant.sources:
            return file
        if entrant.data and name in entrant.data.digests:
            return entrant.data.here / name
        if file.is_file():
            notice_once(
                f"It opens {one_line(name)}, which was not foreseen and is not stored. Name it in "
                "the data_files of its class."
            )
        return file

    _redirect_open(redirect)


def _redirect_open(redirect: Callable[[Path, bool], Path]) -> None:
    """Have `open` use the path that `redirect(path, whether it is for writing)` returns."""
    original = io.open

    def redirected(file: Any, mode: str = "r", *arguments: Any, **options: Any) -> Any:
        if isinstance(file, str | Path) and not options.get("opener"):
            other = redirect(Path(file), not set(mode).isdisjoint("wax+"))
            file = file if other == Path(file) else other
        return original(file, mode, *arguments, **options)

    builtins.open = io.open = redirected
