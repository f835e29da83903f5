"""Turning a game's record into frames: snapshots that a person steps through in a replay."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypedDict

import numpy as np

from takamatsu.engine.layout import POSITION, fields
from takamatsu.game.game import Game, View, notation_of, position_of, state_of
from takamatsu.game.move import Move
from takamatsu.game.points import Change, arrivals, changes_of
from takamatsu.game.seat import standing

Record = Mapping[str, Any]


class PlayedMove(TypedDict):
    """A move of a record, with all that it scored. The values of hidden cards are in it too."""

    number: int  # from 0, as `--move` and `--start` count
    round: int
    colour: str
    step: dict[str, Any]  # as the record holds it
    changes: list[Change]


def played_moves(record: Record) -> list[PlayedMove]:
    """Return the moves of a record, each with the steps of its scoring."""
    game = Game.from_record(record, move=0)
    start = game.view()
    rules = start.rules
    moves = []
    taken = 0
    for number, step in enumerate(record["moves"]):
        now = fields(state_of(game), POSITION)
        move = Move(**step)
        mover = start.colours[now["turn"]]
        markers = {c: int(now["markers"][rules.colours.index(c)]) for c in start.colours}
        cards = record["cards"][taken : taken + len(arrivals(rules, move))]
        moves.append(
            PlayedMove(
                number=number,
                round=int(now["round"]),
                colour=mover,
                step=step,
                changes=changes_of(rules, start.players, markers, mover, move, cards),
            )
        )
        taken += len(cards)
        game.play(move)
    return moves


def hands_after(record: Record, moves: Iterable[PlayedMove]) -> dict[str, list[int]]:
    """Return the values of each colour's hidden cards, after these first moves of the record."""
    at_start = (record.get("position") or {}).get("hidden", {})
    hands = {colour: list(at_start.get(colour, ())) for colour in record["colours"]}
    for change in (change for move in moves for change in move["changes"]):
        if change["cause"] == "hidden card" and change["points"] is not None:
            hands[change["colour"]].append(change["points"])
    return hands


def frames(record: Record, every: int = 1) -> Iterator[dict[str, Any]]:
    """Yield a frame for each move, showing the state before it, and a last one for the end.

    So frame N shows what `--move N` does. Only each `every`th frame and the last have the table.
    """
    game = Game.from_record(record, move=0)
    moves = played_moves(record)
    for move in moves:
        table = table_with_scores(game) if move["number"] % every == 0 else {}
        yield table | {"move": move}
        game.play(Move(**move["step"]))
    hands = list(hands_after(record, moves).values())
    wins = _wins(game, record) if game.is_over else None
    yield table_with_scores(game) | {"move": None, "hands": hands, "wins": wins}


def _wins(game: Game, record: Record) -> list[float]:
    notation = notation_of(game.view())
    failed = [forfeit["seat"] for forfeit in record.get("forfeits", ())]
    return standing(notation, state_of(game), np.isin(range(notation.players), failed))[1]


def table_with_scores(game: Game) -> dict[str, Any]:
    """Return the public state as `table_of` does, plus the true scores, for a spectator."""
    return table_of(game.view()) | {"scores": game.scores}


def table_of(view: View) -> dict[str, Any]:
    """Return what all players can see: the board, the colour to move, the cards and the markers."""
    return {
        "board": [[room, list(group.items())] for room, group in view.board.items() if group],
        "colour": None if fields(position_of(view), POSITION)["over"] else view.colour,
        "row": view.row,
        "markers": list(view.markers.values()),
        "hidden_counts": list(view.hidden_counts.values()),
    }
