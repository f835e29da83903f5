"""The part of a game that one seat may know."""

import random
from copy import deepcopy
from functools import cached_property
from typing import TYPE_CHECKING, Any

from takamatsu.engine.entries import sample_game
from takamatsu.engine.layout import FACE_DOWN, GAME, POSITION, blank, fields
from takamatsu.errors import InputError, one_line, quoted, suggest
from takamatsu.game.move import Move, describe_group
from takamatsu.game.notation import stream_from
from takamatsu.game.seat import Seat
from takamatsu.rules import Rules

if TYPE_CHECKING:
    from takamatsu.game.game import Game

_FACTS = (
    *("seat", "players", "colour", "colours", "round", "last_round"),
    *("row", "discards", "markers", "hidden_counts", "hidden", "board"),
)


class View:
    """What one seat may know, as a strategy is given it. Changing it changes no game.

    It is made from a copy of the public position, which holds no secret.

    >>> view = takamatsu.Game().view()
    >>> view.seat, view.markers[view.colour], len(view.row)
    (0, 0, 5)
    """

    __slots__ = {
        **dict.fromkeys(("__dict__", "_log", "_position", "_seat")),
        "moves": "The legal moves, shuffled. Empty when it is not this seat's turn.",
    }

    def __init__(self, seat: Seat, position: bytes, log: bytes, moves: list[Move]) -> None:
        self._seat, self._position, self._log, self.moves = seat, position, log, moves

    @cached_property
    def _fields(self) -> Any:
        return fields(self._position, POSITION)

    @property
    def seat(self) -> int:
        """The seat that this view is for, from 0."""
        return self._seat.number

    @property
    def players(self) -> int:
        """The number of seats."""
        return self._seat.notation.players

    @property
    def rules(self) -> Rules:
        """The ruleset's keys as attributes, with `rooms` and `distance(room, room)`."""
        return self._seat.notation.rules

    @property
    def rng(self) -> random.Random:
        """This seat's source of chance. Games repeat if all chance comes from it."""
        return self._seat.rng

    @property
    def colour(self) -> str:
        """The colour to move."""
        return self.rules.colours[int(self._fields["colour"])]

    @cached_property
    def colours(self) -> list[str]:
        """The colours in play, in turn order."""
        return [self.rules.colours[c] for c in self._fields["order"][: self._seat.notation.turns]]

    def seat_of(self, colour: str) -> int:
        """Return the seat that plays a colour.

        Args:
            colour: One of `colours`.

        >>> view = takamatsu.Game(players=2).view()
        >>> [view.seat_of(colour) for colour in view.colours]
        [0, 1, 0, 1]
        """
        if colour not in self.colours:
            raise InputError(f"{quoted(colour)} is not in play. {suggest(colour, self.colours)}")
        return self.colours.index(colour) % self.players

    @cached_property
    def board(self) -> dict[str, dict[str, int]]:
        """Room to {colour: count}, for every room."""
        notation = self._seat.notation
        return {
            r: notation.group(word)
            for r, word in zip(notation.rooms, self._fields["board"].tolist())
        }

    @property
    def row(self) -> list[int | None]:
        """The cards on offer, the next first. A face-down one is None."""
        cards = self._fields["row"][: self._fields["row_length"]].tolist()
        return [None if card == FACE_DOWN else card for card in cards]

    @property
    def discards(self) -> list[int]:
        """The values of the open cards that have been used since the last shuffle."""
        return list(self._fields["discards"][: self._fields["discard_count"]].tolist())

    @cached_property
    def markers(self) -> dict[str, int]:
        """Colour to the points of its marker."""
        return self._by_colour("markers")

    @cached_property
    def hidden_counts(self) -> dict[str, int]:
        """Colour to the number of its hidden cards."""
        return self._by_colour("hidden_counts")

    @property
    def hidden(self) -> list[int]:
        """The values of this seat's hidden cards, lowest first."""
        hand = self._fields["own_hidden"].tolist()
        cards = enumerate(self.rules.cards.hidden)
        return sorted(value for number, value in cards if hand[number // 64] >> number % 64 & 1)

    @property
    def round(self) -> int:
        """The round, from 0."""
        return int(self._fields["round"])

    @property
    def last_round(self) -> bool:
        """Whether the end is triggered."""
        return bool(self._fields["last_round"])

    @cached_property
    def history(self) -> list[Move]:
        """The moves so far."""
        return [self._seat.notation[code] for code in memoryview(self._log).cast("q")]

    def to_dict(self) -> dict[str, Any]:
        """Return all that the view knows as JSON data. Moves are as in a record, with their gains.

        >>> sorted(takamatsu.Game().view().to_dict()["moves"][0])
        ['destination', 'gain', 'group', 'origin', 'rival_gain', 'scorer']
        """
        lists = {"history": self.history, "moves": self.moves}
        rules = {"rules": self.rules.model_dump(mode="json")}
        return (
            deepcopy(self._facts())
            | {k: [m._with_gains() for m in v] for k, v in lists.items()}
            | rules
        )

    def _facts(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _FACTS}

    def sample(self) -> "Game":
        """Return a game that agrees with this view, with the unknown cards dealt from `rng`.

        >>> view = takamatsu.Game().view()
        >>> view.sample().view().row == view.row
        True
        """
        from takamatsu.game.game import assemble  # A game makes views, so it imports this module.

        state, stream = blank(GAME), stream_from(self.rng.getrandbits(64))
        sample_game.call(state, self._position, self.seat, stream)
        return assemble(self._seat.notation, state, self.rng.getrandbits(63), self._log)

    def __reduce__(self) -> tuple[Any, ...]:
        return _revive, (self._seat, self._position, self._log, self.moves)

    def __str__(self) -> str:
        turn = "game over" if self._fields["over"] else f"{self.colour} to move"
        hidden = self.hidden_counts
        lines = [
            f"Round {self.round + 1}{' (the last)' * self.last_round}, {turn}",
            f"Row: {' '.join('?' if card is None else str(card) for card in self.row)}",
            *(f"{c}: marker {points}, {hidden[c]} hidden" for c, points in self.markers.items()),
        ]
        if self.hidden:
            lines.append(f"Hidden cards of seat {self.seat}: {' '.join(map(str, self.hidden))}")
        homes = {home: f" ({c}'s home)" for c in self.colours for home in self.rules.homes[c]}
        rooms = (
            f"  {room}{homes.get(room, '')}: {describe_group(group) or 'empty'}"
            for room, group in self.board.items()
            if group or room in homes
        )
        return "\n".join(map(one_line, [*lines, *rooms]))

    def _by_colour(self, field: str) -> dict[str, int]:
        values = dict(zip(self.rules.colours, self._fields[field].tolist()))
        return {colour: values[colour] for colour in self.colours}


def _revive(seat: Seat, position: bytes, log: bytes, moves: list[Move]) -> View:
    """A copy may be in another process, where the components have another address."""
    copy = bytearray(position)
    fields(copy, POSITION)["components"] = seat.notation.address
    return View(seat, bytes(copy), log, moves)
