"""The cache on disk that keeps compiled kernels between runs."""

import hashlib
import logging
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import CompileResultCacheImpl, FunctionCache, UserProvidedCacheLocator
from numba.core.runtime import rtsys
from platformdirs import user_cache_dir

log = logging.getLogger("takamatsu")

_PACKAGE = Path(__file__).parents[2]
_USED = "used"
_KERNEL_SOURCES = (
    "engine/**/*.py",
    "net/*.py",
    "kernel.py",
    "rules/ruleset.py",
    "strategies/builtin/*.py",
)


@cache
def cache_folder() -> Path | None:
    """Return the cache folder, named by a hash of all kernels' source, or None if not writable.

    numba checks only the file of the function that it caches, not the files of its callees.
    """
    digest = hashlib.sha256(f"{_PACKAGE} {numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for path in sorted(path for pattern in _KERNEL_SOURCES for path in _PACKAGE.glob(pattern)):
        digest.update(path.read_bytes())
    root = os.environ.get("NUMBA_CACHE_DIR") or user_cache_dir()
    folder = Path(root, "takamatsu", digest.hexdigest()[:16])
    if os.access(folder / _USED, os.R_OK):  # What it holds can be loaded, even if it is read-only.
        return folder
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        log.warning("Compiling the engine anew: %s is not writable. Set NUMBA_CACHE_DIR.", root)
        return None
    return folder


def announce_first_use() -> None:
    """Log that the engine is being compiled, once for each cache folder."""
    with suppress(OSError):
        if folder := cache_folder():
            (folder / _USED).touch(exist_ok=False)
            log.info("Compiling the engine for the first time; later runs skip this.")


def plugin_folder(name: str) -> Path:
    """Return the cache folder for the compiled plugin whose cache key is `name`."""
    return (cache_folder() or Path(tempfile.gettempdir())) / "plugins" / name


class _Locator(UserProvidedCacheLocator):  # type: ignore[misc]
    def __init__(self, function: Any, file: str) -> None:
        """Cache a function under its module's name, not its path, so that copies share it."""
        super().__init__(function, file)
        self._cache_path = str(Path(numba.config.CACHE_DIR, function.__module__))

    def ensure_cache_path(self) -> None:
        """Accept a read-only folder, which numba would pass over."""
        with suppress(OSError):
            super().ensure_cache_path()


class _Implementation(CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_Locator,)


class KernelCache(FunctionCache):  # type: ignore[misc]
    """numba's cache, changed to ignore a failure to save, such as on a full disk."""

    _impl_class = _Implementation

    def save_overload(self, signature: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, data)


class OwnCache(KernelCache):
    """A cache that loads the package's own kernels without starting numba's compiler.

    That saves a third of a worker's start-up time. These kernels need only numba's runtime, while a
    user's may need any part of numba.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


@contextmanager
def caching_in(folder: Path) -> Iterator[None]:
    """Send the cache of every function that turns caching on in this block to `folder`."""
    before = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(folder)
    try:
        yield
    finally:
        numba.config.CACHE_DIR = before
