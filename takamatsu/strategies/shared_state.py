"""Detecting changes to a plugin's globals and class attributes, which all its seats share."""

import pickle
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from types import ModuleType
from typing import Any

from takamatsu.plugins.libraries import home_of, is_users

_MOST_TIME = 0.02  # the share of the time that looking may take, if the plugin holds much data


class SharedState:
    """A detector of changes to a plugin's globals and class attributes, by their checksums."""

    def __init__(self, cls: type) -> None:
        self._cls = cls
        self._next_look = 0.0
        self._changed: set[str] = set()
        self._first = self._checksums()

    def changed_variables(self) -> list[str]:
        """Return the names of the variables that have changed since they were first seen.

        One that only went from None to a value does not count, as when a model is loaded late.
        """
        began = time.perf_counter()
        if began >= self._next_look:
            for name, checksum in self._checksums().items():
                if self._first.setdefault(name, checksum) != checksum:
                    self._changed.add(name)
            if (seconds := time.perf_counter() - began) > 0.01:
                self._next_look = began + seconds / _MOST_TIME
        return sorted(self._changed)

    def _checksums(self) -> dict[str, int]:
        found = {}
        for name, value in self._variables():
            with suppress(Exception):  # What does not pickle is passed over.
                checksum = _Checksum()
                pickle.dump(value, checksum, protocol=5)
                found[name] = checksum.value
        return found

    def _variables(self) -> Iterator[tuple[str, Any]]:
        modules = _modules_behind(self._cls.__module__)
        # A class that came by value, as from a notebook, has globals apart from any module.
        spaces = [getattr(member, "__globals__", {}) for member in vars(self._cls).values()]
        spaces = [space for space in spaces if space.get("__name__") == self._cls.__module__]
        spaces += map(vars, modules.values())
        variables = {name: value for space in spaces for name, value in space.items()}
        for cls in [self._cls, *variables.values()]:
            if isinstance(cls, type) and cls.__module__ in (self._cls.__module__, *modules):
                variables |= {f"{cls.__name__}.{name}": value for name, value in vars(cls).items()}
        for name, value in variables.items():
            is_pythons = name.rpartition(".")[2].startswith("__")
            if not (is_pythons or value is None or callable(value)):
                yield name, value


def _modules_behind(first: str) -> dict[str, ModuleType]:
    """Return the user's own modules that module `first` reaches through its globals, by name."""
    found: dict[str, ModuleType] = {}
    waiting = [first]
    while waiting:
        name = waiting.pop()
        if name not in found and is_users(sys.modules.get(name)):
            found[name] = sys.modules[name]
            waiting += filter(None, map(home_of, list(vars(found[name]).values())))
    return dict(sorted(found.items()))


class _Checksum:
    """A file that keeps only the checksum of what is written to it."""

    value = 0

    def write(self, data: bytes) -> None:
        self.value = zlib.crc32(pickle.PickleBuffer(data).raw(), self.value)
