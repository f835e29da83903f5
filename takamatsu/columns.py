"""The columns of a run's tables, and their Parquet encoding. Both are part of the file format."""

from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

_NUMBER = pa.int64()
_SMALL = pa.int32()
_NAME = pa.dictionary(pa.int32(), pa.string())

OUTCOMES = ("finished", "capped", "forfeit")
DISQUALIFIED = "disqualified"
CAUSES = ("error", "illegal", "crash", "timeout", DISQUALIFIED)

GAMES = pa.schema(
    {
        "game": _NUMBER,
        "deal": _NUMBER,
        "lineup": _NUMBER,
        "seat": _SMALL,
        "strategy": _NAME,
        "colour": _NAME,
        "score": _SMALL,
        "marker": _SMALL,
        "hidden_points": _SMALL,
        "win": pa.float64(),
        "rank": _SMALL,
        "moves": _SMALL,
        "outcome": _NAME,
        "forfeit": _NAME,
        "forfeit_move": _SMALL,
    }
)

MOVES = pa.schema(
    {
        "game": _NUMBER,
        "move": _SMALL,
        "round": _SMALL,
        "seat": _SMALL,
        "colour": _NAME,
        "origin": _NAME,
        "destination": _NAME,
        "size": _SMALL,
        "choices": _SMALL,
        "scorer": _NAME,
        "cards": _SMALL,
        "open_points": _SMALL,
        "hidden_points": _SMALL,
        "hidden_cards": _SMALL,
        "bad_cards": _SMALL,
    }
)

MOVES_WITH_BONUS = MOVES.append(pa.field("bonus_points", _SMALL))  # for rules with bonus rooms

# `moves` is packed as in `engine/packing.py`. `forfeits` is empty, or a JSON list of explanations.
RECORDS = pa.schema({"game": _NUMBER, "moves": pa.binary(), "forfeits": pa.string()})


def seat_colours(colours: tuple[str, ...], players: int) -> list[str]:
    """Return every value that the `colour` column can have.

    With two players a seat has two colours, which are joined in turn order, as in "blue+red".
    """
    if players > 2:
        return list(colours)
    return [f"{first}+{second}" for first in colours for second in colours if first != second]


# These rise or repeat, so their differences take next to no room.
_COUNTERS = ("game", "deal", "lineup", "move", "round")


def encode(table: pa.Table) -> bytes:
    """Return a table as the bytes of a compressed Parquet file."""
    sink = pa.BufferOutputStream()
    counters = [name for name in table.column_names if name in _COUNTERS]
    plain = counters + [field.name for field in table.schema if field.type == pa.binary()]
    pq.write_table(
        table,
        sink,
        compression="zstd",
        use_dictionary=[name for name in table.column_names if name not in plain],
        column_encoding=dict.fromkeys(counters, "DELTA_BINARY_PACKED"),
        write_statistics=["game", "deal"],
    )
    return bytes(sink.getvalue().to_pybytes())


def decode(data: bytes) -> pa.Table:
    return pq.ParquetFile(pa.BufferReader(data)).read(use_threads=False)


class Explanation(NamedTuple):
    """The stored reason why a seat forfeited a game. None of its texts holds an absolute path.

    Attributes:
        name: The entrant's label.
        cause: "error", "illegal", "crash" or "timeout".
        summary: One line that holds none of the entrant's source, and so may be published.
        detail: All that is known, such as the traceback.
        printed: The last lines that the entrant printed.
    """

    game: int
    seat: int
    move: int
    name: str
    cause: str
    summary: str
    detail: str
    printed: str
