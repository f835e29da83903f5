"""A league's `history/` folder, which has a snapshot of the standings after each change."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from itertools import pairwise
from pathlib import Path

from takamatsu.files import read_json, write_whole
from takamatsu.schema import Format, Model, validate
from takamatsu.stats.rows import Row
from takamatsu.tools.league.file import League, version_of
from takamatsu.version import FORMAT


class Place(Model):
    """The version of an entrant in one snapshot, with its rank and rating if it has games."""

    version: str
    rank: int | None = None
    rating: float | None = None
    rating_low: float | None = None
    rating_high: float | None = None


class Update(Model):
    """One snapshot of the standings, which is one file in `history/`."""

    format: Format = FORMAT
    date: datetime
    entrants: dict[str, Place]
    left_out: tuple[str, ...]


def _files(folder: Path) -> list[Path]:
    files = (path for path in folder.glob("history/*.json") if path.stem.isdecimal())
    return sorted(files, key=lambda path: int(path.stem))


def read_history(folder: Path) -> list[Update]:
    return [validate(Update, read_json(path), str(path)) for path in _files(folder)]


def record_update(folder: Path, league: League, strategies: Sequence[Row], date: datetime) -> None:
    """Save these standings as a new snapshot, unless they are the same as the latest one."""
    figures = Place.model_fields.keys() - {"version"}
    rated = {row["name"]: {key: row[key] for key in figures} for row in strategies}
    update = Update(
        date=date.astimezone().replace(microsecond=0),
        entrants={
            entrant.label: Place(version=version_of(entrant), **rated.get(entrant.label, {}))
            for entrant in league.entrants
        },
        left_out=tuple(sorted(league.left_out)),
    )
    number = 1
    if files := _files(folder):
        last = validate(Update, read_json(files[-1]), str(files[-1]))
        if _comparable(last) == _comparable(update):
            return
        number = int(files[-1].stem) + 1
    write_whole(folder / "history" / f"{number:04}.json", update.model_dump_json() + "\n")


def _comparable(update: Update) -> object:
    """Return a snapshot's contents for comparison: without its date, and with ratings rounded."""
    places = {
        name: [round(value, 1) if isinstance(value, float) else value for _, value in place]
        for name, place in update.entrants.items()
    }
    return places, update.left_out


def _version_numbers(updates: Sequence[Update]) -> dict[str, int]:
    """Number each entrant's versions from 1 in order of appearance, and return them by hash."""
    numbers = dict[str, int]()
    counts = dict[str, int]()
    for name, place in (item for update in updates for item in update.entrants.items()):
        if place.version not in numbers:
            numbers[place.version] = counts[name] = counts.get(name, 0) + 1
    return numbers


def ratings_over_time(updates: Sequence[Update]) -> list[Row]:
    numbers = _version_numbers(updates)
    return [
        {"update": number, "date": update.date.isoformat(), "name": name}
        | place.model_dump()
        | {"version": numbers[place.version]}
        for number, update in enumerate(updates, 1)
        for name, place in update.entrants.items()
    ]


def changes(updates: Sequence[Update]) -> list[Row]:
    """Return a row each time that an entrant entered, resubmitted, left or was left out.

    The first snapshot gives no rows.
    """
    numbers = _version_numbers(updates)
    return [
        {"update": number, "date": now.date.isoformat()} | row
        for number, (before, now) in enumerate(pairwise(updates), 2)
        for row in _differences(before, now, numbers)
    ]


def _differences(before: Update, now: Update, numbers: Mapping[str, int]) -> Iterator[Row]:
    for name in sorted({*before.entrants, *now.entrants, *now.left_out}):
        old = before.entrants.get(name)
        new = now.entrants.get(name)
        if old and new:
            change = "resubmitted" if old.version != new.version else None
        elif new:
            change = "entered"
        elif name in now.left_out:
            change = None if name in before.left_out else "left out"
        else:
            change = "withdrawn"
        if change:
            yield {
                "name": name,
                "change": change,
                "version": numbers[new.version] if new else None,
                "rating": new.rating if new else None,
                "version_before": numbers[old.version] if old else None,
                "rating_before": old.rating if old else None,
            }
