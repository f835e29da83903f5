"""`StrategyFactory` checks the arguments given for a strategy, and makes instances of it."""

import ast
import copy
import dataclasses
import inspect
import json
from typing import Any

from takamatsu.errors import InputError, quoted, suggest
from takamatsu.plugins.data import as_patterns
from takamatsu.plugins.entrants import Entrant
from takamatsu.schema import plain

_BY_NAME = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)


class StrategyFactory:
    """Makes instances of one entrant's strategy.

    `model` is either the strategy's class, or an instance that is copied for each seat.
    """

    def __init__(self, entrant: Entrant, class_name: str, model: Any) -> None:
        self.entrant = entrant
        self.class_name = class_name
        self.model = model
        self.arguments = entrant.argument_values()
        self.cls = model if isinstance(model, type) else type(model)
        self.built_in = self.cls.__module__.startswith("takamatsu.strategies.builtin.")
        self.parameters = self._parameters()

    def new(self) -> Any:
        """Return a new instance of the strategy, from a deep copy of its arguments or model."""
        if self.model is not self.cls:
            return copy.deepcopy(self.model)
        return self.cls(**copy.deepcopy(self.arguments)) if self.arguments else self.cls()

    def described(self) -> Entrant:
        """Return a copy of `self.entrant` with the strategy's class name and parameters filled in.

        The entrant is the description of a strategy that is stored with a run.
        """
        entrant = self.entrant
        patterns = as_patterns(getattr(self.cls, "data_files", ()), "data_files")
        parameters = {name: _as_json(value) for name, value in self.parameters.items()}
        if self.built_in or self.model is not self.cls:  # Neither has its defaults stored as code.
            # Stored work knows a built-in by its arguments, to which newer parameters must not add.
            members = dataclasses.fields(self.cls) if self.built_in else ()
            newer = {member.name for member in members if "optional" in member.metadata}
            entrant = entrant.with_arguments(
                {k: v for k, v in self.parameters.items() if _is_literal(v) and k not in newer}
            )
        return dataclasses.replace(
            entrant, class_name=self.class_name, parameters=parameters, data_patterns=patterns
        )

    def _parameters(self) -> dict[str, Any]:
        if inspect.isabstract(self.cls):
            missing = ", ".join(sorted(vars(self.cls)["__abstractmethods__"]))
            raise InputError(f"{self.cls.__name__} has no method {missing}. Add it.")
        # To find that a class takes nothing, `signature` would cost each host 1.5 MB.
        takes_any = any({"__init__", "__new__"} & {*vars(base)} for base in self.cls.__mro__[:-1])
        accepted = inspect.signature(self.cls).parameters.values() if takes_any else ()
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


def _is_literal(value: object) -> bool:
    """Return whether the value's `repr` is a short Python literal that gives the value back."""
    try:
        text = repr(value)
        return repr(ast.literal_eval(text)) == text and len(text) < 4000
    except (ValueError, SyntaxError, RecursionError, MemoryError):
        return False


def _as_json(value: object) -> Any:
    """Return a parameter as JSON data for the manifest, or None if it is not JSON or is long."""
    try:
        text = json.dumps(plain(value), allow_nan=False)
    except (TypeError, ValueError):
        return None
    return json.loads(text) if len(text) < 10_000 else None
