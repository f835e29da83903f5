"""Why a move was worse than another, as facts about legal moves and the cards in view.

A reason compares the two moves themselves, or the best that some colour could do after each if it
were its turn. The largest difference is the reason; a later one counts for less. Where there is
none, the way that the mover's samurai still have to go may be one.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from takamatsu.game.game import Game, View
from takamatsu.game.move import Move, as_step
from takamatsu.tools.review.result import Offer, Reason

_LATER = 0.6  # of a point that is only on offer
_WORTH_OF_THE_END = 10.0
_WORTH_OF_A_HOMECOMING = 0.25  # for each samurai, whatever the cards are now
_FEWEST_STEPS = 2  # in all, by which the samurai must be further from home


@dataclass(frozen=True)
class _Table:
    """What the reviewed seat can see: the row holds no card that is still to be drawn."""

    view: View
    board: dict[str, dict[str, int]]
    row: list[int | None]
    markers: dict[str, int]

    def game(self, colour: str) -> Game:
        view = self.view
        return Game.from_position(
            self.board,
            colours=view.colours,
            players=view.players,
            colour=colour,
            row=self.row,
            markers=self.markers,
            last_round=False,
            rules=view.rules,
        )

    def after(self, move: Move) -> "_Table":
        game, taken = self.game(self.view.colour), len(self.cards_of(move))
        if move.scorer and move.group[move.scorer] > taken:
            return _Table(self.view, {}, [], self.markers)  # The next cards cannot be foreseen.
        game.play(move)
        return _Table(self.view, game.view().board, self.row[taken:], game.view().markers)

    def cards_of(self, move: Move) -> list[int | None]:
        return self.row[: move.group[move.scorer]] if move.scorer else []

    @cached_property
    def moves(self) -> dict[str, list[Move]]:
        """By colour, the moves that would be legal if it were its turn."""
        present = {colour for group in self.board.values() for colour in group}
        return {c: self.game(c).moves if c in present else [] for c in self.view.colours}

    def steps_to_go(self) -> float:
        """Return the steps that all samurai of the reviewed colour need to come home next."""
        rules, colour = self.view.rules, self.view.colour
        return sum(
            group[colour]
            * min(
                1 + rules.distance(way, home)
                for way in rules.exits[room]
                for home in rules.homes[colour]
            )
            for room, group in self.board.items()
            if colour in group
        )

    def offer(self, colour: str, move: Move, points: float) -> Offer:
        game, target = self.game(colour), self.view.rules.scoring.target
        game.play(move)
        is_foreseen = not move.scorer or move.group[move.scorer] <= len(self.row)
        triggers = max(self.markers.values()) < target <= max(game.view().markers.values())
        return Offer(
            colour=colour,
            step=as_step(move),
            scorer=move.scorer,
            cards=self.cards_of(move),
            points=points,
            triggers=triggers and is_foreseen and not self.view.last_round,
        )

    def best(self, colour: str, worth: Callable[[Move], float]) -> Offer | None:
        """Return the move of a colour that is worth most, if any is worth more than nothing."""
        move = max(self.moves[colour], key=worth, default=None)
        return self.offer(colour, move, worth(move)) if move and worth(move) > 0 else None


def find_reason(view: View, played: Move, best: Move) -> Reason | None:
    """Return the largest thing that makes `played` worse than `best`, if any can be seen."""
    before = _Table(view, view.board, view.row, view.markers)
    found = [*_at_once(before, played, best), *_left_behind(before, played, best)]
    size, reason = max(found, key=lambda pair: pair[0], default=(0, None))
    return reason if size > 0 else _further_from_home(before, played, best)


def _reason(kind: str, played: Offer | None, best: Offer | None) -> Reason:
    return Reason(kind=kind, played=played, best=best, was_there=False, bad_card=None, steps=None)


def _further_from_home(before: _Table, played: Move, best: Move) -> Reason | None:
    tables = before.after(played), before.after(best)
    if before.view.last_round or played.scorer or not all(table.board for table in tables):
        return None  # A samurai that has just come home has furthest to go.
    ours, theirs = (table.steps_to_go() for table in tables)
    if not theirs + _FEWEST_STEPS <= ours < math.inf:
        return None
    reason = _reason("stays further from home", None, None)
    reason["steps"] = [int(ours), int(theirs)]
    return reason


def _at_once(table: _Table, played: Move, best: Move) -> Iterator[tuple[float, Reason]]:
    colour = table.view.colour
    own = [table.offer(colour, move, move.gain) for move in (played, best)]
    rivals = [table.offer(colour, move, move.rival_gain) for move in (played, best)]
    if own[0]["triggers"] != own[1]["triggers"]:
        kind = "ends the game too soon" if own[0]["triggers"] else "misses the end"
        yield _WORTH_OF_THE_END, _reason(kind, *own)
    kind = "takes a bad card" if played.gain < 0 else "misses points"
    yield best.gain - played.gain, _reason(kind, *own)
    kind = "hands over points" if played.rival_gain > 0 else "misses a bad card for a rival"
    yield played.rival_gain - best.rival_gain, _reason(kind, *rivals)


def _left_behind(before: _Table, played: Move, best: Move) -> Iterator[tuple[float, Reason]]:
    view, tables = before.view, (before.after(played), before.after(best))
    if not all(table.board for table in tables):
        return
    first = [table.row[0] if table.row else None for table in tables]
    bad_card = first[1] if first[0] != first[1] and (first[1] or 0) < 0 else None
    turn = view.colours.index(view.colour)
    to_move = view.colours[turn + 1 :] + ([] if view.last_round else view.colours[: turn + 1])
    for colour in to_move:
        for kind, weight, worth in _concerns(view, colour):
            ours, theirs, earlier = (table.best(colour, worth) for table in (*tables, before))
            more, less = (theirs, ours) if weight < 0 else (ours, theirs)
            size = abs(weight) * (_points(more) - _points(less))
            reason = _reason(kind, ours, theirs)
            if kind == "lets a rival score" and ours and size > 0:
                reason["bad_card"] = bad_card
                if ours["triggers"] and not (theirs and theirs["triggers"]):
                    reason["kind"], size = "lets a rival end the game", _WORTH_OF_THE_END / 2
            reason["was_there"] = bool(more and earlier and more["step"] == earlier["step"])
            yield size, reason


def _concerns(view: View, colour: str) -> Iterator[tuple[str, float, Callable[[Move], float]]]:
    """Yield what a colour might do next: its kind, its weight as a harm, and a move's worth."""

    def harm(move: Move) -> float:
        return -move.rival_gain if move.scorer and view.seat_of(move.scorer) == view.seat else 0

    def arrivals(move: Move) -> float:
        return move.group[colour] if move.destination in view.rules.homes[colour] else 0

    if view.seat_of(colour) == view.seat:
        yield "misses a set-up", -_LATER, lambda move: move.gain
        yield "misses a threat of a bad card", -_LATER / 2, lambda move: -move.rival_gain
        yield "leaves itself no way home", -_WORTH_OF_A_HOMECOMING, arrivals
    else:
        yield "lets a rival score", _LATER, lambda move: move.gain
        yield "is forced onto a bad card", _LATER, harm
        yield "leaves a rival a way home", _WORTH_OF_A_HOMECOMING / 2, arrivals


def _points(offer: Offer | None) -> float:
    return offer["points"] if offer else 0.0
