"""This module loads an entrant and makes its player. A plugin's code first runs here.

A plugin's file is imported as Python would import it: with its neighbours, and under its own name
unless that is taken.
"""

import inspect
import os
import re
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module, invalidate_caches
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import decode_source, module_from_spec, spec_from_file_location
from itertools import islice
from pathlib import Path, PurePosixPath
from types import ModuleType
from typing import Any

from takamatsu.engine.jit.compiler import require_compiler
from takamatsu.errors import InputError, one_line, quoted, suggest
from takamatsu.plugins.entrants import (
    INSTANCE_FILE,
    NO_STRATEGY,
    Entrant,
    NoStrategy,
    added_to_path,
    built_in,
)
from takamatsu.plugins.failures import LoadError, failure_from, without_paths
from takamatsu.plugins.objects import attribute, restore, unpickle
from takamatsu.plugins.program import ProgramPlayer
from takamatsu.plugins.sources import has_relative_import, is_users
from takamatsu.strategies.base import BASES, CompiledStrategy, Program, RatingStrategy, Strategy
from takamatsu.strategies.builtin import Learned
from takamatsu.strategies.factory import StrategyFactory
from takamatsu.strategies.player import (
    CompiledPlayer,
    NetPlayer,
    Player,
    PythonPlayer,
    RatingPlayer,
)

_imported: dict[str, ModuleType] = {}
"""The modules that `import_anew` has added to this process."""
_claimed: dict[str, Path] = {}
"""For each name that one of those plugins may import, the file or folder that it means."""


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
    """Import an entrant's strategy and return a `Player` for it, or raise an InputError.

    `is_alone` says that no other entrant runs in this process.
    """
    require_compiler()
    with loading(entrant):
        factory = factory_of(entrant, is_alone)
        kind = next(kind for base, kind in _KINDS.items() if issubclass(factory.cls, base))
        return kind(factory)


def factory_of(entrant: Entrant, is_alone: bool = False) -> StrategyFactory:
    return StrategyFactory(entrant, *_find(entrant, is_alone))


def built_in_factory(name: str) -> StrategyFactory:
    return factory_of(built_in(name))


def _find(entrant: Entrant, is_alone: bool) -> tuple[str, Any]:
    """Import the entrant's strategy, and return (class name, the class or a stored instance).

    `is_alone` says that no other strategy runs in this process.
    """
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


def import_plugin(entrant: Entrant) -> ModuleType:
    """Import an entrant's file, and return its module."""
    _check_encoding(entrant)
    folder = entrant.folder_in_use
    main = PurePosixPath(entrant.main_file)
    if not _is_package(entrant):
        _add_to_path(folder)
        return _import_file(_free_name(main.stem), folder / main)
    _add_to_path(folder.parent)
    _add_to_path((folder / main).parent)
    package = _import_package(_free_name(folder.name), folder)
    if main.name != "__init__.py":
        parent = import_module(".".join([package.__name__, *main.parent.parts]))
        name = f"{parent.__name__}.{main.stem.replace('.', '_')}"
        return sys.modules.get(name) or _import_file(name, folder / main)
    return import_module(".".join([package.__name__, *main.parent.parts]))


def _is_package(entrant: Entrant) -> bool:
    has_init = (entrant.folder_in_use / "__init__.py").is_file()
    return has_init or has_relative_import(entrant.sources[entrant.main_file])


def _check_encoding(entrant: Entrant) -> None:
    for name, source in entrant.sources.items():
        try:
            is_text = "\0" not in decode_source(source)
        except (SyntaxError, UnicodeError):
            is_text = False
        if not is_text:
            raise InputError(f"{name}: is not UTF-8, which Python needs. Save it as UTF-8.")


def _add_to_path(folder: Path) -> None:
    """Put a folder on `sys.path` just after the standard library, so it can hide none of that."""
    standard = (sysconfig.get_path("stdlib"), sysconfig.get_config_var("DESTSHARED"))
    if str(folder) in sys.path:
        sys.path.remove(str(folder))
    else:
        added_to_path.add(str(folder))
    after = [number for number, entry in enumerate(sys.path) if entry in standard]
    sys.path.insert(max(after, default=-1) + 1, str(folder))


def _free_name(name: str) -> str:
    """Return `name` as a module name that is not in use, adding underscores if need be."""
    name = name.replace(".", "_") or "plugin"
    while name in sys.modules or name in sys.stdlib_module_names:
        name += "_"
    return name


def _import_file(name: str, path: Path) -> ModuleType:
    loader = SourceFileLoader(name, str(path))  # whatever the file's suffix is
    return _run(spec_from_file_location(name, path, loader=loader))


def _import_package(name: str, folder: Path) -> ModuleType:
    if (folder / "__init__.py").is_file():
        return _import_file(name, folder / "__init__.py")
    spec = ModuleSpec(name, None, is_package=True)
    spec.submodule_search_locations = [str(folder)]
    return _run(spec)


def _run(spec: ModuleSpec | None) -> ModuleType:
    assert spec
    module = sys.modules[spec.name] = module_from_spec(spec)
    assert spec.loader
    spec.loader.exec_module(module)
    return module


def modules_since(count: int) -> list[str]:
    """Return the names of the modules that came after the first `count`, the latest first.

    It looks at no others, since a forked process must copy each page whose objects it touches.
    """
    return list(islice(reversed(sys.modules), max(0, len(sys.modules) - count)))


def import_anew(entrant: Entrant) -> ModuleType:
    """Import a plugin afresh, after removing the modules that an earlier import of it left."""
    for name, module in _imported.items():
        if sys.modules.get(name) is module and _belongs_to(name, entrant):
            del sys.modules[name]
    invalidate_caches()
    _claimed.update(_neighbours(entrant))
    count = len(sys.modules)
    try:
        with _without_bytecode():
            return import_plugin(entrant)
    finally:
        for name in modules_since(count):
            if is_users(sys.modules[name]) or _belongs_to(name, entrant):
                _imported[name] = sys.modules[name]


def _belongs_to(module: str, entrant: Entrant) -> bool:
    top = module.partition(".")[0].rstrip("_")
    main = PurePosixPath(entrant.main_file).stem
    return top in {*_neighbours(entrant), main, entrant.folder_in_use.name}


def _neighbours(entrant: Entrant) -> dict[str, Path]:
    """Return {name: path without ".py"} for the modules that a plugin imports from its folder."""
    files = (name for name in entrant.sources if name != entrant.main_file)
    tops = {re.split(r"/|\.py$", name)[0] for name in files}
    return {top: entrant.folder_in_use / top for top in tops}


def clashes_here(entrant: Entrant) -> bool:
    """Return whether importing this plugin here would clash with a module from another folder.

    That happens if two plugins each import their own `helpers.py`, for example.
    """
    for name, path in _neighbours(entrant).items():
        module = sys.modules.get(name)
        if _claimed.get(name, path) != path:
            return True
        if module and is_users(module) and not str(module.__file__).startswith(os.fspath(path)):
            return True
    return False


@contextmanager
def _without_bytecode() -> Iterator[None]:
    """Keep Python from writing `.pyc` files within the block.

    A cached plugin would hide a second edit that is made within the same second.
    """
    before = sys.dont_write_bytecode
    sys.dont_write_bytecode = True
    try:
        yield
    finally:
        sys.dont_write_bytecode = before
