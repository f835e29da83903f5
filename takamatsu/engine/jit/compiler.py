"""Compiling kernels with numba, keeping them in a cache on disk, and calling them from Python."""

import gc
import hashlib
import inspect
import logging
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NoReturn, TypeVar, cast

import numba
import numpy as np
from filelock import FileLock, Timeout
from llvmlite import ir
from numba.core import event
from numba.core.caching import CompileResultCacheImpl, FunctionCache, UserProvidedCacheLocator
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher, cpu_target
from numba.core.runtime import rtsys
from numba.core.typeconv import Conversion
from numba.extending import NativeValue, lower_cast, models, register_model, unbox
from platformdirs import user_cache_dir

from takamatsu.errors import InputError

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

F = TypeVar("F", bound=Callable[..., Any])


@cache
def cache_folder() -> Path | None:
    """Return the folder in which compiled code is cached, or None if none can be used.

    Its name is a hash of the files in `_KERNEL_SOURCES`, since numba checks only the file of the
    function that it caches, and not the files of its callees.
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

    def get_source_stamp(self) -> bytes:
        """Identify the source file by its content. Older numba goes by when it was changed."""
        return hashlib.sha256(Path(self._py_file).read_bytes()).digest()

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
    """A disk cache that loads this package's compiled functions without starting numba's compiler.

    That saves a third of a worker's start-up time. They need only numba's runtime, while a user's
    compiled function may need any part of numba.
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


class _LinkOnlyLibrary(JITCodeLibrary):  # type: ignore[misc]
    """This holds an inner kernel as LLVM IR for its callers to link, and makes no machine code.

    numba would optimise and translate each kernel with all that it calls, and then again within
    each of its callers. Only an `Entry` is ever run, so only that needs it. Leaving the rest
    out saves a third of the time to compile, and the code is as quick.
    """

    def _optimize_final_module(self) -> None:
        """Skip LLVM's optimisation, which is done later on the `Entry` that links this code."""

    def _finalize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # numba keeps this copy.
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"  # LLVM translates no such function.
        super()._finalize_final_module()


class _LinkOnlyCompiler(Compiler):  # type: ignore[misc]
    def __init__(self, typing: Any, target: Any, library: None, *rest: Any) -> None:
        super().__init__(typing, target, _LinkOnlyLibrary(target.codegen(), "kernel"), *rest)


class _Kernel(CPUDispatcher):  # type: ignore[misc]
    def __call__(self, *args: object, **kwargs: object) -> NoReturn:
        """Raise a TypeError: this kernel has no Python wrapper, so numba would crash."""
        raise TypeError(f"{self.__name__} works only in compiled code, such as a pick method")

    def __reduce__(self) -> str:
        return str(self.__name__)

    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Widen integer arguments to 64 bits, or numba compiles anew for each width."""
        widened = (
            numba.int64 if isinstance(kind, numba.types.Integer) and kind != numba.uint64 else kind
            for kind in args
        )
        return super().get_call_template(tuple(widened), kws)


def compiled(function: F, **options: Any) -> F:
    """Compile a function that only other kernels call.

    It gets no Python wrapper, which halves the time to compile it.
    """
    bare = {"nopython": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    options = {**bare, "error_model": "numpy", **options}
    return cast(F, _Kernel(function, {}, options, pipeline_class=_LinkOnlyCompiler))


def inlined(function: F) -> F:
    """Compile a function as `compiled` does, and always inline it into its callers."""
    return compiled(function, forceinline=True)


def checked(function: F) -> F:
    """Compile a function with bounds checks, for indexes that come from users' code."""
    return compiled(function, boundscheck=True, _nrt=True)


def allocating(function: F) -> F:
    """Compile a function with numba's memory management, so that it may create arrays."""
    return compiled(function, _nrt=True)


def in_python(kernel: Any) -> Callable[..., Any]:
    """Return a kernel's uncompiled Python function, which also works on NumPy arrays.

    The kernel must call no other kernel, and must not branch on a value that is given as an array.
    """
    return kernel.py_func


