"""The players for the three ways to write a strategy in Python, and for the nets."""

import time
from collections import deque
from functools import cached_property
from typing import Any

import numpy as np

from takamatsu import kernel
from takamatsu.engine.entries import ask
from takamatsu.engine.groups import NO_MOVE
from takamatsu.engine.jit.compiler import Entry
from takamatsu.engine.jit.picks import compile_pick
from takamatsu.engine.layout import WORKSPACE, Array, fields, scratch
from takamatsu.engine.loop import SLOT
from takamatsu.engine.moves import IllegalMove
from takamatsu.engine.ratings import has_nan, reply_with_best
from takamatsu.game.batch import Batch, LegalMoves, Slot, Wiring, moves_in
from takamatsu.game.game import View, notation_of, position_of
from takamatsu.game.move import Move
from takamatsu.game.notation import Notation, stream_from
from takamatsu.game.seat import GameResult, Seat
from takamatsu.plugins.attachments import check_cares
from takamatsu.plugins.entrants import NET_FILE
from takamatsu.strategies.base import Strategy
from takamatsu.strategies.blueprint import Blueprint
from takamatsu.strategies.features import Features
from takamatsu.strategies.player import Player

_TIMES_KEPT = 1000  # of a compiled player's latest moves


class PythonPlayer(Player):
    """A plain `Strategy`, of which each seat of each game gets a new instance."""

    kind = "python"
    needs_one_game = True  # It may use the global `random`, which is seeded for each game.

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        self._seated: dict[int, Strategy] = {}
        self.sees_end = type(self.instance).on_game_end is not Strategy.on_game_end

    def end_game(self, seat: Seat, result: GameResult) -> None:
        self._seated.pop(seat.number).on_game_end(result)

    def begin_game(self, seat: Seat) -> None:
        self._seated[seat.number] = self.blueprint.new()

    def choose(self, view: View) -> Move:
        return self._seated[view.seat].choose(view)

    def reply(self, slot: Slot, seat: Seat, move: int) -> None:
        slot.ask(self._seated[seat.number].choose, seat, move)

    def move_values(self, view: View) -> dict[Move, float]:
        return self._seated[view.seat].move_values(view)

    def as_strategy(self) -> Strategy:
        return self.instance


class RatingPlayer(Player):
    """A `RatingStrategy`, which is asked about many games at once wherever that is possible."""

    kind = "rating"
    likes_many_games = True

    def choose(self, view: View) -> Move:
        rated, slots = self.move_values(view), np.zeros(1, SLOT)
        slots["streams"]["state"] = view.rng.getrandbits(64)
        moves, ratings = np.array([move.code for move in rated]), np.array([*rated.values()])
        reply_with_best.call(slots, np.array([0]), np.array([len(moves)]), moves, ratings)
        return notation_of(view).legal_move(position_of(view), int(slots["reply"][0]))

    def move_values(self, view: View) -> dict[Move, float]:
        notation = notation_of(view)
        ratings = self._rate(notation, moves_in(notation, position_of(view), np.array([0])))
        return dict(zip(notation.moves(position_of(view)), ratings.tolist()))

    def reply(self, slot: Slot, seat: Seat, move: int) -> None:
        legal = slot.legal_moves()
        slot.batch.step_with_best(legal, self._rate(slot.notation, legal))

    def reply_to_many(self, batch: Batch, slots: Array) -> int:
        legal = batch.legal_moves(slots)
        batch.step_with_best(legal, self._rate(batch.notation, legal))
        return len(legal.slots)

    def _rate(self, notation: Notation, legal: LegalMoves) -> Array:
        returned, rows = self.instance.rate(Features(notation, legal)), len(legal.moves)
        ratings = np.asarray(returned)
        if ratings.shape != (rows,) or ratings.dtype.kind not in "biuf":
            found = f"{ratings.dtype} of shape {ratings.shape}" if ratings.ndim else repr(returned)
            raise IllegalMove(
                f"rate returned {found:.80}. Return one number for each of the {rows} rows."
            )
        ratings = np.ascontiguousarray(ratings, dtype=float)
        if has_nan.call(ratings):
            raise IllegalMove("rate returned NaN. Look for a division by zero.")
        return ratings


