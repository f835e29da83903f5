"""`Player`: the one way to get moves from a strategy, with a subclass for each kind.

A new kind of strategy is a subclass of `Player` and a line in `_KINDS`. It needs only `choose`.
The arena, `play` and `takamatsu.strategy` then take it as they take the others.
"""

from abc import ABC, abstractmethod
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from takamatsu import kernel
from takamatsu.engine.entries import ask
from takamatsu.engine.jit.compiler import compile_pick, require_compiler
from takamatsu.engine.layout import POSITION, WORKSPACE, Array, fields, scratch
from takamatsu.engine.loop import SLOT
from takamatsu.engine.moves import IllegalMove
from takamatsu.engine.ratings import reply_with_best
from takamatsu.errors import InputError
from takamatsu.game.batch import Batch, LegalMoves, Slot, Wiring
from takamatsu.game.game import View
from takamatsu.game.move import Move
from takamatsu.game.notation import Notation, stream_from
from takamatsu.game.seat import GameResult, Seat
from takamatsu.strategies.base import CompiledStrategy, RatingStrategy, Strategy, no_values
from takamatsu.strategies.builtin._learned import Learned
from takamatsu.strategies.entrants import NET_FILE, Entrant
from takamatsu.strategies.features import Features
from takamatsu.strategies.loader import Blueprint, loading
from takamatsu.strategies.lookup import StrategySource, resolve_one


class Player(ABC):
    """A strategy that is ready to play. One player may hold several seats, in several games."""

    kind: ClassVar[str]  # as manifests and `check` name it
    needs_one_game: ClassVar[bool] = False  # whether its games must not overlap
    likes_many_games: ClassVar[bool] = False  # whether it is quicker with `reply_to_many`

    def __init__(self, blueprint: Blueprint) -> None:
        self.blueprint, self.instance, self.world = blueprint, blueprint.new(), blueprint.world

    def begin_game(self, seat: Seat) -> None:  # noqa: B027
        """Take a seat. This comes just before that seat's first move."""

    @abstractmethod
    def choose(self, view: View) -> Move:
        """Return one of `view.moves`."""

    def move_values(self, view: View) -> dict[Move, float]:
        """Return a number for each legal move, the higher the better."""
        raise no_values(self.blueprint.entrant.label)

    def end_game(self, seat: Seat, result: GameResult) -> None:  # noqa: B027
        """Hear how a game ended. The arena says so only if `wiring` asks for it."""

    def close(self) -> None:  # noqa: B027
        """Let go of whatever the player holds outside this process."""

    def wiring(self, notation: Notation) -> Wiring:
        """Say how the compiled loop reaches this player, in games of these rules."""
        return Wiring()

    def reply(self, slot: Slot, seat: Seat, move: int) -> None:
        """Make move number `move` in a game of a batch."""
        slot.step(self.choose(slot.view(seat, move)))

    def reply_to_many(self, batch: Batch, slots: Array) -> int:
        """Move in these games or the first few, and return in how many; see `likes_many_games`."""
        raise NotImplementedError

    def as_strategy(self) -> Strategy:
        """Return what `takamatsu.strategy` gives for this player."""
        return _Adapter(self)

    def described(self) -> Entrant:
        """Return the entrant with its kind and all its parameters, as a manifest holds it."""
        return replace(self.blueprint.described(), kind=self.kind)


class PythonPlayer(Player):
    """A plain `Strategy`, of which each seat of each game gets a new instance."""

    kind = "python"
    needs_one_game = True  # It may use the global `random`, which is seeded for each game.

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        self._seated: dict[int, Strategy] = {}

    def begin_game(self, seat: Seat) -> None:
        self.world.enter()
        self._seated[seat.number] = self.blueprint.new()

    def choose(self, view: View) -> Move:
        self.world.enter()
        return self._seated[view._seat.number].choose(view)

    def move_values(self, view: View) -> dict[Move, float]:
        return self._seated[view._seat.number].move_values(view)

    def as_strategy(self) -> Strategy:
        return self.instance


