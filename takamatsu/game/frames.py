"""A record as the frames that a person steps through."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from takamatsu.engine.layout import POSITION, fields
from takamatsu.game.game import Game, View, notation_of, position_of, state_of
from takamatsu.game.seat import standing


def frames(record: Mapping[str, Any], every: int = 1) -> Iterator[dict[str, Any]]:
    """Yield the table at the start and after each move, with the move and the cards it took.

    Only each `every`th frame, and the last, show the table; the others have just the move.
    """
    game, cards, taken = Game.from_record(record, move=0), record["cards"], 0
    colours, moves = record["colours"], Game.from_record(record).view().history
    hands = {c: [*(record.get("position") or {}).get("hidden", {}).get(c, ())] for c in colours}
    yield table_with_scores(game)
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
        for card in (card for card in took if card["hidden"] and move.scorer):
            hands[move.scorer or ""].append(card["value"])
        table = (
            table_with_scores(game) if (number + 1) % every == 0 or number + 1 == len(moves) else {}
        )
        if game.is_over:
            failed = [forfeit["seat"] for forfeit in record.get("forfeits", ())]
            table |= {"hands": list(hands.values()), "wins": _wins(game, failed)}
        yield table | {"move": {**step, **about, "scorer": move.scorer, "cards": took}}


def _wins(game: Game, failed: list[int]) -> list[float]:
    notation = notation_of(game.view())
    return standing(notation, state_of(game), np.isin(range(notation.players), failed))[1]


def table_with_scores(game: Game) -> dict[str, Any]:
    return table_of(game.view()) | {"scores": game.scores, "wins": None}


def table_of(view: View) -> dict[str, Any]:
    """Return what everyone at the table can see."""
    return {
        "board": [[room, list(group.items())] for room, group in view.board.items() if group],
        "colour": None if fields(position_of(view), POSITION)["over"] else view.colour,
        "row": view.row,
        "markers": list(view.markers.values()),
        "hidden_counts": list(view.hidden_counts.values()),
    }
