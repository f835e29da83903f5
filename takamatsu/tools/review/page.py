"""This module builds the text and the tables of a review, for a game or for a run."""

from collections.abc import Iterator

import pandas as pd

from takamatsu.pages.blocks import Block, Code, Heading, Table, Text
from takamatsu.pages.words import counted, ordinal
from takamatsu.stats.rows import Row
from takamatsu.tools.review.result import GameReview, ReviewedMove, RunReview
from takamatsu.tools.review.wording import step_text

_WORST_OF_A_SEAT = 3
KNOWLEDGE = (
    "The chances are for an onlooker who sees every card on the table, hidden ones too. A move is "
    "judged only on what its player knew."
)


def seat_name(review: GameReview, seat: int) -> str:
    """Return a seat's colours with its player, as in "blue (greedy)"."""
    return f"{'+'.join(review.colours[seat :: len(review.names)])} ({review.names[seat]})"


def win_chance(loss: float) -> str:
    """Format a loss as in "12 points of win chance", lest it be taken for points of the score."""
    return f"{100 * loss:.0f} points of win chance"


def verdict(move: ReviewedMove) -> str:
    """Return a sentence on how good a move was, with the reason if it was a mistake."""
    if move["label"]:
        return f"It loses {win_chance(move['loss'])}. {move['reason']}"
    if move["forfeited"]:
        return "This seat had forfeited, and random made the move."
    if move["choices"] == 1:
        return "It was the only move."
    if move["best"] == move["played"]:
        return "No better move was found."
    return f"Moving {step_text(move['best'])} may be a little better."


def _in_full(move: ReviewedMove) -> Text:
    played = f"Move {move['move']}, {step_text(move['played'])}."
    return Text(f"{played} {verdict(move)}", tag=move["label"] or "")


def turning_point(review: GameReview, point: Row) -> str:
    """Return a sentence on the move that `point` names, and how it raised a seat's win chance."""
    move = review.moves[point["move"]]
    return (
        f"Move {move['move']}, {move['colour']}: {step_text(move['played'])}. "
        f"The chance of {seat_name(review, point['seat'])} goes from {point['before']:.0%} "
        f"to {point['after']:.0%}."
    )


def worst_moves(review: GameReview, seat: int) -> list[ReviewedMove]:
    """Return a seat's few most costly mistakes, the worst first."""
    own = (move for move in review.moves if move["seat"] == seat and move["label"])
    return sorted(own, key=lambda move: -move["loss"])[:_WORST_OF_A_SEAT]


def small_print(review: GameReview | RunReview) -> str:
    """Return the notes on how to read a review, and on how far to trust it."""
    untrained = "" if review.net_knows_rules else "The judge's net has not learned these rules. "
    knowledge = f"{KNOWLEDGE} " if isinstance(review, GameReview) else ""
    return (
        f"A loss is in points of the chance to win. {knowledge}{untrained}{review.notice}".strip()
    )


def game_review(review: GameReview) -> Iterator[Block]:
    """Yield the review of one game: turning points, each seat's mistakes, and every move."""
    yield Heading("Turning points")
    yield from (Text(turning_point(review, point)) for point in review.turning_points)
    if not review.turning_points:
        yield Text("No move changed the chances much.")
    for seat, score in enumerate(review.scores):
        wins = ", wins" if review.wins and review.wins[seat] else ""
        for forfeit in (forfeit for forfeit in review.forfeits if forfeit["seat"] == seat):
            wins = f", forfeited at move {forfeit['move']}"
        yield Heading(f"{ordinal(seat)} seat, {seat_name(review, seat)}: score {score}{wins}")
        mistakes = worst_moves(review, seat)
        yield from map(_in_full, mistakes)
        if not mistakes:
            yield Text("No mistake was found.")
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
    """Yield page blocks that show the text `position`, and then how good move `number` was."""
    yield Code(position)
    yield _in_full(review.moves[number])
    yield Text(small_print(review))


def run_review(review: RunReview) -> Iterator[Block]:
    """Yield the review of a run: each entrant's mean loss, usual mistakes and worst moves."""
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
        kinds = review.mistakes[review.mistakes.strategy == name]
        worst = review.worst[review.worst.strategy == name]
        if len(worst):
            yield Heading(name)
            habits = [
                f"{k.kind} ({counted(k.moves, 'time')}, {100 * k.loss:.0f} points)"
                for k in kinds[:3].itertuples()
            ]
            yield Text(f"What costs it most: {'; '.join(habits)}.")
        for row in worst.itertuples():
            yield Text(
                f"Game {row.game}, move {row.move}, {step_text(row.played)}. It loses "
                f"{win_chance(row.loss)}. {row.reason}",
                tag=row.label,
            )
            if row.command:
                yield Code(f"  {row.command}")


def as_table(review: GameReview) -> pd.DataFrame:
    """Return a row for each move, for `--csv`."""
    return pd.DataFrame(
        {
            key: dict(move)[key]
            for key in ("move", "round", "seat", "colour", "loss", "label", "kind", "reason")
        }
        | {"played": step_text(move["played"]), "best": step_text(move["best"])}
        | {f"chance_{seat}": chance for seat, chance in enumerate(move["chances"])}
        for move in review.moves
    )
