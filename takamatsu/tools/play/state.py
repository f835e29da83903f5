"""What the page is told. Until the game is over, all of it comes from the person's own `View`."""

from typing import Any

from takamatsu.arena.options import Options
from takamatsu.errors import InputError, one_line
from takamatsu.game.frames import frames, table_of
from takamatsu.game.game import Game, View, notation_of, position_of, rewound
from takamatsu.game.move import Move, as_step
from takamatsu.pages.board import board_data, with_route
from takamatsu.tools.play.person import GameWithPerson
from takamatsu.tools.play.words import takes
from takamatsu.tools.review.review import review_game
from takamatsu.tools.review.stepper import page_data


def _described(move: Move, before: View) -> dict[str, Any]:
    cards = takes(move.scorer, move.group, before.row)
    return with_route(before.rules, as_step(move)) | {"text": str(move), "takes": cards}


def _latest_moves(game: Game, table: GameWithPerson) -> list[dict[str, Any]]:
    history = game.view().history
    first = max(0, len(history) - len(game.view().colours))
    earlier, moves = rewound(game, first), []
    for move in history[first:]:
        view = earlier.view(table.seat)
        moves.append(_described(move, view) | {"colour": view.colour})
        earlier.play(move)
    return moves


def table_state(table: GameWithPerson) -> dict[str, Any]:
    game = table.game
    view = game.view(table.seat)
    ending = {"scores": game.scores, "wins": game.wins} if game.is_over else {}
    return {
        "board": board_data(view.rules, view.colours, table.names),
        "frame": table_of(view) | ending,
        "seat": table.seat,
        "round": view.round,
        "last_round": view.last_round,
        "hidden": view.hidden,
        "moves": len(view.history),
        "latest": _latest_moves(game, table),
        "origins": list(dict.fromkeys(move.origin for move in view.moves)),
        "can_undo": bool(table.own_moves()),
        "file": one_line(str(table.out)),
    }


def preview(table: GameWithPerson, origin: str, group: dict[str, int]) -> dict[str, Any]:
    """Say where a group could go, or which rule forbids it."""
    view, notation = table.game.view(table.seat), notation_of(table.game.view())
    if not view.moves:
        raise InputError("It is not your turn.")
    wanted = Move(origin, origin, group)
    moves = [move for move in view.moves if (move.origin, move.group) == (origin, wanted.group)]
    moves.sort(key=lambda move: view.rules.rooms.index(move.destination))
    rule = None if moves else notation.broken_rule(position_of(view), notation.code(wanted))
    rule = rule and rule.partition(" (rule ")[0]  # The page's rules have no numbers.
    return {"moves": [_described(move, view) for move in moves], "rule": rule}


def hints(table: GameWithPerson) -> list[dict[str, Any]]:
    view = table.game.view(table.seat)
    return [_described(move, view) | {"chance": chance} for move, chance in table.hints().items()]


def review_data(table: GameWithPerson) -> dict[str, Any]:
    if not table.game.is_over:
        raise InputError("The review shows every card, so it waits until the game is over.")
    record, view = table.game.record(), table.game.view()
    with Options.checked(seed=1).arena() as arena:
        review = review_game(arena, record, table.names, seed=1)
    return page_data(view.rules, list(frames(record)), view.colours, table.names, review)
