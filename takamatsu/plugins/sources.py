"""This module reads a plugin's file and its neighbours, without running them.

A user's own files are told apart from those of Python, its libraries and this package.
"""

import ast
import builtins
import glob
import os
import re
import site
import sys
import sysconfig
import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path, PurePosixPath
from types import FunctionType, ModuleType

from takamatsu.errors import InputError
from takamatsu.files import MEGABYTE, read_bytes
from takamatsu.plugins.entrants import Entrant

PACKAGE = Path(__file__).parents[1]
LIBRARIES = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
_INSTALLED = tuple(f"{folder}{os.sep}" for folder in (*LIBRARIES, PACKAGE))
_NOT_ITS_OWN = re.compile(r"(^|/)(\.|__pycache__|site-packages/)")

MAX_FILES = 200
MAX_SIZE = 16 * MEGABYTE

# A classmate's random.py must not replace the standard library's.
_NEVER_NEIGHBOURS = {*sys.stdlib_module_names, "takamatsu", "numpy", "numba"}


def is_users(module: object) -> bool:
    """Return whether something is a module from a file that is not installed."""
    file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
    return isinstance(file, str) and not file.startswith(_INSTALLED)


def home_of(thing: object) -> str | None:
    """Return the name of a module, or of the module that defines a class or a function."""
    if isinstance(thing, ModuleType):
        return thing.__name__
    return thing.__module__ if isinstance(thing, type | FunctionType) else None


def name_in(folder: str, path: str) -> str | None:
    """Return `path` relative to `folder`, or None if it is no file of the user's in that folder.

    Hidden files, `__pycache__` and installed libraries give None.
    """
    prefix = os.path.join(folder, "")  # noqa: PTH118 (pathlib is too slow for every `open`)
    if not path.startswith(prefix):
        return None
    if any(path.startswith(folder) and not prefix.startswith(folder) for folder in _INSTALLED):
        return None
    name = path.removeprefix(prefix).replace(os.sep, "/")
    return None if _NOT_ITS_OWN.search(name) else name


def read_sources(path: Path) -> dict[str, bytes]:
    """Return the plugin, and every file of its folder or package that its import statements reach.

    What else it imports or opens is noted as it runs; see `audit.py`.
    """
    path = Path(os.path.normpath(path))
    root = _package_root(path.absolute().parent)
    main = PurePosixPath(path.absolute().relative_to(root).as_posix())
    sources = {str(main): read_bytes(path, MAX_SIZE)}
    queue = [str(main)]
    for name in queue:
        if name not in sources:
            sources[name] = read_bytes(root / name, MAX_SIZE)
        for module, is_relative in _imports(parse(sources[name]), PurePosixPath(name).parent.parts):
            if not is_relative:
                module = (
                    module[1:] if _is_package(root, module[0]) else [*main.parent.parts, *module]
                )
            queue += [file for file in _files_of(root, module) if file not in queue]
        if len(queue) > MAX_FILES:
            raise InputError(f"{path}: imports over {MAX_FILES} neighbours. Install them instead.")
    return sources


def _is_package(folder: Path, name: str) -> bool:
    return folder.name == name and os.path.isfile(folder / "__init__.py")  # noqa: PTH113


def _package_root(folder: Path) -> Path:
    """Return the outermost package that holds a folder, or else the folder."""
    while all(_is_package(part, part.name) for part in (folder, folder.parent)) and folder.name:
        folder = folder.parent
    return folder


def _files_of(root: Path, module: list[str]) -> Iterator[str]:
    """Yield the files that the import of a dotted name runs."""
    for depth in range(1, len(module) + 1):
        stem = "/".join(module[:depth])
        files = (f"{stem}/__init__.py", f"{stem}.py")
        yield from islice((file for file in files if os.path.isfile(root / file)), 1)  # noqa: PTH113


def has_relative_import(source: bytes) -> bool:
    return b"from ." in source and any(
        is_relative for _, is_relative in _imports(parse(source), ())
    )


