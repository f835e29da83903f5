"""What the page is told. Until the game is over, all of it comes from the person's own `View`."""

from typing import Any

from takamatsu.arena.options import Options
from takamatsu.errors import InputError, one_line
from takamatsu.game.frames import frames, table_of
from takamatsu.game.game import Game, View, notation_of, position_of, rewound
from takamatsu.game.move import Move, as_step
from takamatsu.pages.board import board_data, with_route
from takamatsu.pages.rulebook import rulebook
from takamatsu.tools.play.person import JUDGES_SEED, GameWithPerson
from takamatsu.tools.play.words import takes, who_won, why_it_ended
from takamatsu.tools.review.page import win_chance
from takamatsu.tools.review.review import review_game
from takamatsu.tools.review.stepper import page_data


def _described(move: Move, before: View) -> dict[str, Any]:
    cards = takes(move, before)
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


def _game_at(table: GameWithPerson, at: int | None) -> Game:
    """Return the game as it is, or a finished one as it was before one of the person's moves."""
    if at is None:
        return table.game
    if not table.game.is_over or at not in table.own_moves():
        raise InputError("Only your own moves of a finished game can be tried again.")
    return rewound(table.game, at)


def position(table: GameWithPerson, at: int | None = None) -> dict[str, Any]:
    game = _game_at(table, at)
    view = game.view(table.seat)
    return {
        "frame": table_of(view),
        "round": view.round,
        "last_round": view.last_round,
        "hidden": view.hidden,
        "moves": len(view.history),
        "latest": _latest_moves(game, table),
        "origins": list(dict.fromkeys(move.origin for move in view.moves)),
    }


def table_state(table: GameWithPerson) -> dict[str, Any]:
    game, view = table.game, table.game.view(table.seat)
    state = position(table) | {
        "board": board_data(view.rules, view.colours, table.names),
        "seat": table.seat,
        "rules": [one_line(text) for text in rulebook(view.rules, view.players)],
        "can_undo": bool(table.own_moves()),
        "file": one_line(str(table.out)),
    }
    if game.is_over:
        *_, last = frames(game.record(), every=len(view.history))
        state |= {"frame": last, "ending": [who_won(game, table.names), why_it_ended(game)]}
    return state


def preview(
    table: GameWithPerson, origin: str, group: dict[str, int], at: int | None
) -> dict[str, Any]:
    """Say where a group could go, or which rule forbids it."""
    view, notation = _game_at(table, at).view(table.seat), notation_of(table.game.view())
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


def check(table: GameWithPerson, at: int, move: Move) -> dict[str, Any]:
    """Judge another move in a finished game's position, without giving the best one away."""
    game = _game_at(table, at)
    game.copy().play(move)  # which refuses an illegal one
    judged = table.judge.judge(game.view(seed=JUDGES_SEED), move)
    if label := judged["label"]:
        verdict = f"Not yet: that loses {win_chance(judged['loss'])}."
        more = f"It {judged['facts']['kind']}. " if judged["facts"] else ""
        return {"label": label, "verdict": verdict, "more": f"{more}Try another move."}
    is_best = judged["best"] == judged["played"]
    verdict = "Right: no better move was found." if is_best else "Good: that is close to the best."
    return {"label": None, "verdict": verdict, "more": ""}


def review_data(table: GameWithPerson) -> dict[str, Any]:
    if not table.game.is_over:
        raise InputError("The review shows every card, so it waits until the game is over.")
    record = table.game.record()
    with Options.checked().arena() as arena:
        review = review_game(arena, record, table.names, JUDGES_SEED, table.net)
    return page_data(table.game.view().rules, list(frames(record)), record, table.names, review)
