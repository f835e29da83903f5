"""One game for a person: as lines of text, or as a page to step through."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from takamatsu.errors import one_line
from takamatsu.game.frames import table_with_scores
from takamatsu.game.game import Game
from takamatsu.game.move import Move
from takamatsu.pages.blocks import Block, Table, Text
from takamatsu.pages.words import listed, ordinal
from takamatsu.rules import Rules, load_rules, notice
from takamatsu.tools.review import page as words
from takamatsu.tools.review.result import GameReview

Frame = Mapping[str, Any]
_LINES = ("line", "best_line")


def _what_happened(move: Mapping[str, Any]) -> str:
    cards = [
        f"hidden {card['value']}" if card["hidden"] else f"{card['value']:+}"
        for card in move["cards"]
    ]
    text = f"{move['colour']}: {move['text']}"
    return f"{text}; {move['scorer']} takes {listed(cards)}" if cards else text


def _ending(last: Frame, names: Sequence[str]) -> str:
    if last["wins"] is None:
        return "The game is unfinished."
    winners = [
        f"{names[seat]} ({ordinal(seat)} seat)" for seat, win in enumerate(last["wins"]) if win
    ]
    return f"The win goes to {listed(winners) or 'no one'}."


def as_text(
    frames: Sequence[Frame], colours: Sequence[str], names: Sequence[str], rules: Rules
) -> Iterator[Block]:
    for number, frame in enumerate(frames[1:]):
        if number % len(colours) == 0:
            row = " ".join("?" if card is None else str(card) for card in frames[number]["row"])
            scores = " ".join(map(str, frames[number]["scores"]))
            yield Text(f"row {row}, scores {scores}", tag=f"Round {frame['move']['round'] + 1}")
        yield Text(f"{number:>4}  {_what_happened(frame['move'])}")
    rows = [
        [ordinal(seat), name, "+".join(colours[seat :: len(names)]), str(score)]
        for seat, (name, score) in enumerate(zip(names, frames[-1]["scores"]))
    ]
    yield Table(["Seat", "Strategy", "Colour", "Score"], rows, names=3)
    yield from map(Text, filter(None, [_ending(frames[-1], names), notice(rules)]))


def as_page(
    title: str,
    frames: Sequence[Frame],
    record: Mapping[str, Any],
    names: Sequence[str],
    review: GameReview | None = None,
    move: int | None = None,
) -> str:
    from takamatsu.pages.documents import template

    rules = load_rules(record["rules"])
    data = page_data(rules, frames, record, names, review) | {"at": move or 0}
    small = words.small_print(review) if review else notice(rules)
    return template("tools/review/templates/replay.html").render(
        title=title, data=data, notice=small
    )


def page_data(
    rules: Rules,
    frames: Sequence[Frame],
    record: Mapping[str, Any],
    names: Sequence[str],
    review: GameReview | None,
) -> dict[str, Any]:
    """Return what `templates/replay.js` shows."""
    from takamatsu.pages.board import board_data, with_route

    shown = [{**frames[0], "caption": "The start."}] + [
        {
            **frame,
            "move": with_route(rules, frame["move"]),
            "caption": one_line(_what_happened(frame["move"])) + ".",
        }
        for frame in frames[1:]
    ]
    shown[-1]["caption"] += " " + one_line(_ending(frames[-1], names))
    data = {"board": board_data(rules, record["colours"], names), "frames": shown, "review": None}
    if review is None:
        return data
    moves = [
        {key: dict(move)[key] for key in ("move", "seat", "label", "chances")}
        | {"best": with_route(rules, move["best"]), "verdict": one_line(words.verdict(move))}
        | {key: _line(rules, record, move["move"], dict(move)[key]) for key in _LINES}
        for move in review.moves
    ]
    return data | {"review": {"moves": moves, "highlights": list(_highlights(review))}}


def _line(rules: Rules, record: Mapping[str, Any], first: int, steps: Any) -> list[Frame]:
    """Return the table before each move of a line of play, with that move, and then at its end."""
    from takamatsu.pages.board import with_route

    if not steps:
        return []
    game, shown = Game.from_record(record, first), list[Frame]()
    for step in steps:
        if not game.is_over:  # The true cards may end it sooner than those of the judge did.
            caption = one_line(f"{game.view().colour}: {Move(**step)}.")
            shown.append(
                table_with_scores(game) | {"move": with_route(rules, step), "caption": caption}
            )
            game.play(Move(**step))
    return [*shown, table_with_scores(game) | {"caption": "The end of the line."}]


def _highlights(review: GameReview) -> Iterator[dict[str, Any]]:
    def section(heading: str, texts: Mapping[int, str]) -> dict[str, Any]:
        items = [{"move": move, "text": one_line(text)} for move, text in texts.items()]
        return {"heading": one_line(heading), "items": items}

    def in_short(move: Mapping[str, Any]) -> str:
        loss = words.win_chance(move["loss"])
        return f"Move {move['move']}: {move['label']}, {loss}. {move['reason']}"

    yield section(
        "Turning points", {p["move"]: words.turning_point(review, p) for p in review.turning_points}
    )
    for seat in range(len(review.names)):
        texts = {move["move"]: in_short(move) for move in words.worst_moves(review, seat)}
        yield section(f"Worst moves of {words.seat_name(review, seat)}", texts)
