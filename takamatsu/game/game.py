"""`Game` is the full state of a game, and `View` is the part of it that one seat may know."""

import os
import random
from array import array
from collections.abc import Hashable, Mapping, Sequence
from copy import deepcopy
from functools import cached_property
from numbers import Integral
from typing import Any

from takamatsu.engine.entries import play_checked, sample_game, score
from takamatsu.engine.layout import FACE_DOWN, GAME, POSITION, blank, fields, offset
from takamatsu.engine.moves import IllegalMove
from takamatsu.errors import InputError, one_line, quoted, suggest
from takamatsu.game.move import Move, describe_group, with_gains
from takamatsu.game.notation import Notation, notation_for, stream_from
from takamatsu.game.records import read_record, write_record
from takamatsu.game.seat import Seat, standing
from takamatsu.game.setup import Deal, SetPosition, set_position
from takamatsu.rules import Rules, RulesSource, load_rules
from takamatsu.schema import plain, validate
from takamatsu.seeds import derive, fresh_seed

_SEAT, _OVER, _KEY, _DISCARDS, _DISCARD_COUNT = (
    offset(POSITION, field) for field in ("seat", "over", "round", "discards", "discard_count")
)
FACTS = (
    *("seat", "players", "colour", "colours", "round", "last_round"),
    *("row", "discards", "markers", "hidden_counts", "hidden", "board"),
)


