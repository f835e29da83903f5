"""`takamatsu.strategy` asks a strategy of any kind for single moves, without the arena."""

from typing import TYPE_CHECKING

from takamatsu.errors import InputError
from takamatsu.game.game import View, notation_of
from takamatsu.game.move import Move
from takamatsu.game.notation import Notation
from takamatsu.plugins.attachments import awaits_fitted_net, takes_net
from takamatsu.plugins.entrants import NET_FILE, Entrant
from takamatsu.plugins.hosts import load_here_if_possible
from takamatsu.plugins.loader import load_player
from takamatsu.plugins.lookup import StrategySource, resolve_one
from takamatsu.strategies.base import Strategy
from takamatsu.strategies.player import Player

if TYPE_CHECKING:
    from takamatsu.net.calibration import Calibration


def strategy(source: StrategySource) -> Strategy:
    """Load a strategy of any kind, to ask it for single moves.

    A Python strategy runs in this process, unless a module that it imports from its folder has a
    name that is taken here.

    Args:
        source: A strategy as typed in a command, such as "greedy" or "bot.py(depth=2)", or a path,
            a strategy class, or an instance of one.

    Returns:
        An object with `choose(view)` and `move_values(view)`. It draws its random numbers from
        `view.rng`.

    >>> view = takamatsu.Game().view()
    >>> takamatsu.strategy("greedy").choose(view) in view.moves
    True
    """
    return _as_strategy(resolve_one(source))


def _as_strategy(entrant: Entrant) -> Strategy:
    player = load_here_if_possible(entrant)
    plain = player.as_strategy()
    return _Adapter(player) if plain is None else plain


class _Adapter(Strategy):
    """Gives a built-in, compiled or other player the `choose` and `move_values` of a `Strategy`.

    The values of `neural` and `expert` become chances of winning, unless `cares` or
    `Player.raw_move_values` is set.
    """

    def __init__(self, player: Player) -> None:
        self._entrant = player.entrant
        self._player = player
        self._fitted_to: Notation | None = None
        self._calibration: Calibration | None = None

    def __deepcopy__(self, memo: object) -> "_Adapter":
        return self

    def __reduce__(self) -> tuple[object, ...]:
        return _as_strategy, (self._entrant,)

    def choose(self, view: View) -> Move:
        if not view.moves:
            raise InputError("There is no move to choose: it is not this seat's turn.")
        return self._player_for(view).choose(view)

    def move_values(self, view: View) -> dict[Move, float]:
        if not view.moves:
            return {}
        values = self._player_for(view).move_values(view)
        are_chances = takes_net(self._entrant) and not self._entrant.argument_values().get("cares")
        if not are_chances or Player.raw_move_values:
            return values
        from takamatsu.learning.calibrations import as_chances, calibration_for

        if self._calibration is None:
            net = self._player.entrant.sources.get(NET_FILE)
            self._calibration = calibration_for(net, view.rules, view.players)
        return as_chances(values, view, self._calibration)

    def _player_for(self, view: View) -> Player:
        if notation_of(view) is self._fitted_to:
            return self._player
        if awaits_fitted_net(self._entrant):
            from takamatsu.learning.fitting import with_fitted_nets

            (fitted,) = with_fitted_nets([self._entrant], view.rules, view.players)
            self._player = load_player(fitted)
        self._calibration = None
        self._fitted_to = notation_of(view)
        return self._player
