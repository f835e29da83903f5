"""Tracking which files each plugin uses, and choosing the folder in which it plays.

A plugin normally plays in its own folder, and each file is copied as it is first read. If one of
them is then edited, or the plugin must play elsewhere, its folder is rebuilt from those copies.
"""

import hashlib
import logging
import os
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from takamatsu.errors import RunError, one_line
from takamatsu.plugins.audit import Note, NoteReader, copy_into
from takamatsu.plugins.copies import copy_folder, path_in_copy
from takamatsu.plugins.data import (
    ABSENT,
    MAX_FILES,
    MAX_SIZE,
    DataFiles,
    FileLocation,
    OpenedFiles,
    copy_of,
    digest_or_absent,
)
from takamatsu.plugins.entrants import Entrant, notice_once
from takamatsu.plugins.sources import mentioned_files

log = logging.getLogger("takamatsu")


def announce_edit(path: Path) -> None:
    state = "has changed" if path.is_file() else "is gone"
    log.warning("%s %s since the run began. The run's own copy is used.", path, state)


class PluginFolder:
    """Tracks the files that one plugin reads and writes, and keeps copies of them.

    Attributes:
        digests: By name, the SHA-256 of each data file that the plugin may use, as first seen.
        read: The files that it is known to read. Others in `digests` are only named in its source.
        written: The files that it has changed itself.
    """

    def __init__(
        self, entrant: Entrant, key: str, scratch: Path, written: set[str], copies: Path | None
    ) -> None:
        """Begin to track the files of the plugin `entrant`.

        Args:
            key: Identifies this plugin in the log of file use.
            scratch: The folder for that log, and for the copies of single files.
            written: The names of the files that the plugin writes. This object adds to the set.
            copies: If given, the plugin's whole folder is copied there, and it runs in the copy.
        """
        self.original = entrant.folder
        self.digests: dict[str, str] = {}
        self.read: set[str] = set()
        self.written = written
        self._entrant = entrant
        self._key = key
        self._scratch = scratch
        self._spares_original = copies is not None
        self._copies: dict[str, Path] = {}
        self._room = MAX_SIZE
        self._late: set[str] = set()  # first read in a game
        self._databases: set[str] = set()
        self._starts_in: str | None = None
        self._read_in_original: set[str] = set()  # though it played in a copy
        self._unchanged: dict[Path, object] = {}  # the time and size at which each was last seen so
        self._home: Path | None = self.original  # None once it plays in the rebuilt folder
        self._rebuilt: DataFiles | None = None
        self._locations: dict[bool, FileLocation] = {}
        self.take_from(entrant)
        for name in sorted(mentioned_files(entrant)) if entrant.opened is None else ():
            self.add(name)
        ignored = set() if copies else self.written
        if changed := self._changed_in(self.original, self._all_digests().keys() - ignored):
            self._leave_home([] if copies else changed)
        elif copies:
            self._home = copy_folder(self.original, copies)

    @property
    def learns(self) -> bool:
        """Return whether the plugin reads a file that it also writes.

        If so, the same seed may not give the same games again.
        """
        return not self.written.isdisjoint(self.read | self._databases)

    def agrees_with(self, entrant: Entrant) -> bool:
        """Return whether the data files saved with `entrant` have the same hashes as those tracked.

        A file that is only saved, or only tracked by this object, is ignored.
        """
        stored = entrant.opened.digests if entrant.opened else {}
        return all(self.digests.get(name, digest) == digest for name, digest in stored.items())

    def take_from(self, entrant: Entrant) -> None:
        """Start tracking the data files that `entrant` declares, or that were stored with it."""
        if data := entrant.data:
            for name in data.digests.keys() - self.digests.keys():
                self._keep(name, copy_into(self._scratch, data.here / name))
            self.read |= data.digests.keys()
        if opened := entrant.opened:
            for name in opened.digests.keys() - self.digests.keys():
                self._keep(name, opened.copies.get(name), opened.digests[name])
            self._late |= opened.late
            self.written |= opened.written
            self._starts_in = self._starts_in or opened.starts_in

    def add(self, name: str) -> None:
        """Start tracking the file `name` in the plugin's folder, and copy its present content.

        A missing file is recorded as absent. One that is tracked already is left as it is, and one
        past the limit for stored files is skipped with a warning.
        """
        path = self.original / name
        if name in self.digests or name in self._entrant.sources:
            return
        if not path.is_file():
            self._keep(name, None)
        elif self._has_room_for(path):
            with suppress(OSError):  # The plugin cannot read it either.
                self._keep(name, copy_into(self._scratch, path))

    def carry_over(self, data: Mapping[str, str], found: Mapping[str, str]) -> None:
        """Start tracking the files that this plugin used in earlier runs, to notice edits to them.

        Both arguments map file names to their SHA-256 at that time. The files in `data` are part of
        the hash that tells versions of the plugin apart. Those in `found`, which it first read
        during a game, become part of that hash only if they have changed.
        """
        for name in (*data, *found):
            self.add(name)
        self._late |= {name for name, digest in found.items() if self.digests.get(name) == digest}
        self._late -= data.keys()

    def opened(self, entrant: Entrant) -> OpenedFiles:
        """Return the hashes and copies of the files that the plugin used, to save with `entrant`.

        Files first read during a game, or found since `entrant` was last saved, are listed as
        `late`. They are left out when deciding whether the plugin has changed.
        """
        late = self._late
        if entrant.opened:
            late = self.digests.keys() - (entrant.opened.digests.keys() - entrant.opened.late)
        return OpenedFiles(
            dict(sorted(self.digests.items())),
            dict(self._copies),
            frozenset(late),
            frozenset(self.written & self.digests.keys()),
            self._starts_in,
        )

    def location(self, is_away: bool) -> FileLocation:
        """Return the `FileLocation` that tells the plugin's process which folder to run in.

        That is normally its usual folder. It is one rebuilt from saved copies of its files if one
        of them was edited, or if `is_away` says that the process is on another machine.
        """
        in_rebuilt = is_away or self._home is None
        if in_rebuilt not in self._locations:
            self._locations[in_rebuilt] = self._new_location(in_rebuilt)
        known = frozenset((*self._entrant.sources, *self.digests))
        return replace(self._locations[in_rebuilt], known=known)

    def _new_location(self, in_rebuilt: bool) -> FileLocation:
        folder = path_in_copy(self.original) if in_rebuilt else self._home
        starts_in = self._starts_in
        here = Path.cwd()
        if not starts_in and folder != self.original and here.is_relative_to(self.original):
            starts_in = here.relative_to(self.original).as_posix()
        return FileLocation(
            self._key,
            str(self.original),
            str(folder),
            self._rebuild() if in_rebuilt else None,
            starts_in,
            str(self._scratch),
            self._spares_original,
            frozenset(),
        )

    def _rebuild(self) -> DataFiles:
        files = dict(self._copies)
        if not self._spares_original:  # It goes on from what it has written.
            own = {name: self.original / name for name in self.written & self.digests.keys()}
            files |= {name: path for name, path in own.items() if path.is_file()}
        within = path_in_copy(self.original).as_posix()
        self._rebuilt = copy_of(
            {f"{within}/{name}": path for name, path in files.items()},
            {f"{within}/{name}": source for name, source in self._entrant.sources.items()},
        )
        return self._rebuilt

    def hear(self, note: Note, in_game: bool) -> None:
        """Update the plugin's tracked files from `note`, a log entry that it read or wrote a file.

        `in_game` says that this happened during a game, and not while the plugin loaded.
        """
        name = note.name
        if note.use == "connect":
            self._databases.add(name)
        if note.use == "write" or (note.use == "connect" and not self._exists(note)):
            self.written.add(name)
            if not in_game and name not in self.read and not self._entrant.opened:
                self._forget(name)
            return
        if name in self.written and name not in self.digests:
            return
        if note.exists:
            self._starts_in = self._starts_in or note.starts_in
        if note.use == "read":
            self.read.add(name)
        if note.in_original and note.plays_in_copy:
            self._read_in_original.add(name)
        if name not in self.digests and name not in self._entrant.sources:
            self._add_from(note, in_game)
            if in_game and name in self.digests:
                self._late.add(name)

    def warn_of_writes_away(self, note: Note) -> None:
        if note.use != "read" and not self._spares_original:
            notice_once(
                f"What {one_line(self._entrant.label)} writes to {one_line(note.name)} on the "
                "cluster is not kept. To keep it, use a file on a shared disk, or play here."
            )

    def _exists(self, note: Note) -> bool:
        return note.exists or (not note.in_original and (self.original / note.name).is_file())

    def _add_from(self, note: Note, in_game: bool) -> None:
        if note.copy and self._has_room_for(Path(note.copy), note.name):
            self._keep(note.name, Path(note.copy))
        elif note.exists:
            self.add(note.name)
        elif self._exists(note):
            self._fetch(note.name)
        elif in_game:  # Were the file there, it might play otherwise.
            self._keep(note.name, None)

    def _fetch(self, name: str) -> None:
        """Add the file `name`, which the plugin looked for in vain in the copy of its folder.

        The file is taken from the original folder, with a warning, and the copy will be rebuilt.
        """
        self.add(name)
        if name in self.digests:
            log.warning(
                "%s also reads %s, which its copy lacked.",
                one_line(self._entrant.label),
                one_line(name),
            )
            if self._home != self.original:
                self._home = None

    def _has_room_for(self, path: Path, name: str = "") -> bool:
        if path.stat().st_size <= self._room and len(self.digests) < MAX_FILES:
            return True
        file = one_line(str(self.original / name if name else path))
        notice_once(f"{file} is past the limit for stored files, so a change in it goes unseen.")
        return False

    def _keep(self, name: str, copy: Path | None, digest: str = ABSENT) -> None:
        self.digests[name] = digest
        if copy:
            self.digests[name] = digest or digest_or_absent(copy)
            self._copies[name] = copy
            self._room -= copy.stat().st_size
            self._locations.pop(True, None)  # The rebuilt folder lacks it.

    def _forget(self, name: str) -> None:
        """Stop tracking the file `name`, which the plugin writes but does not read."""
        self.digests.pop(name, None)
        self._copies.pop(name, None)

    def changed_files(self) -> tuple[list[str], list[str]]:
        """Return the names of the tracked files that have changed, as two lists.

        The first is for the folder in which the plugin runs. The second is for files that it read
        from its original folder while running in a copy. Files that it writes itself are left out.
        """
        names = self._all_digests().keys() - self.written
        at_home = self._changed_in(self._home, names) if self._home else []
        return at_home, self._changed_in(self.original, names & self._read_in_original)

    def answer_changes(self, at_home: list[str], in_original: list[str]) -> None:
        """React to changes in the plugin's files, given as two lists of file names.

        `at_home` is for the folder in which it runs. If it is known to read one of those, it moves
        to a folder rebuilt from unedited copies. Otherwise it is assumed to have written them
        itself, with a warning. `in_original` has files that it reads from its original folder even
        while it runs in a copy. A change to one of those raises a RunError.
        """
        label = one_line(self._entrant.label)
        for name in (name for name in in_original if name not in self.written):
            raise RunError(
                f"{self.original / name}: has changed, and {label} does not open it from its own "
                "folder, so the stored copy cannot stand in. Restore it."
            )
        changed = [name for name in at_home if name not in self.written]
        if edited := [
            name for name in changed if name in self.read or name in self._entrant.sources
        ]:
            self._leave_home(edited)
            return
        for name in changed:  # Code outside Python uses it, which no hook can hear.
            self.written.add(name)
            log.warning(
                "%s changed while %s played, which is taken to be its own writing.",
                one_line(name),
                label,
            )

    def _leave_home(self, edited: Iterable[str]) -> None:
        for name in edited:
            announce_edit(self.original / name)
        self._home = None

    def _all_digests(self) -> dict[str, str]:
        return self._source_digests | self.digests

    @cached_property
    def _source_digests(self) -> dict[str, str]:
        sources = self._entrant.sources
        return {name: hashlib.sha256(source).hexdigest() for name, source in sources.items()}

    def _changed_in(self, folder: Path, names: Iterable[str]) -> list[str]:
        digests = self._all_digests()
        return sorted(name for name in names if not self._is_same(folder / name, digests[name]))

    def _is_same(self, path: Path, digest: str) -> bool:
        """Return whether a file still has this digest.

        The content is compared once, and from then on only the time and size.
        """
        try:
            status = path.stat()
            stamp: object = status.st_mtime_ns, status.st_size
        except (OSError, ValueError):
            stamp = None
        if path not in self._unchanged and digest_or_absent(path) == digest:
            self._unchanged[path] = stamp
        return path in self._unchanged and self._unchanged[path] == stamp

    def rescue_writes(self) -> None:
        """Save the files that the plugin wrote, if it ran in a temporary, rebuilt folder.

        They are copied to a new folder that is not deleted, and a warning names it. Nothing is
        saved if `copies` was given, as in a league, where a bot's writes are meant to be dropped.
        """
        if self._home or self._spares_original or not self._rebuilt:
            return
        folder = self._rebuilt.here / path_in_copy(self.original)
        if names := sorted(name for name in self.written if (folder / name).is_file()):
            kept = Path(tempfile.mkdtemp(prefix="takamatsu-written-"))
            for name in names:
                (kept / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(folder / name, kept / name)
            label = one_line(self._entrant.label)
            log.warning("%s played in a copy. The files that it wrote are in %s.", label, kept)


class PluginFolders:
    """Tracks the files of all plugins that play in one arena, with a `PluginFolder` for each.

    Args:
        copies: If given, each plugin plays in a copy of its whole folder, which is made there.
    """

    def __init__(self, copies: Path | None = None) -> None:
        self._copies = copies
        self._by_plugin: dict[object, list[PluginFolder]] = defaultdict(list)
        self._by_key: dict[str, PluginFolder] = {}
        self._written: dict[str, set[str]] = defaultdict(set)  # by the plugin's file
        self._listeners: dict[object, Callable[[], None]] = {}
        self._from_nodes: list[Note] = []

    @cached_property
    def _scratch(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix="takamatsu-files-", ignore_cleanup_errors=True)

    @cached_property
    def _reader(self) -> NoteReader:
        return NoteReader(Path(self._scratch.name))

    def of(self, entrant: Entrant) -> PluginFolder:
        """Return the `PluginFolder` that tracks a plugin's files, and create it on first use."""
        versions = self._by_plugin[entrant.target, *entrant.file_key]
        for folder in versions:
            if folder.agrees_with(entrant):
                folder.take_from(entrant)
                return folder
        key = f"{os.getpid()}-{id(self)}-{len(self._by_key)}"
        scratch = Path(self._scratch.name)
        folder = PluginFolder(entrant, key, scratch, self._written[entrant.target], self._copies)
        versions.append(folder)
        self._by_key[key] = folder
        return folder

    def placed(self, entrant: Entrant, is_away: bool) -> Entrant:
        """Return a copy of `entrant` whose `location` names the folder that it is to run in.

        `is_away` says that it will run on another machine. An entrant that is not a plugin from a
        file is returned as it is.
        """
        if entrant.origin != "file":
            return entrant
        return replace(entrant, location=self.of(entrant).location(is_away), data=None, opened=None)

    def with_files(self, entrant: Entrant) -> Entrant:
        """Return the entrant with `opened` set to the files it has used so far, for storing."""
        if entrant.origin != "file":
            return entrant
        return replace(entrant, data=None, opened=self.of(entrant).opened(entrant))

    def on_change(self, listener: Callable[[], None], once_for: object) -> bool:
        """Register `listener`, to be called whenever a plugin is found to use another file.

        `once_for` is a key. If it has a listener already, do nothing and return False; else True.
        """
        return self._listeners.setdefault(once_for, listener) is listener

    def hear_from_node(self, notes: Iterable[Note]) -> None:
        for note in notes:
            self._by_key[note.key].warn_of_writes_away(note)
            self._from_nodes.append(note)

    def update(self, in_game: bool) -> None:
        """Read the log of the files that plugins have used, and check those files for edits.

        Call it after each job of a worker. `in_game` says that the job played games, and did not
        just load plugins.
        """
        if not self._by_key:
            return
        before = self._knowledge()
        self._hear(in_game)
        changes = [(folder, folder.changed_files()) for folder in self._by_key.values()]
        self._hear(in_game)  # A plugin's own write is noted before it happens.
        for folder, changed in changes:
            folder.answer_changes(*changed)
        if self._knowledge() != before:
            for listener in self._listeners.values():
                listener()

    def _hear(self, in_game: bool) -> None:
        notes = [*self._reader.new_notes(), *self._from_nodes]
        self._from_nodes = []
        for note in notes:
            self._by_key[note.key].hear(note, in_game)

    def _knowledge(self) -> list[tuple[int, int, int]]:
        folders = self._by_key.values()
        return [(len(folder.digests), len(folder.read), len(folder.written)) for folder in folders]

    def close(self) -> None:
        """Finish tracking: note the plugins' last uses of files, and delete the temporary copies.

        Files that a plugin wrote in a temporary folder are saved first.
        """
        if not self._by_key:
            return
        with suppress(RunError):  # Every game has been checked already.
            self.update(in_game=True)
        for folder in self._by_key.values():
            folder.rescue_writes()
        self._scratch.cleanup()
