"""The files that travel with an entrant: its net, its data, or its program."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from takamatsu.errors import InputError, quoted, suggest
from takamatsu.files import read_bytes
from takamatsu.plugins.data import as_patterns, copy_of, matching
from takamatsu.plugins.entrants import NET_FILE, Entrant, command_words
from takamatsu.plugins.field import notice_once


def with_net(entrant: Entrant, folder: Path) -> Entrant:
    """Read the file that a built-in's `net` names, so that it travels as a plugin's source does."""
    name = entrant.argument_values().get("net") if entrant.origin == "built-in" else None
    if not isinstance(name, str):
        return entrant
    from takamatsu.net.files import MAX_SIZE

    path = folder / os.path.expanduser(name)  # noqa: PTH111
    entrant = entrant.with_arguments({"net": str(path)})
    return replace(entrant, sources={NET_FILE: read_bytes(path, MAX_SIZE)})


def with_program(entrant: Entrant, folder: Path) -> Entrant:
    """Copy a program's `files`, and those that its command names."""
    arguments = entrant.argument_values()
    patterns = as_patterns(arguments.get("files", []), "files")
    words = (os.path.normpath(word) for word in command_words(arguments.get("command")))
    inside = (Path(word) for word in words if not word.startswith("..") and not Path(word).anchor)
    names = [path.as_posix() for path in inside if os.path.isfile(folder / path)]  # noqa: PTH113
    for pattern in patterns:
        if not (found := matching(folder, pattern)):
            raise InputError(_no_such_file("files", pattern, folder))
        names += found
    return replace(entrant, data=copy_of({name: folder / name for name in names}, {}))


def _no_such_file(key: str, pattern: str, folder: Path) -> str:
    wanted = folder / pattern
    beside = [file.relative_to(folder).as_posix() for file in wanted.parent.glob("*")]
    return f"{key} names {quoted(pattern)}, which does not exist. {suggest(pattern, beside)}"


def with_data(entrant: Entrant, patterns: Iterable[str]) -> Entrant:
    """Copy the files beside a plugin that these patterns name, unless they are copied already."""
    folder = Path(entrant.target).parent
    names = {name for pattern in patterns for name in matching(folder, pattern)} - {
        *entrant.sources
    }
    if names <= {*(entrant.data.digests if entrant.data else ())}:
        return entrant
    return replace(entrant, data=copy_of({name: folder / name for name in names}, entrant.sources))


def with_declared_files(loaded: Entrant) -> Entrant:
    """Return a loaded entrant with all the `data_files` of its class, which must exist."""
    if loaded.origin != "file":
        if loaded.data_patterns:
            notice_once(
                f"The data_files of {loaded.label} are not stored. For that, name its file."
            )
        return loaded
    folder = Path(loaded.target).parent
    for pattern in loaded.data_patterns:
        if not matching(folder, pattern):
            raise InputError(_no_such_file("data_files", pattern, folder))
    return with_data(loaded, loaded.data_patterns)


def check_net(entrant: Entrant, players: int) -> None:
    """Refuse a built-in whose net is for another number of players."""
    if entrant.origin == "built-in" and NET_FILE in entrant.sources:
        from takamatsu.net.files import net_for

        net_for(players, entrant.sources[NET_FILE], entrant.argument_values()["net"])
