"""This module sends and stores the strategies that come from Python as a class or an instance."""

import io
import linecache
import pickle
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from takamatsu.errors import InputError
from takamatsu.plugins.entrants import INSTANCE_FILE, Entrant
from takamatsu.plugins.sources import home_of, is_users
from takamatsu.strategies.base import BASES

Variables = dict[tuple[str, str], bytes]
"""Pickled values, by their module and their dotted name in it."""

_MOVED_MODULES = {"takamatsu.arena.single_moves": "takamatsu.single_moves"}
"""Modules that the stored instances of version 0.2 may name, and where they now are."""


class _Sender(cloudpickle.Pickler):  # type: ignore[misc]
    """A pickler that also stores functions' source text, so that a traceback can show the line.

    It adds to `modules` the name of each module that the pickle refers to.
    """

    def __init__(self, file: io.BytesIO, modules: list[str]) -> None:
        super().__init__(file)
        self._modules = modules
        self._texts: dict[str, list[str]] = {}

    def reducer_override(self, thing: Any) -> Any:
        if (home := home_of(thing)) and home not in self._modules:
            self._modules.append(home)
        if not isinstance(thing, CodeType):
            return super().reducer_override(thing)
        name = thing.co_filename
        lines = self._texts.setdefault(name, linecache.getlines(name))
        return _code_with_text, (*self.dispatch_table[CodeType](thing), name, lines)


def _pickled(thing: object, modules: list[str]) -> bytes:
    file = io.BytesIO()
    _Sender(file, modules).dump(thing)
    return file.getvalue()


def _variables_of(modules: list[str]) -> Variables:
    """Return the pickled variables of the user's own `modules`, and of those that they use.

    A host imports the modules anew, so it would miss whatever the caller has set in them.
    `__main__` and values that do not pickle are left out.
    """
    variables = {}
    for module in modules:  # which grows meanwhile
        if module != "__main__" and is_users(sys.modules.get(module)):
            for name, value in _settings(module):
                with suppress(Exception):  # Such a value stays as the import makes it.
                    variables[module, name] = _pickled(value, modules)
    return variables


def _settings(module: str) -> Iterator[tuple[str, object]]:
    """Yield (name, value) for a module's globals and for the attributes of its classes.

    Dunder names, open files, and descriptors such as properties are skipped.
    """
    named = dict(vars(sys.modules[module]))
    for name, cls in list(named.items()):
        if isinstance(cls, type) and cls.__module__ == module:
            named |= {f"{name}.{member}": value for member, value in vars(cls).items()}
    for name, value in named.items():
        is_wrapper = hasattr(type(value), "__get__") and not isinstance(value, FunctionType)
        is_pythons = name.rpartition(".")[2].startswith("__")
        if not (is_wrapper or is_pythons or isinstance(value, io.IOBase)):
            yield name, value


def unpickle(pickled: bytes, with_variables: bool) -> object:
    """Unpickle a strategy that `from_object` packed.

    If `with_variables`, first set its modules' variables to the values that the sender had.
    """
    strategy, variables = pickle.loads(pickled)
    for (module, name), value in variables.items() if with_variables else ():
        with suppress(Exception):
            _set_if_changed(import_module(module), name, value)
    return pickle.loads(strategy)


def _set_if_changed(module: ModuleType, name: str, pickled: bytes) -> None:
    """Set a module's variable to a pickled value, unless it has an equal value already.

    Other objects may refer to the very one that is there.
    """
    with suppress(Exception):
        if _pickled(attribute(vars(module), name), []) == pickled:
            return
    cls, _, member = name.rpartition(".")
    setattr(getattr(module, cls) if cls else module, member, pickle.loads(pickled))


def _code_with_text(kind: type, parts: tuple[Any, ...], name: str, lines: list[str]) -> CodeType:
    if lines:
        linecache.cache[name] = (sum(map(len, lines)), None, lines, name)
    return kind(*parts).replace(co_filename=name)


def from_object(strategy: object) -> Entrant:
    cls = strategy if isinstance(strategy, type) else type(strategy)
    if not issubclass(cls, BASES):
        raise InputError(
            f"{strategy!r:.80} is not a strategy. Give a name, a path, or a subclass of Strategy, "
            "RatingStrategy or CompiledStrategy."
        )
    modules: list[str] = []
    try:
        pickled = pickle.dumps((_pickled(strategy, modules), _variables_of(modules)))
    except Exception as error:
        raise InputError(
            f"{cls.__name__} cannot be sent to a worker ({error}). Create that object inside it."
        ) from None
    bound = vars(sys.modules.get(cls.__module__, object))
    name = next((name for name, value in bound.items() if value is cls and name[0] != "_"), None)
    name = cls.__qualname__ if name is None or attribute(bound, cls.__qualname__) is cls else name
    sources = {} if strategy is cls else {INSTANCE_FILE: _stored(strategy)}
    return Entrant(cls.__name__, "object", cls.__module__, name, {}, sources, pickled)


def _stored(instance: object) -> bytes:
    """Pickle a strategy instance with a placeholder for its class, or return b"" if that fails.

    A saved run keeps these bytes, and `restore` puts the class back.
    """

    class WithoutClass(pickle.Pickler):
        def persistent_id(self, thing: object) -> str | None:
            return "class" if thing is type(instance) else None

    file = io.BytesIO()
    try:
        WithoutClass(file).dump(instance)
    except Exception:  # It holds a lambda, say.
        return b""
    return file.getvalue()


def restore(stored: bytes, cls: type) -> object:
    class WithClass(pickle.Unpickler):
        def persistent_load(self, name: object) -> type:
            return cls

        def find_class(self, module: str, name: str) -> Any:
            return super().find_class(_MOVED_MODULES.get(module, module), name)

    return WithClass(io.BytesIO(stored)).load()


def attribute(names: dict[str, Any] | Any, dotted_name: str) -> Any:
    """Return the value of a dotted name such as "Outer.Inner" in a module's `names`, or None."""
    first, *rest = dotted_name.split(".")
    found = names.get(first)
    for name in rest:
        found = getattr(found, name, None)
    return found


def found_again(entrant: Entrant) -> Entrant | None:
    """Make a saved run's strategy playable again, if it was passed as a class or an instance.

    Return the entrant with its class found among the loaded modules, or else set to be imported.
    Return None if neither can work, as for a class of a script or notebook that is not defined now.
    """
    cls = attribute(vars(sys.modules.get(entrant.target, object)), entrant.class_name)
    if isinstance(cls, type):
        stored = entrant.sources.get(INSTANCE_FILE)
        return replace(
            entrant, pickled=from_object(restore(stored, cls) if stored else cls).pickled
        )
    if entrant.target == "__main__" or "<locals>" in entrant.class_name:
        return None
    return replace(entrant, origin="module")
