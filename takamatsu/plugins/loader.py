"""Loading an entrant and making its player. This is where a plugin's code first runs."""

import inspect
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from takamatsu.engine.jit.compiler import require_compiler
from takamatsu.errors import InputError, one_line, quoted, suggest
from takamatsu.plugins.entrants import INSTANCE_FILE, Entrant, built_in
from takamatsu.plugins.failures import LoadError, failure_from, without_paths
from takamatsu.plugins.field import NO_STRATEGY, NoStrategy
from takamatsu.plugins.imports import import_anew, import_plugin
from takamatsu.plugins.objects import attribute, restore, unpickle
from takamatsu.plugins.program import ProgramPlayer
from takamatsu.strategies.base import BASES, CompiledStrategy, Program, RatingStrategy, Strategy
from takamatsu.strategies.blueprint import Blueprint
from takamatsu.strategies.builtin import Learned
from takamatsu.strategies.player import (
    CompiledPlayer,
    NetPlayer,
    Player,
    PythonPlayer,
    RatingPlayer,
)


@contextmanager
def loading(entrant: Entrant) -> Iterator[None]:
    """Turn whatever keeps an entrant from loading into an InputError that names it."""
    label = one_line(entrant.label)
    try:
        yield
    except LoadError as error:  # of another strategy, on which this one builds
        raise LoadError(f"{label}: {error}", error.summary) from None
    except InputError as error:
        raise type(error)(f"{label}: {without_paths(str(error), entrant)}") from None
    except (Exception, SystemExit) as error:
        failure = failure_from(error, entrant)
        raise LoadError(f"{label} does not load:\n{failure.detail}", failure.summary) from None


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


def blueprint_of(entrant: Entrant, is_alone: bool = False) -> Blueprint:
    return Blueprint(entrant, *_find(entrant, is_alone))


def built_in_blueprint(name: str) -> Blueprint:
    return blueprint_of(built_in(name))


def _find(entrant: Entrant, is_alone: bool) -> tuple[str, Any]:
    """Return the name of the entrant's class in its module, and that class or an instance."""
    if entrant.pickled:
        return entrant.class_name, unpickle(entrant.pickled, with_variables=is_alone)
    if entrant.origin == "program":
        return "Program", Program
    if entrant.origin == "built-in":
        module = import_module(f"takamatsu.strategies.builtin.{entrant.target}")
    elif entrant.origin == "file":
        module = import_plugin(entrant) if is_alone else import_anew(entrant)
    else:
        try:
            module = import_module(entrant.target)
        except ModuleNotFoundError as error:
            if not f"{entrant.target}.".startswith(f"{error.name}."):
                raise
            raise InputError(
                f"there is no module {error.name}. Install it, or name a file."
            ) from None
    name, cls = _class_in(module, entrant.class_name)
    stored = entrant.sources.get(INSTANCE_FILE)
    return name, restore(stored, cls) if stored else cls


def _is_strategy(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, BASES)


def _class_in(module: ModuleType, name: str) -> tuple[str, type]:
    bound = {cls: name for name, cls in reversed(vars(module).items()) if _is_strategy(cls)}
    own = [cls for cls in reversed(bound) if cls.__module__ == module.__name__]
    # A decorator or a factory from elsewhere makes a class that its own module has no name for.
    made = [
        c
        for c in reversed(bound)
        if id(c) not in map(id, vars(sys.modules.get(c.__module__, object)).values())
    ]
    concrete = [cls for cls in own if not inspect.isabstract(cls)]
    concrete = concrete or [cls for cls in made if not inspect.isabstract(cls)]
    names = [bound[cls] for cls in concrete]
    if name:
        if not _is_strategy(named := attribute(vars(module), name)):
            raise InputError(
                f"{quoted(name)} is not a strategy class there. {suggest(name, names)}"
            )
        return name, named
    if len(concrete) > 1:
        example = f"{Path(module.__file__ or '').name}:{names[0]}"
        raise InputError(f"it defines {' and '.join(names)}. Name one, as in {example}.")
    # A class that declares nothing abstract was meant to play, and lacks its method by mistake.
    unfinished = [
        c for c in own if not {*c.__abstractmethods__} & {*vars(c)} and not c.__subclasses__()
    ]
    if not concrete and not unfinished:
        raise NoStrategy(NO_STRATEGY)
    return bound[cls := (concrete or unfinished)[0]], cls