class Game:
    """A game's full state, hidden cards included, for searching ahead or testing a strategy.

    Args:
        players: 2 to 5.
        seed: The game is the first deal of a tournament with this seed. None takes a fresh one.
        rules: A ruleset's path, or a dict with its keys. By default the standard one.

    >>> game = takamatsu.Game(players=3)
    >>> while not game.is_over:
    ...     game.play(max(game.moves, key=lambda move: move.gain))
    >>> sum(game.wins)
    1.0
    """

    # `_past` is a chain of (earlier chain, move code) that ends in bytes, so copies share it.
    __slots__ = ("_past", "_setting", "_state")
    _past: Any
    _setting: tuple[Notation, int, Deal | None]  # The int seeds its views' generators.
    _state: bytearray

    def __init__(self, players: int = 4, seed: int | None = 1, rules: RulesSource = None) -> None:
        seed = fresh_seed() if seed is None else seed
        deal = Deal(notation_for(load_rules(rules), players), derive(seed, "deals"))
        self._state = deal.begin()
        self._past = b""
        self._setting = deal.notation, derive(seed, "views"), deal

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
        """Set up a position by hand. `seed` shuffles the pile, and deals the row if none is given.

        Args:
            board: Room to {colour: count}.
            colours: The turn order. Each colour is a player, unless `players` is 2.
            players: 2 to 5. By default as many as `colours`, or 4.
            colour: The colour to move. By default the first.
            row: The cards on offer, the next first, with None for a face-down one.
            face_down: The values of those face-down cards.
            discards: The open cards that have been used.
            markers: Colour to points.
            hidden: Colour to the values of its hidden cards.
            round: From 0.
            last_round: Whether the end is triggered. By default, as the scores and round imply.
            rules: As for `Game`.
            seed: For the cards that are not given.

        >>> game = takamatsu.Game.from_position({"outer1": {"blue": 1}}, row=[4])
        >>> [(str(move), move.gain) for move in game.moves]
        [('1 blue from outer1 to outer2', 4.0)]
        """
        colours = plain(colours)
        notation = notation_for(load_rules(rules), players or (len(colours) if colours else 4))
        order = tuple(colours or notation.rules.colour_pool(notation.players)[: notation.turns])
        deal = Deal(notation, derive(seed, "deals"), order=order)
        given: dict[str, object] = {
            "board": {room: dict(group) for room, group in board.items()},
            "colour": colour or order[0],
            "row": row,
            "face_down": face_down,
            "discards": discards,
            "markers": markers or {},
            "hidden": hidden or {},
            "round": round,
            "last_round": last_round,
        }
        state = set_position(deal, validate(SetPosition, given, "from_position"))
        return assemble(notation, state, derive(seed, "views"))

    @staticmethod
    def from_record(
        record: Mapping[str, Any] | str | os.PathLike[str], move: int | None = None
    ) -> "Game":
        """Play a record again, and check it against the rules.

        Args:
            record: What `record()` returns, or the path of a JSON file with that.
            move: Stop just before this move, counted from 0. By default at the end.

        >>> game = takamatsu.Game()
        >>> game.play(game.moves[0])
        >>> takamatsu.Game.from_record(game.record(), move=0).seat
        0
        """
        where, deal, played = read_record(record)
        if move is not None and not (isinstance(move, Integral) and 0 <= move <= len(played.moves)):
            raise InputError(f"{where}: has no move {quoted(move)}. Give 0 to {len(played.moves)}.")
        game = from_deal(deal)
        for number, step in enumerate(played.moves[:move]):
            try:
                game.play(Move(step.origin, step.destination, step.group))
            except InputError as error:
                raise InputError(f"{where}: move {number}: {error}") from None
        played.check_against(where, game.record(), whole=move is None)
        return game

    def record(self) -> dict[str, Any]:
        """Return the game so far, ready for `json.dump` and `Game.from_record`.

        A game from `from_position` or `View.sample` has no record, and raises an `InputError`.

        >>> takamatsu.Game(players=3).record()["scores"]
        [0, 0, 0]
        """
        notation, _, deal = self._setting
        if deal is None:
            raise InputError("Only a game that began with a deal has a record; this one did not.")
        drawn = int(fields(self._state, GAME)["secrets"]["drawn"])
        view = self.view()
        record = write_record(
            notation, view.colours, deal.cards(drawn), view.history, self.scores, self.wins
        )
        if deal.position:
            record["position"] = deal.position.model_dump(mode="json")
        return record

    @property
    def seat(self) -> int:
        """Return the seat to move."""
        return self._state[_SEAT]

    @property
    def moves(self) -> list[Move]:
        """Return the legal moves in a fixed order; none when the game is over."""
        return self._setting[0].moves(self._state)

    def play(self, move: Move) -> None:
        """Make a move. An illegal one changes nothing, and its `InputError` names the rule.

        Args:
            move: One of `moves`, or a `Move` made by hand.

        >>> game = takamatsu.Game()
        >>> game.play(game.moves[0])
        >>> game.seat
        1
        """
        notation = self._setting[0]
        try:
            code = move.code if move.codebook is notation.rules else notation.code(move)
        except AttributeError:
            code = notation.code(move)
        try:
            self._past = self._past, play_checked.call(self._state, code)
        except IllegalMove:
            raise InputError(notation.explain(self._state, code)) from None

    def copy(self, seed: int | None = None) -> "Game":
        """Return an independent copy of the game.

        Args:
            seed: Shuffles the cards that are not drawn yet, and reseeds its views' `rng`.
                Without one, every copy draws the same cards, and `random` plays each alike.

        >>> game = takamatsu.Game()
        >>> game.copy(seed=7).play(game.moves[0])
        >>> game.seat
        0
        """
        game = _new(Game)
        game._state = self._state.copy()
        game._past = self._past
        game._setting = self._setting
        return game if seed is None else game._reseeded(seed)

    def _reseeded(self, seed: int) -> "Game":
        notation, _, deal = self._setting
        key = derive(seed, "copy")
        secrets = fields(self._state, GAME)["secrets"]
        if deal:  # Dealt anew, so that it has a record.
            return from_deal(dealt_anew(self, key), memoryview(self._log()).cast("q"))
        secrets["stream"]["state"] = key
        self._setting = (notation, derive(key, "views"), None)
        return self

    __copy__ = copy

    def view(self, seat: int | None = None, seed: int | None = None) -> "View":
        """Return what one seat may know.

        Args:
            seat: By default the seat to move. Any other has no moves.
            seed: For the view's `rng` and the order of its moves. Without one, this seat's
                views of this game at this move have an equal `rng`, and so the same `sample()`.

        >>> takamatsu.Game().view(seat=2).moves
        []
        """
        notation, key, _ = self._setting
        key = key if seed is None else derive(seed, "views")
        seat = self.seat if seat is None else plain(seat)
        if seat not in range(notation.players):
            raise InputError(f"There is no seat {quoted(seat)}. Give 0 to {notation.players - 1}.")
        position = self._state[: POSITION.itemsize]
        log = self._log()
        hands = fields(self._state, GAME)["secrets"]["hands"]
        fields(position, POSITION)["own_hidden"] = hands[seat]
        moves = (
            notation.moves(position, stream_from(derive(key, len(log))))
            if seat == self.seat
            else []
        )
        return View(Seat(notation, seat, key, len(log)), bytes(position), log, moves)

    @property
    def is_over(self) -> bool:
        """Return whether the game has ended."""
        return self._state[_OVER] > 0

    @property
    def scores(self) -> list[int]:
        """Return each seat's score, including its hidden cards."""
        return [score.call(self._state, seat) for seat in range(self._setting[0].players)]

    @property
    def wins(self) -> list[float]:
        """Return each seat's share of the win, if the game were scored as it stands."""
        return standing(self._setting[0], self._state)[1]

    @property
    def key(self) -> Hashable:
        """Return a hashable key that is equal for equal public positions, however they arose."""
        data = self._state
        discards = sorted(data[_DISCARDS : _DISCARDS + data[_DISCARD_COUNT]])
        return bytes(data[_KEY:_DISCARDS]) + bytes(discards)

    def __str__(self) -> str:
        return f"{self.view()}\nScores: {' '.join(map(str, self.scores))}"

    def __reduce__(self) -> tuple[Any, ...]:
        notation, key, deal = self._setting
        return assemble, (notation, self._state.copy(), key, self._log(), deal)

    def _log(self) -> bytes:
        codes = array("q")
        past = self._past
        while isinstance(past, tuple):
            past, code = past
            codes.append(code)
        self._past = past + codes[::-1].tobytes()  # so that the chain is walked only once
        return self._past