class RatingPlayer(Player):
    """A `RatingStrategy`, which is asked about many games at once wherever that is possible."""

    kind = "rating"
    likes_many_games = True

    def choose(self, view: View) -> Move:
        rated, slots = self.move_values(view), np.zeros(1, SLOT)
        slots["streams"]["state"] = view.rng.getrandbits(64)
        moves, ratings = np.array([move._code for move in rated]), np.array([*rated.values()])
        reply_with_best.call(slots, np.array([0]), np.array([len(moves)]), moves, ratings)
        return view._seat.notation.legal_move(view._position, int(slots["reply"][0]))

    def move_values(self, view: View) -> dict[Move, float]:
        notation, position = view._seat.notation, np.frombuffer(view._position, POSITION).copy()
        moves = notation.moves(view._position)
        codes = np.array([move._code for move in moves])
        legal = LegalMoves(np.array([0]), position, np.array([len(moves)]), codes)
        return dict(zip(moves, self._rate(notation, legal).tolist()))

    def reply(self, slot: Slot, seat: Seat, move: int) -> None:
        self.reply_to_many(slot.batch, slot.places)

    def reply_to_many(self, batch: Batch, slots: Array) -> int:
        legal = batch.legal_moves(slots)
        batch.step_with_best(legal, self._rate(batch.notation, legal))
        return len(legal.slots)

    def _rate(self, notation: Notation, legal: LegalMoves) -> Array:
        self.world.enter()
        returned, rows = self.instance.rate(Features(notation, legal)), len(legal.moves)
        ratings = np.asarray(returned)
        if ratings.shape != (rows,) or ratings.dtype.kind not in "biuf":
            found = f"{ratings.dtype} of shape {ratings.shape}" if ratings.ndim else repr(returned)
            raise IllegalMove(
                f"rate returned {found:.80}. Return one number for each of the {rows} rows."
            )
        if np.isnan(ratings).any():
            raise IllegalMove("rate returned NaN. Look for a division by zero.")
        return np.ascontiguousarray(ratings, dtype=float)


class CompiledPlayer(Player):
    """A `CompiledStrategy`, which the game loop calls by its address, without Python."""

    kind = "compiled"

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        if not blueprint.built_in:  # so that a mistake in it is a failure to load
            _ = self._pick

    def choose(self, view: View) -> Move:
        notation, stream = view._seat.notation, stream_from(view.rng.getrandbits(64))
        pick, parameters, *_ = self.wiring(notation)
        code = ask.call(pick, parameters, bytearray(view._position), stream, scratch.workspace)
        return notation.legal_move(view._position, code)

    def wiring(self, notation: Notation) -> Wiring:
        if "chances" in vars(kernel):  # Some plugin has asked for it, and so needs the net.
            notation.packed["net"] = notation.net.address
        return Wiring(self._pick, self._parameters.ctypes.data, self.blueprint.built_in)

    @cached_property
    def _pick(self) -> int:
        method = type(self.instance).pick
        return compile_pick(method, self._parameters.dtype, self.blueprint.built_in).address

    @cached_property
    def _parameters(self) -> Array:
        """The record that `pick` sees as `self`: the attributes that are made of numbers."""
        found: dict[str, Any] = {"_": np.zeros((), "i8")}  # A record cannot be empty.
        for name in dir(self.instance):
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
        from takamatsu.net.files import check_fit
        from takamatsu.net.loaded import LoadedNet

        if notation is not self._loaded_for:
            if self._net:
                check_fit(self._net, self.instance.net, notation.players)
            self._loaded = LoadedNet(self._net, notation.rules) if self._net else notation.net
            self._parameters["address"], self._loaded_for = self._loaded.address, notation
        return super().wiring(notation)

    def move_values(self, view: View) -> dict[Move, float]:
        noise, self._parameters["noise"] = self.instance.noise, 0
        try:
            self.choose(view)
        finally:
            self._parameters["noise"] = noise
        values = fields(scratch.workspace, WORKSPACE)["values"][: len(view.moves)].tolist()
        return dict(zip(view._seat.notation.moves(view._position), values))


_KINDS: dict[type, type[Player]] = {
    Learned: NetPlayer,
    Strategy: PythonPlayer,
    RatingStrategy: RatingPlayer,
    CompiledStrategy: CompiledPlayer,
}


def load_player(entrant: Entrant) -> Player:
    """Run an entrant's code, and make its player. Whatever goes wrong is an InputError."""
    require_compiler()
    with loading(entrant) as world:
        blueprint = Blueprint(entrant, world)
        kind = next(kind for base, kind in _KINDS.items() if issubclass(blueprint.cls, base))
        return kind(blueprint)


def strategy(source: StrategySource) -> Strategy:
    """Load a strategy of any kind in this process, to ask it for single moves.

    Args:
        source: A STRATEGY text or path, a strategy class, or an instance of one.

    Returns:
        An object with `choose(view)` and `move_values(view)`. Its chance comes from `view.rng`.

    >>> view = takamatsu.Game().view()
    >>> takamatsu.strategy("greedy").choose(view) in view.moves
    True
    """
    return _as_strategy(resolve_one(source))


def _as_strategy(entrant: Entrant) -> Strategy:
    return load_player(entrant).as_strategy()


class _Adapter(Strategy):
    """A player of another kind as a plain `Strategy`, so that plugins can build on it."""

    def __init__(self, player: Player) -> None:
        self._player = player

    def __deepcopy__(self, memo: object) -> "_Adapter":
        return self

    def __reduce__(self) -> tuple[object, ...]:
        return _as_strategy, (self._player.blueprint.entrant,)

    def choose(self, view: View) -> Move:
        if not view.moves:
            raise InputError("There is no move to choose: it is not this seat's turn.")
        return self._player.choose(view)

    def move_values(self, view: View) -> dict[Move, float]:
        return self._player.move_values(view) if view.moves else {}
