"""Reading a plugin's file and its neighbours, without running them."""

import ast
import builtins
import os
import sys
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath

from takamatsu.errors import InputError
from takamatsu.files import MEGABYTE, read_bytes

MAX_FILES = 200
MAX_SIZE = 16 * MEGABYTE

# A classmate's random.py must not replace the standard library's.
_NEVER_NEIGHBOURS = {*sys.stdlib_module_names, "takamatsu", "numpy", "numba"}


def read_sources(path: Path) -> dict[str, bytes]:
    """Return the plugin, and every file in or below its folder that its import statements reach."""
    sources: dict[str, bytes] = {}
    queue = [path.name]
    for name in queue:
        sources[name] = read_bytes(path.parent / name, MAX_SIZE)
        for module in _imports(parse(sources[name]), PurePosixPath(name).parent.parts):
            for depth in range(1, len(module) + 1):
                stem = "/".join(module[:depth])
                files = (f"{stem}/__init__.py", f"{stem}.py")
                file = next((f for f in files if os.path.isfile(path.parent / f)), None)  # noqa: PTH113
                if file and file not in queue:
                    queue.append(file)
        if len(queue) > MAX_FILES:
            raise InputError(f"{path}: imports over {MAX_FILES} neighbours. Install them instead.")
    return sources


def parse(source: bytes) -> ast.Module | None:
    """Return the syntax tree of a file, or None if it has none."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None  # Loading it will say what is wrong.


def _imports(tree: ast.Module | None, package: tuple[str, ...]) -> Iterator[list[str]]:
    for node in ast.walk(tree) if tree else ():
        if isinstance(node, ast.Import | ast.ImportFrom):
            start, level = list[str](), getattr(node, "level", 0)
            if isinstance(node, ast.ImportFrom):
                start += package[: len(package) + 1 - level] if level else ()
                start += node.module.split(".") if node.module else ()
            for alias in node.names:
                module = [*start, *alias.name.split(".")]
                if level or module[0] not in _NEVER_NEIGHBOURS:
                    yield module


def may_define_strategy(path: Path) -> bool:
    """Return whether a file has a class with a base from outside Python, or does not parse.

    This keeps a folder's scripts and helpers from being run, and its broken files from vanishing.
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
    """As `may_define_strategy`, for a file that need not be Python at all."""
    return parse(read_bytes(path, MAX_SIZE)) is not None and may_define_strategy(path)


def declared_files(sources: Mapping[str, bytes]) -> Iterator[str]:
    """Yield the `data_files` that are written out, since a plugin may need them just to load."""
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
