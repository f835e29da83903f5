"""From the STRATEGY words of a call to its submissions. Nothing here runs a plugin."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from takamatsu.errors import InputError
from takamatsu.pages.words import listed
from takamatsu.plugins.entrants import Entrant
from takamatsu.plugins.lookup import StrategySource, as_list, is_path, resolve, resolve_one
from takamatsu.plugins.misfits import files_below, others_in, why_passed_over
from takamatsu.plugins.sources import may_define_strategy, plugin_files
from takamatsu.tools.league.archives import Unpacker, is_archive, name_without_suffix


@dataclass(frozen=True)
class Submission:
    """A file, folder, archive or name that was handed in, with its entrant or why it has none."""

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
    """Return the submissions that one STRATEGY argument stands for."""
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
    """Return an archive's submissions: itself if it has one strategy, or else all that it holds."""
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
    """Yield a submission for each strategy file in a folder, and for each entry that none uses."""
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
