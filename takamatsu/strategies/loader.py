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
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import numba

from takamatsu.errors import InputError, quoted, suggest
from takamatsu.strategies.base import BASES
from takamatsu.strategies.entrants import Entrant
from takamatsu.strategies.modules import attribute, import_installed, import_plugin

_MACHINERY = (
    str(Path(__file__).parent.parent) + os.sep,
    *(package.__path__[0] + os.sep for package in (numba, importlib)),
    functools.__file__,
    "<frozen",
)
_BY_NAME = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)


class NoStrategy(InputError):
    """The file loads, but is only a helper."""


@contextmanager
def loading(entrant: Entrant) -> Iterator[None]:
    """Turn whatever keeps an entrant from loading in this block into an InputError."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{entrant.label}: {error}") from None
    except (Exception, SystemExit) as error:
        raise InputError(f"{entrant.label} does not load:\n{own_traceback(error)}") from None


class Blueprint:
    """An entrant's class with its arguments, or the instance that is copied for it."""

    def __init__(self, entrant: Entrant, afresh: bool) -> None:
        self.entrant, self.arguments = entrant, entrant.argument_values()
        self.model = _find(entrant, afresh)
        self.cls = self.model if isinstance(self.model, type) else type(self.model)
        self.built_in = self.cls.__module__.startswith("takamatsu.strategies.builtin.")
        self.parameters = self._parameters()

    def new(self) -> Any:
        """An instance that shares nothing with any other."""
        if self.model is not self.cls:
            return copy.deepcopy(self.model)
        return self.cls(**copy.deepcopy(self.arguments)) if self.arguments else self.cls()

    def described(self) -> Entrant:
        """Return the entrant with the name of its class and all its parameters."""
        entrant = self.entrant
        parameters = {name: _as_json(value) for name, value in self.parameters.items()}
        if self.built_in or self.model is not self.cls:  # Neither has its defaults stored as code.
            entrant = entrant.with_arguments(parameters)
        return dataclasses.replace(entrant, class_name=self.cls.__qualname__, parameters=parameters)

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
    return isinstance(value, type) and issubclass(value, BASES)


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
        return named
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
    return (concrete or unfinished)[0]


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
