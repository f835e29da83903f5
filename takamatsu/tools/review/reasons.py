"""This module finds why a move was worse than another, from legal moves and the cards in view.

It compares what the two moves score at once, and the best follow-up that each colour would have
after each. The largest difference is the reason. A follow-up counts for less, and only as far as it
outweighs what the played move gains at once. If nothing differs, the reason may be that the mover's
samurai end up further from home.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypedDict

from takamatsu.game.game import Game, View
from takamatsu.game.move import Move, as_step
from takamatsu.game.retelling import Change, arrivals, changes_of, coming_cards
from takamatsu.stats.rows import Row

_LATER = 0.6  # of a point that is only on offer
_WORTH_OF_THE_END = 10.0
_WORTH_OF_A_HOMECOMING = 0.25  # for each samurai, whatever the cards are now
_FEWEST_STEPS = 2  # in all, by which the samurai must be further from home


class Offer(TypedDict):
    """A legal move with the points that it scores, as far as the reviewed player could foresee."""

    step: Row
    changes: list[Change]
    triggers: bool | None  # the end of the game; None if that depends on cards out of view


class Outcome(TypedDict):
    """One of two compared moves, with what it scores and the best next move that it allows."""

    move: Offer
    follow_up: Offer | None  # the best of its kind that the reason's colour has after the move
    amount: float  # the follow-up's points or samurai; or the steps that the mover has to go


class Reason(TypedDict):
    """One difference between the move played and the best: in their score, or in what follows."""

    kind: str
    colour: str | None  # whose prospects differ, unless the difference is in the moves themselves
    played: Outcome
    best: Outcome


class _Concern(NamedTuple):
    """A kind of next move, such as stealing, and how much it harms the player being reviewed.

    `worth` measures a move of that kind. `harm` is the cost per unit, and negative if it helps.
    """

    kind: str
    harm: float  # to the reviewed seat, for each unit of a move's worth
    worth: Callable[["_Visible", Move], float]


@dataclass(frozen=True)
class _Visible:
    """A position as the reviewed seat sees it, without the cards still to be drawn."""

    view: View
    board: dict[str, dict[str, int]]
    row: list[int | None]
    markers: dict[str, int]
    hidden_counts: dict[str, int]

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

    def after(self, move: Move) -> "_Visible | None":
        """Return the position after the player under review makes `move`.

        Return None if the move takes more cards than the visible row has, since the rest are
        unknown.
        """
        taken = len(arrivals(self.view.rules, move))
        if taken > len(self.row):
            return None
        game = self.game(self.view.colour)
        game.play(move)
        seen = game.view()
        held = {c: count + seen.hidden_counts[c] for c, count in self.hidden_counts.items()}
        return replace(
            self, board=seen.board, row=self.row[taken:], markers=seen.markers, hidden_counts=held
        )

    @cached_property
    def moves(self) -> dict[str, list[Move]]:
        """Return, for each colour, the moves that would be legal if it were its turn."""
        present = {colour for group in self.board.values() for colour in group}
        return {c: self.game(c).moves if c in present else [] for c in self.view.colours}

    def changes(self, colour: str, move: Move) -> list[Change]:
        rules = self.view.rules
        cards = coming_cards(rules, self.row, sum(self.hidden_counts.values()), move.size)
        return changes_of(rules, self.view.players, self.markers, colour, move, cards)

    def stolen(self, colour: str, move: Move, from_us: bool) -> int:
        """Return how many points `colour` steals from other colours by making `move`.

        With `from_us`, count only the points taken from the player whose move is being reviewed.
        Otherwise count only those taken from the other players.
        """
        if not (self.view.rules.cards.steal and move.scorer):
            return 0
        markers = dict(self.markers)
        total = 0
        for change in self.changes(colour, move):
            victim = change["colour"]
            if change["cause"] == "steal" and self.is_ours(victim) == from_us:
                total += markers[victim] - change["marker"]
            markers[victim] = change["marker"]
        return total

    def is_ours(self, colour: str) -> bool:
        return self.view.seat_of(colour) == self.view.seat

    def offer(self, colour: str, move: Move) -> Offer:
        changes = self.changes(colour, move)
        return Offer(step=as_step(move), changes=changes, triggers=self._triggers(changes))

    def _triggers(self, changes: list[Change]) -> bool | None:
        scoring = self.view.rules.scoring
        if self.view.last_round or max(self.markers.values()) >= scoring.target:
            return False  # It has been triggered before.
        for change in changes:
            holds_cards = change["cause"] == "hidden card" or self.hidden_counts[change["colour"]]
            if change["cause"] == "unseen card" or (scoring.reveal == "at-target" and holds_cards):
                return None
            if change["marker"] >= scoring.target:
                return True
        return False

    def outcome(self, move: Offer, colour: str, concern: _Concern) -> Outcome:
        """Return an `Outcome` that pairs `move` with `colour`'s best next move in this position.

        `move` is the move that led here. The best next move is the legal one that `concern.worth`
        rates highest, or None if none rates above 0.
        """
        worths = {follow_up: concern.worth(self, follow_up) for follow_up in self.moves[colour]}
        best = max(worths, key=worths.__getitem__, default=None)
        if best is None or worths[best] <= 0:
            return _at_a_glance(move)
        return Outcome(move=move, follow_up=self.offer(colour, best), amount=worths[best])

    def steps_to_go(self) -> float:
        """Return the steps that the reviewed colour's samurai need to reach a home room, summed.

        A samurai that is already at home counts the steps to leave and arrive at a home again.
        """
        rules = self.view.rules
        colour = self.view.colour

        def steps_from(room: str) -> float:
            ways = ((way, home) for way in rules.exits[room] for home in rules.homes[colour])
            return 1 + min(rules.distance(way, home) for way, home in ways)

        return sum(g[colour] * steps_from(room) for room, g in self.board.items() if colour in g)


def find_reason(view: View, played: Move, best: Move) -> Reason | None:
    """Return the main reason why `played` is worse than `best`, or None if none can be seen."""
    comparison = _Comparison(view, played, best)
    found = [*comparison.at_once(), *comparison.left_behind()]
    size, reason = max(found, key=lambda pair: pair[0], default=(0, None))
    return reason if size > 0 else comparison.further_from_home()


def _at_a_glance(move: Offer, amount: float = 0.0) -> Outcome:
    return Outcome(move=move, follow_up=None, amount=amount)


class _Comparison:
    """Compares the move played with the best move, in one position.

    Its methods find reasons, each with its size in points.
    """

    def __init__(self, view: View, played: Move, best: Move) -> None:
        self.view = view
        self.played = played
        self.best = best
        self.before = _Visible(view, view.board, view.row, view.markers, view.hidden_counts)
        self.played_offer = self.before.offer(view.colour, played)
        self.best_offer = self.before.offer(view.colour, best)
        self.after_played = self.before.after(played)
        self.after_best = self.before.after(best)

    def own_points(self, move: Move) -> float:
        return move.gain - self.before.stolen(self.view.colour, move, from_us=True)

    def loot(self, move: Move) -> int:
        return self.before.stolen(self.view.colour, move, from_us=False)

    def net_points(self, move: Move) -> float:
        """Return the points that a move gains at once for the mover, minus those for its rivals."""
        return self.own_points(move) - move.rival_gain + self.loot(move)

    def at_once(self) -> Iterator[tuple[float, Reason]]:
        played = self.played
        best = self.best
        match self.played_offer["triggers"], self.best_offer["triggers"]:
            case True, False:
                yield _WORTH_OF_THE_END, self._in_the_moves("ends the game too soon")
            case False, True:
                yield _WORTH_OF_THE_END, self._in_the_moves("misses the end")
        if self.net_points(played) >= self.net_points(best):
            return
        yield self.own_points(best) - self.own_points(played), self._in_the_moves(self._own_loss())
        yield self.loot(best) - self.loot(played), self._in_the_moves("misses a steal")
        if played.rival_gain > 0:
            yield played.rival_gain - best.rival_gain, self._in_the_moves("hands over points")
        else:
            kind = "misses a bad card for a rival"
            yield played.rival_gain - best.rival_gain, self._in_the_moves(kind)

    def _own_loss(self) -> str:
        """Return a label for how the move played scores worse for its player than the best move.

        It is "misses points" if the player loses none, "takes a bad card" if they lose points and
        take a negative open card, and otherwise "loses points".
        """
        if self.own_points(self.played) >= 0:
            return "misses points"
        own = (c for c in self.played_offer["changes"] if self.before.is_ours(c["colour"]))
        has_bad_card = any(c["cause"] == "open card" and (c["points"] or 0) < 0 for c in own)
        return "takes a bad card" if has_bad_card else "loses points"

    def _in_the_moves(self, kind: str) -> Reason:
        played = _at_a_glance(self.played_offer)
        return Reason(kind=kind, colour=None, played=played, best=_at_a_glance(self.best_offer))

    def left_behind(self) -> Iterator[tuple[float, Reason]]:
        if not (self.after_played and self.after_best):
            return
        head_start = max(0.0, self.net_points(self.played) - self.net_points(self.best))
        shows_cards = bool(self.after_played.row and self.after_best.row)
        for colour in self._still_to_move():
            for concern in _concerns(self.before, colour, shows_cards):
                played = self.after_played.outcome(self.played_offer, colour, concern)
                best = self.after_best.outcome(self.best_offer, colour, concern)
                reason = Reason(kind=concern.kind, colour=colour, played=played, best=best)
                size = concern.harm * (played["amount"] - best["amount"]) - head_start
                if concern.kind == "lets a rival score" and size > 0 and _lets_end(played, best):
                    reason["kind"] = "lets a rival end the game"
                    size = _WORTH_OF_THE_END / 2
                yield size, reason

    def _still_to_move(self) -> list[str]:
        """Return the colours that still get a turn, whichever of the two moves is made.

        They are in turn order, from the one after the mover.
        """
        view = self.view
        ends = self.played_offer["triggers"] or self.best_offer["triggers"]
        if ends and view.rules.scoring.finish == "at-once":
            return []
        following = view.colours.index(view.colour) + 1
        is_last_round = view.last_round or ends or view.round + 1 >= view.rules.scoring.last_round
        return view.colours[following:] + ([] if is_last_round else view.colours[:following])

    def further_from_home(self) -> Reason | None:
        if not (self.after_played and self.after_best):
            return None
        # A samurai that has just come home has furthest to go.
        if self.view.colour not in self._still_to_move() or self.played.scorer:
            return None
        played = self.after_played.steps_to_go()
        best = self.after_best.steps_to_go()
        if not best + _FEWEST_STEPS <= played < math.inf:
            return None
        return Reason(
            kind="stays further from home",
            colour=self.view.colour,
            played=_at_a_glance(self.played_offer, played),
            best=_at_a_glance(self.best_offer, best),
        )


def _lets_end(played: Outcome, best: Outcome) -> bool:
    """Return whether a follow-up move triggers the game's end after `played`, but not `best`.

    Only each outcome's `follow_up` is checked. If unseen cards leave it open, return False.
    """
    after_best = best["follow_up"]["triggers"] if best["follow_up"] else False
    return bool(played["follow_up"] and played["follow_up"]["triggers"]) and after_best is False


def _concerns(before: _Visible, colour: str, shows_cards: bool) -> Iterator[_Concern]:
    """Yield the kinds of next move by `colour` that would help or harm the reviewed player.

    Examples are scoring, stealing and bringing samurai home. `shows_cards` says whether any of the
    cards now on offer are left after each compared move. If not, the kinds that depend on the cards
    are left out.
    """

    def gain(visible: _Visible, move: Move) -> float:
        return move.gain

    def rivals_loss(visible: _Visible, move: Move) -> float:
        return -move.rival_gain

    def our_loss(visible: _Visible, move: Move) -> float:
        return -move.rival_gain if move.scorer and visible.is_ours(move.scorer) else 0

    def stolen_from_us(visible: _Visible, move: Move) -> float:
        return visible.stolen(colour, move, from_us=True)

    def homecomings(visible: _Visible, move: Move) -> float:
        return arrivals(visible.view.rules, move).count(colour)

    if before.is_ours(colour):
        if shows_cards:
            yield _Concern("misses a set-up", -_LATER, gain)
            yield _Concern("misses a threat of a bad card", -_LATER / 2, rivals_loss)
        yield _Concern("leaves itself no way home", -_WORTH_OF_A_HOMECOMING, homecomings)
    else:
        if shows_cards:
            yield _Concern("lets a rival score", _LATER, gain)
            yield _Concern("lets a rival steal", _LATER, stolen_from_us)
            yield _Concern("is forced onto a bad card", _LATER, our_loss)
        yield _Concern("leaves a rival a way home", _WORTH_OF_A_HOMECOMING / 2, homecomings)
