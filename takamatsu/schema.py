"""This module validates users' input against pydantic models, with errors in plain words."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Annotated, Any, NoReturn, TypeVar, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictInt,
    ValidationError,
)

from takamatsu.errors import InputError, quoted, suggest
from takamatsu.files import MAX_NESTING
from takamatsu.seeds import MAX_SEED
from takamatsu.version import FORMAT

Key = tuple[str | int, ...]
K = TypeVar("K")
V = TypeVar("V")
M = TypeVar("M", bound=BaseModel)


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class Mistake(ValueError):
    """Raised by a model's own checks when they find a value invalid.

    The user sees the dotted `key` and then `problem`, such as "is missing. Add it."
    """

    def __init__(self, key: Key, problem: str) -> None:
        self.key = key
        self.problem = problem


def check_names(
    key: Key, verb: str, names: Iterable[str], kind: str, valid: Sequence[str], fix: str = ""
) -> None:
    for name in names:
        if name not in valid:
            problem = f"{verb} {quoted(name)}, which is not a {kind}."
            raise Mistake(key, f"{problem} {suggest(name, valid)}{fix}")


def check_distinct(key: Key, names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise Mistake(key, f"gives {quoted(name)} twice. Remove or rename one.")


class FrozenDict(dict[K, V]):
    """A read-only dict, for values that strategies and games share."""

    def _refuse(self, *args: object, **kwargs: object) -> NoReturn:
        raise TypeError("this mapping is read-only; change a copy, made with dict(...)")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenDict, (dict(self),)


def _known_format(number: object) -> object:
    if type(number) is int and number > FORMAT:
        raise Mistake((), f"is {number}, but this version reads up to {FORMAT}. Upgrade takamatsu.")
    return number


ReadOnlyDict = Annotated[dict[K, V], AfterValidator(FrozenDict)]
Format = Annotated[StrictInt, Field(ge=1), BeforeValidator(_known_format)]
Players = Annotated[StrictInt, Field(ge=2, le=5)]
Seed = Annotated[StrictInt, Field(ge=0, le=MAX_SEED)]

_EXPECTED = {
    "int_type": "a whole number",
    "int_parsing": "a whole number",
    "float_parsing": "a number",
    "float_type": "a number",
    "finite_number": "a finite number",
    "bool_type": "true or false",
    "string_type": "text in quotes",
    "tuple_type": "a list in brackets",
    "list_type": "a list in brackets",
    "dict_type": "a table",
    "model_type": "a table",
    "greater_than_equal": "at least {ge:,}",
    "greater_than": "above {gt:,}",
    "less_than_equal": "at most {le:,}",
    "less_than": "below {lt:,}",
}


def plain(value: Any, depth: int = 0) -> Any:
    """Return `value` with NumPy's numbers and arrays made Python's, also inside lists and dicts."""
    if hasattr(value, "tolist") and not isinstance(value, type):
        value = value.tolist()
    if depth > MAX_NESTING:
        return value
    if type(value) is dict:
        return {plain(key): plain(item, depth + 1) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(plain(item, depth + 1) for item in value)
    return value


def merge(base: dict[str, Any], changes: Mapping[Any, Any]) -> dict[str, Any]:
    """Return `base` updated with `changes`. Nested dicts are merged; other values are replaced."""
    merged = dict(base)
    for key, value in changes.items():
        if isinstance(value, Mapping):
            inherited = merged.get(str(key))
            value = merge(inherited if isinstance(inherited, dict) else {}, value)
        merged[str(key)] = plain(value)
    return merged


def dotted(key: Sequence[str | int]) -> str:
    """Return a path of keys as text: `("cards", "deck", 2)` gives "cards.deck[2]"."""
    text = ""
    for part in key:
        if isinstance(part, int):
            text += f"[{part}]"
        elif part != "[key]":
            text += "." + (part if re.fullmatch(r"[\w-]{1,80}", part) else quoted(part))
    return text.removeprefix(".")


def validate(model: type[M], document: object, where: str | Callable[[Key], str]) -> M:
    """Return `document` as a `model`, or raise an InputError that names `where` and the key."""
    return validate_as(
        model,
        document,
        lambda key: f"{where if isinstance(where, str) else where(key)}: {dotted(key) or 'it'}",
    )


def validate_as(model: type[M], document: object, subject: Callable[[Key], str]) -> M:
    """Validate as `validate` does, but begin an error's message with `subject(key)`."""
    try:
        return model.model_validate(plain(document))
    except ValidationError as invalid:
        key, problem = explain(model, invalid)
    raise InputError(f"{subject(key)} {problem}")


def explain(model: type[BaseModel], invalid: ValidationError) -> tuple[Key, str]:
    """Return the most useful error in `invalid` as (the key's path, the problem in plain words).

    An example is `(("scoring", "target"), "is missing. Add it.")`.
    """
    # A newer format explains every other error, and a misspelt key explains a missing one.
    error = min(invalid.errors(), key=lambda e: (e["loc"] != ("format",), e["type"] == "missing"))
    key = error["loc"]
    kind = error["type"]
    context = error.get("ctx", {})
    found = f"is {quoted(error['input'])}"
    if isinstance(mistake := context.get("error"), Mistake):
        return key + mistake.key, mistake.problem
    if kind == "missing":
        return key, "is missing. Add it."
    if kind == "extra_forbidden" and len(key) > 1 and key[-1] in model.model_fields:
        return key, f"is not a known key. {key[-1]} belongs at the top, above the first [section]."
    if kind == "extra_forbidden":
        return key, f"is not a known key. {suggest(key[-1], fields_at(model, key[:-1]))}"
    if kind == "literal_error":
        choices = re.findall(r"'([^']*)'", context["expected"])
        return key, f"{found}, which is not allowed. {suggest(error['input'], choices)}"
    if kind in ("too_short", "too_long"):
        limit = context.get("max_length", context.get("min_length"))
        side = "most" if kind == "too_long" else "least"
        return key, f"has {len(error['input']):,} entries. Give at {side} {limit:,}."
    if kind in _EXPECTED:
        return key, f"{found}. It must be {_EXPECTED[kind].format(**context)}."
    return key, f"{found}. {error['msg']}."


def fields_at(model: type[BaseModel], key: Sequence[str | int]) -> Mapping[str, Any]:
    """Return the fields of the model that is nested at `key`, or {} if there is none."""
    for part in key:
        if part in model.model_fields:
            inner = _model_in(model.model_fields[str(part)].annotation)
            if inner is None:
                return {}
            model = inner
    return model.model_fields


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if arguments := get_args(annotation):
        return next(filter(None, map(_model_in, arguments)), None)
    is_model = isinstance(annotation, type) and issubclass(annotation, BaseModel)
    return annotation if is_model else None
