"""From an entrant to its player."""

from takamatsu.engine.jit.compiler import require_compiler
from takamatsu.plugins.entrants import Entrant
from takamatsu.plugins.loader import blueprint_of, loading
from takamatsu.plugins.program import ProgramPlayer
from takamatsu.strategies.base import CompiledStrategy, Program, RatingStrategy, Strategy
from takamatsu.strategies.builtin import Learned
from takamatsu.strategies.player import (
    CompiledPlayer,
    NetPlayer,
    Player,
    PythonPlayer,
    RatingPlayer,
)

_KINDS: dict[type, type[Player]] = {
    Program: ProgramPlayer,
    Learned: NetPlayer,
    Strategy: PythonPlayer,
    RatingStrategy: RatingPlayer,
    CompiledStrategy: CompiledPlayer,
}


def load_player(entrant: Entrant, is_alone: bool = False) -> Player:
    """Run an entrant's code, and make its player. Whatever goes wrong is an InputError.

    `is_alone` says that this process is the entrant's own.
    """
    require_compiler()
    with loading(entrant):
        blueprint = blueprint_of(entrant, is_alone)
        kind = next(kind for base, kind in _KINDS.items() if issubclass(blueprint.cls, base))
        return kind(blueprint)
