"""A notation translates between a ruleset's names and the numbers that the engine plays with."""

import sys
from collections.abc import Mapping
from functools import cache, cached_property, lru_cache
from numbers import Integral
from typing import TYPE_CHECKING, Any, ClassVar

from takamatsu.engine import groups
from takamatsu.engine import moves as rule
from takamatsu.engine.components import pack
from takamatsu.engine.entries import find_faults, offer_moves
from takamatsu.engine.jit.compiler import in_python
from takamatsu.engine.jit.object_table import CAPACITY, ObjectTable
from takamatsu.engine.layout import STREAM, Array, Memory, blank, scratch
from takamatsu.errors import InputError, quoted, suggest
from takamatsu.game.move import Move, new_move
from takamatsu.rules import Rules, check_players, colours_in_play
from takamatsu.rules.ruleset import MAX_SAMURAI
from takamatsu.schema import FrozenDict

if TYPE_CHECKING:
    from takamatsu.net.layout import LoadedNet

_group_of = in_python(groups.group_of)
_takes_cards = in_python(groups.takes_cards)
_origin_of = in_python(groups.origin_of)
_destination_of = in_python(groups.destination_of)
_marked_gains = in_python(groups.marked_gains)
_UNUSED_STREAM = blank(STREAM)
_FEW_MOVES = 2000

_FAULTS = {
    rule.GAME_OVER: "the game is over",
    rule.NOT_THERE: "the room does not hold that group",
    rule.RULE_7: "the group needs a samurai of the colour to move (rule 7)",
    rule.RULE_8: "the room holds opposing samurai, so the group needs one of them (rule 8)",
    rule.RULE_9: "of so many samurai, at least one must stay (rule 9)",
    rule.RULE_12: "with two players, one must move an opposing samurai when possible (rule 12)",
    rule.RULE_10: "the group's distance does not lead to that room (rule 10)",
}