_new = object.__new__


def assemble(
    notation: Notation, state: bytearray, key: int, log: bytes = b"", deal: Deal | None = None
) -> Game:
    """Return a `Game` that wraps the engine's raw `state`, with its pointers set for this process.

    `key` seeds the random generators of its `View`s, and `log` has the moves so far as 64-bit ints.
    `deal` is the turn order and order of cards that the game began with, if they are known.
    """
    fields(state, GAME)["position"]["components"] = notation.address
    if deal:
        fields(state, GAME)["secrets"]["script"] = deal.script.ctypes.data
    game = _new(Game)
    game._state = state
    game._past = log
    game._setting = (notation, key, deal)
    return game


def from_deal(deal: Deal, codes: Sequence[int] = ()) -> Game:
    """Return the game that starts with `deal`, after playing the moves with these codes."""
    game = assemble(deal.notation, deal.begin(), derive(deal.key, "views"), deal=deal)
    for code in codes:
        game.play(deal.notation[code])
    return game


def rewound(game: Game, move: int) -> Game:
    """Return a copy of `game` as it was after its first `move` moves. It draws the same cards.

    `game` must have a `Deal`; see `deal_of`.
    """
    assert game._setting[2]
    earlier = from_deal(game._setting[2], memoryview(game._log()).cast("q")[:move])
    earlier._setting = game._setting
    return earlier


def dealt_anew(game: Game, key: int, number: int = 0) -> Deal:
    """Return a `Deal` that repeats the cards that `game` has drawn, and reshuffles the rest.

    `key` and `number` seed the shuffle.
    """
    deal = deal_of(game)
    drawn = int(fields(game._state, GAME)["secrets"]["drawn"])
    assert deal
    return deal.continued(game.view().colours, drawn, key, number)


def deal_of(game: Game) -> Deal | None:
    """Return the `Deal` (turn order and order of cards) that `game` began with, if it is known.

    It is None for a game from `View.sample` or `Game.from_position`.
    """
    return game._setting[2]


def state_of(game: Game) -> bytearray:
    """Return the buffer with the game's raw `GameState`, including the draw pile and all hands."""
    return game._state


def log_of(game: Game) -> bytes:
    """Return the moves played so far as bytes, each as the engine's 64-bit int for it."""
    return game._log()


