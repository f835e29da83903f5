"""The grammar of a STRATEGY: `[label=]target[(name=literal, ...)]`."""

import ast
import warnings
from collections.abc import Callable, Iterator

from takamatsu.errors import InputError, quoted
from takamatsu.files import check_nesting

MAX_LENGTH = 4096
_EXAMPLE = "as in mcts(simulations=200)"


def split_strategy(
    text: str, is_path: Callable[[str], bool]
) -> tuple[str, str, str, dict[str, str]]:
    """Return the label, the target, the arguments as typed, and each argument's literal.

    Labels and paths may hold `=` and brackets themselves, so an existing path is taken whole.
    """
    if len(text) > MAX_LENGTH or "\0" in text or not _is_encodable(text):
        raise InputError(f"{text!a:.80} is not a STRATEGY: plain text of up to 4,096 characters.")
    for label, target in _label_splits(text):
        if is_path(target):
            return label, target, "", {}
    text = text.strip()
    calls = ((at, _as_call(text[at:])) for at, letter in enumerate(text) if letter == "(")
    start, call = next(((at, call) for at, call in calls if call), (len(text), None))
    splits = list(_label_splits(text[:start]))
    on_disk = (s for s in splits if is_path(s[1]) or is_path(s[1].rpartition(":")[0]))
    label, target = next(on_disk, splits[-1])
    unclosed = text.count("(") != text.count(")") or text.endswith(")")
    if not call and unclosed and not is_path(target.rpartition(":")[0]):
        raise InputError(f"{quoted(text)}: the arguments do not parse. Write them {_EXAMPLE}.")
    return label.strip(), target.strip(), text[start:], _arguments(text, call) if call else {}


def _is_encodable(text: str) -> bool:
    """Return whether the text has no surrogate, but for those of a file name's bytes."""
    return not any(
        "\ud800" <= letter < "\udc80" or "\udcff" < letter <= "\udfff" for letter in text
    )


def _label_splits(text: str) -> Iterator[tuple[str, str]]:
    yield "", text
    yield from ((text[:at], text[at + 1 :]) for at, letter in enumerate(text) if letter == "=")


def _as_call(brackets: str) -> ast.Call | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            call = ast.parse(f"f{brackets}", mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    return call if isinstance(call, ast.Call) and isinstance(call.func, ast.Name) else None


def _arguments(text: str, call: ast.Call) -> dict[str, str]:
    names = [keyword.arg for keyword in call.keywords]
    if call.args or None in names or len(set(names)) < len(names):
        raise InputError(f"{quoted(text)}: give each argument once, by name, {_EXAMPLE}.")
    return {str(word.arg): _literal(text, word) for word in call.keywords}


class _Fractions(ast.NodeTransformer):
    """Replaces each fraction, as in `[1, 1/3]`, by its value."""

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        if not isinstance(node.op, ast.Div):
            return node
        return ast.Constant(ast.literal_eval(node.left) / ast.literal_eval(node.right))


def _literal(text: str, keyword: ast.keyword) -> str:
    try:
        literal = ast.unparse(_Fractions().visit(keyword.value))
        value = ast.literal_eval(literal)
    except (ValueError, TypeError, SyntaxError, ArithmeticError, RecursionError):
        raise InputError(
            f"{quoted(text)}: {keyword.arg} is not a Python literal. Give a number, True, False, "
            "a list, or text in quotes."
        ) from None
    check_nesting(value, quoted(text))
    return literal
