"""This module names and enters a league's submissions, and withdraws entrants."""

import logging
import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path, PurePosixPath

from takamatsu.arena.dispatch import Arena
from takamatsu.errors import InputError, command, one_line, printable, quoted, suggest
from takamatsu.plugins.attachments import check_players_for
from takamatsu.plugins.entrants import MAX_ENTRANTS, Entrant, NoStrategy
from takamatsu.plugins.failures import cut_paths, summary_of
from takamatsu.tools.league.file import (
    STORE,
    League,
    Source,
    code_of,
    relative_to_league,
    version_of,
)
from takamatsu.tools.league.submissions import Submission
from takamatsu.work import stored
from takamatsu.work.stored import description_of

log = logging.getLogger("takamatsu")


def update_roster(
    arena: Arena,
    folder: Path,
    league: League,
    submissions: Sequence[Submission],
    remove: Sequence[str],
) -> League:
    """Return a copy of `league` with `submissions` entered and the names in `remove` withdrawn.

    The new entrants are loaded in `arena`, and their files are copied into the league's `folder`.
    """
    roster = _Roster(folder, league, submissions)
    named = name_each(folder, roster.sources, roster.without_known_subfolders(submissions))
    for name in remove:
        if name not in {*named, *league.names, *league.left_out, *league.removed}:
            advice = suggest(name, [*league.names, *league.left_out, *named])
            raise InputError(f"--remove: {quoted(name)} is not in the league. {advice}")
    roster.withdraw_missing(named)
    wanted = {
        name: one
        for name, one in named.items()
        if name not in remove and not roster.stays_removed(name, one)
    }
    entering = {name for name, one in wanted.items() if one.entrant}
    if len({*roster.entrants, *entering} - {*remove}) > MAX_ENTRANTS:
        raise InputError(f"A league has at most {MAX_ENTRANTS} entrants. Remove some.")
    roster.note_sources(named)
    roster.take_in(arena, wanted)
    for name in remove:
        roster.remove(name)
    return roster.league()


