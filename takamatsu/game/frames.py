"""A record as the frames that a person steps through."""

from collections.abc import Iterator, Mapping
from typing import Any

from takamatsu.game.game import Game
from takamatsu.game.move import Move


def frames(record: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """The start, and then the table after each move, with the move and the cards that it took."""
    game, cards, taken = Game.from_record(record, move=0), record["cards"], 0
    yield _frame(game)
    for step in record["moves"]:
        before, by_hand = game.view(), Move(**step)
        move = before.moves[before.moves.index(by_hand)]
        took = cards[taken : taken + move.group[move.scorer]] if move.scorer else []
        taken += len(took)
        game.play(move)
        about = {"round": before.round, "colour": before.colour, "seat": before.seat}
        yield _frame(game) | {
            "move": {**step, **about, "text": str(move), "scorer": move.scorer, "cards": took}
        }


def _frame(game: Game) -> dict[str, Any]:
    view = game.view()
    return {
        "board": [[room, list(group.items())] for room, group in view.board.items() if group],
        "row": view.row,
        "markers": list(view.markers.values()),
        "hidden_counts": list(view.hidden_counts.values()),
        "scores": game.scores,
        "wins": game.wins if game.is_over else None,
    }