def mentioned_files(entrant: Entrant) -> set[str]:
    """Return the files in a plugin's folder that a string in its source or its arguments names.

    This finds files that the audit hook misses: those opened in C, or only tested for existence.
    """
    code = [*entrant.sources.values(), *(text.encode() for text in entrant.arguments.values())]
    patterns = {pattern for tree in map(parse, code) if tree for pattern in _patterns(tree)}
    beside = (entrant.folder / entrant.main_file).parent
    folders = [beside, *(path for path in _matches(beside, patterns) if path.is_dir())]
    paths = (path for folder in folders for path in _matches(folder, patterns) if path.is_file())
    names = (name_in(str(entrant.folder), os.path.normpath(path)) for path in paths)
    return {name for name in names if name}


def _patterns(tree: ast.Module) -> Iterator[str]:
    """Yield each string in a syntax tree as a glob, with `*` for each field of an f-string.

    The literal pieces of every f-string are also yielded, each on its own. An f-string that begins
    or ends with a field yields only those pieces.
    """
    for node in ast.walk(tree):
        parts = node.values if isinstance(node, ast.JoinedStr) else [node]
        texts = [part.value if isinstance(part, ast.Constant) else None for part in parts]
        if texts and isinstance(texts[0], str) and isinstance(texts[-1], str):
            yield "".join(glob.escape(text) if isinstance(text, str) else "*" for text in texts)


def _matches(folder: Path, patterns: set[str]) -> Iterator[Path]:
    for pattern in patterns:
        with suppress(OSError, ValueError):
            if 0 < len(pattern) < 256:
                yield from (folder / name for name in glob.glob(pattern, root_dir=folder))  # noqa: PTH207


def parse(source: bytes) -> ast.Module | None:
    """Return the syntax tree of Python source, or None if it does not parse."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None  # Loading it will say what is wrong.


def _imports(tree: ast.Module | None, package: tuple[str, ...]) -> Iterator[tuple[list[str], bool]]:
    """Yield (the dotted name as a list, whether the import is relative) for each import in `tree`.

    Relative names are resolved against `package`. The standard library, takamatsu, numpy and numba
    are skipped.
    """
    for node in ast.walk(tree) if tree else ():
        if isinstance(node, ast.Import | ast.ImportFrom):
            start = list[str]()
            level = getattr(node, "level", 0)
            if isinstance(node, ast.ImportFrom):
                start += package[: len(package) + 1 - level] if level else ()
                start += node.module.split(".") if node.module else ()
            for alias in node.names:
                module = [*start, *alias.name.split(".")]
                if level or module[0] not in _NEVER_NEIGHBOURS:
                    yield module, level > 0


def may_define_strategy(path: Path) -> bool:
    """Guess, without running it, whether a Python file defines a strategy.

    It may if a class has a base from neither the file nor the standard library. A file that does
    not parse counts too, so that its error is reported.
    """
    try:
        tree = parse(read_bytes(path, MAX_SIZE))
    except InputError:
        return True
    if tree is None:
        return True
    plain = {*dir(builtins), *sys.stdlib_module_names}
    classes = []
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module in sys.stdlib_module_names:
            plain |= {alias.asname or alias.name for alias in node.names}
        elif isinstance(node, ast.ClassDef):
            classes.append(node)
    plain |= {node.name for node in classes}
    bases = (ast.unparse(base) for node in classes for base in node.bases)
    return any(base.partition(".")[0].partition("[")[0] not in plain for base in bases)


def defines_strategy(path: Path) -> bool:
    """Guess, without running it, whether a file is valid Python that defines a strategy.

    Any class counts that has a base from neither the file nor the standard library.
    """
    return parse(read_bytes(path, MAX_SIZE)) is not None and may_define_strategy(path)


def declared_files(sources: Mapping[str, bytes]) -> Iterator[str]:
    """Yield the file names and globs in each `data_files = [...]` in these Python sources.

    The code is parsed and not run, since a plugin may need those files just to be imported. So only
    string literals are found.
    """
    trees = filter(None, (parse(source) for source in sources.values() if b"data_files" in source))
    for node in (node for tree in trees for node in ast.walk(tree)):
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            target = node.target if isinstance(node, ast.AnnAssign) else node.targets[0]
            if ast.unparse(target) == "data_files":
                parts = getattr(node.value, "elts", [node.value])
                yield from (
                    p.value
                    for p in parts
                    if isinstance(p, ast.Constant) and isinstance(p.value, str)
                )


def plugin_files(folder: Path) -> list[Path]:
    files = sorted(folder.glob("*.py"))
    return [f for f in files if f.is_file() and f.name[0] != "." and may_define_strategy(f)]
