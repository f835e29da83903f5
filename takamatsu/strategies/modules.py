"""Importing a plugin from its sources, under a package name of its own.

So two files of one name are two strategies, each `import helper` finds the right neighbour, an
edited file is a new module, and the files need not be on this machine.
"""

import builtins
import hashlib
import importlib
import linecache
import sys
from collections.abc import Mapping, Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import Any

from takamatsu.errors import InputError


class _Plugin(MetaPathFinder, Loader):
    def __init__(self, package: str, path: Path, sources: Mapping[str, bytes]) -> None:
        self.package, self.folder, self.sources = package, path.parent, sources
        self.files: dict[str, str | None] = {package: None}  # A bare folder has no file.
        for file in sources:
            parts = [part.replace(".", "_") for part in file.removesuffix(".py").split("/")]
            for depth in range(1, len(parts)):
                self.files.setdefault(".".join([package, *parts[:depth]]), None)
            if len(parts) > 1 and parts[-1] == "__init__":
                parts.pop()
            self.files[".".join([package, *parts])] = file
        self.main = next(module for module, file in self.files.items() if file == path.name)

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name not in self.files:
            return None
        file = self.files[name]
        return ModuleSpec(name, self, is_package=file is None or file.endswith("/__init__.py"))

    def exec_module(self, module: ModuleType) -> None:
        if (file := self.files[module.__name__]) is None:
            return
        module.__file__ = path = str(self.folder / file)
        try:
            source = decode_source(self.sources[file])
            if "\0" in source:
                raise UnicodeError
        except (SyntaxError, UnicodeError):
            raise InputError(
                f"{path}: is not UTF-8, which Python needs. Save it as UTF-8."
            ) from None
        # Tracebacks show the text that ran, even if the file has changed since.
        linecache.cache[path] = (len(source), None, source.splitlines(keepends=True), path)
        vars(module)["__builtins__"] = {**vars(builtins), "__import__": self._import}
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


def import_plugin(path: Path, sources: Mapping[str, bytes]) -> ModuleType:
    digest = hashlib.sha256(repr((path, sorted(sources.items()))).encode()).hexdigest()
    plugin = _Plugin(f"_takamatsu_plugin_{digest[:16]}", path, sources)
    if plugin.package not in sys.modules:
        sys.meta_path.insert(0, plugin)
    return importlib.import_module(plugin.main)


_stamps: dict[str, dict[str, int]] = {}


def import_installed(name: str, afresh: bool) -> ModuleType:
    """A module by name. With `afresh`, its package is imported again if it has been edited."""
    top = name.partition(".")[0]
    if afresh and top != "takamatsu":
        stamps = _file_stamps(top)
        if any(stamps.get(module) != stamp for module, stamp in _stamps.get(top, {}).items()):
            for module in stamps:
                del sys.modules[module]
        importlib.invalidate_caches()
    imported = importlib.import_module(name)
    _stamps[top] = _file_stamps(top)
    return imported


def _file_stamps(package: str) -> dict[str, int]:
    modules = {n: m for n, m in list(sys.modules.items()) if n.partition(".")[0] == package}
    files = {name: Path(getattr(m, "__file__", None) or "\n") for name, m in modules.items()}
    return {name: file.stat().st_mtime_ns if file.is_file() else 0 for name, file in files.items()}


def attribute(holder: object, dotted_name: str) -> Any:
    """A class by its qualified name, or None."""
    for name in dotted_name.split("."):
        holder = getattr(holder, name, None)
    return holder
