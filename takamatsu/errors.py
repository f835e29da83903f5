"""The exceptions that users see, and helpers for writing their messages."""

import difflib
import json
import os
import re
import shlex
import unicodedata
from collections.abc import Iterable


class InputError(ValueError):
    """Raised for bad input, with the place, the cause and the fix. The exit status is 2.

    >>> takamatsu.Game(players=9)
    Traceback (most recent call last):
    takamatsu.errors.InputError: players is 9. It must be 2, 3, 4 or 5.
    """


class RunError(RuntimeError):
    """Raised when good input led to a failure, as when a strategy raises. The exit status is 1.

    >>> class Idle(takamatsu.Strategy):
    ...     def choose(self, view): ...
    >>> try:
    ...     takamatsu.tournament([Idle], games=4, jobs=1)
    ... except takamatsu.RunError as error:
    ...     print(str(error).splitlines()[0])
    Idle gave no legal move in game 0, at move 0 (seat 0):
    """


class TooManyMoves(RunError):
    """Raised when a turn has too many legal moves to list. The ruleset is to blame, not a bot."""


def quoted(value: object) -> str:
    """Return a user's value as a message shows it: on one line, and cut if it is long."""
    try:
        text = json.dumps(
            value, ensure_ascii=False, default=lambda v: getattr(v, "tolist", v.__str__)()
        )
    except (TypeError, ValueError, RecursionError):
        text = f"a {type(value).__name__}"
    return text if len(text) <= 80 else text[:77] + "..."


def suggest(name: object, valid: Iterable[str]) -> str:
    """Return a hint for an unknown name: "Did you mean ...?", or else up to 20 valid names."""
    choices = list(valid)
    if nearest := difflib.get_close_matches(
        unicodedata.normalize("NFKC", str(name)[:200]).lower(), choices, n=1
    ):
        return f"Did you mean {quoted(nearest[0])}?"
    more = ", ..." if len(choices) > 20 else ""
    return f"Choose from: {', '.join(choices[:20])}{more}." if choices else "Remove it."


def command(name: str, /, *arguments: object, **options: object) -> str:
    """Return a `takamatsu-sim` command that is safe to paste into this system's shell.

    An option that is True is a flag, None and False are left out, and a list is repeated.
    """
    words = [str(argument) for argument in arguments]
    flags = []
    for option, values in options.items():
        for value in values if isinstance(values, list) else [values]:
            if value is not None and value is not False:
                flags.append(f"--{option}".replace("_", "-"))
                flags += [] if value is True else [str(value)]
    looks_like_option = any(word.startswith("-") for word in words)
    line = [*flags, "--", *words] if looks_like_option else [*words, *flags]
    quote = _for_powershell if os.name == "nt" else shlex.quote
    return " ".join(map(quote, ["takamatsu-sim", name, *line]))


def _for_powershell(word: str) -> str:
    if re.fullmatch(r"[\w./\\:][\w./\\:=-]*|--[\w-]+", word, re.ASCII):
        return word
    return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'"


def printable(text: str) -> str:
    """Escape the control characters in `text`, except newlines, so that it is safe to print."""
    return "\n".join(map(one_line, text.split("\n")))


def one_line(text: str) -> str:
    """Escape the control characters in `text`, newlines too, so that it prints as one line."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c == "\u3000" else ascii(c)[1:-1] for c in text)


def missing_extra(feature: str, extra: str) -> InputError:
    return InputError(
        f"{feature} needs the {extra} extra. "
        f'In the takamatsu project\'s folder, run: pip install ".[{extra}]"'
    )
