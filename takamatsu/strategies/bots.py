"""Loading an entrant: this is where a plugin's code first runs."""

import copy
import dataclasses
import functools
import importlib
import inspect
import json
import os
import pickle
import traceback
from collections.abc import Callable
from functools import cached_property, lru_cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import numba
import numpy as np

from takamatsu.engine.compiling import Entry
from takamatsu.engine.layout import POSITION, STREAM, WORKSPACE
from takamatsu.errors import InputError, quoted, suggest
from takamatsu.strategies.base import KINDS
from takamatsu.strategies.entrants import Entrant
from takamatsu.strategies.importing import attribute, import_installed, import_plugin

_MACHINERY = (
    str(Path(__file__).parent.parent) + os.sep,
    *(package.__path__[0] + os.sep for package in (numba, importlib)),
    functools.__file__,
    "<frozen",
)
_BY_NAME = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)


class NoStrategy(InputError):
    """The file loads, but is only a helper."""


class Bot:
    """A strategy that is ready to play. Whatever keeps it from loading is an InputError."""

    def __init__(self, entrant: Entrant, afresh: bool = False) -> None:
        self.entrant, self.arguments = entrant, entrant.argument_values()
        try:
            self.model = _find(entrant, afresh)
            self.cls = self.model if isinstance(self.model, type) else type(self.model)
            self.kind = next(kind for kind, base in KINDS.items() if issubclass(self.cls, base))
            self.built_in = self.cls.__module__.startswith("takamatsu.strategies.builtin.")
            self.parameters = self._parameters()
            self.instance = self.new()
            if self.kind == "compiled" and not self.built_in:
                _ = self.addresses
        except InputError as error:
            raise type(error)(f"{entrant.label}: {error}") from None
        except (Exception, SystemExit) as error:
            raise InputError(f"{entrant.label} does not load:\n{own_traceback(error)}") from None

    def new(self) -> Any:
        """An instance that shares nothing with any other."""
        if self.model is not self.cls:
            return copy.deepcopy(self.model)
        return self.cls(**copy.deepcopy(self.arguments)) if self.arguments else self.cls()

    def described(self) -> Entrant:
        """The entrant with all its parameters, as a manifest holds it."""
        entrant = self.entrant
        parameters = {name: _as_json(value) for name, value in self.parameters.items()}
        if self.built_in or self.model is not self.cls:  # Neither has its defaults stored as code.
            entrant = entrant.with_arguments(parameters)
        return dataclasses.replace(
            entrant, class_name=self.cls.__qualname__, kind=self.kind, parameters=parameters
        )

    def _parameters(self) -> dict[str, Any]:
        if inspect.isabstract(self.cls):
            missing = ", ".join(sorted(vars(self.cls)["__abstractmethods__"]))
            raise InputError(f"{self.cls.__name__} has no method {missing}. Add it.")
        accepted = inspect.signature(self.cls).parameters.values()
        defaults = {p.name: p.default for p in accepted if p.kind in _BY_NAME}
        if self.model is not self.cls:
            return {
                name: getattr(self.model, name) for name in defaults if hasattr(self.model, name)
            }
        if not any(p.kind is p.VAR_KEYWORD for p in accepted):
            for name in self.arguments.keys() - defaults.keys():
                raise InputError(f"{quoted(name)} is not a parameter. {suggest(name, defaults)}")
        for member in dataclasses.fields(self.cls) if dataclasses.is_dataclass(self.cls) else ():
            if member.init and callable(member.default_factory):
                defaults[member.name] = member.default_factory()
        parameters = defaults | self.arguments
        for name, value in parameters.items():
            if value is inspect.Parameter.empty:
                raise InputError(f"{name} has no default. Give it a value, as in ({name}=1).")
        return parameters

    @cached_property
    def numbers(self) -> Any:
        """The record that a compiled `pick` sees as `self`."""
        fields: dict[str, Any] = {"_": np.zeros((), "i8")}  # A record cannot be empty.
        for name in dir(self.instance):
            value = None if name.startswith("__") else getattr(self.instance, name, None)
            if isinstance(value, int | float | list | tuple | np.generic | np.ndarray):
                # An int given for a float must not change the types, nor cost a compilation.
                wants_float = isinstance(getattr(self.cls, name, None), float)
                array = np.asarray(value, dtype=float if wants_float else None)
                if array.dtype.kind in "biuf" and array.size:
                    fields[name] = array
        layout = np.dtype([(name, a.dtype, a.shape) for name, a in fields.items()], align=True)
        return np.array([tuple(fields.values())], layout)

    @cached_property
    def addresses(self) -> tuple[int, int]:
        """Of the compiled `pick`, and of its `self`."""
        method = getattr(self.cls.pick, "py_func", self.cls.pick)  # type: ignore[attr-defined]
        pick = _compiled(method, self.numbers.dtype, self.built_in)
        return pick.address, self.numbers.ctypes.data


