"""Breaking a saved game down for display: how each move scored, and each position in turn.

The engine keeps only a move's total. Here it is split into steps, such as a bonus, a card or a
steal. Every explanation that a person reads is made from these steps, so a rule that changes a
score needs its `Cause` here, and its words in `tools/review/wording.py`.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, TypedDict

import numpy as np

from takamatsu.engine.layout import POSITION, fields
from takamatsu.game.game import Game, View, notation_of, position_of, state_of
from takamatsu.game.move import Move
from takamatsu.game.seat import standing
from takamatsu.rules import Rules

Cause = Literal["bonus", "open card", "catch-up", "steal", "hidden card", "unseen card", "no card"]
Card = Mapping[str, Any]
"""A card as a record holds it, with `value` and `hidden`. A value that is not known is None."""

Record = Mapping[str, Any]


class Change(TypedDict):
    """One step of a move's scoring for one colour, such as a bonus, a card or a steal."""

    cause: Cause
    colour: str
    points: int | None  # that the rule gives or takes, if they are known
    marker: int  # of that colour, after this step
    is_floored: bool  # whether the floor kept the marker from losing all of those points


class _Tally:
    """A copy of each colour's visible score, which logs every change to it as a `Change`."""

    def __init__(self, rules: Rules, players: int, markers: Mapping[str, int]) -> None:
        self.rules = rules
        self.markers = dict(markers)
        self.seats = {colour: turn % players for turn, colour in enumerate(markers)}
        self.changes: list[Change] = []

    def note(
        self, cause: Cause, colour: str, points: int | None = None, is_floored: bool = False
    ) -> None:
        marker = self.markers[colour]
        self.changes.append(
            Change(cause=cause, colour=colour, points=points, marker=marker, is_floored=is_floored)
        )

    def move_marker(self, cause: Cause, colour: str, points: int) -> None:
        floor = self.rules.scoring.floor
        wanted = self.markers[colour] + points
        self.markers[colour] = wanted if floor == "none" else max(wanted, floor)
        self.note(cause, colour, points, is_floored=self.markers[colour] != wanted)

    def take(self, colour: str, card: Card) -> None:
        value = card["value"]
        if card["hidden"]:
            self.note("hidden card", colour, value)
            return
        catch_up = self.rules.scoring.catch_up if value > 0 and self._is_last(colour) else 0
        self.move_marker("open card", colour, value)
        if catch_up:
            self.move_marker("catch-up", colour, catch_up)
        if value in self.rules.cards.steal:
            self.move_marker("steal", self._leading_opponent(colour), -value)

    def _is_last(self, colour: str) -> bool:
        others = (marker for other, marker in self.markers.items() if other != colour)
        return self.markers[colour] < min(others)

    def _leading_opponent(self, colour: str) -> str:
        opponents = (other for other, seat in self.seats.items() if seat != self.seats[colour])
        return max(opponents, key=self.markers.__getitem__)


def arrivals(rules: Rules, move: Move) -> list[str]:
    """Return the colour of each samurai that the move brings home."""
    return [
        colour
        for colour, count in move.group.items()
        if move.destination in rules.homes[colour]
        for _ in range(count)
    ]


def changes_of(
    rules: Rules,
    players: int,
    markers: Mapping[str, int],
    mover: str,
    move: Move,
    cards: Sequence[Card | None],
) -> list[Change]:
    """Return a `Change` for each thing that `move` scores: a room's bonus, then card by card.

    Any catch-up points or steal follow the card that causes them. `markers` has each colour's
    visible score before the move, in turn order. `cards` are the next to be taken, with None for
    one that is still in the pile.
    """
    tally = _Tally(rules, players, markers)
    if bonus := rules.bonus.get(move.destination):
        tally.move_marker("bonus", mover, bonus)
    for index, colour in enumerate(arrivals(rules, move)):
        if index >= len(cards):
            tally.note("no card", colour)
        elif card := cards[index]:
            tally.take(colour, card)
        else:
            tally.note("unseen card", colour)
    return tally.changes


def foreseen_changes(view: View, move: Move) -> list[Change]:
    """Return a `Change` for each bonus, card or steal that the legal `move` would score.

    A card that `view` cannot see has None for its points.
    """
    cards = coming_cards(view.rules, view.row, sum(view.hidden_counts.values()), move.size)
    return changes_of(view.rules, view.players, view.markers, view.colour, move, cards)


def coming_cards(
    rules: Rules, row: Sequence[int | None], held: int, wanted: int
) -> list[Card | None]:
    """Return the next cards to be taken: those on offer in `row`, then `wanted` Nones.

    Each None stands for a card that is not drawn yet. There are fewer if the pile would run out,
    which happens only in a deck of hidden cards alone. `held` is how many of those the players
    hold.
    """
    in_pile = wanted if rules.cards.open else len(rules.cards.hidden) - held - len(row)
    in_view: list[Card | None] = [{"value": value, "hidden": value is None} for value in row]
    return in_view + [None] * min(wanted, in_pile)


def as_seen_by(colours: Collection[str], changes: Iterable[Change]) -> list[Change]:
    """Return the changes with the values of hidden cards removed, except those of `colours`."""
    return [
        change | {"points": None}
        if change["cause"] == "hidden card" and change["colour"] not in colours
        else change
        for change in changes
    ]


class PlayedMove(TypedDict):
    """A move of a saved game, with each step of its scoring and the values of any hidden cards."""

    number: int  # from 0, as `--move` and `--start` count
    round: int
    colour: str
    step: dict[str, Any]  # as the record holds it
    changes: list[Change]


def played_moves(record: Record) -> list[PlayedMove]:
    """Replay a saved game, and return its moves, each with the bonuses and cards that it scored."""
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
    """Return {colour: values of its hidden cards} after `moves`, the start of a saved game."""
    at_start = (record.get("position") or {}).get("hidden", {})
    hands = {colour: list(at_start.get(colour, ())) for colour in record["colours"]}
    for change in (change for move in moves for change in move["changes"]):
        if change["cause"] == "hidden card" and change["points"] is not None:
            hands[change["colour"]].append(change["points"])
    return hands


def frames(record: Record, every: int = 1) -> Iterator[dict[str, Any]]:
    """Yield a dict for each move of a saved game, and one for the final position, for a replay.

    Each has the `move`, and the position before it: the board, cards and scores. To save space,
    only each `every`th dict and the last hold the position.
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
    """Return a dict of the board, cards and colour to move, with scores that count hidden cards."""
    return table_of(game.view()) | {"scores": game.scores}


def table_of(view: View) -> dict[str, Any]:
    """Return a dict of what all can see: the board, colour to move, cards and visible scores."""
    return {
        "board": [[room, list(group.items())] for room, group in view.board.items() if group],
        "colour": None if fields(position_of(view), POSITION)["over"] else view.colour,
        "row": view.row,
        "markers": list(view.markers.values()),
        "hidden_counts": list(view.hidden_counts.values()),
    }
