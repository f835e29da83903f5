"""The two tables of a run. Changing them changes the format."""

import pyarrow as pa

_NUMBER, _SMALL = pa.int64(), pa.int32()
_NAME = pa.dictionary(pa.int32(), pa.string())

OUTCOMES = ("finished", "capped", "forfeit")
CAUSES = ("error", "illegal", "crash", "timeout")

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


def seat_colours(colours: tuple[str, ...], players: int) -> list[str]:
    """The values of the `colour` column of GAMES, each with a seat's colours in turn order."""
    if players > 2:
        return list(colours)
    return [f"{first}+{second}" for first in colours for second in colours if first != second]
