"""The messages that a program is sent, as JSON. See docs/programs.md.

Most of a message is moves and rooms that have been sent before, so their texts are kept.
"""

import json
from collections.abc import Iterable
from functools import lru_cache

from takamatsu.engine.groups import group_of
from takamatsu.engine.jit.compiler import in_python
from takamatsu.engine.jit.object_table import CAPACITY
from takamatsu.engine.layout import POSITION, fields
from takamatsu.game.game import FACTS, View, position_of
from takamatsu.game.move import with_gains
from takamatsu.game.notation import Notation
from takamatsu.game.seat import GameResult, Seat
from takamatsu.seeds import derive

PROTOCOL = 1
_group_of = in_python(group_of)
_SMALL_FACTS = [name for name in FACTS if name != "board"]


class Messages(dict[int, str]):
    """Writes the JSON messages for one ruleset. As a dict, it caches the text of each move."""

    def __init__(self, notation: Notation) -> None:
        self.notation = notation
        self._rules_text = json.dumps(notation.rules.model_dump(mode="json"))
        self._group = lru_cache(None)(lambda word: json.dumps(notation.group(word)))
        self._ways: dict[int, tuple[str, str]] = {}
        self._last_history = b"", ""  # as a log and as text
        rooms = (json.dumps(room).replace("%", "%%") for room in notation.rooms)
        self._board = ", ".join(f"{room}: %s" for room in rooms)

    def __missing__(self, code: int) -> str:
        if len(self) >= CAPACITY:
            self.clear()
        word = _group_of(code)
        if code - word not in self._ways:  # Keep the text before and after the group.
            text = json.dumps(with_gains(self.notation[code]) | {"group": None})
            before, _, after = text.partition('"group": null')
            self._ways[code - word] = f'{before}"group": ', after
        before, after = self._ways[code - word]
        self[code] = text = before + self._group(word) + after
        return text

    def moves(self, codes: Iterable[int]) -> str:
        return ", ".join(map(self.__getitem__, codes))

    def _history(self, log: bytes) -> str:
        """Return the text of a game's moves so far, which mostly goes on from the last one."""
        known, text = self._last_history if log.startswith(self._last_history[0]) else (b"", "")
        new = self.moves(memoryview(log)[len(known) :].cast("q"))
        self._last_history = log, f"{text}, {new}" if text and new else text or new
        return self._last_history[1]

    def start(self, seat: Seat) -> str:
        seed = derive(*seat.seed, seat.number) % 2**31
        return (
            f'{{"type": "start", "protocol": {PROTOCOL}, "seat": {seat.number}, '
            f'"players": {self.notation.players}, "seed": {seed}, "rules": {self._rules_text}}}'
        )

    def view(self, view: View, history: bytes, moves: Iterable[int]) -> str:
        """Return `view.to_dict()` without the rules, given its game's log and its moves' codes."""
        facts = json.dumps({name: getattr(view, name) for name in _SMALL_FACTS})
        rooms = fields(position_of(view), POSITION)["board"][: len(self.notation.rooms)]
        board = self._board % tuple(map(self._group, rooms.tolist()))
        return (
            f'{facts[:-1]}, "board": {{{board}}}, "history": [{self._history(history)}], '
            f'"moves": [{self.moves(moves)}]}}'
        )

    def end(self, result: GameResult) -> str:
        return json.dumps({"type": "end", "scores": result.scores, "wins": result.wins})


_last: list[Messages] = []


def messages_for(notation: Notation) -> Messages:
    """Return the writer for these rules, which is kept for as long as they are played."""
    if not _last or _last[0].notation is not notation:
        _last[:] = [Messages(notation)]
    return _last[0]