class Notation(dict[int, Move]):
    """Translates between a ruleset's names and the engine's codes, for one player count.

    As a dict, it maps a move's code, gain included, to its `Move`. It keeps its answers, up to a
    limit, since making a `Move` costs several times as much as playing one.
    """

    saves_memory: ClassVar[bool] = False
    """Whether to keep only a few moves, as in a process that is one of very many."""

    def __init__(self, rules: Rules, players: int) -> None:
        self.rules = rules
        self.players = players
        self.turns = colours_in_play(players)
        self.rooms = rules.rooms
        self.colours = rules.colours
        self.packed = pack(rules, players)
        self.address: int = self.packed.ctypes.data
        self.scale, self.bonus_bits = self.packed[["scale", "bonus_bits"]].item()
        self.owners = {home: colour for colour, homes in rules.homes.items() for home in homes}
        self._objects = ObjectTable()  # the same moves, for the engine to list
        # Moves share their parts, which keeps more of them in the processor's cache.
        self._group = cache(self._frozen_group)
        self._way = cache(self._rooms_and_gains)
        self._points = cache(lambda scaled: scaled / self.scale)

    def __reduce__(self) -> tuple[Any, ...]:
        return notation_for, (self.rules, self.players)

    def __missing__(self, code: int) -> Move:
        if len(self) >= (_FEW_MOVES if self.saves_memory else CAPACITY):
            self._objects = ObjectTable()
            self.clear()
        word = _group_of(code)
        group, size = self._group(word)
        origin, destination, scorer, gain, rival_gain = self._way(code - word)
        self[code] = move = new_move(
            origin, destination, group, size, scorer, gain, rival_gain, code, self.rules
        )
        if not self.saves_memory:
            self._objects.put(code, move)
        return move

    @cached_property
    def net(self) -> "LoadedNet":
        """Return the net that comes with the package, loaded for these rules."""
        from takamatsu.net.files import shipped_net
        from takamatsu.net.layout import LoadedNet

        return LoadedNet(shipped_net(self.players), self.rules)

    def _rooms_and_gains(self, code: int) -> tuple[str, str, str | None, float, float]:
        origin = self.rooms[_origin_of(code)]
        destination = self.rooms[_destination_of(code)]
        scorer = self.owners[destination] if _takes_cards(code) else None
        gain, rival_gain = map(self._points, _marked_gains(code, self.scale, self.bonus_bits))
        return origin, destination, scorer, gain, rival_gain

    def _frozen_group(self, word: int) -> tuple[Mapping[str, int], int]:
        count_of = in_python(groups.count_of)
        counts = ((name, count_of(word, colour)) for colour, name in enumerate(self.colours))
        group = FrozenDict({name: count for name, count in counts if count})
        return group, sum(group.values())

    def moves(self, position: Memory, shuffler: Memory | None = None) -> list[Move]:
        """Return the legal moves in a fixed order, or shuffled by the generator `shuffler`."""
        moves: list[Move] = []
        stream = shuffler or _UNUSED_STREAM
        table = self._objects.rows
        count = offer_moves.call(
            position, stream, stream is shuffler, scratch.workspace, table, id(moves)
        )
        if len(moves) < count:  # The kernel stopped at a move that has no object yet.
            moves += map(self.__getitem__, scratch.listed[len(moves) : count].tolist())
        return moves

    def codes(self, position: Memory, shuffler: Memory | None = None) -> Array:
        """Return the legal moves as an array of the engine's ints, which include their gains.

        They are in a fixed order, or shuffled by the random generator `shuffler`.
        """
        stream = shuffler or _UNUSED_STREAM
        table = self._objects.rows
        count = offer_moves.call(position, stream, stream is shuffler, scratch.workspace, table, 0)
        return scratch.listed[:count].copy()

    def group(self, word: int) -> dict[str, int]:
        """Decode the engine's code of a group into {colour: count}."""
        return dict(self._group(word)[0])

    def word(self, group: Mapping[str, int]) -> int:
        """Encode {colour: count} as the engine's code of a group."""
        word = 0
        for colour, count in group.items():
            if not isinstance(count, Integral) or not 0 <= int(count) <= MAX_SAMURAI:
                raise InputError(f"{quoted(count)} is not a count from 0 to {MAX_SAMURAI}.")
            word += in_python(groups.samurai_of)(self.colour_number(colour), int(count))
        return word

    def room_number(self, name: str) -> int:
        return _number(name, "room", self.rooms)

    def colour_number(self, name: str) -> int:
        return _number(name, "colour", self.colours)

    def code(self, move: Move) -> int:
        """Return the engine's code for any `Move`, legal or not, without its gain.

        An unknown room or colour, or an impossible count, raises an InputError.
        """
        if not isinstance(move, Move):
            raise InputError(f"{move!r:.80} is not a Move. Pick one from the list of moves.")
        if move.codebook is self.rules:
            return move.code & groups.MOVE_BITS
        origin = self.room_number(move.origin)
        destination = self.room_number(move.destination)
        return in_python(groups.make_move)(origin, destination, self.word(move.group))

    def legal_move(self, position: Memory, code: int) -> Move:
        """Return the legal `Move` with this code, or raise an InputError that says why not."""
        for move in self.moves(position):
            if self.code(move) == code:
                return move
        raise InputError(self.explain(position, code))

    def explain(self, position: Memory, code: int) -> str:
        """Return a sentence that says why a move is not legal."""
        ends = _origin_of(code), _destination_of(code)
        if code & ~groups.MOVE_BITS or max(ends) >= len(self.rooms) or not self[code].size:
            return f"{code} is not a move. A move has a group, and two rooms of the palace."
        return f"{self[code]} is not legal: {self.broken_rule(position, code)}."

    def broken_rule(self, position: Memory, code: int) -> str:
        """Return a phrase that names the first rule which the illegal move `code` breaks."""
        faults = find_faults.call(position, code)
        return next(reason for fault, reason in _FAULTS.items() if faults & fault)


def stream_from(state: int) -> bytearray:
    """Return a `Stream` record with this 64-bit state."""
    return bytearray(state.to_bytes(8, sys.byteorder))


def _number(name: str, kind: str, names: tuple[str, ...]) -> int:
    if name not in names:
        raise InputError(f"{quoted(name)} is not a {kind}. {suggest(name, names)}")
    return names.index(name)


def notation_for(rules: Rules, players: int) -> Notation:
    """Return the notation for a ruleset. The last four are cached, and shared by equal rules."""
    players = int(players) if isinstance(players, Integral) else players
    return _open(rules.model_dump_json(), players)


@lru_cache(maxsize=4, typed=True)
def _open(rules: str, players: int) -> Notation:
    ruleset = Rules.model_validate_json(rules)
    check_players(ruleset, players)
    return Notation(ruleset.for_players(players), players)