class _Roster:
    """A working copy of a league's entrants, sources and removals, during one `league` command."""

    def __init__(self, folder: Path, league: League, submissions: Sequence[Submission]) -> None:
        self._folder = folder
        self._before = league
        self.entrants = dict(zip(league.names, league.entrants))
        self.sources = sources_after_moves(folder, league, submissions)
        self._removed = dict(league.removed)
        self._left_out = dict(league.left_out)

    def league(self) -> League:
        parts = {"sources": self.sources, "removed": self._removed, "left_out": self._left_out}
        return self._before.model_copy(update=parts | {"entrants": tuple(self.entrants.values())})

    def without_known_subfolders(self, submissions: Sequence[Submission]) -> list[Submission]:
        """Return `submissions`, less each subfolder or archive that contains another submission.

        Only those found inside a submitted folder or archive are dropped. A file in one that was
        submitted by itself, now or earlier, would otherwise enter twice.
        """
        paths = [source_of(self._folder, one).path for one in submissions]
        inner = [*paths, *(known.path for known in self.sources.values())]
        return [
            one
            for one, path in zip(submissions, paths)
            if not one.folder or not any(other.startswith(f"{path}/") for other in inner)
        ]

    def withdraw_missing(self, named: Mapping[str, Submission]) -> None:
        """Withdraw each entrant whose folder was submitted again, but no longer holds its file.

        `named` has all the submissions of the current command, by name.
        """
        folders = {source_of(self._folder, one).folder for one in named.values() if one.folder}
        for name, source in self.sources.items():
            if source.folder in folders and name not in named:
                self._left_out.pop(name, None)
                if self.entrants.pop(name, None):
                    log.warning(
                        "%s is no longer in its folder, and leaves the standings.", one_line(name)
                    )

    def stays_removed(self, name: str, one: Submission) -> bool:
        """Return whether to skip a submission because its entrant was removed from the league.

        Submitting its whole folder again does not bring it back, unless its code has changed.
        Submitting its file by itself does.
        """
        known = self.sources.get(name)
        is_same = known is not None and known.code == source_of(self._folder, one).code
        return name in self._removed and one.folder is not None and (is_same or not one.entrant)

    def note_sources(self, named: Mapping[str, Submission]) -> None:
        for name, one in named.items():
            source = source_of(self._folder, one)
            known = self.sources.get(name)
            if known and known.path == source.path:
                source = source.model_copy(update={"folder": source.folder or known.folder})
            elif known and name in self.entrants:
                log.warning("%s now stands for %s.", one_line(name), one_line(str(one.source)))
            self.sources[name] = source

    def take_in(self, arena: Arena, named: Mapping[str, Submission]) -> None:
        """Load the submissions, and enter those that load into the league under their keys.

        For each of the others, record why it is left out, unless it is only a helper of some
        entrant (`_is_used`). If a built-in fails to load, its error is raised.
        """
        entrants = [replace(one.entrant, label=name) for name, one in named.items() if one.entrant]
        results = {
            entrant.label: self._with_files(arena, result)
            if isinstance(result, Entrant)
            else result
            for entrant, result in zip(entrants, arena.try_loading(entrants))
        }
        helpers = _helpers([*entrants, *(e for e in results.values() if isinstance(e, Entrant))])
        for name, one in named.items():
            result = results.get(name) or NoStrategy(one.problem)
            if isinstance(result, Entrant):
                self._enter(name, one, result)
            elif one.entrant and one.entrant.origin == "built-in":
                raise result
            elif isinstance(result, NoStrategy) and one.folder and self._is_used(one, helpers):
                self.entrants.pop(name, None)
                self._left_out.pop(name, None)
            else:
                self._leave_out(name, one, result)

    def _with_files(self, arena: Arena, entrant: Entrant) -> Entrant:
        """Return a loaded entrant with the data files that it uses attached, ready to be stored.

        If its code is unchanged since its last submission, the files known from then are kept too.
        """
        before = self.entrants.get(entrant.label)
        if (
            entrant.origin == "file"
            and before
            and before.files == stored.description_of(entrant).files
        ):
            arena.folders.of(entrant).carry_over(before.data, before.found)
        return arena.folders.with_files(entrant)

    def _is_used(self, one: Submission, helpers: set[Path]) -> bool:
        """Return whether a submitted file or folder with no strategy in it serves some entrant.

        It does if it is or holds one of `helpers`, the files that entrants import or read, or if an
        external program has entered under its name.
        """
        path = Path(os.path.abspath(one.source))  # noqa: PTH100
        as_program = self.entrants.get(one.name)
        is_program = as_program is not None and as_program.origin == "program"
        return is_program or any(helper.is_relative_to(path) for helper in helpers)

    def _enter(self, name: str, one: Submission, entrant: Entrant) -> None:
        check_players_for(entrant, self._before.players)
        description = stored.description_of(entrant)
        self._left_out.pop(name, None)
        if one.folder and self._removed.get(name) == version_of(description):
            return  # It was removed by 0.1, which did not note its code.
        stored.keep_files(self._folder / STORE, entrant)
        self.entrants[name] = description
        self._removed.pop(name, None)

    def _leave_out(self, name: str, one: Submission, error: InputError) -> None:
        if one.entrant:
            log.warning("Left out: %s", printable(str(error)))
        else:
            log.warning("Skipped %s: %s", one_line(str(one.source)), printable(one.problem))
        folders = [Path(one.entrant.target).parent] if one.entrant else []
        reason = one.problem or summary_of(error).removeprefix(f"{name}: ")
        self._left_out[name] = cut_paths(reason, [*folders, Path(one.source).parent])
        self.entrants.pop(name, None)
        self._removed.pop(name, None)

    def remove(self, name: str) -> None:
        self._left_out.pop(name, None)
        entrant = self.entrants.pop(name, None)
        self._removed[name] = version_of(entrant) if entrant else self._removed.get(name, "")


