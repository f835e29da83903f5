"""Strategies that come from Python as a class or an instance: sending them, and storing them."""

import io
import linecache
import pickle
import sys
from dataclasses import replace
from types import CodeType
from typing import Any

import cloudpickle

from takamatsu.errors import InputError
from takamatsu.plugins.entrants import INSTANCE_FILE, Entrant
from takamatsu.strategies.base import BASES


class _Sender(cloudpickle.Pickler):  # type: ignore[misc]
    """Sends code with the text of its cell or script, so that a traceback can show the line."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self._texts: dict[str, list[str]] = {}

    def reducer_override(self, thing: Any) -> Any:
        if not isinstance(thing, CodeType):
            return super().reducer_override(thing)
        name = thing.co_filename
        lines = self._texts.setdefault(name, linecache.getlines(name))
        return _code_with_text, (*self.dispatch_table[CodeType](thing), name, lines)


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
    file = io.BytesIO()
    try:
        _Sender(file).dump(strategy)
    except Exception as error:
        raise InputError(
            f"{cls.__name__} cannot be sent to a worker ({error}). Create that object inside it."
        ) from None
    bound = vars(sys.modules.get(cls.__module__, object))
    name = next((name for name, value in bound.items() if value is cls and name[0] != "_"), None)
    name = cls.__qualname__ if name is None or attribute(bound, cls.__qualname__) is cls else name
    sources = {} if strategy is cls else {INSTANCE_FILE: _stored(strategy)}
    return Entrant(cls.__name__, "object", cls.__module__, name, {}, sources, file.getvalue())


def _stored(instance: object) -> bytes:
    """Return the instance for a run to keep: its values, and its class by name. Or else nothing."""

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

    return WithClass(io.BytesIO(stored)).load()


def attribute(names: dict[str, Any] | Any, dotted_name: str) -> Any:
    """Return a class by its qualified name among the names of a module, or None."""
    first, *rest = dotted_name.split(".")
    found = names.get(first)
    for name in rest:
        found = getattr(found, name, None)
    return found


def found_again(entrant: Entrant) -> Entrant | None:
    """Return a stored entrant with its class, which is not stored. None if that class is gone."""
    cls = attribute(vars(sys.modules.get(entrant.target, object)), entrant.class_name)
    if isinstance(cls, type):
        stored = entrant.sources.get(INSTANCE_FILE)
        return replace(
            entrant, pickled=from_object(restore(stored, cls) if stored else cls).pickled
        )
    if entrant.target == "__main__" or "<locals>" in entrant.class_name:
        return None
    return replace(entrant, origin="module")
