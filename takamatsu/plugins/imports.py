"""Importing a plugin's file as Python would: under its own name, with its folder on the path."""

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

from takamatsu.errors import InputError
from takamatsu.plugins.entrants import Entrant
from takamatsu.plugins.libraries import is_users
from takamatsu.plugins.sources import has_relative_import

_imported: dict[str, ModuleType] = {}
"""The modules that `import_anew` has added to this process."""
_claimed: dict[str, Path] = {}
"""For each name that one of those plugins may import, the file or folder that it means."""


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
    """Put a folder just after the standard library, which a classmate's random.py must not hide."""
    standard = (sysconfig.get_path("stdlib"), sysconfig.get_config_var("DESTSHARED"))
    if str(folder) in sys.path:
        sys.path.remove(str(folder))
    after = [number for number, entry in enumerate(sys.path) if entry in standard]
    sys.path.insert(max(after, default=-1) + 1, str(folder))


def _free_name(name: str) -> str:
    """Return a module's own name, unless no module can have it or another one does."""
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
    """Import a plugin into a process that it shares, with no module left from an earlier call."""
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
    """Return the top-level modules that a plugin imports from its folder, with where each lies."""
    files = (name for name in entrant.sources if name != entrant.main_file)
    tops = {re.split(r"/|\.py$", name)[0] for name in files}
    return {top: entrant.folder_in_use / top for top in tops}


def clashes_here(entrant: Entrant) -> bool:
    """Return whether a neighbour of a plugin has a name that means another file in this process."""
    for name, path in _neighbours(entrant).items():
        module = sys.modules.get(name)
        if _claimed.get(name, path) != path:
            return True
        if module and is_users(module) and not str(module.__file__).startswith(os.fspath(path)):
            return True
    return False


@contextmanager
def _without_bytecode() -> Iterator[None]:
    """Keep Python from caching a plugin, since it would miss a second edit within one second."""
    before = sys.dont_write_bytecode
    sys.dont_write_bytecode = True
    try:
        yield
    finally:
        sys.dont_write_bytecode = before