class Entry:
    """A function that numba compiles on first use, for Python or the game loop to call.

    It has one signature, so `call` skips numba's type dispatch, which costs more than most such
    functions do. Nothing checks the arguments, so only the package itself may use it. `folder()`
    returns where to cache the machine code.
    """

    def __init__(
        self,
        function: Any,
        signature: Any,
        folder: Callable[[], Path | None] = cache_folder,
        **options: Any,
    ) -> None:
        self.kernel = numba.njit(no_cfunc_wrapper=True, **options)(function)
        self.signature = signature
        self._folder = folder

    @cached_property
    def call(self) -> Callable[..., Any]:
        return self._compile(timeout=-1)

    def compile_unless_busy(self) -> None:
        """Compile the kernel now, unless another process is already compiling it."""
        if "call" not in vars(self):
            with suppress(Timeout):
                self.call = self._compile(timeout=0)

    def _compile(self, timeout: float) -> Callable[..., Any]:
        require_compiler()
        with global_compiler_lock, _without_collections():
            if not (folder := self._folder()):
                return self.kernel.compile(self.signature)
            with caching_in(folder):
                cache = OwnCache if folder == cache_folder() else KernelCache
                self.kernel._cache = cache(self.kernel.py_func)
            # numba's cache has no lock of its own. With this one, a single worker compiles.
            code = self.kernel.py_func.__code__
            lock = folder / f"{Path(code.co_filename).stem:.40}.{code.co_name}.lock"
            with _locked_if_writable(lock, timeout):
                announce_first_use()
                try:
                    return self.kernel.compile(self.signature)
                except Exception:  # A file of the cache may be damaged.
                    try:
                        self.kernel._cache.flush()
                    except OSError:
                        self.kernel._cache.disable()
                    return self.kernel.compile(self.signature)

    @cached_property
    def address(self) -> int:
        """The address of the machine code, for another kernel to call."""
        entry_point = self.call
        result = next(r for r in self.kernel.overloads.values() if r.entry_point is entry_point)
        return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


def entry(*arguments: Any, **options: Any) -> Callable[[Callable[..., Any]], Entry]:
    """Return a decorator that makes a function an `Entry` with these argument types.

    Where the type is a record's dtype, Python passes any buffer that holds such a record.
    """

    def make(function: Callable[..., Any]) -> Entry:
        kinds = dict(zip(inspect.signature(function).parameters, arguments))
        records = {
            name: numba.from_dtype(k) for name, k in kinds.items() if isinstance(k, np.dtype)
        }
        kinds |= {name: InMemory(record) for name, record in records.items()}
        return Entry(function, (*kinds.values(),), locals=records, error_model="numpy", **options)

    return make


def _locked_if_writable(path: Path, timeout: float) -> AbstractContextManager[object]:
    """Return a file lock on `path`, or a context that does nothing if it is read-only."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.open("ab").close()
    except OSError:
        return nullcontext()
    return FileLock(path, timeout=timeout)


@contextmanager
def _without_collections() -> Iterator[None]:
    """Pause the garbage collector, which would often scan the compiler's millions of objects."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def array_of(dtype: Any, dimensions: int = 1) -> Any:
    return numba.types.Array(numba.from_dtype(np.dtype(dtype)), dimensions, "C")


def require_compiler() -> None:
    if numba.config.DISABLE_JIT:
        raise InputError("NUMBA_DISABLE_JIT is set, but the engine runs only compiled. Unset it.")


def start_compiler() -> None:
    """Load the parts of numba that a user's kernel needs even when cached. This takes 0.3 s."""
    cpu_target.target_context.refresh()


@contextmanager
def off_the_clock() -> Iterator[None]:
    """Count the time in this block as compiling, so that no strategy is charged for it."""
    with global_compiler_lock:
        yield


def watch_compiler(begins: Callable[[], None], ends: Callable[[], None]) -> None:
    """Call `begins` and `ends` around each time that numba compiles or loads. Calls may nest."""

    class Watch(event.Listener):  # type: ignore[misc]
        on_start = staticmethod(lambda _: begins())
        on_end = staticmethod(lambda _: ends())

    event.register("numba:compiler_lock", Watch())


# Passing a record from Python to a kernel, as the address of any buffer.
# numba's own way looks an attribute up by name on each call, which takes longer than a move.


class InMemory(numba.types.Type):  # type: ignore[misc]
    """The type of an argument that is a buffer in Python, and a record in the kernel."""

    def __init__(self, record: Any) -> None:
        self.record = record
        super().__init__(f"InMemory({record})")

    def can_convert_to(self, context: object, other: object) -> Any:
        return Conversion.safe if other == self.record else None


register_model(InMemory)(models.OpaqueModel)


@unbox(InMemory)  # type: ignore[untyped-decorator]
def _address_of(kind: InMemory, given: Any, call: Any) -> Any:
    buffer = call.pyapi.alloca_buffer()
    status = call.pyapi.get_buffer(given, buffer)
    first_field = call.builder.bitcast(buffer, ir.PointerType())
    return NativeValue(
        call.builder.load(first_field, typ=call.pyapi.voidptr),
        is_error=call.builder.icmp_signed("!=", status, status.type(0)),
        cleanup=lambda: call.pyapi.release_buffer(buffer),
    )


@lower_cast(InMemory, numba.types.Record)  # type: ignore[untyped-decorator]
def _as_record(context: Any, builder: Any, _: InMemory, record: Any, address: Any) -> Any:
    return builder.bitcast(address, context.get_value_type(record))
