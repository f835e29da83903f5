"""From an entrant to its player, and `takamatsu.strategy`."""

from takamatsu.engine.jit.compiler import require_compiler
from takamatsu.errors import InputError
from takamatsu.game.game import View
from takamatsu.game.move import Move
from takamatsu.plugins.entrants import Entrant
from takamatsu.plugins.loader import blueprint_of, loading
from takamatsu.plugins.lookup import StrategySource, resolve_one
from takamatsu.plugins.program import ProgramPlayer
from takamatsu.strategies.base import CompiledStrategy, Program, RatingStrategy, Strategy
from takamatsu.strategies.builtin._learned import Learned
from takamatsu.strategies.player import Player
from takamatsu.strategies.players import CompiledPlayer, NetPlayer, PythonPlayer, RatingPlayer

_KINDS: dict[type, type[Player]] = {
    Program: ProgramPlayer,
    Learned: NetPlayer,
    Strategy: PythonPlayer,
    RatingStrategy: RatingPlayer,
    CompiledStrategy: CompiledPlayer,
}


def load_player(entrant: Entrant) -> Player:
    """Run an entrant's code, and make its player. Whatever goes wrong is an InputError."""
    require_compiler()
    with loading(entrant):
        blueprint = blueprint_of(entrant)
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
    player = load_player(entrant)
    plain = player.as_strategy()
    return _Adapter(player) if plain is None else plain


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
