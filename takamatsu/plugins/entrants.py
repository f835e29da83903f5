"""An entrant is a strategy with its label and arguments.

Loaded entrants are sorted into those that can play, those that are broken, and skipped files.
"""

import ast
import logging
import os
import shlex
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from takamatsu.errors import InputError, one_line, quoted
from takamatsu.plugins.data import DataFiles, FileLocation, OpenedFiles
from takamatsu.processes import one_thread_each

log = logging.getLogger("takamatsu")

_BUILT_IN_FOLDER = Path(__file__).parents[1] / "strategies" / "builtin"
BUILT_INS = sorted(file.stem for file in _BUILT_IN_FOLDER.glob("[a-z]*.py"))
"""Each file of that folder is a built-in. They are not imported here, since that takes numba."""

NET_FILE = "net.npz"
"""What the `net` of a built-in is called among its sources, and so in a run."""
INSTANCE_FILE = "instance.pickle"
"""The same for the values of an instance. It is empty if they cannot be stored."""

MAX_ENTRANTS = 500

NO_STRATEGY = "it defines no strategy. Subclass Strategy, RatingStrategy or CompiledStrategy."


@dataclass(frozen=True)
class Entrant:
    """A strategy with its label and arguments: all that another process needs to build it."""

    label: str
    origin: Literal["built-in", "file", "module", "object", "program"]
    target: str  # a built-in's name, a file's full path, or a module
    class_name: str = ""
    arguments: Mapping[str, str] = field(default_factory=dict)  # each as a Python literal
    sources: Mapping[str, bytes] = field(default_factory=dict, repr=False)  # its own file first
    pickled: bytes = field(default=b"", repr=False)
    data: DataFiles | None = None  # a program's files, or those that a plugin declares
    opened: OpenedFiles | None = field(default=None, repr=False)  # to be stored, or once stored
    location: FileLocation | None = field(default=None, repr=False)  # on its way to a worker
    from_folder: bool = False
    # What else is in that folder and was not run, by label, with the reason.
    passed_over: Mapping[str, str] = field(default_factory=dict, repr=False)
    # Known once it has been loaded:
    kind: str = ""
    data_patterns: tuple[str, ...] = ()  # its class's `data_files`
    parameters: Mapping[str, Any] = field(default_factory=dict)

    def argument_values(self) -> dict[str, Any]:
        return {name: ast.literal_eval(literal) for name, literal in self.arguments.items()}

    @property
    def main_file(self) -> str:
        """Return the name of a plugin's own file within its `folder`."""
        return next(iter(self.sources), Path(self.target).name)

    @property
    def folder(self) -> Path:
        """Return the folder of a plugin's file, or of the whole package if it is part of one."""
        way_up = [os.pardir] * len(PurePosixPath(self.main_file).parts)
        return Path(os.path.normpath(Path(self.target, *way_up)))

    @property
    def folder_in_use(self) -> Path:
        return self.location.path if self.location else self.folder

    @property
    def file_key(self) -> tuple[Any, ...]:
        """Return a hashable key made of the plugin's source files and its string arguments.

        Entrants with the same key are assumed to open the same data files.
        """
        texts = [text for text in self.arguments.values() if "'" in text or '"' in text]
        return tuple(self.sources.items()), tuple(texts)

    @property
    def files(self) -> object:
        """Return the entrant's source files and the digests of any data files, for hashing."""
        return (self.sources, self.data) if self.data else self.sources

    @property
    def identity(self) -> object:
        """Return the values that decide how the entrant plays, for hashing.

        The path of its file is not among them.
        """
        target = "" if self.origin == "file" else self.target
        return target, self.class_name, self.arguments, self.files

    def with_arguments(self, values: Mapping[str, Any]) -> "Entrant":
        literals = {name: repr(value) for name, value in values.items()}
        return replace(self, arguments={**self.arguments, **literals})

    def text(self) -> str:
        """Return the entrant as one would type it in a command, such as `bot.py(depth=2)`.

        A path is relative to the working directory if it lies within that.
        """
        target = self.target
        if self.origin == "file":
            with suppress(ValueError):
                target = Path(target).resolve().relative_to(Path.cwd().resolve()).as_posix()
        target += (
            f":{self.class_name}"
            if self.class_name and self.origin not in ("built-in", "program")
            else ""
        )
        arguments = ", ".join(f"{name}={literal}" for name, literal in self.arguments.items())
        return f"{target}({arguments})" if arguments else target

    def as_word(self) -> str:
        """Return the entrant as a command-line argument with its label, as in `mine=bot.py`.

        The `label=` part is left out if the label is the same as the rest.
        """
        text = self.text()
        return text if text == self.label else f"{self.label}={text}"


