"""Which name each submission plays under. A name belongs to one source."""

import logging
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path, PurePosixPath

from takamatsu.arena.stored import description_of
from takamatsu.errors import InputError, command, one_line, quoted
from takamatsu.plugins.failures import cut_paths
from takamatsu.tools.league.file import League, Source, code_of, relative_to_league
from takamatsu.tools.league.submissions import Submission

log = logging.getLogger("takamatsu")


def source_of(folder: Path, one: Submission) -> Source:
    """Return where a submission came from, in the form that the league in `folder` stores."""
    code = code_of(description_of(one.entrant).files) if one.entrant else ""
    if isinstance(one.source, str):
        return Source(path=one.source, code=code)
    found_in = relative_to_league(folder, one.folder.resolve()) if one.folder else None
    return Source(path=relative_to_league(folder, one.source), folder=found_in, code=code)


def _without_suffix(name: str) -> str:
    """Return an entrant's name without the suffix, such as "#2", that made it unique."""
    name = re.sub(r"#\d+$", "", name)
    return PurePosixPath(name).stem if name.endswith(".py") else name  # 0.1 used the whole path.


def sources_after_moves(
    folder: Path, league: League, submissions: Sequence[Submission]
) -> dict[str, Source]:
    """Return the source of each name, with new paths for the files and folders that have moved.

    A missing file counts as moved if a submission has the same name and code. A missing folder
    counts as moved if at least half of its entrants have moved to one other folder.
    """

    def is_gone(path: str) -> bool:
        return not (folder.resolve() / path).exists()

    taken = {source.path for source in league.sources.values()}
    offered = [(one.name, source_of(folder, one)) for one in submissions if one.entrant]
    new = {(name, source.code): source for name, source in offered if source.path not in taken}
    sources = dict(league.sources)
    destinations = dict[str, Counter[str]]()
    for entrant in league.entrants:
        old = sources.get(entrant.label)
        now = old and new.get((_without_suffix(entrant.label), old.code))
        if old and now and entrant.origin == "file" and is_gone(old.folder or old.path):
            sources[entrant.label] = now
            if old.folder and now.folder:
                destinations.setdefault(old.folder, Counter())[now.folder] += 1
    sizes = Counter(
        source.folder for name, source in league.sources.items() if name in league.names
    )
    for origin, votes in destinations.items():
        ((destination, moved),) = votes.most_common(1)
        for name, old in sources.items():
            if old.folder == origin and 2 * moved >= sizes[origin]:
                path = f"{destination}/{PurePosixPath(old.path).name}"
                sources[name] = Source(path=path, folder=destination, code=old.code)
    return sources


def name_each(
    folder: Path, sources: Mapping[str, Source], submissions: Sequence[Submission]
) -> dict[str, Submission]:
    """Give each submission a unique name, and return the submissions by name, in their order.

    A name stays with the file, folder or archive that first had it.
    """
    offered = [source_of(folder, one) for one in submissions]
    names: dict[int, str] = {}
    for place, one in enumerate(submissions):
        if one.is_labelled:
            names[place] = _check_label(one, names)
    for place, one in enumerate(submissions):
        known = [
            name for name in _names_of(one, offered[place], sources) if name not in names.values()
        ]
        if known and place not in names:
            names[place] = known[0]
    # If a built-in and a file ask for the same name, the built-in gets it.
    for place in sorted(range(len(offered)), key=lambda p: isinstance(submissions[p].source, Path)):
        if place not in names:
            taken = {*names.values(), *_reserved(sources, offered[place], offered)}
            names[place] = _new_name(folder, submissions[place], taken)
    return {names[place]: one for place, one in enumerate(submissions)}


def _check_label(one: Submission, names: Mapping[int, str]) -> str:
    if one.name in names.values():
        raise InputError(f"The label {quoted(one.name)} is used twice. Rename one.")
    return one.name


def _preferred_name(one: Submission) -> str:
    """Return the name that a submission asks for, or its file's name if it cannot play."""
    name = Path(one.source).name if one.problem else cut_paths(one.name)
    return name.encode(errors="replace").decode()


def _names_of(one: Submission, source: Source, sources: Mapping[str, Source]) -> list[str]:
    """Return the names that the league has already given to this source automatically."""
    wishes = {one.name, _preferred_name(one)}
    return [
        name
        for name, known in sources.items()
        if known.path == source.path and wishes & {name, _without_suffix(name)}
    ]


def _reserved(sources: Mapping[str, Source], new: Source, offered: Sequence[Source]) -> set[str]:
    """Return the names that `new` may not take, because they belong to other sources.

    A name is free if its file has left the same folder, so ada.zip may take over from ada.py.
    """
    present = {source.path for source in offered}
    return {
        name
        for name, known in sources.items()
        if not new.folder or known.folder != new.folder or known.path in present
    }


def _new_name(folder: Path, one: Submission, taken: set[str]) -> str:
    wish = _preferred_name(one)
    if wish not in taken:
        return wish
    name = next(f"{wish}#{number}" for number in count(2) if f"{wish}#{number}" not in taken)
    if one.entrant and isinstance(one.source, Path):
        log.warning(
            "The name %s belongs to another source, so %s plays as %s. If it is meant to replace "
            "that one: %s",
            *map(one_line, (wish, str(one.source), name)),
            one_line(command("league", folder, f"{wish}={one.source}", remove=name)),
        )
    return name
