"""Compiling a strategy's `pick` for the game loop to call, and the key under which it is cached.

numba freezes every global that a function reads, and those may come from a file or from the
clock. So the key is made of code and values as they are now, not of the plugin's text.
Compiling even a short `pick` again would add half to the time of a small tournament.
"""

import hashlib
import os
import pickle
import sys
from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core.dispatcher import Dispatcher

from takamatsu.engine.jit.compiler import Entry, cache_folder, plugin_folder
from takamatsu.engine.layout import POSITION, STREAM, WORKSPACE


@cache  # The game loop holds the address of the code, so none may be dropped.
def compile_pick(method: Any, parameters: Any, built_in: bool) -> Entry:
    """Return the `Entry` for a strategy's `pick`, whose `self` has the dtype `parameters`."""
    signature = numba.int64(*map(numba.from_dtype, (parameters, POSITION, STREAM, WORKSPACE)))
    method = getattr(method, "py_func", method)  # in case its author has jitted it
    if built_in:
        return Entry(method, signature, no_cpython_wrapper=True, error_model="numpy")
    folder = partial(_folder_for, method)
    return Entry(method, signature, folder, no_cpython_wrapper=True, boundscheck=True)


def _folder_for(method: Any) -> Path | None:
    """Return where to cache a plugin's `pick`, or None if it cannot be cached.

    numba caches only a function whose file it can find and whose module it can import.
    """
    has_file = os.path.isfile(method.__code__.co_filename) and method.__module__ in sys.modules  # noqa: PTH113
    if not has_file or method.__module__ == "__main__" or not cache_folder():
        return None
    key = fingerprint(method)
    return plugin_folder(key) if key else None


# The cache key


_LIBRARIES = {"builtins", "math", "numba", "numpy", "random", "takamatsu"}
_VALUES = (
    type(None),
    bool,
    int,
    float,
    complex,
    str,
    bytes,
    np.generic,
    np.dtype,
    numba.types.Type,
)
_LARGEST_ARRAY = 10**6  # bytes; numba refers to a larger one by its address


class _Unknown(Exception):
    """Raised when a function reads a value that cannot be hashed, so it must not be cached."""


def fingerprint(function: FunctionType) -> str | None:
    """Return a hash of a function's code and the values it reads, or None for an unknown type.

    That is a value of any type that `_describe` does not handle. This also appends the hash to the
    names of the function and its helpers. Machine code is linked by name, so an older version of a
    helper in the same process could otherwise be called.
    """
    functions: list[FunctionType] = []
    try:
        parts = [np.__version__, *_describe_function(function, functions)]
    except _Unknown:
        return None
    key = hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
    for member in functions:
        member.__qualname__ = f"{member.__code__.co_qualname}_{key}"
    return key


def _describe_function(function: FunctionType, seen: list[FunctionType]) -> Iterator[object]:
    yield function.__module__, function.__code__.co_qualname
    if function in seen:
        yield seen.index(function)
        return
    seen.append(function)
    codes = list(_codes(function.__code__))
    names = [name for code in codes for name in code.co_names]
    for code in codes:
        yield code.co_code, code.co_names, [c for c in code.co_consts if type(c) is not CodeType]
    read = [function.__globals__.get(name) for name in names]
    read += [function.__defaults__, *(cell.cell_contents for cell in function.__closure__ or ())]
    for value in read:
        yield from _describe(value, names, seen)


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def _describe(value: Any, names: Sequence[str], seen: list[FunctionType]) -> Iterator[object]:
    """Yield the data that identify `value` in a cache key.

    Of a module, only the attributes in `names` are included.
    """
    home = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
    library = str(home).partition(".")[0]
    if isinstance(value, _VALUES):
        yield type(value).__name__, value.tobytes() if isinstance(value, np.generic) else str(value)
    elif isinstance(value, tuple):
        yield getattr(value, "_fields", len(value))
        for item in value:
            yield from _describe(item, names, seen)
    elif isinstance(value, np.ndarray) and value.nbytes <= _LARGEST_ARRAY and value.flags.forc:
        yield hashlib.sha256(pickle.dumps(value)).digest()
    elif isinstance(value, ModuleType) and library not in _LIBRARIES - {"takamatsu"}:
        # That includes `kernel`, where looking `chances` up is what asks for the net.
        for name in names:
            rest = [other for other in names if other != name]
            yield from _describe(getattr(value, name, None), rest, seen)
    elif isinstance(value, np.ufunc) or (library in _LIBRARIES and hasattr(value, "__name__")):
        yield home, value.__name__
    elif isinstance(value, Dispatcher):
        yield value.targetoptions, value.locals, value._can_compile or value.signatures
        yield from _describe_function(value.py_func, seen)
    else:
        raise _Unknown
