"""A saved run is a manifest and chunks of games, in a folder or in memory.

`manifest.json` holds all that the games depend on. A chunk holds the games from FIRST up to END,
with a file `FIRST-END-CRC.parquet` for each table, where CRC is the file's checksum. The `games`
table is written last, so a chunk counts only once it is complete.
"""

import json
import logging
import os
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Literal, Self

import pyarrow as pa
from pydantic import Field, StrictInt, model_validator

from takamatsu.columns import GAMES, MOVES, Explanation, decode
from takamatsu.errors import InputError, command, quoted
from takamatsu.files import nearest_path, read_json, write_whole
from takamatsu.rules import Rules
from takamatsu.schema import Format, Mistake, Model, Players, Seed, validate
from takamatsu.store.journal import Journal, JournalSection
from takamatsu.version import FORMAT, PLAY_VERSION

log = logging.getLogger("takamatsu")

Count = Annotated[StrictInt, Field(ge=1)]

Tables = dict[str, pa.Table]
_NAME = re.compile(r"(\d+)-(\d+)-([0-9a-f]{8})\.parquet")
_BATCH_ROWS = 1 << 16
_SHARED_STATE = "shared-state.json"


class StoredEntrant(Model):
    label: str
    origin: Literal["built-in", "file", "module", "object", "program"]
    target: str
    class_name: str
    kind: str
    parameters: dict[str, Any]
    arguments: dict[str, str]
    files: dict[str, str]  # the SHA-256 of each copy under plugins/
    data: dict[str, str] = Field(default_factory=dict)  # the same for its data files
    # Those that it first read in a game. They are no part of its version. "" is one that it missed.
    found: dict[str, str] = Field(default_factory=dict)
    written: tuple[str, ...] = ()  # those of both that it changes itself
    starts_in: str | None = None  # the working folder, as seen from its own, if it needs that

    @model_validator(mode="after")
    def _check_paths(self) -> Self:
        for name in (*self.files, *self.data, *self.found):
            if PureWindowsPath(name).anchor or ".." in PureWindowsPath(name).parts:
                raise Mistake(("files",), f"names {quoted(name)}, outside its folder. Restore it.")
        return self


class StoredSchedule(Model):
    players: Players
    deals: Count
    lineups: Count  # that play each deal
    gauntlet: bool = False
    fixed: tuple[tuple[int, ...], ...] = ()
    in_order: bool = False
    own_deals: bool = False


class Manifest(Model):
    format: Format = FORMAT
    play_version: StrictInt = PLAY_VERSION
    seed: Seed
    schedule: StoredSchedule
    entrants: Annotated[tuple[StoredEntrant, ...], Field(min_length=1)]
    left_out: dict[str, str] = Field(default_factory=dict)  # why each did not load
    keep_moves: bool
    keep_records: bool = False  # as every run with a user's bot does, but for those of 0.1
    shared_random: bool = True  # In runs of 0.1, all plugins draw from the same global generators.
    raw_move_values: bool = True  # Before 0.3, plugins got a net's ratings without calibration.
    on_error: Literal["stop", "forfeit"]
    move_timeout: Annotated[float, Field(gt=0)]
    isolate: bool = False
    rules: Rules
    versions: dict[str, str]
    start: dict[str, Any] | None = None  # a record, from whose end every game goes on
    store: str | None = None  # a folder that holds the entrants' files, as seen from the run's

    @model_validator(mode="after")
    def _check_labels(self) -> Self:
        if len(set(self.labels)) < len(self.labels):
            raise Mistake(("entrants",), "has a label twice. Restore the manifest.")
        return self

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(entrant.label for entrant in self.entrants)

    @property
    def games_per_deal(self) -> int:
        return self.schedule.lineups * self.schedule.players

    @property
    def games(self) -> int:
        return self.schedule.deals * self.games_per_deal


def read_manifest(folder: Path) -> Manifest:
    path = folder / "manifest.json"
    try:
        found = path.is_file()
    except (OSError, ValueError):
        found = False
    if not found and os.path.isfile(folder / "league.json"):  # noqa: PTH113
        raise InputError(
            f"{folder}: is a league, not a run. For its standings: {command('league', folder)}. "
            f"Its games are in runs such as {folder / 'runs' / '0001'}."
        )
    if not found:
        raise InputError(
            f"{folder}: is not a run, as it has no manifest.json. {nearest_path(folder)}"
        )
    return validate(Manifest, read_json(path), str(path))


def write_manifest(folder: Path, manifest: Manifest) -> None:
    text = json.dumps(manifest.model_dump(), indent=1, ensure_ascii=False)
    write_whole(folder / "manifest.json", text + "\n")


def _checksum(data: bytes) -> str:
    return f"{zlib.crc32(data):08x}"


