"""`replay` shows one game, as lines of text or as a page to step through.

With `--move`, it shows one position, and what its mover and the net make of each legal move.
"""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from takamatsu.errors import InputError, command, one_line
from takamatsu.game.game import Game
from takamatsu.game.move import Move, as_step
from takamatsu.game.retelling import PlayedMove, Record, foreseen_changes, frames, table_with_scores
from takamatsu.learning.fitting import with_fitted_nets
from takamatsu.pages.blocks import Block, Code, Table, Text
from takamatsu.pages.words import listed, ordinal
from takamatsu.plugins.attachments import FITTED
from takamatsu.plugins.entrants import Entrant, built_in
from takamatsu.rules import Rules, load_rules, notice
from takamatsu.single_moves import strategy
from takamatsu.stats.rows import Row
from takamatsu.tools.review import page as words
from takamatsu.tools.review.result import GameReview, ReviewedMove
from takamatsu.tools.review.wording import move_text, start_text, step_text, total_text
from takamatsu.tools.tournament.replay import with_current_source
from takamatsu.tools.tournament.saved import open_run
from takamatsu.work import stored

Frame = dict[str, Any]


def as_text(record: Record, names: Sequence[str], rules: Rules) -> Iterator[Block]:
    """Yield a game as text: a line for each move, and then a table of the final scores.

    Each round begins with a line on the cards on offer and the scores.
    """
    colours = record["colours"]
    shown = list(frames(record, every=len(colours)))
    *played, last = shown
    if start := _start(record, shown[0]):
        yield Text(start)
    for frame in played:
        move = frame["move"]
        if "row" in frame:
            row = " ".join("?" if card is None else str(card) for card in frame["row"])
            scores = " ".join(map(str, frame["scores"]))
            yield Text(f"row {row}, scores {scores}", tag=f"Round {move['round'] + 1}")
        yield Text(f"{move['number']:>4}  {_what_happens(move)}")
    rows = [
        [ordinal(seat), name, "+".join(colours[seat :: len(names)]), _total(last, seat), str(score)]
        for seat, (name, score) in enumerate(zip(names, last["scores"]))
    ]
    yield Table(["Seat", "Strategy", "Colour", "Points", "Score"], rows, names=4)
    yield from map(Text, filter(None, [_ending(last, names), notice(rules)]))


def as_page(
    title: str,
    record: Record,
    names: Sequence[str],
    review: GameReview | None = None,
    move: int | None = None,
) -> str:
    """Return a page that steps through the game, and opens just before `move`."""
    from takamatsu.pages.documents import template

    data = page_data(record, names, review) | {"at": move or 0}
    small_print = words.small_print(review) if review else notice(load_rules(record["rules"]))
    page = template("tools/review/templates/replay.html")
    return page.render(title=title, data=data, notice=small_print)


def page_data(record: Record, names: Sequence[str], review: GameReview | None) -> dict[str, Any]:
    """Return the data that `templates/replay.js` shows: the board, the frames and the review."""
    from takamatsu.pages.palace import board_data, with_route

    rules = load_rules(record["rules"])
    shown = list(frames(record))
    *played, last = shown
    for frame in played:
        move = frame["move"]
        when = f"Round {move['round'] + 1}, move {move['number']}."
        frame["caption"] = one_line(f"{when} {_what_happens(move)}.")
        frame["move"] = with_route(rules, move["step"])
    last["caption"] = one_line(_ending(last, names))
    totals = (
        f"{name} has {score}: {_total(last, seat)}."
        for seat, (name, score) in enumerate(zip(names, last["scores"]))
    )
    last["totals"] = one_line(" ".join(totals))
    shown[0]["caption"] = f"{_start(record, shown[0])} {shown[0]['caption']}".strip()
    data = {"board": board_data(rules, record["colours"], names), "frames": shown, "review": None}
    if review:
        moves = [_judged(rules, record, move) for move in review.moves]
        data["review"] = {"moves": moves, "highlights": list(_highlights(review))}
    return data


