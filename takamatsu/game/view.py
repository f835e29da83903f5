"""What one seat may know."""

import random
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from takamatsu.engine.entries import sample_game
from takamatsu.engine.layout import FACE_DOWN, GAME, POSITION, blank, fields
from takamatsu.errors import InputError, quoted, suggest
from takamatsu.game.box import Box
from takamatsu.game.move import Move, describe_group
from takamatsu.rules import Rules
from takamatsu.seeds import derive

if TYPE_CHECKING:
    from takamatsu.game.game import Game


def stream_from(state: int) -> bytearray:
    return bytearray(np.uint64(state).tobytes())


class Seat:
    """What the views of one seat share through a game."""

    def __init__(self, box: Box, number: int, *seed: int) -> None:
        self.box, self.number, self.seed = box, number, seed

    @cached_property
    def rng(self) -> random.Random:
        return random.Random(derive(*self.seed, self.number))


class View:
    """A snapshot for one seat. It is made from a copy of the public position, which holds no
    secret, and each field is built only when it is read."""

    __slots__ = ("__dict__", "_log", "_moves", "_position", "_seat")

    def __init__(self, seat: Seat, position: bytes, log: bytes, moves: list[Move]) -> None:
        self._seat, self._position, self._log, self._moves = seat, position, log, moves

    @cached_property
    def _fields(self) -> Any:
        return fields(self._position, POSITION)

    @property
    def moves(self) -> list[Move]:
        """The legal moves, shuffled. Empty when it is not this seat's turn."""
        return self._moves

    @property
    def seat(self) -> int:
        return self._seat.number

    @property
    def players(self) -> int:
        return self._seat.box.players

    @property
    def rules(self) -> Rules:
        return self._seat.box.rules

    @property
    def rng(self) -> random.Random:
        return self._seat.rng

    @property
    def colour(self) -> str:
        """The colour to move."""
        return self.rules.colours[int(self._fields["colour"])]

    @cached_property
    def colours(self) -> list[str]:
        """The colours in play, in turn order."""
        return [self.rules.colours[c] for c in self._fields["order"][: self._seat.box.turns]]

    def seat_of(self, colour: str) -> int:
        if colour not in self.colours:
            raise InputError(f"{quoted(colour)} is not in play. {suggest(colour, self.colours)}")
        return self.colours.index(colour) % self.players

    @cached_property
    def board(self) -> dict[str, dict[str, int]]:
        box = self._seat.box
        return {r: box.group(word) for r, word in zip(box.rooms, self._fields["board"].tolist())}

    @property
    def row(self) -> list[int | None]:
        """The cards on offer, the next first. A face-down one is None."""
        cards = self._fields["row"][: self._fields["row_length"]].tolist()
        return [None if card == FACE_DOWN else card for card in cards]

    @property
    def discards(self) -> list[int]:
        return list(self._fields["discards"][: self._fields["discard_count"]].tolist())

    @cached_property
    def markers(self) -> dict[str, int]:
        return self._by_colour("markers")

    @cached_property
    def hidden_counts(self) -> dict[str, int]:
        return self._by_colour("hidden_counts")

    @property
    def hidden(self) -> list[int]:
        """The values of this seat's hidden cards, lowest first."""
        hand = self._fields["own_hidden"].tolist()
        cards = enumerate(self.rules.cards.hidden)
        return sorted(value for number, value in cards if hand[number // 64] >> number % 64 & 1)

    @property
    def round(self) -> int:
        return int(self._fields["round"])

    @property
    def last_round(self) -> bool:
        return bool(self._fields["last_round"])

    @cached_property
    def history(self) -> list[Move]:
        return [self._seat.box[code] for code in memoryview(self._log).cast("q")]

    def sample(self) -> "Game":
        """A game that agrees with this view, with the unknown cards dealt at random from `rng`."""
        from takamatsu.game.game import assemble

        state, stream = blank(GAME), stream_from(self.rng.getrandbits(64))
        sample_game.call(state, self._position, self.seat, stream)
        return assemble(self._seat.box, state, self.rng.getrandbits(63), self._log)

    def __reduce__(self) -> tuple[Any, ...]:
        return _revive, (self._seat, self._position, self._log, self._moves)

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
        return "\n".join([*lines, *rooms])

    def _by_colour(self, field: str) -> dict[str, int]:
        values = dict(zip(self.rules.colours, self._fields[field].tolist()))
        return {colour: values[colour] for colour in self.colours}


def _revive(seat: Seat, position: bytes, log: bytes, moves: list[Move]) -> View:
    """A copy may be in another process, where the components have another address."""
    copy = bytearray(position)
    fields(copy, POSITION)["components"] = seat.box.address
    return View(seat, bytes(copy), log, moves)
