"""`Player`, the one interface for getting moves from a strategy, and its Python subclasses.

A new kind of strategy is a subclass, which needs only `kind` and `choose`, and a line in
`plugins/loader.py`. The arena, `play` and `takamatsu.strategy` then take it as they take the
others.
"""

import time
from abc import ABC, abstractmethod
from collections import deque
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from takamatsu import kernel
from takamatsu.engine.entries import ask, has_nan, reply_with_best
from takamatsu.engine.groups import NO_MOVE
from takamatsu.engine.jit.compiler import Entry, watch_compiler
from takamatsu.engine.jit.picks import compile_pick
from takamatsu.engine.layout import WORKSPACE, Array, fields, scratch
from takamatsu.engine.loop import SLOT
from takamatsu.engine.moves import IllegalMove
from takamatsu.game.batch import Batch, LegalMoves, Slot, Wiring, moves_in
from takamatsu.game.game import View, notation_of, position_of
from takamatsu.game.move import Move
from takamatsu.game.notation import Notation, stream_from
from takamatsu.game.seat import GameResult, Seat
from takamatsu.plugins.attachments import check_cares
from takamatsu.plugins.entrants import NET_FILE, Entrant
from takamatsu.strategies.base import Strategy, no_values
from takamatsu.strategies.factory import StrategyFactory
from takamatsu.strategies.features import Features


class FailureOutput(NamedTuple):
    """What a player printed and was sent before its last failure, for the error report."""

    printed: str = ""  # its last lines
    sent: bytes = b""  # the messages of that game, if it is a program


class Player(ABC):
    """A strategy that is loaded and ready to play. It may hold several seats, in several games."""

    kind: str  # as manifests and `check` name it
    needs_one_game = False  # whether its games must not overlap
    likes_many_games = False  # whether it is quicker with `reply_to_many`
    sees_end = False  # whether the arena is to call `end_game`

    raw_move_values: ClassVar[bool] = False
    """Whether this process plays a run from before 0.3, whose plugins get uncalibrated ratings."""

    def __init__(self, factory: StrategyFactory) -> None:
        self.factory = factory
        self.entrant = factory.entrant
        self.instance = factory.new()

    def begin_game(self, seat: Seat) -> None:  # noqa: B027
        """Prepare to play `seat` in a new game. It is called just before that seat's first move."""

    @abstractmethod
    def choose(self, view: View) -> Move:
        """Return one of `view.moves`."""

    def move_values(self, view: View) -> dict[Move, float]:
        """Return a number for each legal move, the higher the better."""
        raise no_values(self.entrant.label)

    def end_game(self, seat: Seat, result: GameResult) -> None:  # noqa: B027
        """Receive the result of a game. It is called only if `sees_end` is set."""

    def close(self) -> None:  # noqa: B027
        """Release the player's external resources, such as its child processes."""

    def compile_unless_busy(self) -> None:  # noqa: B027
        """Compile this player's strategy ahead of play, unless another process is doing so.

        A player with nothing to compile does nothing.
        """

    def wiring(self, notation: Notation) -> Wiring:
        """Return the `Wiring` by which the game loop gets this player's moves under these rules."""
        return Wiring(sees_end=self.sees_end)

    def reply(self, slot: Slot, seat: Seat, move: int) -> None:
        """Choose a move for `seat` in the game in `slot`, and store it for the game loop to play.

        `move` is the number of moves played so far.
        """
        slot.ask(self.choose, seat, move)

    def reply_to_many(self, batch: Batch, slots: Array) -> int:
        """Choose moves for the games in `slots`, or for the first few, and return for how many.

        Only a player that sets `likes_many_games` needs to define this.
        """
        raise NotImplementedError

    def as_strategy(self) -> Strategy | None:
        """Return the plain `Strategy` that this player wraps, or None if it is another kind."""
        return None

    def seconds_per_move(self) -> float | None:
        """Return the mean time per move if this player has measured it itself, or else None."""
        return None

    def failure_output(self) -> FailureOutput:
        return FailureOutput()

    def described(self) -> Entrant:
        """Return this player's `Entrant`, with its kind and all its parameters filled in.

        That is the description of the strategy which is stored with a run.
        """
        return replace(self.factory.described(), kind=self.kind)


# The players for the three ways to write a strategy in Python, and for the nets


_TIMES_KEPT = 1000  # of a compiled player's latest moves


