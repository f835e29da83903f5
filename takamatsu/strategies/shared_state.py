"""Noticing what a plugin keeps in globals or on a class, where all its seats and games share it."""

import pickle
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from types import ModuleType
from typing import Any

_MOST_TIME = 0.02  # the share of the time that looking may take, if the plugin holds much data


class SharedState:
    """Compares checksums of a plugin's variables with those that they had at first.

    Attributes:
        is_used: Whether any variable has changed.
        names: Those that have, but for one that only went from None to a value, as when a model is
            loaded on first use.
    """

    def __init__(self, cls: type) -> None:
        self._cls, self._next_look = cls, 0.0
        self.is_used, self.names = False, set[str]()
        self._first = self._checksums()

    def look(self) -> None:
        if (began := time.perf_counter()) < self._next_look:
            return
        for name, checksum in self._checksums().items():
            if checksum != self._first.get(name):
                self.is_used = True
                if self._first.setdefault(name, checksum) != checksum:
                    self.names.add(name)
        if (seconds := time.perf_counter() - began) > 0.01:
            self._next_look = began + seconds / _MOST_TIME

    def _checksums(self) -> dict[str, int]:
        found = {}
        for name, value in self._variables():
            with suppress(Exception):  # What does not pickle is passed over.
                pickle.dump(value, checksum := _Checksum(), protocol=5)
                found[name] = checksum.value
        return found

    def _variables(self) -> Iterator[tuple[str, Any]]:
        package = self._cls.__module__.partition(".")[0]
        # A class that came by value, as from a notebook, has globals apart from any module.
        spaces = [getattr(member, "__globals__", {}) for member in vars(self._cls).values()]
        spaces = [space for space in spaces if space.get("__name__") == self._cls.__module__]
        if package != "__main__":
            spaces += _namespaces_in(package, {self._cls.__module__})
        variables = {name: value for space in spaces for name, value in space.items()}
        for cls in [self._cls, *variables.values()]:
            if isinstance(cls, type) and cls.__module__.partition(".")[0] == package:
                variables |= {f"{cls.__name__}.{name}": value for name, value in vars(cls).items()}
        for name, value in variables.items():
            is_pythons = name.rpartition(".")[2].startswith("__")
            if not (is_pythons or value is None or callable(value)):
                yield name, value


def _namespaces_in(package: str, names: set[str]) -> list[dict[str, Any]]:
    """Return the globals of a package's imported modules, which `names` and the package lead to.

    A look at every name in `sys.modules` would make each host copy 1.5 MB of shared memory.
    """
    waiting, found = {package, *names}, dict[str, dict[str, Any]]()
    while waiting:
        name = waiting.pop()
        found[name] = space = getattr(sys.modules.get(name), "__dict__", {})
        for value in list(space.values()):
            module = value.__name__ if isinstance(value, ModuleType) else ""
            if module.partition(".")[0] == package and module not in found:
                waiting.add(module)
    return [found[name] for name in sorted(found)]


class _Checksum:
    """A file that keeps only the checksum of what is written to it."""

    value = 0

    def write(self, data: bytes) -> None:
        self.value = zlib.crc32(pickle.PickleBuffer(data).raw(), self.value)


_by_label: dict[tuple[str, str], SharedState] = {}


def shared_state_of(label: str, cls: type) -> SharedState:
    """Return the one watcher for an entrant, which a host loads again for each task."""
    key = label, cls.__qualname__
    if key not in _by_label:
        _by_label[key] = SharedState(cls)
    return _by_label[key]
