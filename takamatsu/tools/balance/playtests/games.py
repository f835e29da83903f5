"""This module reads a group's games, from a score sheet or from the records that `play` saved.

A score sheet is a CSV file that people typed, with a row for each player of each game.
"""

import csv
import io
import json
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from takamatsu.errors import InputError, quoted, suggest
from takamatsu.files import MEGABYTE, read_text
from takamatsu.pages.words import NUMBERS, listed
from takamatsu.rules import Rules, load_rules

NEEDED = ("game", "colour", "score")
OPTIONAL = ("seat", "player", "rounds", "minutes")

_MOST_BYTES = 10 * MEGABYTE
_SEPARATORS = ",;\t|"
_MOST_ROWS_ABOVE = 50  # the header
_WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")
_NOT_NOTED = ("-", "–", "—", "?", "na", "n/a", "#n/a")
_NUMBER = re.compile(r"[+-]?\d{1,6}([.,]\d*)?(e[+-]?0?\d)?", re.ASCII)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True)
class Playtest:
    """The result of one game that people played."""

    order: tuple[str, ...]  # the colours in turn order, of which two players have two each
    scores: tuple[int, ...]  # by seat
    winners: tuple[int, ...]
    names: tuple[str, ...]  # by seat, and empty where unknown
    rounds: int | None = None
    minutes: float | None = None
    has_seats: bool = True  # or else the order of its rows stood in for them

    @property
    def players(self) -> int:
        return len(self.scores)


@dataclass(frozen=True)
class _Row:
    """One row of a score sheet, with its non-empty cells by column name."""

    path: Path
    number: int  # as a spreadsheet shows it
    cells: dict[str, str]

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.path}: row {self.number}: {problem}")

    def text(self, column: str) -> str:
        if column not in self.cells:
            raise self.error(f"has no {column}. Fill it in, or delete the rows of that game.")
        return self.cells[column]

    def amount(self, column: str) -> float:
        """Return a cell's number, which may have a decimal comma."""
        text = _folded(self.text(column)).replace("\u2212", "-").replace("–", "-")
        if not _NUMBER.fullmatch(text):
            shown = quoted(self.cells[column])
            raise self.error(f"{column} is {shown}, which is no number. Give only the digits.")
        value = float(text.replace(",", "."))
        if column != "score" and value <= 0:
            raise self.error(f"{column} is {text}. Give more than 0, or leave the cell empty.")
        return value

    def whole(self, column: str) -> int:
        value = self.amount(column)
        if not value.is_integer() or _THOUSANDS.fullmatch(self.cells[column]):
            shown = quoted(self.cells[column])
            raise self.error(f"{column} is {shown}. Give a whole number, with no point or comma.")
        return int(value)


def read_sheet(path: Path, rules: Rules, counts: Collection[int]) -> list[Playtest]:
    """Read a CSV score sheet, and return a `Playtest` for each of its games.

    The number of colours that a player holds is checked only for the player counts in `counts`.
    """
    games: dict[str, list[_Row]] = {}
    name = ""
    for row in _rows(path):
        # Where cells were merged, only the first row of a game names it.
        name = row.cells.get("game") or name or row.text("game")
        games.setdefault(_folded(name), []).append(
            _Row(path, row.number, row.cells | {"game": name})
        )
    played = [rows for rows in games.values() if any(map(_is_of_a_player, rows))]
    if not played:
        raise InputError(f"{path}: has no game. Add a row for each player of each game.")
    return [_game(rows, rules, counts) for rows in played]


def _folded(text: str) -> str:
    """Normalise a text for comparison: fold its case and wide letters, and strip its spaces."""
    return unicodedata.normalize("NFKC", text).casefold().strip()


def _column(cell: str) -> str:
    name = _folded(cell)
    return "colour" if name == "color" else name


