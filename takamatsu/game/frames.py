"""A record as the frames that a person steps through."""

from collections.abc import Iterator, Mapping
from typing import Any

from takamatsu.engine.layout import POSITION, fields
from takamatsu.game.game import Game, View, position_of, state_of


def frames(record: Mapping[str, Any], every: int = 1) -> Iterator[dict[str, Any]]:
    """Yield the table at the start and after each move, with the move and the cards it took.

    Only each `every`th frame, and the last, show the table; the others have just the move.
    """
    game, cards, taken = Game.from_record(record, move=0), record["cards"], 0
    colours, moves = record["colours"], Game.from_record(record).view().history
    yield _table(game)
    for number, (step, move) in enumerate(zip(record["moves"], moves)):
        took = cards[taken : taken + move.group[move.scorer]] if move.scorer else []
        taken += len(took)
        now = fields(state_of(game), POSITION)
        about = {
            "round": int(now["round"]),
            "colour": colours[now["turn"]],
            "seat": game.seat,
            "text": str(move),
        }
        game.play(move)
        table = _table(game) if (number + 1) % every == 0 or number + 1 == len(moves) else {}
        yield table | {"move": {**step, **about, "scorer": move.scorer, "cards": took}}


def _table(game: Game) -> dict[str, Any]:
    return table_of(game.view()) | {
        "scores": game.scores,
        "wins": game.wins if game.is_over else None,
    }


def table_of(view: View) -> dict[str, Any]:
    """Return what everyone at the table can see."""
    return {
        "board": [[room, list(group.items())] for room, group in view.board.items() if group],
        "colour": None if fields(position_of(view), POSITION)["over"] else view.colour,
        "row": view.row,
        "markers": list(view.markers.values()),
        "hidden_counts": list(view.hidden_counts.values()),
    }