class View:
    """What one seat may know of a game, as a strategy is given it. Changing it changes no game.

    It holds a copy of the public position and of this seat's own hidden cards, and nothing else
    that is secret.

    >>> view = takamatsu.Game().view()
    >>> view.seat, view.markers[view.colour], len(view.row)
    (0, 0, 5)
    """

    __slots__ = {
        **dict.fromkeys(("__dict__", "_log", "_position", "_seat")),
        "moves": "The legal moves, shuffled. Empty when it is not this seat's turn.",
    }

    def __init__(self, seat: Seat, position: bytes, log: bytes, moves: list[Move]) -> None:
        self._seat = seat
        self._position = position
        self._log = log
        self.moves = moves

    @cached_property
    def _fields(self) -> Any:
        return fields(self._position, POSITION)

    @property
    def seat(self) -> int:
        """Return the seat that this view is for, from 0."""
        return self._seat.number

    @property
    def players(self) -> int:
        """Return the number of seats."""
        return self._seat.notation.players

    @property
    def rules(self) -> Rules:
        """Return the ruleset, with any `[with.N]` for this number of players applied.

        The keys of its file are attributes. It also has `rooms`, and `distance(a, b)` for the steps
        from one room to another.
        """
        return self._seat.notation.rules

    @property
    def rng(self) -> random.Random:
        """Return this seat's random number generator. Games repeat if a strategy uses no other."""
        return self._seat.rng

    @property
    def colour(self) -> str:
        """Return the colour to move."""
        return self.rules.colours[int(self._fields["colour"])]

    @cached_property
    def colours(self) -> list[str]:
        """Return the colours in play, in turn order."""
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
        """Return the samurai in every room, as {room: {colour: count}}."""
        notation = self._seat.notation
        return {
            r: notation.group(word)
            for r, word in zip(notation.rooms, self._fields["board"].tolist())
        }

    @property
    def row(self) -> list[int | None]:
        """Return the cards on offer, the next first. A face-down one is None."""
        cards = self._fields["row"][: self._fields["row_length"]].tolist()
        return [None if card == FACE_DOWN else card for card in cards]

    @property
    def discards(self) -> list[int]:
        """Return the values of the open cards that have been used since the last shuffle."""
        return list(self._fields["discards"][: self._fields["discard_count"]].tolist())

    @cached_property
    def markers(self) -> dict[str, int]:
        """Return each colour's score without its hidden cards, as {colour: points}."""
        return self._by_colour("markers")

    @cached_property
    def hidden_counts(self) -> dict[str, int]:
        """Return the number of hidden cards that each colour holds, as {colour: count}."""
        return self._by_colour("hidden_counts")

    @property
    def hidden(self) -> list[int]:
        """Return the values of this seat's hidden cards, lowest first."""
        hand = self._fields["own_hidden"].tolist()
        cards = enumerate(self.rules.cards.hidden)
        return sorted(value for number, value in cards if hand[number // 64] >> number % 64 & 1)

    @property
    def round(self) -> int:
        """Return the round, from 0."""
        return int(self._fields["round"])

    @property
    def last_round(self) -> bool:
        """Return whether this is the last round, because the game's end has been triggered."""
        return bool(self._fields["last_round"])

    @cached_property
    def history(self) -> list[Move]:
        """Return the moves so far."""
        return [self._seat.notation[code] for code in memoryview(self._log).cast("q")]

    def to_dict(self) -> dict[str, Any]:
        """Return all that the view knows as JSON data. Moves are as in a record, with their gains.

        >>> sorted(takamatsu.Game().view().to_dict()["moves"][0])
        ['destination', 'gain', 'group', 'origin', 'rival_gain', 'scorer']
        """
        lists = {"history": self.history, "moves": self.moves}
        rules = {"rules": self.rules.model_dump(mode="json")}
        return (
            deepcopy({name: getattr(self, name) for name in FACTS})
            | {k: [with_gains(m) for m in v] for k, v in lists.items()}
            | rules
        )

    def sample(self) -> Game:
        """Return a random full game that is consistent with this view, drawn from `rng`.

        >>> view = takamatsu.Game().view()
        >>> view.sample().view().row == view.row
        True
        """
        state = blank(GAME)
        stream = stream_from(self.rng.getrandbits(64))
        sample_game.call(state, self._position, self.seat, stream)
        return assemble(self._seat.notation, state, self.rng.getrandbits(63), self._log)

    def __reduce__(self) -> tuple[Any, ...]:
        return _revive, (self._seat, self._position, self._log, self.moves)

    def __str__(self) -> str:
        turn = "game over" if self._fields["over"] else f"{self.colour} to move"
        hidden = self.hidden_counts
        lines = [
            f"Round {self.round + 1}{' (the last)' if self.last_round else ''}, {turn}",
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
    """Rebuild a pickled `View`, pointing its position at this process's tables of the ruleset."""
    copy = bytearray(position)
    fields(copy, POSITION)["components"] = seat.notation.address
    return View(seat, bytes(copy), log, moves)


def owner_of(view: View) -> Seat:
    """Return the `Seat` object of the player whose view this is."""
    return view._seat


def notation_of(view: View) -> Notation:
    return view._seat.notation


def position_of(view: View) -> bytes:
    """Return the bytes of the engine's `Position` record, which holds only what this seat knows."""
    return view._position
