"""What the page is told. Until the game is over, that is only what the person may know."""

from collections.abc import Sequence
from threading import Lock
from typing import Any

from takamatsu.errors import InputError, one_line
from takamatsu.game.frames import PlayedMove, Record, hands_after, played_moves, table_of
from takamatsu.game.game import Game, View, notation_of, position_of, rewound
from takamatsu.game.move import Move, as_step
from takamatsu.game.points import as_seen_by, foreseen_changes
from takamatsu.pages.palace import board_data, with_route
from takamatsu.pages.rulebook import rulebook
from takamatsu.store.journal import fingerprint
from takamatsu.tools.play.ending import final_scores, who_won, why_it_ended
from takamatsu.tools.play.person import JUDGES_SEED, GameWithPerson
from takamatsu.tools.review.page import win_chance
from takamatsu.tools.review.point_words import scoring_text, start_text
from takamatsu.tools.review.reason_words import fault_in_words
from takamatsu.tools.review.review import review_game
from takamatsu.tools.review.stepper import page_data
from takamatsu.work.options import Options

_ROUNDS_IN_THE_LOG = 2
_one_review_at_a_time = Lock()  # since each takes all the workers


def table_state(table: GameWithPerson) -> dict[str, Any]:
    """Return the current game, with all that the page shows around it."""
    game = table.game
    record = game.record()
    state: dict[str, Any] = position(table, game) | {
        "id": fingerprint(str(table.out), record["colours"], record["moves"]),  # of the position
        "board": board_data(table.rules, record["colours"], table.names),
        "seat": table.seat,
        "rules": [one_line(text) for text in rulebook(table.rules, table.players)],
        "can_undo": bool(table.own_moves()),
        "file": one_line(str(table.out)),
    }
    if game.is_over:
        hands = hands_after(record, played_moves(record))
        state["frame"] |= {"hands": list(hands.values()), "scores": game.scores}
        state["winner"] = who_won(game, table.names)
        state["ending"] = [why_it_ended(game), *final_scores(game, table.names)]
    return state


def game_at(table: GameWithPerson, at: int | None) -> Game:
    """Return the game as it is, or a finished one as it was before one of the person's moves."""
    if at is None:
        return table.game
    if not table.game.is_over or at not in table.own_moves():
        raise InputError("Only your own moves of a finished game can be tried again.")
    return rewound(table.game, at)


def position(table: GameWithPerson, game: Game) -> dict[str, Any]:
    """Return a position as the person sees it, with the moves that led to it."""
    view = game.view(table.seat)
    record = game.record()
    moves = played_moves(record)
    latest = moves[-_ROUNDS_IN_THE_LOG * len(view.colours) :]
    start = start_text(rewound(game, 0).view().markers) if len(latest) == len(moves) else ""
    return {
        "frame": _frame(table, game, record, moves),
        "round": view.round,
        "last_round": view.last_round,
        "moves": len(moves),
        "start": start,
        "latest": [_log_entry(table, game, record, moves[: move["number"] + 1]) for move in latest],
        "origins": list(dict.fromkeys(move.origin for move in view.moves)),
    }


def _frame(
    table: GameWithPerson, game: Game, record: Record, moves: Sequence[PlayedMove]
) -> dict[str, Any]:
    """Return what all can see, and the hands of the person's own colours after these moves."""
    onlooker = game.view((game.seat + 1) % table.players)  # whose view need not list any moves
    hands = hands_after(record, moves)
    own = [hand if colour in table.colours else None for colour, hand in hands.items()]
    return table_of(onlooker) | {"hands": own}


def _log_entry(
    table: GameWithPerson, game: Game, record: Record, moves: Sequence[PlayedMove]
) -> dict[str, Any]:
    """Describe the last of these moves, with the table on which the page lets it walk."""
    *earlier, move = moves
    return with_route(table.rules, move["step"]) | {
        "number": move["number"],
        "round": move["round"],
        "colour": move["colour"],
        "text": str(Move(**move["step"])),
        "scoring": scoring_text(as_seen_by(table.colours, move["changes"])),
        "before": _frame(table, rewound(game, move["number"]), record, earlier),
    }


def preview(view: View, origin: str, group: dict[str, int]) -> dict[str, Any]:
    """Say where a group could go and what it would score there, or which rule forbids it."""
    if not view.moves:
        raise InputError("It is not your turn.")
    wanted = Move(origin, origin, group)
    moves = [move for move in view.moves if move.origin == origin and move.group == wanted.group]
    moves.sort(key=lambda move: view.rules.rooms.index(move.destination))
    ways = [
        with_route(view.rules, as_step(move))
        | {"scoring": scoring_text(foreseen_changes(view, move))}
        for move in moves
    ]
    if ways:
        return {"moves": ways, "rule": None}
    notation = notation_of(view)
    rule = notation.broken_rule(position_of(view), notation.code(wanted))
    return {"moves": [], "rule": rule.partition(" (rule ")[0]}  # The page's rules have no numbers.


def hints(table: GameWithPerson, game: Game) -> list[dict[str, Any]]:
    """Return the best few moves, each with the person's chance to win after it."""
    return [as_step(move) | {"chance": chance} for move, chance in table.hints(game).items()]


def check(table: GameWithPerson, game: Game, move: Move) -> dict[str, Any]:
    """Judge another move in a finished game's position, without giving the best one away."""
    judged = table.judgement(game, move)
    if label := judged["label"]:
        verdict = f"Not yet: that loses {win_chance(judged['loss'])}."
        reason = fault_in_words(judged["facts"]) if judged["facts"] else ""
        return {"label": label, "verdict": verdict, "reason": one_line(reason)}
    is_best = judged["best"] == judged["played"]
    verdict = "Right: no better move was found." if is_best else "Good: that is close to the best."
    return {"label": None, "verdict": verdict, "reason": ""}


def review_data(table: GameWithPerson, game: Game) -> dict[str, Any]:
    """Review a finished game, and return what the page needs to step through it."""
    if not game.is_over:
        raise InputError("The review shows every card, so it waits until the game is over.")
    record = game.record()
    with _one_review_at_a_time, Options.checked().arena() as arena:
        review = review_game(arena, record, table.names, JUDGES_SEED, table.net)
    return page_data(record, table.names, review)
