"""`--start`: a position from which every game of a match begins."""

import os
from collections.abc import Mapping
from typing import Any

from takamatsu.errors import InputError
from takamatsu.game.game import Game

StartSource = Game | Mapping[str, Any] | str | os.PathLike[str]


def start_game(source: StartSource) -> Game:
    """Return the game of `RECORD[:MOVE]`, of a record, or of a `Game`, as one that has a record."""
    if isinstance(source, Game):
        game = Game.from_record(source._as_record())
    elif isinstance(source, str) and not os.path.lexists(source) and ":" in source[2:]:
        path, _, move = source.rpartition(":")
        if not (move.isascii() and move.isdigit() and len(move) < 10):
            raise InputError(f"--start {source}: give RECORD, or RECORD:MOVE with a move's number.")
        game = Game.from_record(path, int(move))
    else:
        game = Game.from_record(source)
    if game.is_over:
        moves = len(game.view().history)
        raise InputError(
            f"--start: that game is over. Name one of its moves, as in RECORD:{max(moves - 8, 0)}."
        )
    return game