def _start(record: Record, first: Frame) -> str:
    return start_text(dict(zip(record["colours"], first["markers"])))


def _what_happens(move: PlayedMove) -> str:
    return f"{move['colour']}: {move_text(Move(**move['step']), move['changes'])}"


def _total(last: Frame, seat: int) -> str:
    own = slice(seat, None, len(last["scores"]))
    return total_text(last["markers"][own], last["hands"][own])


def _ending(last: Frame, names: Sequence[str]) -> str:
    if last["wins"] is None:
        return "The game is unfinished."
    winners = [
        f"{names[seat]} ({ordinal(seat)} seat)" for seat, win in enumerate(last["wins"]) if win
    ]
    return f"The win goes to {listed(winners) or 'no one'}."


def _judged(rules: Rules, record: Record, move: ReviewedMove) -> dict[str, Any]:
    """Return the replay page's data for one reviewed move.

    It has the verdict, the chances to win and the best move. A move with a label, such as
    "mistake", also gets a likely continuation after each of the two moves.
    """
    from takamatsu.pages.palace import with_route

    return {
        "move": move["move"],
        "seat": move["seat"],
        "label": move["label"],
        "chances": move["chances"],
        "best": with_route(rules, move["best"]),
        "verdict": one_line(words.verdict(move)),
        "line": _line(rules, record, move["move"], move["line"]),
        "best_line": _line(rules, record, move["move"], move["best_line"]),
    }


def _line(rules: Rules, record: Record, first: int, steps: Sequence[Row]) -> list[Frame]:
    """Return the replay page's frames for a what-if sequence of moves in a recorded game.

    `steps` are played from move number `first`. Each gets a frame, as does the final position. The
    frames stop at a move that takes cards from the pile, since no one could foresee those.
    """
    from takamatsu.pages.palace import with_route

    if not steps:
        return []
    game = Game.from_record(record, first)
    shown = []
    for step in steps:
        if game.is_over:  # The true cards may end it sooner than those of the judge did.
            break
        view = game.view()
        move = Move(**step)
        changes = foreseen_changes(view, move)
        caption = one_line(f"{view.colour}: {move_text(move, changes)}.")
        shown.append(
            table_with_scores(game) | {"move": with_route(rules, step), "caption": caption}
        )
        if any(change["cause"] == "unseen card" for change in changes):
            return shown
        game.play(move)
    return [*shown, table_with_scores(game) | {"caption": "The end of the line."}]


def _highlights(review: GameReview) -> Iterator[dict[str, Any]]:
    """Yield the page's lists of moves to jump to: the turning points, and each seat's worst."""

    def section(heading: str, texts: Mapping[int, str]) -> dict[str, Any]:
        items = [{"move": move, "text": one_line(text)} for move, text in texts.items()]
        return {"heading": one_line(heading), "items": items}

    def in_short(move: ReviewedMove) -> str:
        loss = words.win_chance(move["loss"])
        return f"Move {move['move']}: {move['label']}, {loss}. {move['reason']}"

    yield section(
        "Turning points", {p["move"]: words.turning_point(review, p) for p in review.turning_points}
    )
    for seat in range(len(review.names)):
        texts = {move["move"]: in_short(move) for move in words.worst_moves(review, seat)}
        yield section(f"Worst moves of {words.seat_name(review, seat)}", texts)


def position_at(
    source: Path, game: int | None, record: Mapping[str, Any], number: int, debug: bool
) -> Row:
    """Return a recorded game's position before move `number`, with a row for each legal move.

    A row has the value that the mover's own strategy gives the move, and the net's chance to win
    after it. The highest value comes first. The values are None for a record's file, and for a
    plugin unless `debug` is set.
    """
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
    entrant = run.manifest.labels.index(run.labels_at(game)[seat])
    if run.manifest.entrants[entrant].origin != "built-in" and not debug:
        again = command("replay", source, game, move=number, debug=True)
        raise InputError(f"The mover's own values come from running its code. To do so: {again}")
    return with_current_source(stored.entrant_in(source, run.manifest, entrant))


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
