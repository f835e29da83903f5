"""A game with all its secrets."""

import os
from array import array
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from takamatsu.engine.entries import play_checked, score
from takamatsu.engine.layout import GAME, POSITION, fields, offset
from takamatsu.engine.moves import IllegalMove
from takamatsu.engine.placing import ranks_and_wins
from takamatsu.errors import InputError, quoted
from takamatsu.game.box import Box, open_box
from takamatsu.game.move import Move
from takamatsu.game.records import read_record, write_record
from takamatsu.game.setup import Deal, set_position
from takamatsu.game.view import Seat, View, stream_from
from takamatsu.rules import RulesSource, load_rules
from takamatsu.seeds import derive, fresh_seed

_SEAT, _OVER, _KEY, _DISCARDS, _DISCARD_COUNT = (
    offset(POSITION, field) for field in ("seat", "over", "round", "discards", "discard_count")
)


class Game:
    """The whole truth, for searching in and for testing a strategy.

    `Game(players, seed)` is the first deal of a tournament with that seed.
    """

    # `_past` is a chain of (earlier chain, priced move) that ends in bytes, so copies share it.
    __slots__ = ("_past", "_setting", "_state")
    _past: Any
    _setting: tuple[Box, int, Deal | None]  # with the key to its views' chance
    _state: bytearray

    def __init__(self, players: int = 4, seed: int | None = 1, rules: RulesSource = None) -> None:
        seed = fresh_seed() if seed is None else seed
        deal = Deal(open_box(load_rules(rules), players), derive(seed, "deals"))
        self._state, self._past = deal.begin(), b""
        self._setting = deal.box, derive(seed, "views"), deal

    @staticmethod
    def from_position(
        board: Mapping[str, Mapping[str, int]],
        *,
        colours: Sequence[str] | None = None,
        players: int | None = None,
        colour: str | None = None,
        row: Sequence[int | None] | None = None,
        face_down: Sequence[int] = (),
        discards: Sequence[int] = (),
        markers: Mapping[str, int] | None = None,
        hidden: Mapping[str, Sequence[int]] | None = None,
        round: int = 0,
        last_round: bool | None = None,
        rules: RulesSource = None,
        seed: int = 1,
    ) -> "Game":
        """A position set by hand, with `colour` to move. What is left out comes from `seed`.

        `colours` is the turn order, with a player for each unless `players` is 2. In `row`, None
        is a face-down card, and `face_down` may give their values.
        """
        box = open_box(load_rules(rules), players or (len(colours) if colours else 4))
        order = tuple(colours or (box.rules.turn_order or box.colours)[: box.turns])
        deal = Deal(box, derive(seed, "deals"), order=order)
        state = set_position(
            deal, board, colour or order[0], row, face_down, discards, markers or {}, hidden or {}
        )
        position = fields(state, POSITION)
        triggered = position["markers"].max() >= box.rules.scoring.target
        position["round"] = round
        position["last_round"] = triggered if last_round is None else last_round
        return assemble(box, state, derive(seed, "views"))

    @staticmethod
    def from_record(
        record: Mapping[str, Any] | str | os.PathLike[str], move: int | None = None
    ) -> "Game":
        """The game of a record or a record's file: whole, or just before move number `move`."""
        place, deal, played = read_record(record)
        if move is not None and not (isinstance(move, int) and 0 <= move <= len(played.moves)):
            raise InputError(f"{place}: has no move {quoted(move)}. Give 0 to {len(played.moves)}.")
        game = from_deal(deal)
        for number, step in enumerate(played.moves[:move]):
            try:
                game.play(Move(step.origin, step.destination, step.group))
            except InputError as error:
                raise InputError(f"{place}: move {number}: {error}") from None
        played.check_against(place, game.record(), whole=move is None)
        return game

    def record(self) -> dict[str, Any]:
        """The game so far, ready for `json.dump` and `Game.from_record`."""
        box, _, deal = self._setting
        if deal is None:
            raise InputError("Only a game that began with a deal has a record; this one did not.")
        drawn = int(fields(self._state, GAME)["secrets"]["drawn"])
        view = self.view()
        return write_record(
            box, view.colours, deal.cards(drawn), view.history, self.scores, self.wins
        )

    @property
    def seat(self) -> int:
        """The seat to move."""
        return self._state[_SEAT]

    @property
    def moves(self) -> list[Move]:
        """The legal moves in a fixed order; none when the game is over."""
        return self._setting[0].moves(self._state)

    def play(self, move: Move) -> None:
        box = self._setting[0]
        try:
            code = move._code if move._codebook is box.rules else box.code(move)
        except AttributeError:
            code = box.code(move)
        try:
            self._past = self._past, play_checked.call(self._state, code)
        except IllegalMove:
            raise InputError(box.explain(self._state, code)) from None

    def copy(self) -> "Game":
        game = _new(Game)
        game._state = self._state.copy()
        game._past = self._past
        game._setting = self._setting
        return game

    __copy__ = copy

    def view(self, seat: int | None = None) -> View:
        """What `seat` may know; by default the seat to move."""
        box, key, _ = self._setting
        seat = self.seat if seat is None else seat
        if seat not in range(box.players):
            raise InputError(f"There is no seat {quoted(seat)}. Give 0 to {box.players - 1}.")
        position, log = self._state[: POSITION.itemsize], self._log()
        hands = fields(self._state, GAME)["secrets"]["hands"]
        fields(position, POSITION)["own_hidden"] = hands[seat]
        moves = box.moves(position, stream_from(derive(key, len(log)))) if seat == self.seat else []
        return View(Seat(box, seat, key, len(log)), bytes(position), log, moves)

    @property
    def is_over(self) -> bool:
        return self._state[_OVER] > 0

    @property
    def scores(self) -> list[int]:
        """By seat, with the hidden cards."""
        return [score.call(self._state, seat) for seat in range(self._setting[0].players)]

    @property
    def wins(self) -> list[float]:
        """Each seat's share of the win, if the game were scored as it stands."""
        ties = self._setting[0].rules.scoring.ties
        return list(ranks_and_wins(np.array(self.scores), ties)[1].tolist())

    @property
    def key(self) -> Hashable:
        """Equal for equal public positions, whatever moves led to them."""
        data = self._state
        discards = sorted(data[_DISCARDS : _DISCARDS + data[_DISCARD_COUNT]])
        return bytes(data[_KEY:_DISCARDS]) + bytes(discards)

    def __str__(self) -> str:
        return f"{self.view()}\nScores: {' '.join(map(str, self.scores))}"

    def __reduce__(self) -> tuple[Any, ...]:
        box, key, deal = self._setting
        return assemble, (box, self._state.copy(), key, self._log(), deal)

    def _log(self) -> bytes:
        codes, past = array("q"), self._past
        while isinstance(past, tuple):
            past, code = past
            codes.append(code)
        return bytes(past + codes[::-1].tobytes())


_new = object.__new__


def assemble(
    box: Box, state: bytearray, key: int, log: bytes = b"", deal: Deal | None = None
) -> Game:
    """A `Game` around a state, which may come from a process with other addresses."""
    fields(state, GAME)["position"]["components"] = box.address
    if deal:
        fields(state, GAME)["secrets"]["script"] = deal.script.ctypes.data
    game = _new(Game)
    game._state, game._past, game._setting = state, log, (box, key, deal)
    return game


def from_deal(deal: Deal, codes: Sequence[int] = ()) -> Game:
    """The game of a deal, after some moves from the engine's log."""
    game = assemble(deal.box, deal.begin(), derive(deal.key, "views"), deal=deal)
    for code in codes:
        game.play(deal.box[code])
    return game
