"""Importing a plugin from its sources, under a package name of its own.

So two files of one name are two strategies, each `import helper` finds the right neighbour, an
edited file is a new module, and the files need not be on this machine.
"""

import builtins
import hashlib
import linecache
import sys
from collections.abc import Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import Any

from takamatsu.engine.jit.cache import caching_in, plugin_folder
from takamatsu.errors import InputError
from takamatsu.files import write_whole
from takamatsu.plugins.entrants import Entrant
from takamatsu.plugins.world import World

_imported: dict[str, "Plugin"] = {}


class Plugin(MetaPathFinder, Loader):
    """The modules of one entrant. Another label means other modules, with state of their own."""

    def __init__(self, entrant: Entrant, package: str) -> None:
        path, self.world = Path(entrant.target), World(entrant.label)
        self.package, self.folder, self.sources = package, path.parent, entrant.sources
        self.data = entrant.data
        self.files: dict[str, str | None] = {package: None}  # A bare folder has no file.
        for file in self.sources:
            parts = [part.replace(".", "_") for part in file.removesuffix(".py").split("/")]
            for depth in range(1, len(parts)):
                self.files.setdefault(".".join([package, *parts[:depth]]), None)
            if len(parts) > 1 and parts[-1] == "__init__":
                parts.pop()
            self.files[".".join([package, *parts])] = file
        self.main = next(module for module, file in self.files.items() if file == path.name)

    def forget(self) -> None:
        sys.meta_path.remove(self)
        for name in self.files:
            sys.modules.pop(name, None)

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name not in self.files:
            return None
        file = self.files[name]
        return ModuleSpec(name, self, is_package=file is None or file.endswith("/__init__.py"))

    def exec_module(self, module: ModuleType) -> None:
        if (file := self.files[module.__name__]) is None:
            return
        path = str(self.folder / file)
        module.__file__ = str(self.data.here / file) if self.data else path
        try:
            source = decode_source(self.sources[file])
            if "\0" in source:
                raise UnicodeError
        except (SyntaxError, UnicodeError):
            raise InputError(
                f"{path}: is not UTF-8, which Python needs. Save it as UTF-8."
            ) from None
        # What numba caches for a plugin names its package, so each package has a cache of its own.
        # numba also insists that the source is on disk.
        cache = plugin_folder(self.package)
        if "cache" in source and not Path(path).is_file():
            write_whole(cache / file, self.sources[file])
            path = str(cache / file)
        # Tracebacks show the text that ran, even if the file has changed since.
        linecache.cache[path] = (len(source), None, source.splitlines(keepends=True), path)
        vars(module)["__builtins__"] = {**vars(builtins), "__import__": self._import}
        with caching_in(cache):
            exec(compile(source, path, "exec", dont_inherit=True), vars(module))

    def _import(
        self,
        name: str,
        globals: Any = None,
        locals: Any = None,
        fromlist: Sequence[str] = (),
        level: int = 0,
    ) -> ModuleType:
        self.world.enter()
        top = f"{self.package}.{name.partition('.')[0]}"
        # A plugin called torch.py means the library when it imports torch.
        if level or top not in self.files or top == self.main == (globals or {}).get("__name__"):
            return __import__(name, globals, locals, fromlist, level)
        module = __import__(f"{self.package}.{name}", globals, locals, fromlist)
        return module if fromlist else sys.modules[top]


def plugin_of(entrant: Entrant, keep: bool = False) -> Plugin:
    """Return the entrant's modules. A worker keeps them for a run; elsewhere they are new."""
    identity = entrant.label, entrant.target, sorted(entrant.sources.items()), entrant.data
    package = f"_takamatsu_plugin_{hashlib.sha256(repr(identity).encode()).hexdigest()[:16]}"
    if package in _imported and World.shared_path is None and not keep:
        _imported.pop(package).forget()
    if package not in _imported:
        _imported[package] = Plugin(entrant, package)
        sys.meta_path.insert(0, _imported[package])
    return _imported[package]


def forget_plugins() -> None:
    while _imported:
        _imported.popitem()[1].forget()
