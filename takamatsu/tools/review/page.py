"""A review in words."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from takamatsu.pages.blocks import Block, Code, Heading, Table, Text
from takamatsu.pages.words import counted, listed, ordinal
from takamatsu.stats.rows import Row
from takamatsu.tools.review.mistakes import Difference
from takamatsu.tools.review.result import GameReview, Judgement, Ply, ReviewedMove, RunReview

_WORST_OF_A_SEAT = 3
_COUNTS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def step_text(step: Mapping[str, Any]) -> str:
    group = " + ".join(f"{count} {colour}" for colour, count in step["group"].items())
    return f"{group} from {step['origin']} to {step['destination']}"


def cards_text(cards: Sequence[int | None]) -> str:
    """Cards as the table sees them: a hidden one has no value."""
    values, hidden = [card for card in cards if card is not None], list(cards).count(None)
    parts = [f"{sum(values):+}"] * bool(values)
    return listed(
        parts + ["a hidden card" if hidden == 1 else f"{hidden} hidden cards"] * bool(hidden)
    )


def _line_text(line: Sequence[Ply]) -> str:
    return "; ".join(
        f"{ply['colour']}: {ply['move']}"
        + (f" ({ply['scorer']} {cards_text(ply['cards'])})" if ply["scorer"] else "")
        for ply in line
    )


def reason(judgement: Judgement, difference: Difference) -> str:
    best, ply = f"Moving {step_text(judgement['best'])}", difference.ply
    first = judgement["best_line"][0]
    if first["is_own"] and first["points"] > 0 and first is not ply:
        best += f", which takes {cards_text(first['cards'])},"
    if ply is None:
        then, otherwise = (
            _line_text(line[1:4]) for line in (judgement["line"], judgement["best_line"])
        )
        if then == otherwise:
            return f"{best} leaves a better position, though it does not show within a round."
        return (
            f"{best} leaves a better position."
            + f" After the move played: {then}." * bool(then)
            + f" After that one: {otherwise}." * bool(otherwise)
        )
    who, mover, cards = ply["scorer"], ply["colour"], cards_text(ply["cards"])
    count = _COUNTS[len(ply["cards"]) - 1] if ply["cards"] else "samurai"
    homecoming = (
        f"bring {count} home for {cards}"
        if who == mover
        else f"bring {count} of {who}'s home for {cards}"
    )
    stops = f"{best} would have stopped that."
    return {
        "hands over points": f"This brings {count} of {who}'s home for {cards}. {best} was better.",
        "takes a bad card": f"This leads {who} home onto {cards}. {best} would have avoided that.",
        "lets a rival score": f"This lets {mover} {homecoming}. {stops}",
        "is forced onto a bad card": f"This lets {mover} {homecoming}. {stops}",
        "misses points": f"{best} would have brought {count} home for {cards}.",
        "misses a set-up": f"{best} would have set up {cards} for {who} within a round.",
        "misses a bad card for a rival": f"{best} would have led to {who} taking {cards}.",
        "ends the game too soon": f"With {cards}, {who} ends it too soon. {best} was better.",
        "lets a rival end the game": f"This lets {who} trigger the end with {cards}. {stops}",
        "misses the end": f"{best} would have let {who} take {cards} and trigger the end.",
    }[difference.kind]


def seat_name(review: GameReview, seat: int) -> str:
    return f"{'+'.join(review.colours[seat :: len(review.names)])} ({review.names[seat]})"


def win_chance(loss: float) -> str:
    """Plain "points" would be read as those of the score."""
    return f"{100 * loss:.0f} points of win chance"


def verdict(move: ReviewedMove) -> str:
    """What the review says of one move, after the move itself."""
    if move["label"]:
        return f"It loses {win_chance(move['loss'])}. {move['reason']}"
    if move["choices"] == 1:
        return "It was the only move."
    if move["best"] == move["played"]:
        return "No better move was found."
    return f"Moving {step_text(move['best'])} may be a little better."


def _in_full(move: ReviewedMove) -> Text:
    played = f"Move {move['move']}, {step_text(move['played'])}."
    return Text(f"{played} {verdict(move)}", tag=move["label"] or "")


def turning_point(review: GameReview, point: Row) -> str:
    move = review.moves[point["move"]]
    return (
        f"Move {move['move']}, {move['colour']}: {step_text(move['played'])}. "
        f"The chance of {seat_name(review, point['seat'])} goes from {point['before']:.0%} "
        f"to {point['after']:.0%}."
    )


def worst_moves(review: GameReview, seat: int) -> list[ReviewedMove]:
    own = (move for move in review.moves if move["seat"] == seat and move["label"])
    return sorted(own, key=lambda move: -move["loss"])[:_WORST_OF_A_SEAT]


def small_print(review: GameReview | RunReview) -> str:
    untrained = (
        ""
        if review.net_knows_rules
        else (
            "The net was not trained on these rules; for a better judge, run train and give --net. "
        )
    )
    return f"A loss is in points of the chance to win. {untrained}{review.notice}".strip()


def game_review(review: GameReview) -> Iterator[Block]:
    yield Heading("Turning points")
    yield from (Text(turning_point(review, point)) for point in review.turning_points)
    if not review.turning_points:
        yield Text("No move changed the chances much.")
    for seat, score in enumerate(review.scores):
        wins = ", wins" if review.wins and review.wins[seat] else ""
        yield Heading(f"{ordinal(seat)} seat, {seat_name(review, seat)}: score {score}{wins}")
        yield from [*map(_in_full, worst_moves(review, seat))] or [Text("No mistake was found.")]
    yield Heading("Every move, with the chances after it in %")
    marks = {None: "", "inaccuracy": "?!", "mistake": "?", "blunder": "??"}
    rows = [
        [
            f"{move['move']} {move['colour']}",
            step_text(move["played"])
            + (f"; best: {step_text(move['best'])}" if move["label"] else ""),
            f"{100 * move['loss']:.0f}{marks[move['label']]:<2}",
            *(f"{100 * chance:.0f}" for chance in move["chances"]),
        ]
        for move in review.moves
    ]
    yield Table(["Move", "Played", "Loss", *map(ordinal, range(len(review.names)))], rows, names=2)
    yield Text(f"?! is an inaccuracy, ? a mistake and ?? a blunder. {small_print(review)}")


def one_move(review: GameReview, number: int, position: str) -> Iterator[Block]:
    yield Code(position)
    yield _in_full(review.moves[number])
    yield Text(small_print(review))


def run_review(review: RunReview) -> Iterator[Block]:
    yield Heading(f"Mean loss for a move, in {counted(review.games, 'game')}")
    rows = [
        [r.name, f"{100 * r.mean_loss:.2f}", f"{100 * r.low:.2f} to {100 * r.high:.2f}"]
        + [f"{count:,}" for count in (r.moves, r.inaccuracies, r.mistakes, r.blunders)]
        for r in review.strategies.itertuples()
    ]
    yield Table(
        ["Strategy", "Loss", "95% interval", "Moves", "Inaccuracies", "Mistakes", "Blunders"], rows
    )
    yield Text(
        "The mean is over the moves with a choice, made while the seat was still in the race. "
        + small_print(review)
    )
    for name in review.strategies.name:
        kinds, worst = (t[t.strategy == name] for t in (review.mistakes, review.worst))
        if len(worst):
            yield Heading(name)
            habits = [
                f"{k.kind} ({counted(k.moves, 'time')}, {100 * k.loss:.0f} points)"
                for k in kinds[:3].itertuples()
            ]
            yield Text(f"What costs it most: {'; '.join(habits)}.")
        for row in worst.itertuples():
            yield Text(
                f"Game {row.game}, move {row.move}, {row.played}. It loses {win_chance(row.loss)}. "
                f"{row.reason}",
                tag=row.label,
            )
            yield from [Code(f"  {row.command}")] if row.command else []


def as_table(review: GameReview) -> pd.DataFrame:
    return pd.DataFrame(
        {
            key: dict(move)[key]
            for key in ("move", "round", "seat", "colour", "loss", "label", "kind", "reason")
        }
        | {"played": step_text(move["played"]), "best": step_text(move["best"])}
        | {f"chance_{seat}": chance for seat, chance in enumerate(move["chances"])}
        for move in review.moves
    )