def _cells(path: Path, text: str, separator: str) -> Iterator[list[str]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        yield from reader
    except csv.Error as error:
        raise InputError(
            f"{path}: line {reader.line_num} is not CSV: {error}. Look for a quote that is not "
            "closed."
        ) from None


def _find_header(path: Path, text: str) -> tuple[str, int]:
    """Return the separator and the number of the first row that names the needed columns."""
    lacking = list(NEEDED)
    for separator in _SEPARATORS:
        for number, cells in enumerate(islice(_cells(path, text, separator), _MOST_ROWS_ABOVE), 1):
            columns = set(map(_column, cells))
            missing = [name for name in NEEDED if name not in columns]
            if not missing:
                return separator, number
            lacking = min(lacking, missing, key=len)
    raise InputError(
        f"{path}: has no column named {listed(lacking, 'or')}. It needs a header with "
        f"{listed(NEEDED)}, and under it a row for each player of each game."
    )


def _rows(path: Path) -> Iterator[_Row]:
    """Yield the rows under the header, but for empty ones and copies of the header."""
    if path.suffix.lower() in _WORKBOOKS:
        raise InputError(f"{path}: is a workbook. Save its sheet as CSV, in UTF-8.")
    text = read_text(path, _MOST_BYTES)
    separator, first = _find_header(path, text)
    numbered = islice(enumerate(_cells(path, text, separator), 1), first - 1, None)
    _, names = next(numbered)
    header = [_column(name) for name in names]
    indexes = {name: header.index(name) for name in (*NEEDED, *OPTIONAL) if name in header}
    for name in indexes:
        if header.count(name) > 1:
            raise InputError(f"{path}: row {first} has two columns named {name}. Rename one.")

    for number, cells in numbered:
        texts = {
            name: cells[index].strip() for name, index in indexes.items() if index < len(cells)
        }
        row = _Row(path, number, {name: text for name, text in texts.items() if _says(name, text)})
        if any(cell.strip() for cell in cells[len(header) :]):
            raise row.error(
                f"has more cells than the header. Put a cell that holds {quoted(separator)} in "
                "quotes, or give the last column a name."
            )
        if any("\n" in cell for cell in cells) and _swallows_rows(cells, separator, len(header)):
            raise row.error("has a quote that is not closed. Close it, or remove it.")
        if row.cells and _column(row.cells.get("score", "")) != "score":
            yield row


def _says(column: str, text: str) -> bool:
    """Return whether a cell has a value. "NA" and the like mean none, except as a player's name."""
    return bool(text) and (column == "player" or _folded(text) not in _NOT_NOTED)


def _swallows_rows(cells: Sequence[str], separator: str, width: int) -> bool:
    """Return whether a CSV cell of several lines seems to hold a whole row of `width` cells.

    That is the sign of a quote that was not closed.
    """
    later_lines = (line for cell in cells for line in cell.split("\n")[1:])
    return any(line.count(separator) >= width - 1 for line in later_lines)


def _is_of_a_player(row: _Row) -> bool:
    """Return whether a row has a colour, a score or a player's name."""
    return not row.cells.keys().isdisjoint(("colour", "score", "player"))


def _game(rows: Sequence[_Row], rules: Rules, counts: Collection[int]) -> Playtest:
    seats = _in_turn_order([row for row in rows if _is_of_a_player(row)])
    held = [_colours(row, rules) for row in seats]
    scores = tuple(row.whole("score") for row in seats)
    name = quoted(seats[0].cells["game"])
    if len(seats) == 1:
        raise seats[0].error(f"is the only row of game {name}. Give a row for each player.")

    taken: dict[str, _Row] = {}
    for row, colours in zip(seats, held):
        for colour in colours:
            if colour in taken:
                raise row.error(
                    f"game {name} has {colour} in row {taken[colour].number} too. Correct the "
                    "colour, or give each game a number of its own."
                )
            taken[colour] = row
        if len(seats) in counts and len(colours) != (2 if len(seats) == 2 else 1):
            pair = "+".join(rules.colours[:2])
            raise row.error(
                f"colour is {quoted(row.cells['colour'])}, and game {name} has {len(seats)} rows. "
                f"Give a row for each player, with one colour, or two such as {pair} for each of "
                "two players."
            )

    rounds = _agreed(rows, "rounds")
    return Playtest(
        order=tuple(colour for turn in zip(*held) for colour in turn),
        scores=scores,
        winners=_winners(scores, rules.for_players(len(seats)).scoring.ties),
        names=tuple(row.cells.get("player", "") for row in seats),
        rounds=None if rounds is None else int(rounds),
        minutes=_agreed(rows, "minutes"),
        has_seats="seat" in seats[0].cells,
    )


def _in_turn_order(rows: list[_Row]) -> list[_Row]:
    """Return one game's rows sorted by their `seat` column, or unchanged if that is empty."""
    if len(rows) == 1 or not any("seat" in row.cells for row in rows):
        return rows
    by_seat: dict[int, _Row] = {}
    for row in rows:
        seat = row.whole("seat")
        if seat in by_seat or seat > len(rows):
            raise row.error(
                f"seat is {seat}, and game {quoted(row.cells['game'])} has {len(rows)} rows. Give "
                f"each of the seats 1 to {len(rows)} once, and each game a number of its own."
            )
        by_seat[seat] = row
    return [by_seat[seat] for seat in sorted(by_seat)]


def _colours(row: _Row, rules: Rules) -> list[str]:
    """Return the colours of a row, as the rules spell them."""
    known = {_folded(colour): colour for colour in rules.colours}
    found = []
    for part in row.text("colour").split("+"):
        colour = part.strip() if part.strip() in rules.colours else known.get(_folded(part))
        if colour is None:
            advice = suggest(part.strip(), rules.colours)
            raise row.error(f"{quoted(part.strip())} is no colour of these rules. {advice}")
        found.append(colour)
    return found


def _agreed(rows: Sequence[_Row], column: str) -> float | None:
    """Return the value that a game's rows give for a column, or None if none does.

    Raise an InputError if they disagree.
    """
    noted = [row for row in rows if column in row.cells]
    values = [row.whole(column) if column == "rounds" else row.amount(column) for row in noted]
    for row, value in zip(noted, values):
        if value != values[0]:
            raise row.error(
                f"{column} is {value:g}, but {values[0]:g} in row {noted[0].number} of the same "
                "game. Give one figure for the whole game."
            )
    return values[0] if values else None


def _winners(scores: Sequence[int], ties: str) -> tuple[int, ...]:
    """Return the seats with the top score, with a tie broken by the rule `ties`.

    A tie that the rule breaks by the score markers stays shared, since a score sheet lacks those.
    """
    top = tuple(seat for seat, score in enumerate(scores) if score == max(scores))
    return {"earlier-seat": top[:1], "later-seat": top[-1:]}.get(ties, top)


@dataclass(frozen=True)
class Playtests:
    """The playtests that a report can use, and how many were left out for each reason."""

    games: Sequence[Playtest]
    left_out: Counter[str]
    are_records: bool


def read_playtests(path: Path, rules: Rules, counts: Collection[int]) -> Playtests:
    """Return the usable games in a CSV file, a record, or a folder of records.

    The rest are only counted, such as unfinished games and those at player counts not in `counts`.
    """
    are_records = path.is_dir() or path.suffix.lower() == ".json"
    found = _read_records(path, rules) if are_records else read_sheet(path, rules, counts)
    games = []
    left_out = Counter[str]()
    for game in found:
        if isinstance(game, str):
            left_out[game] += 1
        elif game.players not in counts:
            left_out[f"with {NUMBERS.get(game.players, game.players)} players"] += 1
        else:
            games.append(game)
    return Playtests(games, left_out, are_records)


def _read_records(path: Path, rules: Rules) -> Iterator[Playtest | str]:
    """Yield a `Playtest` for each record at `path`, or else the reason why it is left out."""
    from takamatsu.game.game import Game  # which imports numba
    from takamatsu.game.records import read_record

    files = sorted(path.glob("*.json")) if path.is_dir() else [path]
    if not files:
        raise InputError(
            f"{path}: holds no record, which is a .json file. Name the folder in which play saved "
            "your games, or a CSV file."
        )
    seen = set()
    for file in files:
        _, _, stored = read_record(file)
        game = Game.from_record(file)
        record = game.record()
        course = json.dumps([record[key] for key in ("colours", "cards", "moves")])
        if not game.is_over:
            yield "that did not finish"
        elif load_rules(record["rules"]).play_key(stored.players) != rules.play_key(stored.players):
            yield "under other rules"
        elif stored.position:
            yield "from a set position"
        elif stored.forfeits:
            yield "with a forfeit"
        elif course in seen:
            yield "saved twice"
        else:
            seen.add(course)
            yield Playtest(
                order=stored.colours,
                scores=tuple(game.scores),
                winners=tuple(seat for seat, win in enumerate(game.wins) if win),
                names=stored.names or ("",) * stored.players,
                rounds=math.ceil(len(stored.moves) / len(stored.colours)),
            )