@lru_cache(maxsize=None)  # noqa: UP033 (the loop holds these addresses, so none may be dropped)
def _compiled(method: Callable[..., int], numbers: Any, built_in: bool) -> Entry:
    signature = numba.int64(*map(numba.from_dtype, (numbers, POSITION, STREAM, WORKSPACE)))
    if built_in:
        return Entry(method, signature, no_cpython_wrapper=True, error_model="numpy")
    return Entry(method, signature, no_cpython_wrapper=True, cached=False, boundscheck=True)


def _find(entrant: Entrant, afresh: bool) -> Any:
    if entrant.origin == "object":
        return pickle.loads(entrant.pickled)
    if entrant.origin == "built-in":
        module = import_module(f"takamatsu.strategies.builtin.{entrant.target}")
    elif entrant.origin == "file":
        module = import_plugin(Path(entrant.target), entrant.sources)
    else:
        try:
            module = import_installed(entrant.target, afresh)
        except ModuleNotFoundError as error:
            if not f"{entrant.target}.".startswith(f"{error.name}."):
                raise
            raise InputError(
                f"there is no module {error.name}. Install it, or name a file."
            ) from None
    return _class_in(module, entrant.class_name)


def _is_strategy(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, tuple(KINDS.values()))


def _class_in(module: ModuleType, name: str) -> type:
    own = [c for c in vars(module).values() if _is_strategy(c) and c.__module__ == module.__name__]
    concrete = list(dict.fromkeys(cls for cls in own if not inspect.isabstract(cls)))
    names = [cls.__name__ for cls in concrete]
    if name:
        named = attribute(module, name)
        if not _is_strategy(named):
            raise InputError(
                f"{quoted(name)} is not a strategy class there. {suggest(name, names)}"
            )
        return named  # type: ignore[no-any-return]
    if len(concrete) > 1:
        example = f"{Path(module.__file__ or '').name}:{names[0]}"
        raise InputError(f"it defines {' and '.join(names)}. Name one, as in {example}.")
    # A class that declares nothing abstract was meant to play, and lacks its method by mistake.
    unfinished = [
        c for c in own if not {*c.__abstractmethods__} & {*vars(c)} and not c.__subclasses__()
    ]
    if not concrete and not unfinished:
        raise NoStrategy(
            "it defines no strategy. Subclass Strategy, RatingStrategy or CompiledStrategy."
        )
    return (concrete or unfinished)[0]  # type: ignore[no-any-return]


def _as_json(value: object) -> Any:
    try:
        return json.loads(json.dumps(value, allow_nan=False))
    except (TypeError, ValueError):
        return repr(value)


def own_traceback(error: BaseException) -> str:
    """The traceback without the frames of this package, of numba and of the import system."""
    report = traceback.TracebackException.from_exception(error)
    frames = [frame for frame in report.stack if not frame.filename.startswith(_MACHINERY)]
    report.stack = traceback.StackSummary.from_list(frames)
    return "".join(report.format()).rstrip()[-10_000:]
