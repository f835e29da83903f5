"""Compiling the `pick` of a strategy, for the game loop to call."""

import os
import sys
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba

from takamatsu.engine.jit.cache import cache_folder, plugin_folder
from takamatsu.engine.jit.compiler import Entry
from takamatsu.engine.jit.fingerprint import fingerprint
from takamatsu.engine.layout import POSITION, STREAM, WORKSPACE


@cache  # The game loop holds the address of the code, so none may be dropped.
def compile_pick(method: Any, parameters: Any, built_in: bool) -> Entry:
    """Prepare a strategy's `pick`, whose `self` is a record with the layout `parameters`."""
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
    key = has_file and method.__module__ != "__main__" and cache_folder() and fingerprint(method)
    return plugin_folder(key) if key else None
