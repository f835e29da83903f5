"""`replay --move`: one position, with what its mover and the net make of each legal move."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from takamatsu.errors import InputError, command
from takamatsu.game.game import Game
from takamatsu.game.move import Move, as_step
from takamatsu.learning.fitting import with_fitted_nets
from takamatsu.pages.blocks import Block, Code, Table, Text
from takamatsu.plugins.attachments import FITTED
from takamatsu.plugins.entrants import Entrant, built_in
from takamatsu.single_moves import strategy
from takamatsu.stats.rows import Row
from takamatsu.tools.review.reason_words import step_text
from takamatsu.tools.tournament.replay import with_current_source
from takamatsu.tools.tournament.saved import open_run
from takamatsu.work import stored


def position_at(
    source: Path, game: int | None, record: Mapping[str, Any], number: int, debug: bool
) -> Row:
    """Return the position before a move, with the legal moves, the mover's best first."""
    position = Game.from_record(record, number)
    played = Move(**record["moves"][number])
    view = position.view()
    values = dict[Move, float]()
    note = ""
    fitted = built_in("neural").with_arguments({"net": FITTED})
    chances = strategy(*with_fitted_nets([fitted], view.rules, view.players)).move_values(view)
    try:
        values = strategy(_mover(source, game, view.seat, number, debug)).move_values(
            position.view()
        )
    except InputError as error:
        note = str(error)
    ranked = sorted(view.moves, key=lambda move: (-values.get(move, 0), -chances[move]))
    moves = [
        as_step(move)
        | {"played": move == played, "value": values.get(move), "chance": chances[move]}
        for move in ranked
    ]
    return {"move": number, "seat": view.seat, "position": str(view), "moves": moves, "note": note}


def _mover(source: Path, game: int | None, seat: int, number: int, debug: bool) -> Entrant:
    if game is None:
        raise InputError("A record does not hold its players, so it has no values of theirs.")
    run = open_run(source)
    place = run.manifest.labels.index(run.labels_at(game)[seat])
    if run.manifest.entrants[place].origin != "built-in" and not debug:
        again = command("replay", source, game, move=number, debug=True)
        raise InputError(f"The mover's own values come from running its code. To do so: {again}")
    return with_current_source(stored.entrant_in(source, run.manifest, place))


def as_blocks(position: Row, name: str) -> Iterator[Block]:
    yield Code(position["position"])
    rows = [
        [
            step_text(move) + (" (played)" if move["played"] else ""),
            "-" if move["value"] is None else f"{move['value']:z.3f}",
            f"{move['chance']:.1%}",
        ]
        for move in position["moves"]
    ]
    yield Table([f"Move {position['move']}", f"Value to {name}", "Chance to win"], rows)
    yield Text("A chance is the mover's, from what it knows, if neural plays on at every seat.")
    yield Text(position["note"] or "A strategy that draws random numbers may value them otherwise.")
