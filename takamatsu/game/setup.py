"""A game begins in one of two ways: with a deal, or with a position set by hand."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from takamatsu.engine.entries import deal_game, shuffle_pile, use_up_cards
from takamatsu.engine.layout import FACE_DOWN, GAME, HIDDEN, blank, fields
from takamatsu.errors import InputError, quoted, suggest
from takamatsu.game.notation import Notation
from takamatsu.rules.ruleset import MAX_SAMURAI
from takamatsu.schema import Model


class SetPosition(Model):
    """A position set by hand: the arguments of `Game.from_position`, as a record stores them."""

    board: dict[str, dict[str, int]]
    colour: str
    row: tuple[int | None, ...] | None = None
    face_down: tuple[int, ...] = ()
    discards: tuple[int, ...] = ()
    markers: dict[str, int] = Field(default_factory=dict)
    hidden: dict[str, tuple[int, ...]] = Field(default_factory=dict)
    round: Annotated[int, Field(ge=0, le=10**9)] = 0
    last_round: bool | None = None


@dataclass(frozen=True)
class Deal:
    """A game's random start: its turn order and its order of cards, seeded by `key` and `number`.

    To replay a saved game, `order` fixes the turn order, and `script` the first cards to be drawn.
    """

    notation: Notation
    key: int
    number: int = 0
    order: tuple[str, ...] = ()
    script: Any = field(default_factory=lambda: np.zeros(0, np.int16))
    position: SetPosition | None = None  # in place of the usual opening

    def begin(self) -> bytearray:
        """Return a new `GameState` at the first move."""
        components = self.notation.packed
        state = blank(GAME)
        if self.order:
            has_repeats = len(set(self.order)) < len(self.order)
            if has_repeats or len(self.order) != self.notation.turns:
                raise InputError(
                    f"colours is {quoted(self.order)}. With {self.notation.players} players, give "
                    f"{self.notation.turns} different colours."
                )
            components = components.copy()
            order = [*map(self.notation.colour_number, self.order)]
            components["fixed_order"] = True
            components["turn_order"][0, : len(order)] = order
        script = self.script.ctypes.data, len(self.script)
        deal_game.call(state, components.ctypes.data, self.key, self.number, *script)
        fields(state, GAME)["position"]["components"] = self.notation.address
        if self.position:
            _set_position(state, replace(self, key=0), self.position)
            shuffle_pile.call(state, self.key, self.number)
        return state

    def continued(self, order: Sequence[str], drawn: int, key: int, number: int = 0) -> "Deal":
        """Return a `Deal` whose first `drawn` cards are the same as here, with the rest reshuffled.

        `key` and `number` seed the shuffle. `order` lists the colours in turn order.
        """
        return replace(self, key=key, number=number, order=tuple(order), script=self._draw(drawn))

    def _draw(self, count: int) -> Any:
        cards = np.zeros(count, np.int16)
        return cards[: use_up_cards.call(self.begin(), cards)]

    def cards(self, count: int) -> list[tuple[int, bool]]:
        """Return the first `count` cards, or all if there are fewer, as (value, is hidden)."""
        drawn = self._draw(count).tolist()
        hidden = self.notation.rules.cards.hidden
        return [
            (hidden[card - HIDDEN], True) if card >= HIDDEN else (card, False) for card in drawn
        ]


class _Pile:
    """The cards that are still unused while a position is set by hand, in random order."""

    def __init__(self, deal: Deal) -> None:
        self.values = deal.notation.rules.cards.hidden
        self.cards = [*deal.notation.rules.cards.open, *range(HIDDEN, HIDDEN + len(self.values))]
        random.Random(deal.key).shuffle(self.cards)

    def take(self, where: str, value: int | None, hidden: bool) -> int:
        left = {
            self.values[c - HIDDEN] if hidden else c: c
            for c in self.cards
            if (c >= HIDDEN) == hidden
        }
        card = next(iter(left.values()), None) if value is None else left.get(value)
        if card is None:
            raise InputError(
                f"{where} needs {'a hidden' if hidden else 'an open'} card"
                f"{'' if value is None else f' of {quoted(value)}'}, but the values left in the "
                f"ruleset's deck are {sorted(left)}. Use those, or pass other rules."
            )
        self.cards.remove(card)
        return card


def set_position(deal: Deal, given: SetPosition) -> bytearray:
    """Return the bytes of a new `GameState` with the board, cards and scores that `given` lists.

    `deal` supplies the rules and the turn order, and seeds the cards that `given` leaves open.
    """
    state = deal.begin()
    _set_position(state, deal, given)
    return state


def _set_position(state: bytearray, deal: Deal, given: SetPosition) -> None:
    notation = deal.notation
    board = given.board
    colour = given.colour
    markers = given.markers
    hidden = given.hidden
    game = fields(state, GAME)
    position = game["position"]
    for name in (colour, *markers, *hidden, *(name for room in board.values() for name in room)):
        if name not in deal.order:
            raise InputError(f"{quoted(name)} is not in play. {suggest(name, deal.order)}")
    position["board"] = 0
    for room, group in board.items():
        position["board"][notation.room_number(room)] = notation.word(group)
    for turn, name in enumerate(deal.order):
        count = sum(group.get(name, 0) for group in board.values())
        if count > MAX_SAMURAI or (count == 0 and name == colour):
            raise InputError(f"board has {count} samurai of {name}. Give 1 to {MAX_SAMURAI}.")
        if count == 0:
            position["absent"] |= 1 << turn
    for name, points in markers.items():
        floor = int(notation.packed["floor"][0])
        if not floor <= points < 2**30:
            raise InputError(
                f"markers puts {name} at {points}, off the track. The floor is {floor}."
            )
        position["markers"][notation.colour_number(name)] = points
    position["turn"] = deal.order.index(colour)
    position["colour"] = notation.colour_number(colour)
    position["seat"] = position["turn"] % notation.players
    _lay_cards(game, deal, given)
    components = notation.packed[0]
    points = position["markers"]
    if components["reveals"]:
        points = points + game["secrets"]["hidden_of_colour"]
    triggered = (
        points.max() >= components["target"] or 0 <= components["final_round"] <= given.round
    )
    position["round"] = given.round
    position["last_round"] = triggered if given.last_round is None else given.last_round


def _lay_cards(game: Any, deal: Deal, given: SetPosition) -> None:
    row = given.row
    face_down = given.face_down
    discards = given.discards
    hidden = given.hidden
    position = game["position"]
    secrets = game["secrets"]
    notation = deal.notation
    pile = _Pile(deal)
    for name, values in hidden.items():
        seat = deal.order.index(name) % notation.players
        position["hidden_counts"][notation.colour_number(name)] = len(values)
        secrets["hidden_points"][seat] += sum(values)
        secrets["hidden_of_colour"][notation.colour_number(name)] = sum(values)
        for value in values:
            word, bit = divmod(pile.take("hidden", value, True) - HIDDEN, 64)
            secrets["hands"][seat, word] |= np.int64(1) << bit
    position["own_hidden"] = secrets["hands"][position["seat"]]
    position["discard_count"] = len(discards)
    position["discards"][: len(discards)] = [pile.take("discards", v, False) for v in discards]

    length = notation.rules.cards.row
    named = [pile.take("face_down", v, True) for v in face_down]
    if len(row or ()) > length or len(named) > list(row or ()).count(None):
        raise InputError(
            f"Give a row of at most {length} cards, with a None for each of face_down."
        )
    if row is None:
        laid = pile.cards[:length]
        pile.cards = pile.cards[length:]
    else:
        laid = [
            named.pop(0) if v is None and named else pile.take("row", v, v is None) for v in row
        ]
    position["row"] = secrets["row"] = 0
    position["row"][: len(laid)] = [FACE_DOWN if card >= HIDDEN else card for card in laid]
    secrets["row"][: len(laid)] = laid
    secrets["pile"][: len(pile.cards)] = pile.cards
    position["row_length"] = secrets["drawn"] = len(laid)
    secrets["pile_size"] = len(pile.cards)
