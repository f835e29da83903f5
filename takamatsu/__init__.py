"""A tournament simulator and strategy analysis toolkit for the board game Takamatsu.

The public interface is the names below, `takamatsu.kernel` and `takamatsu.charts`. Each is
imported when first used, so that `takamatsu-sim --help` never waits for numba or pandas.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from takamatsu.errors import InputError, RunError
from takamatsu.version import VERSION

if TYPE_CHECKING:
    from takamatsu.game.game import Game
    from takamatsu.game.move import Move
    from takamatsu.game.view import View
    from takamatsu.run.playing import tournament
    from takamatsu.run.results import Run, load
    from takamatsu.strategies.asking import strategy
    from takamatsu.strategies.base import CompiledStrategy, RatingStrategy, Strategy
    from takamatsu.study.balance.running import balance
    from takamatsu.study.compare import compare

__version__ = VERSION
__all__ = [
    "CompiledStrategy",
    "Game",
    "InputError",
    "Move",
    "RatingStrategy",
    "Run",
    "RunError",
    "Strategy",
    "View",
    "balance",
    "compare",
    "load",
    "strategy",
    "tournament",
]

_MODULES = {
    "game.game": ["Game"],
    "game.move": ["Move"],
    "game.view": ["View"],
    "run.playing": ["tournament"],
    "run.results": ["Run", "load"],
    "strategies.asking": ["strategy"],
    "strategies.base": ["CompiledStrategy", "RatingStrategy", "Strategy"],
    "study.balance.running": ["balance"],
    "study.compare": ["compare"],
}

if not TYPE_CHECKING:  # Otherwise type checkers would accept any misspelt name.

    def __getattr__(name: str) -> Any:
        if name in ("charts", "kernel"):
            return import_module(f"takamatsu.{name}")
        for module, names in _MODULES.items():
            if name in names:
                globals()[name] = getattr(import_module(f"takamatsu.{module}"), name)
                return globals()[name]
        raise AttributeError(f"module 'takamatsu' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "charts", "kernel"]
