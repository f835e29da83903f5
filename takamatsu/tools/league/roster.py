"""Who is in a league: taking in submissions, and letting go of those that are withdrawn."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from takamatsu.arena import stored
from takamatsu.arena.dispatch import Arena
from takamatsu.errors import InputError, one_line, printable, quoted, suggest
from takamatsu.plugins.attachments import check_players_for
from takamatsu.plugins.entrants import Entrant
from takamatsu.plugins.failures import cut_paths, summary_of
from takamatsu.plugins.field import MAX_ENTRANTS, NoStrategy
from takamatsu.tools.league.file import STORE, League, version_of
from takamatsu.tools.league.names import name_each, source_of, sources_after_moves
from takamatsu.tools.league.submissions import Submission

log = logging.getLogger("takamatsu")


def update_roster(
    arena: Arena,
    folder: Path,
    league: League,
    submissions: Sequence[Submission],
    remove: Sequence[str],
) -> League:
    """Return the league after these submissions and removals, and store the new files."""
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
    """A working copy of a league's entrants, sources and removals, for one call to change."""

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
        """Drop each subfolder or archive whose contents are also entered separately."""
        paths = [source_of(self._folder, one).path for one in submissions]
        inner = [*paths, *(known.path for known in self.sources.values())]
        return [
            one
            for one, path in zip(submissions, paths)
            if not one.folder or not any(other.startswith(f"{path}/") for other in inner)
        ]

    def withdraw_missing(self, named: Mapping[str, Submission]) -> None:
        """Withdraw the entrants whose files are no longer in a folder that this call names."""
        folders = {source_of(self._folder, one).folder for one in named.values() if one.folder}
        for name, source in self.sources.items():
            if source.folder in folders and name not in named:
                self._left_out.pop(name, None)
                if self.entrants.pop(name, None):
                    log.warning(
                        "%s is no longer in its folder, and leaves the standings.", one_line(name)
                    )

    def stays_removed(self, name: str, one: Submission) -> bool:
        """Return whether a removed entrant stays out although a named folder still holds it.

        It comes back only if its code has changed, or if it is named by itself.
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
        """Load the submissions, enter those that load, and record why the others are left out."""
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
        """Attach a loaded entrant's files, including those that the same code read earlier."""
        before = self.entrants.get(entrant.label)
        if (
            entrant.origin == "file"
            and before
            and before.files == stored.description_of(entrant).files
        ):
            arena.folders.of(entrant).carry_over(before.data, before.found)
        return arena.folders.with_files(entrant)

    def _is_used(self, one: Submission, helpers: set[Path]) -> bool:
        """Return whether a submission that is no strategy is a helper or a program in use."""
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
