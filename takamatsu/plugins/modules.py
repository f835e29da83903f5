"""Importing a plugin from its sources, under a package name of its own.

The files need not be on this machine, and an edited file is a new module. Where one process loads
several entrants (labels of one file, `takamatsu.strategy`, `--debug`), each has its own copy of its
globals, and each `import helper` finds the right neighbour.
"""

import builtins
import hashlib
import linecache
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import decode_source
from itertools import islice
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar

from takamatsu.engine.jit.cache import caching_in, plugin_folder
from takamatsu.errors import InputError
from takamatsu.files import write_whole
from takamatsu.plugins.entrants import Entrant
from takamatsu.plugins.opened import folder_in_use, modules_in


class Plugin(MetaPathFinder, Loader):
    """The finder and loader of one entrant's modules."""

    imported: ClassVar[dict[str, "Plugin"]] = {}  # by package
    is_imported_once: ClassVar[bool] = False  # as in a host, which lasts for one run

    def __init__(self, entrant: Entrant, package: str) -> None:
        self.entrant, self.package, self.folder = entrant, package, folder_in_use(entrant)
        self.files: dict[str, str | None] = {package: None}  # A bare folder has no file.
        for file in entrant.sources:
            parts = [part.replace(".", "_") for part in file.removesuffix(".py").split("/")]
            for depth in range(1, len(parts)):
                self.files.setdefault(".".join([package, *parts[:depth]]), None)
            if len(parts) > 1 and parts[-1] == "__init__":
                parts.pop()
            self.files[".".join([package, *parts])] = file
        name = Path(entrant.target).name
        self.main = next(module for module, file in self.files.items() if file == name)

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name not in self.files:
            return None
        file = self.files[name]
        return ModuleSpec(name, self, is_package=file is None or file.endswith("/__init__.py"))

    def exec_module(self, module: ModuleType) -> None:
        if (file := self.files[module.__name__]) is None:
            return
        path, content = str(Path(self.entrant.target).parent / file), self.entrant.sources[file]
        module.__file__ = str(self.folder / file)
        try:
            source = decode_source(content)
            if "\0" in source:
                raise UnicodeError
        except (SyntaxError, UnicodeError):
            raise InputError(
                f"{file}: is not UTF-8, which Python needs. Save it as UTF-8."
            ) from None
        # What numba caches for a plugin names its package, so each package has a cache of its own.
        # numba also insists that the source is on disk.
        cache = plugin_folder(self.package)
        if "cache" in source and not Path(path).is_file():
            write_whole(cache / file, content)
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
        top = f"{self.package}.{name.partition('.')[0]}"
        # A plugin called torch.py means the library when it imports torch.
        if level or top not in self.files or top == self.main == (globals or {}).get("__name__"):
            return __import__(name, globals, locals, fromlist, level)
        module = __import__(f"{self.package}.{name}", globals, locals, fromlist)
        return module if fromlist else sys.modules[top]


def import_plugin(entrant: Entrant) -> ModuleType:
    """Return the module of an entrant's file. Outside a host, it is run anew each time."""
    identity = entrant.label, entrant.target, sorted(entrant.sources.items()), entrant.data
    package = f"_takamatsu_plugin_{hashlib.sha256(repr(identity).encode()).hexdigest()[:16]}"
    if package not in Plugin.imported:
        Plugin.imported[package] = Plugin(entrant, package)
        sys.meta_path.insert(0, Plugin.imported[package])
    plugin = Plugin.imported[package]
    if not Plugin.is_imported_once:
        plugin.folder = folder_in_use(entrant)
        for name in plugin.files:
            sys.modules.pop(name, None)
    return sys.modules.get(plugin.main) or _import_afresh(plugin)


_added_paths, _found_there = list[str](), list[str]()


def _import_afresh(plugin: Plugin) -> ModuleType:
    """Import a plugin so that it does not find what earlier ones found by extending `sys.path`."""
    while _found_there:
        sys.modules.pop(_found_there.pop(), None)
    sys.path[:] = [entry for entry in sys.path if entry not in _added_paths]
    path, known = sys.path.copy(), len(sys.modules)
    try:
        return import_module(plugin.main)
    finally:
        added = [entry for entry in sys.path if entry not in path]
        for entry in added:
            _found_there.extend({*modules_in(Path(entry))} & {*islice(sys.modules, known, None)})
        sys.path += [entry for entry in _added_paths if entry not in added]
        _added_paths.extend(entry for entry in added if entry not in _added_paths)