class CompiledPlayer(Player):
    """A `CompiledStrategy`, which the game loop calls by its address, without Python."""

    kind = "compiled"

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        self._times = deque[float](maxlen=_TIMES_KEPT)
        self._checked_for: Notation | None = None
        if not blueprint.built_in:  # so that a mistake in it is a failure to load
            _ = self._pick.address

    def choose(self, view: View) -> Move:
        notation, stream = notation_of(view), stream_from(view.rng.getrandbits(64))
        pick, parameters, *_ = self.wiring(notation)
        code = ask.call(pick, parameters, bytearray(position_of(view)), stream, scratch.workspace)
        return notation.legal_move(position_of(view), code)

    def move_values(self, view: View) -> dict[Move, float]:
        if not self.blueprint.built_in:
            return super().move_values(view)
        self._parameters[["noise", "explains"]] = 0, True
        try:
            self.choose(view)
        finally:
            self._parameters[["noise", "explains"]] = self.instance.noise, False
        values = fields(scratch.workspace, WORKSPACE)["values"][: len(view.moves)].tolist()
        return dict(zip(notation_of(view).moves(position_of(view)), values))

    def reply(self, slot: Slot, seat: Seat, move: int) -> None:
        """Make a move and time it, which the game loop does not stop to do."""
        pick, parameters, *_ = self.wiring(slot.notation)
        call, position, stream = ask.call, slot.position, slot.streams[seat.number]
        workspace, busy, began = scratch.workspace, time.thread_time(), time.perf_counter()
        code = call(pick, parameters, position, stream, workspace)
        seconds = time.perf_counter() - began
        # The processor's clock is coarser, but leaves out the turns of other processes.
        self._times.append(seconds if seconds < 1e-4 else time.thread_time() - busy)
        slot.record["reply"] = code
        if code == NO_MOVE:  # The loop would take that for no answer yet.
            raise IllegalMove(slot.notation.explain(position, code))

    def seconds_per_move(self) -> float | None:
        warm = list(self._times)[1:] or self._times
        return sum(warm) / len(warm) if warm else None

    def compile_unless_busy(self) -> None:
        self._pick.compile_unless_busy()

    def wiring(self, notation: Notation) -> Wiring:
        if notation is not self._checked_for:
            check_cares(self.entrant, notation.players)
            self._checked_for = notation
        if "chances" in vars(kernel):  # Some plugin has asked for it, and so needs the net.
            notation.packed["net"] = notation.net.address
        return Wiring(self._pick.address, self._parameters.ctypes.data, self.blueprint.built_in)

    @cached_property
    def _pick(self) -> Entry:
        method = type(self.instance).pick
        return compile_pick(method, self._parameters.dtype, self.blueprint.built_in)

    @cached_property
    def _parameters(self) -> Array:
        """The record that `pick` sees as `self`: the attributes that are made of numbers."""
        found: dict[str, Any] = {"_": np.zeros((), "i8")}  # A record cannot be empty.
        hidden = getattr(self.instance, "hidden_from_pick", ())
        for name in (name for name in dir(self.instance) if name not in hidden):
            value = None if name.startswith("__") else getattr(self.instance, name, None)
            if isinstance(value, int | float | list | tuple | np.generic | np.ndarray):
                # An int given for a float must not change the types, nor cost a compilation.
                wants_float = isinstance(getattr(type(self.instance), name, None), float)
                array = np.asarray(value, dtype=float if wants_float else None)
                if array.dtype.kind in "biuf" and array.size:
                    found[name] = array
        layout = np.dtype([(name, a.dtype, a.shape) for name, a in found.items()], align=True)
        return np.array([tuple(found.values())], layout)


class NetPlayer(CompiledPlayer):
    """A built-in that plays by a net, which is loaded anew for each ruleset."""

    def __init__(self, blueprint: Blueprint) -> None:
        from takamatsu.net.files import parse_net

        super().__init__(blueprint)
        file = blueprint.entrant.sources.get(NET_FILE)
        self._net = None if file is None else parse_net(file, self.instance.net)
        self._loaded_for: Notation | None = None

    def wiring(self, notation: Notation) -> Wiring:
        from takamatsu.net.files import check_players_of
        from takamatsu.net.loaded import LoadedNet

        if notation is not self._loaded_for:
            if self._net:
                check_players_of(self._net, self.instance.net, notation.players)
            self._loaded = LoadedNet(self._net, notation.rules) if self._net else notation.net
            self._parameters["address"], self._loaded_for = self._loaded.address, notation
        return super().wiring(notation)