class Chunks:
    """The saved games of one run: in `folder`, or in memory if that is None."""

    def __init__(self, folder: Path | None, manifest: Manifest) -> None:
        self.folder = folder
        kept = {"records": manifest.keep_records, "moves": manifest.keep_moves, "games": True}
        self.kinds = tuple(kind for kind, is_kept in kept.items() if is_kept)
        self._shared_state: dict[str, list[str]] = {}
        self._memory: dict[range, Mapping[str, bytes]] = {}
        self._announced: set[range] = set()

    @cached_property
    def thinking(self) -> JournalSection:
        """Return the run's log of each strategy's thinking time and number of moves."""
        return JournalSection(Journal(self.folder and self.folder / "thinking.txt"), "thinking")

    def shared_state(self) -> dict[str, list[str]]:
        """Return {strategy's label: the global or class variables that it changed in play}."""
        with suppress(InputError):  # Most runs have no such file.
            if self.folder:
                return read_json(self.folder / _SHARED_STATE)
        return self._shared_state

    def add_shared_state(self, seen: Mapping[str, list[str]]) -> None:
        if not seen:
            return
        known = self.shared_state()
        merged = known | {label: sorted({*known.get(label, ()), *seen[label]}) for label in seen}
        self._shared_state = dict(sorted(merged.items()))
        if self.folder and merged != known:
            write_whole(self.folder / _SHARED_STATE, json.dumps(self._shared_state) + "\n")

    def explanations(self, game: int | None = None) -> Iterator[Explanation]:
        """Yield the stored reason for each forfeit, in one game or in all.

        None is stored for a disqualified seat, in a run of built-ins only, or by version 0.1.
        """
        for table in self.tables("records", game) if "records" in self.kinds else ():
            rows = table if game is None else games_between(table, game, game + 1)
            for text in filter(None, rows["forfeits"].to_pylist()):
                yield from (Explanation(**fields) for fields in json.loads(text))

    def add(self, games: range, encoded: Mapping[str, bytes]) -> None:
        if self.folder is None:
            self._memory[games] = encoded
            return
        for kind in self.kinds:
            name = f"{games.start:012}-{games.stop:012}-{_checksum(encoded[kind])}.parquet"
            write_whole(self.folder / kind / name, encoded[kind])

    def _files(self, kind: str) -> dict[range, Path]:
        paths = (self.folder / kind).glob("*.parquet") if self.folder else ()
        names = ((_NAME.fullmatch(path.name), path) for path in paths)
        return {range(int(name[1]), int(name[2])): path for name, path in names if name}

    def _undamaged(self, wanted: int | None = None) -> Iterator[tuple[range, Mapping[str, bytes]]]:
        """Yield (range of games, {table name: Parquet bytes}) for each intact chunk, in order.

        If `wanted` is given, yield only the chunk that holds the game with that number.
        """
        files = {kind: self._files(kind) for kind in reversed(self.kinds)}
        for games in sorted([*self._memory, *files["games"]], key=lambda games: games.start):
            if wanted is None or wanted in games:
                encoded = self._memory.get(games) or self._read(games, files)
                if encoded:
                    yield games, encoded

    def _read(self, games: range, files: Mapping[str, Mapping[range, Path]]) -> dict[str, bytes]:
        encoded = {}
        for kind in self.kinds:
            path = files[kind].get(games)
            try:
                encoded[kind] = path.read_bytes() if path else b""
            except OSError:
                encoded[kind] = b""
            if not path or not path.stem.endswith(_checksum(encoded[kind])):
                if games not in self._announced:
                    self._announced.add(games)
                    what = (
                        f"{path} is damaged" if path else f"{files['games'][games]} has no {kind}"
                    )
                    span = f"games {games.start} to {games.stop - 1}"
                    log.warning("%s, so %s are left out until resume plays them again.", what, span)
                return {}
        return encoded

    def held(self) -> list[range]:
        """Return the ranges of games that are saved and undamaged."""
        return [games for games, _ in self._undamaged()]

    def saved(self) -> list[range]:
        """Delete the damaged chunks, and return the ranges of games that remain.

        The caller must hold the lock on the run's folder.
        """
        saved = self.held()
        undamaged = set(saved)
        for kind in self.kinds if self.folder else ():
            for games, path in self._files(kind).items():
                if games not in undamaged:
                    path.unlink()
        return saved

    def tables(self, kind: str, wanted: int | None = None) -> Iterator[pa.Table]:
        return (decode(encoded[kind]) for _, encoded in self._undamaged(wanted))

    def whole(self, kind: str) -> pa.Table:
        schema = {"games": GAMES, "moves": MOVES}[kind]
        return pa.concat_tables(list(self.tables(kind)) or [schema.empty_table()])

    def deals(self, games_per_deal: int, kinds: Iterable[str] = ("games",)) -> Iterator[Tables]:
        """Yield the saved games in batches, each as {kind: table} for the table names in `kinds`.

        A batch holds only complete deals, of `games_per_deal` games each. Others are skipped.
        """
        held: dict[str, list[pa.Table]] = {kind: [] for kind in kinds}
        span = range(0)

        def release() -> Iterator[Tables]:
            nonlocal span
            # Round the span inward to whole deals.
            first = span.start + -span.start % games_per_deal
            end = span.stop - span.stop % games_per_deal
            if first < end:
                tables = {kind: pa.concat_tables(pieces) for kind, pieces in held.items()}
                yield {kind: games_between(table, first, end) for kind, table in tables.items()}
                for kind, table in tables.items():
                    held[kind] = [games_between(table, end, span.stop)]
                span = range(end, span.stop)

        rows = 0
        for games, encoded in self._undamaged():
            if games.start != span.stop:
                yield from release()
                span = games[:0]
                held.update({kind: [] for kind in held})
            for kind, pieces in held.items():
                pieces.append(decode(encoded[kind]))
                rows += len(pieces[-1])
            span = range(span.start, games.stop)
            if rows >= _BATCH_ROWS:
                yield from release()
                rows = 0
        yield from release()


def games_between(table: pa.Table, first: int, end: int) -> pa.Table:
    """Return the rows of games `first` to `end - 1`, from a table that is sorted by game."""
    start, stop = table["game"].to_numpy().searchsorted([first, end])
    return table.slice(start, stop - start)
