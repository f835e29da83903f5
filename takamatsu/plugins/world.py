"""What a plugin has to itself in a process that it shares: its import path, and its output."""

import os
import site
import sys
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar

from takamatsu.plugins.entrants import Entrant

_PACKAGE = Path(__file__).parents[1]
_LIBRARIES = (sys.prefix, sys.base_prefix, *site.getsitepackages(), site.getusersitepackages())


class World:
    """One entrant's additions to `sys.path`, and the modules that were found there.

    They stay in place until another world is entered. So two plugins that each bring their own
    `lib/weights.py` each get their own, and a plugin that adds nothing costs next to nothing.
    """

    shared_path: ClassVar[list[str] | None] = None
    """In a worker, `sys.path` as no plugin has changed it. Elsewhere the user may change it too."""

    def __init__(self, label: str) -> None:
        self.label = label
        self._path: list[str] = []
        self._modules: dict[str, ModuleType] = {}
        self._module_count = 0
        self.opened: set[str] = set()  # files beside it that are neither its sources nor declared
        self._watched: Entrant | None = None

    def enter(self) -> None:
        global _current
        if _current is not self:
            World.leave()
            _current = self
            if self._path:
                sys.path[:0] = self._path
                sys.modules.update(self._modules)

    def watch_files(self, entrant: Entrant) -> None:
        self._watched = entrant
        _install_hook()

    def _note(self, file: str) -> None:
        if not (entrant := self._watched) or file.startswith(_LIBRARIES) or file.endswith(".pyc"):
            return
        home, path = Path(entrant.target).parent, Path(file).absolute()
        known = {*entrant.sources, *(entrant.data.digests if entrant.data else ())}
        for folder in (entrant.data.here, home) if entrant.data else (home,):
            name = path.relative_to(folder).as_posix() if path.is_relative_to(folder) else "."
            if (
                name not in known
                and not f"/{name}".count("/.")
                and not path.is_relative_to(_PACKAGE)
                and (home / name).is_file()
            ):
                self.opened.add(name)

    def claim_path(self, before: list[str]) -> None:
        """Take as this world's own whatever `sys.path` has gained since it was `before`."""
        self._path = [entry for entry in sys.path if entry in self._path or entry not in before]

    @staticmethod
    def leave() -> None:
        global _current
        world, _current = _current, None
        if world and World.shared_path is not None and sys.path != World.shared_path:
            world.claim_path(World.shared_path)
        if world and world._path:
            world._withdraw()

    def _withdraw(self) -> None:
        if len(sys.modules) != self._module_count:
            self._module_count, folders = len(sys.modules), [Path(p).resolve() for p in self._path]
            self._modules = _packages({n for n, at in _origins().items() if at in folders})
        for name in self._modules:
            sys.modules.pop(name, None)
        sys.path[:] = [entry for entry in sys.path if entry not in self._path]


# Not an attribute of the class: changing one of those makes Python forget what it has optimised.
_current: World | None = None


def current_world() -> World | None:
    return _current


@cache
def _install_hook() -> None:
    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        reads = event == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if reads and _current and isinstance(arguments[0], str | Path):
            _current._note(str(arguments[0]))

    sys.addaudithook(hook)


def forget_users_modules(entrants: set[str]) -> None:
    """Have what the user wrote imported anew, so that a warm worker plays as a new one would.

    That is all Python from outside the installed libraries, and the packages of these entrants.
    """
    World.leave()
    own = {name for name, folder in _origins().items() if not _holds_libraries(folder)}
    for name in _packages(own | entrants):
        del sys.modules[name]


@cache
def _holds_libraries(folder: Path) -> bool:
    """They may also be borrowed from another environment, by PYTHONPATH or a .pth file."""
    is_borrowed = folder.name in ("site-packages", "dist-packages") or any(
        folder.glob("numba-*-info")
    )
    return is_borrowed or str(folder).startswith(_LIBRARIES)


def _origins() -> dict[str, Path]:
    """Return the entry of `sys.path` in which each top-level module was found."""
    origins = {}
    for name, module in list(sys.modules.items()):
        spec = None if "." in name else getattr(module, "__dict__", {}).get("__spec__")
        places = spec and [*(spec.submodule_search_locations or [spec.origin] * spec.has_location)]
        if places:
            origins[name] = Path(places[0]).parent.resolve()
    return origins


def _packages(names: set[str]) -> dict[str, ModuleType]:
    """Return all modules of these packages, but for those that cannot be imported twice."""
    modules = {n: m for n, m in list(sys.modules.items()) if n.partition(".")[0] in names}
    files = {name: str(getattr(m, "__dict__", {}).get("__file__")) for name, m in modules.items()}
    native = {n.partition(".")[0] for n, file in files.items() if file.endswith((".so", ".pyd"))}
    kept = {"takamatsu", "__main__", *native}
    return {name: module for name, module in modules.items() if name.partition(".")[0] not in kept}