added_to_path: set[str] = set()
"""The folders that are on this process's `sys.path` only because a plugin was loaded from them."""


@dataclass(frozen=True)
class Surroundings:
    """The import path, environment and working folder that a plugin's process takes over.

    They are those of the process that asked for the games.
    """

    path: tuple[str, ...] = ()  # for imports
    environment: Mapping[str, str] | None = None  # None on a cluster, whose machines keep theirs
    folder: str = ""  # the working folder
    data_folder: str = ""  # on a cluster; see `DataFiles.on_this_node`

    @staticmethod
    def of_this_process() -> "Surroundings":
        here = str(Path.cwd())
        # The folders of plugins that were loaded here come last, and so hide no other's modules.
        path = sorted([*sys.path, here], key=lambda entry: entry in added_to_path - {here})
        return Surroundings(tuple(path), one_thread_each() | dict(os.environ), here)


def built_in(name: str) -> Entrant:
    return Entrant(name, "built-in", name)


def command_words(command: object) -> list[str]:
    """Return a command as a list of words. A string is split as a shell would split it.

    Raise an InputError unless `command` is a string or a list of strings, and not empty.
    """
    with suppress(ValueError):
        words = shlex.split(command, posix=os.name != "nt") if isinstance(command, str) else command
        if (
            isinstance(words, list)
            and words
            and all(isinstance(w, str) and "\0" not in w for w in words)
        ):
            is_split_with_quotes = os.name == "nt" and isinstance(command, str)
            return [_unquoted(word) for word in words] if is_split_with_quotes else words
    raise InputError(
        f'command is {quoted(command)}. Give one, as in program(command="node bot.js").'
    )


def _unquoted(word: str) -> str:
    return word[1:-1] if len(word) > 1 and word[0] == word[-1] in "'\"" else word


class NoStrategy(InputError):
    """Raised when a plugin's file loads, but has no class that could play."""


@dataclass(frozen=True)
class LoadedEntrants:
    entrants: tuple[Entrant, ...]
    broken: dict[str, InputError]  # by label
    skipped: dict[str, str]  # files of a folder that are neither strategies nor their helpers

    def require_entrants(self) -> tuple[Entrant, ...]:
        if not self.entrants:
            raise InputError("No file there defines a strategy. Check the folder.")
        return self.entrants


def sort_out(named: Sequence[Entrant], loaded: Sequence[Entrant | InputError]) -> LoadedEntrants:
    """Sort entrants into those that loaded, those that failed to, and skipped files.

    `loaded` has the result of loading each of `named`. A file from a folder is skipped, with a
    warning, if it holds no strategy. If another of them imports it, it is dropped silently.
    """
    helpers = {e.folder / name for e in named for name in list(e.sources)[1:]}
    broken = {}
    skipped = {file: why for e in named for file, why in e.passed_over.items()}
    for entrant, result in zip(named, loaded):
        if entrant.from_folder and isinstance(result, NoStrategy):
            if entrant.folder / entrant.main_file not in helpers:
                skipped[Path(entrant.target).name] = NO_STRATEGY
        elif isinstance(result, InputError):
            broken[entrant.label] = result
    for file, why in skipped.items():
        log.warning("Skipped %s: %s", one_line(file), why)
    return LoadedEntrants(
        tuple(result for result in loaded if isinstance(result, Entrant)), broken, skipped
    )


@lru_cache(MAX_ENTRANTS)
def notice_once(text: str) -> None:
    log.warning(text)
