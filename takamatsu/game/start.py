"""`--start`: a position from which every game of a match begins."""

import os
from collections.abc import Mapping
from typing import Any

from takamatsu.errors import InputError
from takamatsu.game.game import Game

StartSource = Game | Mapping[str, Any] | str | os.PathLike[str]


def split_start(text: str) -> tuple[str, int | None]:
    """Return the record's path and the move's number. A path may hold a colon itself."""
    if os.path.lexists(text) or ":" not in text[2:]:
        return text, None
    path, _, move = text.rpartition(":")
    if not (move.isascii() and move.isdigit() and len(move) < 10):
        raise InputError(f"--start {text}: give RECORD, or RECORD:MOVE with a move's number.")
    return path, int(move)


def start_game(source: StartSource) -> Game:
    """Return the game of `RECORD[:MOVE]`, of a record, or of a `Game`, as one that has a record."""
    if isinstance(source, Game):
        game = Game.from_record(source._as_record())
    elif isinstance(source, str):
        game = Game.from_record(*split_start(source))
    else:
        game = Game.from_record(source)
    if game.is_over:
        moves = len(game.view().history)
        raise InputError(
            f"--start: that game is over. Name one of its moves, as in RECORD:{max(moves - 8, 0)}."
        )
    return game