class PythonPlayer(Player):
    """The player for a plain `Strategy`, with a new instance for each seat of each game."""

    kind = "python"
    needs_one_game = True  # It may use the global `random`, which is seeded for each game.

    def __init__(self, factory: StrategyFactory) -> None:
        super().__init__(factory)
        self._seated: dict[int, Strategy] = {}
        self.sees_end = type(self.instance).on_game_end is not Strategy.on_game_end

    def end_game(self, seat: Seat, result: GameResult) -> None:
        self._seated.pop(seat.number).on_game_end(result)

    def begin_game(self, seat: Seat) -> None:
        self._seated[seat.number] = self.factory.new()

    def choose(self, view: View) -> Move:
        return self._seated[view.seat].choose(view)

    def reply(self, slot: Slot, seat: Seat, move: int) -> None:
        slot.ask(self._seated[seat.number].choose, seat, move)

    def move_values(self, view: View) -> dict[Move, float]:
        return self._seated[view.seat].move_values(view)

    def as_strategy(self) -> Strategy:
        return self.instance


class RatingPlayer(Player):
    """The player for a `RatingStrategy`. It rates the moves of many games at once if it can."""

    kind = "rating"
    likes_many_games = True

    def choose(self, view: View) -> Move:
        rated = self.move_values(view)
        slots = np.zeros(1, SLOT)
        slots["streams"]["state"] = view.rng.getrandbits(64)
        moves = np.array([move.code for move in rated])
        ratings = np.array([*rated.values()])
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
        returned = self.instance.rate(Features(notation, legal))
        rows = len(legal.moves)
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
    """The player for a `CompiledStrategy`, which the game loop calls without Python."""

    kind = "compiled"

    def __init__(self, factory: StrategyFactory) -> None:
        super().__init__(factory)
        self._times = deque[float](maxlen=_TIMES_KEPT)
        self._checked_for: Notation | None = None
        if not factory.built_in:  # so that a mistake in it is a failure to load
            _ = self._pick.address

    def choose(self, view: View) -> Move:
        notation = notation_of(view)
        stream = stream_from(view.rng.getrandbits(64))
        pick, parameters, *_ = self.wiring(notation)
        code = ask.call(pick, parameters, bytearray(position_of(view)), stream, scratch.workspace)
        return notation.legal_move(position_of(view), code)

    def move_values(self, view: View) -> dict[Move, float]:
        if not self.factory.built_in:
            return super().move_values(view)
        self._parameters[["noise", "explains"]] = 0, True
        try:
            self.choose(view)
        finally:
            self._parameters[["noise", "explains"]] = self.instance.noise, False
        values = fields(scratch.workspace, WORKSPACE)["values"][: len(view.moves)].tolist()
        return dict(zip(notation_of(view).moves(position_of(view)), values))

    def reply(self, slot: Slot, seat: Seat, move: int) -> None:
        """Get the next move for `slot` by calling the compiled `pick`, and record how long it took.

        The game loop could call `pick` itself, but does not time it.
        """
        pick, parameters, *_ = self.wiring(slot.notation)
        call = ask.call
        position = slot.position
        stream = slot.streams[seat.number]
        workspace = scratch.workspace
        busy = time.thread_time()
        began = time.perf_counter()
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
        return Wiring(self._pick.address, self._parameters.ctypes.data, self.factory.built_in)

    @cached_property
    def _pick(self) -> Entry:
        method = type(self.instance).pick
        return compile_pick(method, self._parameters.dtype, self.factory.built_in)

    @cached_property
    def _parameters(self) -> Array:
        """Return the strategy's numeric attributes as a NumPy record: compiled code's `self`."""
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
    """The player for a built-in that uses a net. It reloads the net when the rules change."""

    def __init__(self, factory: StrategyFactory) -> None:
        from takamatsu.net.files import parse_net

        super().__init__(factory)
        file = factory.entrant.sources.get(NET_FILE)
        self._net = None if file is None else parse_net(file, self.instance.net)
        self._loaded_for: Notation | None = None

    def wiring(self, notation: Notation) -> Wiring:
        from takamatsu.net.files import check_players_of
        from takamatsu.net.layout import LoadedNet

        if notation is not self._loaded_for:
            if self._net:
                check_players_of(self._net, self.instance.net, notation.players)
            self._loaded = LoadedNet(self._net, notation.rules) if self._net else notation.net
            self._parameters["address"] = self._loaded.address
            self._loaded_for = notation
        return super().wiring(notation)


# The clock for thinking time


class Stopwatch:
    """A clock for timing moves, which is paused while numba compiles or loads a kernel.

    Many kernels are compiled when a move first needs them, and no strategy should be charged for
    that. numba's `TimingListener` adds up the same time, but is too slow to read twice for each
    move of a plain `Strategy`.
    """

    def __init__(self) -> None:
        self._depth = 0
        self._stopped_at = 0.0
        self._lost = 0.0
        watch_compiler(self._stop, self._resume)

    def now(self) -> float:
        return time.perf_counter() - self._lost

    def _stop(self) -> None:
        if self._depth == 0:
            self._stopped_at = time.perf_counter()
        self._depth += 1

    def _resume(self) -> None:
        self._depth -= 1
        if self._depth == 0:
            self._lost += time.perf_counter() - self._stopped_at


clock = Stopwatch().now
