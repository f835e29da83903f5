"""Reading the option `--start`: a position from which every game of a match begins."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from takamatsu.engine.layout import GAME, HIDDEN, fields
from takamatsu.errors import InputError
from takamatsu.game.game import Game, deal_of, notation_of, state_of
from takamatsu.game.records import write_record
from takamatsu.game.setup import SetPosition

StartSource = Game | Mapping[str, Any] | str | os.PathLike[str]


def split_start(text: str) -> tuple[str, int | None]:
    """Split `RECORD[:MOVE]` into the path and the move's number. The path may contain a colon."""
    if os.path.lexists(text) or ":" not in text[2:]:
        return text, None
    path, _, move = text.rpartition(":")
    if not (move.isascii() and move.isdigit() and len(move) < 10):
        raise InputError(f"--start {text}: give RECORD, or RECORD:MOVE with a move's number.")
    return path, int(move)


def start_game(source: StartSource) -> Game:
    """Return the unfinished `Game` that `source` gives, for other games to start from.

    `source` is a `Game`, a saved game as a dict, or a path with an optional move number, as in
    `game.json:12`. `record()` works on the result, even if `source` is a position set by hand.
    """
    if isinstance(source, Game):
        game = Game.from_record(record_of(source))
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


def record_of(game: Game) -> dict[str, Any]:
    """Return `game` as a JSON-ready dict that `Game.from_record` can load.

    A game from `View.sample` or `Game.from_position` cannot be replayed from its start, so its dict
    has the current position and no moves. If such a game is over, this raises an InputError.
    """
    if deal_of(game):
        return game.record()
    view = game.view()
    notation = notation_of(view)
    values = view.rules.cards.hidden
    row = fields(state_of(game), GAME)["secrets"]["row"][: len(view.row)].tolist()
    cards = [(values[c - HIDDEN], True) if c >= HIDDEN else (c, False) for c in row]
    position = SetPosition(
        board=view.board,
        colour=view.colour,
        row=tuple(view.row),
        face_down=tuple(value for value, is_hidden in cards if is_hidden),
        discards=tuple(view.discards),
        markers=view.markers,
        hidden=_hidden_by_colour(game),
        round=view.round,
        last_round=view.last_round,
    )
    if game.is_over:
        raise InputError("That game is over. Give one that has moves left.")
    record = write_record(notation, view.colours, cards, [], game.scores, game.wins)
    return record | {"position": position.model_dump(mode="json")}


def _hidden_by_colour(game: Game) -> dict[str, tuple[int, ...]]:
    """Return the values of the hidden cards that each colour has taken.

    The engine knows a seat's cards, and each colour's number of them and their sum. Where a seat
    has two colours, any split that fits those plays the same.
    """
    view = game.view()
    notation = notation_of(view)
    sums = fields(state_of(game), GAME)["secrets"]["hidden_of_colour"]
    hands = [Counter(game.view(seat).hidden) for seat in range(notation.players)]
    hidden = {}
    for colour, count in view.hidden_counts.items():
        hand = hands[view.seat_of(colour)]
        total = int(sums[notation.colour_number(colour)])
        hidden[colour] = _cards_that_sum_to(total, count, hand.elements())
        hand.subtract(hidden[colour])
    return hidden


def _cards_that_sum_to(total: int, count: int, values: Iterable[int]) -> tuple[int, ...]:
    """Return `count` of the values whose sum is `total`. There must be such a choice."""
    choices: dict[tuple[int, int], tuple[int, ...]] = {(0, 0): ()}  # by their number and sum
    for value in values:
        choices |= {(n + 1, s + value): (*cards, value) for (n, s), cards in choices.items()}
    return choices[count, total]
