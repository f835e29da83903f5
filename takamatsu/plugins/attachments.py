"""This module attaches to an entrant the files that travel with it: a net, data or a program."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path, PurePosixPath

from takamatsu.errors import InputError, quoted, suggest
from takamatsu.files import read_bytes
from takamatsu.plugins.data import MAX_SIZE, as_patterns, copy_of, matching
from takamatsu.plugins.entrants import NET_FILE, Entrant, command_words, notice_once

INTERPRETERS = re.compile(
    r"(python|pypy|node|deno|bun|ruby|perl|php|lua|java|dotnet|(ba|z)?sh)[\d.]*"
)


FITTED = "fitted"
"""As the `net` of a built-in: the net for the rules in play; see `learning/fitting.py`."""


def takes_net(entrant: Entrant) -> bool:
    return entrant.origin == "built-in" and entrant.target in ("neural", "expert")


def awaits_fitted_net(entrant: Entrant) -> bool:
    """Return whether this is `neural` or `expert` with `net="fitted"`, but has no net yet.

    "fitted" asks for a neural net that is trained for the rules in play.
    """
    is_fitted = takes_net(entrant) and entrant.argument_values().get("net") == FITTED
    return is_fitted and NET_FILE not in entrant.sources


def with_net(entrant: Entrant, folder: Path) -> Entrant:
    """Return a built-in with the content of the file that its `net` argument names attached.

    Any other entrant, or one with `net="fitted"`, is returned as it is.
    """
    name = entrant.argument_values().get("net") if entrant.origin == "built-in" else None
    if not isinstance(name, str) or name == FITTED:
        return entrant
    from takamatsu.net import files

    path = folder / os.path.expanduser(name)  # noqa: PTH111
    entrant = entrant.with_arguments({"net": str(path)})
    return replace(entrant, sources={NET_FILE: read_bytes(path, files.MAX_SIZE)})


def with_program(entrant: Entrant, folder: Path) -> Entrant:
    """Return the entrant of an external program, with copies of the program's files attached.

    They are those in its `files` argument, and any that its command names, relative to `folder`.
    """
    entrant = _with_full_path_of_interpreter(entrant, folder)
    originals = {}
    for name, path in _named_files(entrant).values():
        for file in (folder / path, *([folder / f"{path}.exe"] if os.name == "nt" else [])):
            if os.path.isfile(file):  # noqa: PTH113
                originals[name + file.name.removeprefix(path.name)] = file
    originals = _storable(originals)
    for pattern in as_patterns(entrant.argument_values().get("files", []), "files"):
        if not (found := matching(folder, pattern)):
            raise InputError(_no_such_file("files", pattern, folder))
        originals |= {name: folder / name for name in found}
    return replace(entrant, data=copy_of(originals, {}))


def _with_full_path_of_interpreter(entrant: Entrant, folder: Path) -> Entrant:
    """Make the path of a command's program absolute, if it lies in a virtual environment.

    Such a program needs the rest of its environment, so it cannot run from a copy.
    """
    first, *others = command_words(entrant.argument_values().get("command"))
    program = Path(os.path.normpath(folder.absolute() / first))
    if not Path(first).is_absolute() and len(Path(first).parts) > 1 and _is_in_venv(program):
        return entrant.with_arguments({"command": [str(program), *others]})
    return entrant


def _is_in_venv(program: Path) -> bool:
    return os.path.isfile(program.parent.parent / "pyvenv.cfg")  # noqa: PTH113


def _named_files(entrant: Entrant) -> dict[int, tuple[str, Path]]:
    """Return the words of an external program's command that may be paths of its files.

    The result is {index of the word: (name for the file's stored copy, path)}. The files need not
    exist.
    """
    found = {}
    for index, word in enumerate(command_words(entrant.argument_values().get("command"))):
        path = Path(os.path.normpath(_split_option(word)[1]))
        if not (path.anchor or ".." in path.parts):
            found[index] = path.as_posix(), path
        elif index > 0 or not _is_installed(path):
            found[index] = f"_outside/{index}/{path.name}", path
    return found


def _split_option(word: str) -> tuple[str, str]:
    """Split "--book=a.txt" into "--book=" and "a.txt". A word that is no option gets "" first."""
    option, sign, value = word.partition("=")
    return (option + sign, value) if word.startswith("-") else ("", word)


def _is_installed(program: Path) -> bool:
    """Return whether a program is an interpreter or a tool of the system, and no bot's own."""
    is_on_path = str(program.parent) in os.get_exec_path()
    return is_on_path or _is_in_venv(program) or bool(INTERPRETERS.fullmatch(program.stem))


def command_to_run(entrant: Entrant) -> list[str]:
    """Return an external program's command as a list, with paths pointing to its files' copies.

    Most relative paths stay as they are, since the program runs in the folder of the copies. A file
    that is named by its absolute path is used in place while it is unchanged, since it may need its
    neighbours there.
    """
    words = command_words(entrant.argument_values()["command"])
    data = entrant.data
    assert data
    for index, (name, path) in _named_files(entrant).items():
        if os.name == "nt" and f"{name}.exe" in data.digests:
            name = f"{name}.exe"
            path = Path(f"{path}.exe")
        if name not in data.digests or (path.is_absolute() and data.is_current(name, path)):
            continue
        # Windows would look for the first word in this process's folder, and not in the copy.
        is_program = index == 0 and (os.name == "nt" or "/" in words[0])
        if is_program or name != path.as_posix():
            words[index] = _split_option(words[index])[0] + str(data.here / name)
    return words


def originals_of(entrant: Entrant, names: Iterable[str]) -> dict[str, Path]:
    """Return {name: original path} for the stored copies `names` of an external program's files.

    Only files that the program's command gives by an absolute path are included.
    """
    named = dict(_named_files(entrant).values())
    return {name: named[name] for name in names if name in named and named[name].is_absolute()}


def _storable(originals: dict[str, Path]) -> dict[str, Path]:
    """Remove from `originals` ({name: path}) each oversized file outside the program's folder.

    Warn of each one, and return the same dict.
    """
    large = [name for name, path in originals.items() if path.stat().st_size > MAX_SIZE]
    for name in (name for name in large if name.startswith("_outside")):
        notice_once(f"{originals.pop(name)} is too large to store, so a change in it goes unseen.")
    return originals


def _no_such_file(key: str, pattern: str, folder: Path) -> str:
    wanted = folder / pattern
    beside = [file.relative_to(folder).as_posix() for file in wanted.parent.glob("*")]
    return f"{key} names {quoted(pattern)}, which does not exist. {suggest(pattern, beside)}"


def with_data(entrant: Entrant, patterns: Iterable[str]) -> Entrant:
    """Return the entrant with temporary copies of its data files attached, as `entrant.data`.

    `patterns` are names or globs, relative to the plugin's file. If all that they match is attached
    already, the entrant is returned as it is.
    """
    beside = PurePosixPath(entrant.main_file).parent
    found = (name for pattern in patterns for name in matching(entrant.folder / beside, pattern))
    names = {str(beside / name) for name in found} - {*entrant.sources}
    copied = set(entrant.data.digests if entrant.data else ())
    if names <= copied:
        return entrant
    originals = {name: entrant.folder / name for name in names | copied}
    return replace(entrant, data=copy_of(originals, entrant.sources))


def with_declared_files(loaded: Entrant) -> Entrant:
    """Return the entrant with copies of the files that its class lists in `data_files` attached.

    Raise an InputError if one is missing. An entrant that is not from a file is returned as it is.
    """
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


def check_cares(entrant: Entrant, players: int) -> None:
    cares = entrant.argument_values().get("cares") if entrant.origin == "built-in" else None
    if isinstance(cares, list | tuple) and len(cares) > players:
        raise InputError(
            f"{entrant.label}: cares has {len(cares)} entries, but there are {players} seats. "
            "Give at most one for each."
        )


def check_players_for(entrant: Entrant, players: int) -> None:
    """Raise an InputError if a built-in strategy's arguments do not suit this number of players.

    Its net may be for another number, or `cares`, its weight for each seat, may be too long.
    """
    check_cares(entrant, players)
    if entrant.origin == "built-in" and NET_FILE in entrant.sources:
        from takamatsu.net.files import check_players_of, parse_net

        name = entrant.argument_values()["net"]
        check_players_of(parse_net(entrant.sources[NET_FILE], name), name, players)
