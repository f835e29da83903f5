"""Loading an entrant: this is where a plugin's code first runs."""

import ast
import copy
import dataclasses
import functools
import importlib
import inspect
import json
import os
import pickle
import sys
import traceback
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import numba

from takamatsu.errors import InputError, one_line, quoted, suggest
from takamatsu.plugins.data import as_patterns
from takamatsu.plugins.entrants import INSTANCE_FILE, Entrant, built_in
from takamatsu.plugins.field import NO_STRATEGY, NoStrategy
from takamatsu.plugins.modules import plugin_of
from takamatsu.plugins.objects import attribute, restore
from takamatsu.plugins.world import World, current_world
from takamatsu.schema import plain
from takamatsu.strategies.base import BASES, Program

_MACHINERY = (
    str(Path(__file__).parent.parent) + os.sep,
    *(package.__path__[0] + os.sep for package in (numba, importlib)),
    functools.__file__,
    "<frozen",
)
_BY_NAME = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)


@contextmanager
def loading(entrant: Entrant) -> Iterator[World]:
    """Enter an entrant's world, and turn whatever keeps it from loading into an InputError."""
    outer, label = current_world(), one_line(entrant.label)
    world = plugin_of(entrant).world if entrant.origin == "file" else World(entrant.label)
    world.enter()
    if entrant.watch_files and entrant.origin == "file":
        world.watch_files(entrant)
    before = sys.path.copy()
    try:
        yield world
    except InputError as error:
        raise type(error)(f"{label}: {error}") from None
    except (Exception, SystemExit) as error:
        hint = "\nOnly its data_files are copied for it." * bool(
            entrant.data and isinstance(error, FileNotFoundError)
        )
        raise InputError(f"{label} does not load:\n{own_traceback(error)}{hint}") from None
    finally:
        world.enter()
        world.claim_path(before)
        if outer and World.shared_path is not None:  # A plugin may be loading another.
            outer.enter()


def built_in_blueprint(name: str) -> "Blueprint":
    return Blueprint(built_in(name), World(name))


class Blueprint:
    """An entrant's class with its arguments, or the instance that is copied for it."""

    def __init__(self, entrant: Entrant, world: World) -> None:
        self.entrant, self.world, self.arguments = entrant, world, entrant.argument_values()
        self.class_name, self.model = _find(entrant)
        self.cls = self.model if isinstance(self.model, type) else type(self.model)
        self.built_in = self.cls.__module__.startswith("takamatsu.strategies.builtin.")
        self.parameters = self._parameters()

    def new(self) -> Any:
        """An instance that shares nothing with any other."""
        if self.model is not self.cls:
            return copy.deepcopy(self.model)
        return self.cls(**copy.deepcopy(self.arguments)) if self.arguments else self.cls()

    def described(self) -> Entrant:
        """Return the entrant with the name of its class and all its parameters."""
        entrant, patterns = (
            self.entrant,
            as_patterns(getattr(self.cls, "data_files", ()), "data_files"),
        )
        parameters = {name: _as_json(value) for name, value in self.parameters.items()}
        if self.built_in or self.model is not self.cls:  # Neither has its defaults stored as code.
            entrant = entrant.with_arguments(
                {k: v for k, v in self.parameters.items() if _is_literal(v)}
            )
        return dataclasses.replace(
            entrant, class_name=self.class_name, parameters=parameters, data_patterns=patterns
        )

    def shared_state(self) -> dict[str, int]:
        """Return a checksum of each value on the plugin's classes and in its modules, by name."""
        package = self.cls.__module__.partition(".")[0]
        modules = [m for name, m in list(sys.modules.items()) if name.partition(".")[0] == package]
        spaces = {"": {k: v for module in modules for k, v in vars(module).items()}}
        classes = (c for c in (self.cls, *spaces[""].values()) if isinstance(c, type))
        spaces |= {
            f"{c.__name__}.": dict(vars(c)) for c in classes if c.__module__.startswith(package)
        }
        found = {}
        for prefix, space in spaces.items() if not self.built_in else ():
            for name, value in space.items():
                if not (name.startswith("__") or callable(value)):
                    with suppress(Exception):  # What does not pickle is passed over.
                        found[prefix + name] = zlib.crc32(pickle.dumps(value))
        return found

    def _parameters(self) -> dict[str, Any]:
        if inspect.isabstract(self.cls):
            missing = ", ".join(sorted(vars(self.cls)["__abstractmethods__"]))
            raise InputError(f"{self.cls.__name__} has no method {missing}. Add it.")
        accepted = inspect.signature(self.cls).parameters.values()
        defaults = {p.name: p.default for p in accepted if p.kind in _BY_NAME}
        if self.model is not self.cls:
            return {
                name: getattr(self.model, name) for name in defaults if hasattr(self.model, name)
            }
        if not any(p.kind is p.VAR_KEYWORD for p in accepted):
            for name in self.arguments.keys() - defaults.keys():
                raise InputError(f"{quoted(name)} is not a parameter. {suggest(name, defaults)}")
        for member in dataclasses.fields(self.cls) if dataclasses.is_dataclass(self.cls) else ():
            if member.init and callable(member.default_factory):
                defaults[member.name] = member.default_factory()
        parameters = defaults | self.arguments
        for name, value in parameters.items():
            if value is inspect.Parameter.empty:
                raise InputError(f"{name} has no default. Give it a value, as in ({name}=1).")
        return parameters


def _find(entrant: Entrant) -> tuple[str, Any]:
    """Return the name of the entrant's class in its module, and that class or an instance."""
    if entrant.pickled:
        return entrant.class_name, pickle.loads(entrant.pickled)
    if entrant.origin == "program":
        return "Program", Program
    if entrant.origin == "built-in":
        module = import_module(f"takamatsu.strategies.builtin.{entrant.target}")
    elif entrant.origin == "file":
        module = import_module(plugin_of(entrant, keep=True).main)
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


def _is_literal(value: object) -> bool:
    """Whether the value can be written in a STRATEGY, and comes back the same."""
    try:
        return repr(ast.literal_eval(text := repr(value))) == text and len(text) < 4000
    except (ValueError, SyntaxError, RecursionError, MemoryError):
        return False


def _as_json(value: object) -> Any:
    """Return a parameter for a manifest to show, or None if JSON cannot hold it in little room."""
    try:
        text = json.dumps(plain(value), allow_nan=False)
    except (TypeError, ValueError):
        return None
    return json.loads(text) if len(text) < 10_000 else None


def own_traceback(error: BaseException) -> str:
    """The traceback without the frames of this package, of numba and of the import system."""
    report = traceback.TracebackException.from_exception(error)
    frames = [frame for frame in report.stack if not frame.filename.startswith(_MACHINERY)]
    report.stack = traceback.StackSummary.from_list(frames)
    text = "".join(report.format()).rstrip()[-10_000:]
    if (
        isinstance(error, AttributeError)
        and type(error.obj).__module__.startswith("takamatsu.")
        and "Did you mean" not in text  # Newer Pythons say so themselves.
    ):
        names = (name for name in dir(error.obj) if not name.startswith("_"))
        text += f". {suggest(error.name, names)}"
    return text