def _helpers(entrants: Sequence[Entrant]) -> set[Path]:
    """Return the files that these entrants import or read."""
    helpers = set()
    for entrant in entrants:
        opened = entrant.opened.copies if entrant.opened else {}
        declared = entrant.data.digests if entrant.data else {}
        names = (*list(entrant.sources)[1:], *declared, *opened)
        helpers |= {entrant.folder / name for name in names}
    return helpers


def source_of(folder: Path, one: Submission) -> Source:
    """Return where a submission came from, in the form that the league in `folder` stores."""
    code = code_of(description_of(one.entrant).files) if one.entrant else ""
    if isinstance(one.source, str):
        return Source(path=one.source, code=code)
    found_in = relative_to_league(folder, one.folder.resolve()) if one.folder else None
    return Source(path=relative_to_league(folder, one.source), folder=found_in, code=code)


def _without_suffix(name: str) -> str:
    """Return a name without the suffix that made it unique: "ada#2" gives "ada".

    A path such as "bots/ada.py" gives "ada" too.
    """
    name = re.sub(r"#\d+$", "", name)
    return PurePosixPath(name).stem if name.endswith(".py") else name  # 0.1 used the whole path.


def sources_after_moves(
    folder: Path, league: League, submissions: Sequence[Submission]
) -> dict[str, Source]:
    """Return where each entrant's file is, by name, with new paths for those that the user moved.

    A missing file counts as moved if one of `submissions` has the same name and code, and the
    folder that it was submitted in, if any, is gone too. A missing folder counts as moved if at
    least half of its entrants have moved to one other folder.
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

    A name stays with the file, folder or archive that first had it, unless a label claims it or
    that source has gone from its folder (`_reserved`).
    """
    offered = [source_of(folder, one) for one in submissions]
    names: dict[int, str] = {}
    for index, one in enumerate(submissions):
        if one.is_labelled:
            names[index] = _check_label(one, names)
    for index, one in enumerate(submissions):
        known = [
            name for name in _names_of(one, offered[index], sources) if name not in names.values()
        ]
        if known and index not in names:
            names[index] = known[0]
    # If a built-in and a file ask for the same name, the built-in gets it.
    for index in sorted(range(len(offered)), key=lambda p: isinstance(submissions[p].source, Path)):
        if index not in names:
            taken = {*names.values(), *_reserved(sources, offered[index], offered)}
            names[index] = _new_name(folder, submissions[index], taken)
    return {names[index]: one for index, one in enumerate(submissions)}


def _check_label(one: Submission, names: Mapping[int, str]) -> str:
    if one.name in names.values():
        raise InputError(f"The label {quoted(one.name)} is used twice. Rename one.")
    return one.name


def _preferred_name(one: Submission) -> str:
    """Return the name to list a submission under, before clashes with other names are settled.

    That is its strategy's name, or its file's whole name if it has a `problem` and cannot play.
    """
    name = Path(one.source).name if one.problem else cut_paths(one.name)
    return name.encode(errors="replace").decode()


def _names_of(one: Submission, source: Source, sources: Mapping[str, Source]) -> list[str]:
    """Return the names, such as "ada" or "ada#2", that this submission had in earlier calls.

    `sources` has the origin of each name that the league knows. A name counts if its path is that
    of `source`, and it is the submission's own name apart from a suffix.
    """
    wishes = {one.name, _preferred_name(one)}
    return [
        name
        for name, known in sources.items()
        if known.path == source.path and wishes & {name, _without_suffix(name)}
    ]


def _reserved(sources: Mapping[str, Source], new: Source, offered: Sequence[Source]) -> set[str]:
    """Return the entrant names that a submission from the source `new` may not take.

    Those are all the known names in `sources`, except any whose file has gone from the folder of
    `new`: it is not among those `offered` now. So ada.zip may take the name of a deleted ada.py.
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
