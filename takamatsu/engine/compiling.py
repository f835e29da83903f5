"""How kernels are compiled, cached and called from Python."""

import gc
import hashlib
import inspect
import logging
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NoReturn, TypeVar, cast

import numba
import numpy as np
from filelock import FileLock
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from takamatsu.engine.passing import InMemory

F = TypeVar("F", bound=Callable[..., Any])
log = logging.getLogger("takamatsu")

_PACKAGE = Path(__file__).parent.parent
_KERNEL_SOURCES = ("engine/*.py", "kernel.py", "rules/ruleset.py", "strategies/builtin/*.py")


class _Kernel(CPUDispatcher):  # type: ignore[misc]
    def __call__(self, *args: object, **kwargs: object) -> NoReturn:
        """Without a Python wrapper, numba's own `__call__` would crash the process."""
        raise TypeError(f"{self.__name__} works only in compiled code, such as a pick method")

    def __reduce__(self) -> str:
        return str(self.__name__)

    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Otherwise numba compiles again for each constant and width of integer that is passed."""
        widened = (
            numba.int64 if isinstance(kind, numba.types.Integer) and kind != numba.uint64 else kind
            for kind in args
        )
        return super().get_call_template(tuple(widened), kws)


def compiled(function: F, **options: Any) -> F:
    """A kernel for other kernels to call. It has no Python wrapper, which halves compile time."""
    bare = {"nopython": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return cast(F, _Kernel(function, {}, {**bare, "error_model": "numpy", **options}))


def inlined(function: F) -> F:
    """A kernel that is always copied into its callers."""
    return compiled(function, forceinline=True)


def in_python(kernel: F) -> F:
    """The source of a kernel that calls no other, for use on ints and NumPy arrays."""
    return cast(F, cast(Any, kernel).py_func)


class Entry:
    """A kernel that is entered from outside, compiled on first use for one signature.

    `call` skips numba's type dispatch, which costs more than most kernels do. Nothing
    checks the arguments, so only the package itself may use it.
    """

    def __init__(self, function: Any, signature: Any, cached: bool = True, **options: Any) -> None:
        self.kernel = numba.njit(no_cfunc_wrapper=True, **options)(function)
        self.signature, self.cached = signature, cached

    @cached_property
    def call(self) -> Callable[..., Any]:
        with global_compiler_lock, _without_collections():
            folder = cache_folder() if self.cached else None
            if folder:
                _cache_in(self.kernel, folder)
            # numba's cache has no lock of its own. With this one, a single worker compiles.
            with FileLock(folder / "lock") if folder else nullcontext():
                if folder and not any(folder.glob("*/*.nbi")):
                    log.info("Compiling the engine for the first time; later runs skip this.")
                try:
                    return cast(Callable[..., Any], self.kernel.compile(self.signature))
                except OSError:  # Compiled, but the disk has no room for the cache.
                    return cast(Callable[..., Any], self.kernel.compile(self.signature))

    @cached_property
    def address(self) -> int:
        """Where the machine code is, for another kernel to call."""
        entry_point = self.call
        result = next(r for r in self.kernel.overloads.values() if r.entry_point is entry_point)
        return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


def entry(*arguments: Any, **options: Any) -> Callable[[Callable[..., Any]], Entry]:
    """A kernel for Python to call. Where an argument's type is a layout, Python passes `Memory`."""

    def make(function: Callable[..., Any]) -> Entry:
        kinds = dict(zip(inspect.signature(function).parameters, arguments))
        records = {
            name: numba.from_dtype(k) for name, k in kinds.items() if isinstance(k, np.dtype)
        }
        kinds |= {name: InMemory(record) for name, record in records.items()}
        return Entry(function, (*kinds.values(),), locals=records, error_model="numpy", **options)

    return make


@contextmanager
def _without_collections() -> Iterator[None]:
    """The compiler makes millions of objects, and the collector would go through them often."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def array_of(dtype: Any, dimensions: int = 1) -> Any:
    return numba.types.Array(numba.from_dtype(np.dtype(dtype)), dimensions, "C")


@cache
def cache_folder() -> Path | None:
    """A writable folder named after all the kernels' source, or None if there is none.

    numba checks only the file of the function that it caches, not the files of its callees.
    """
    digest = hashlib.sha256(f"{_PACKAGE} {numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for path in sorted(path for pattern in _KERNEL_SOURCES for path in _PACKAGE.glob(pattern)):
        digest.update(path.read_bytes())
    roots = [os.environ.get(name) for name in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "LOCALAPPDATA")]
    with suppress(RuntimeError):
        roots.append(str(Path.home() / ".cache"))
    for root in filter(None, roots):
        folder = Path(root, "takamatsu", digest.hexdigest()[:16])
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            return folder
    log.warning("Compiling the engine anew: no cache folder is writable. Set NUMBA_CACHE_DIR.")
    return None


def _cache_in(kernel: Any, folder: Path) -> None:
    before, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        kernel.enable_caching()
    finally:
        numba.config.CACHE_DIR = before
