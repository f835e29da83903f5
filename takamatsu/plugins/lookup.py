"""This module finds the entrants that a STRATEGY, `[label=]target[(name=literal, ...)]`, names.

A file that is named or found, but is not a Python strategy, gets advice on how to enter it.
Nothing here runs a plugin's code.
"""

import ast
import json
import os
import re
import shlex
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from takamatsu.errors import InputError, command, quoted, suggest
from takamatsu.files import check_nesting, nearest_path
from takamatsu.plugins.attachments import with_data, with_net, with_program
from takamatsu.plugins.entrants import (
    BUILT_INS,
    MAX_ENTRANTS,
    NO_STRATEGY,
    Entrant,
    built_in,
    notice_once,
)
from takamatsu.plugins.objects import from_object
from takamatsu.plugins.sources import (
    declared_files,
    defines_strategy,
    may_define_strategy,
    plugin_files,
    read_sources,
)

PLUGIN_FOLDER = Path("strategies")

StrategySource = Any
"""A STRATEGY text, a path, a strategy class or an instance of one."""

MAX_LENGTH = 4096
_EXAMPLE = "as in mcts(simulations=200)"

_PROGRAMS = (
    *(".js", ".mjs", ".ts", ".rb", ".jar", ".exe", ".sh", ".lua", ".jl", ".r", ".php", ".pl"),
    *(".c", ".cc", ".cpp", ".cs", ".rs", ".go", ".java", ".kt", ".swift", ".hs", ".scala"),
)
_RUNNERS = {
    ".js": "node",
    ".mjs": "node",
    ".py": "python" if os.name == "nt" else "python3",
    ".rb": "ruby",
    ".jar": "java -jar",
    ".sh": "sh",
    ".lua": "lua",
    ".jl": "julia",
    ".r": "Rscript",
    ".php": "php",
    ".pl": "perl",
}
_CLUTTER = re.compile(r"\.|__|venv$|(?i:thumbs\.db|desktop\.ini)$")
TOOLS_FOLDERS = {".git", "node_modules", "__pycache__", "__MACOSX"}


def as_list(strategies: Iterable[StrategySource] | StrategySource) -> list[StrategySource]:
    """Return the strategies as a list, also if a single one is given."""
    is_one = isinstance(strategies, str) or not isinstance(strategies, Iterable)
    return [strategies] if is_one else list(strategies)


def resolve(strategies: Iterable[StrategySource], folder: Path = Path()) -> list[Entrant]:
    """Return the entrants that these strategies name, each with a unique label.

    A folder gives an entrant for each strategy file in it. Relative paths start from `folder`.
    """
    if isinstance(strategies, Mapping):
        if not all(isinstance(label, str) and label for label in strategies):
            raise InputError('Labels must be text, as in {"mine": "greedy"}.')
        strategies = [replace(resolve_one(s, folder), label=name) for name, s in strategies.items()]
    found: list[tuple[Entrant, str | None]] = []
    for strategy in as_list(strategies):
        is_text = isinstance(strategy, str | os.PathLike)
        found += _from_text(str(strategy), folder) if is_text else [_from_object(strategy)]
        if len(found) > MAX_ENTRANTS:
            raise InputError(f"There are more than {MAX_ENTRANTS} entrants. Split the field.")
    if not found:
        raise InputError("There are no strategies. Name at least one, such as greedy.")
    return _labelled(found)


def resolve_one(strategy: StrategySource, folder: Path = Path()) -> Entrant:
    entrant, *others = resolve([strategy], folder)
    if others:
        raise InputError(f"{strategy} holds several strategies. Name one of its files.")
    return entrant


def _labelled(found: list[tuple[Entrant, str | None]]) -> list[Entrant]:
    """Return the entrants in `found`, a list of (entrant, short label), with unique labels.

    The short label is None if the user chose the label, which then stays. Otherwise it is used
    unless it is ambiguous, and repeats get "#2", "#3" and so on.
    """
    taken = Counter(entrant.label for entrant, short in found if short is None)
    for label, count in taken.items():
        if count > 1:
            raise InputError(f"The label {quoted(label)} is used twice. Rename one.")
    meanings = Counter(short for short, _ in {(s, entrant.label) for entrant, s in found})
    entrants = []
    for entrant, short in found:
        label = entrant.label
        if short is not None:
            label = base = short if meanings[short] == 1 else label
            for number in range(2, len(found) + 2):
                label = f"{base}#{number}" if label in taken else label
            taken[label] = 1
        entrants.append(replace(entrant, label=os.fsencode(label).decode(errors="replace")))
    return entrants


def _from_text(text: str, folder: Path) -> Iterator[tuple[Entrant, str | None]]:
    label, target, call, arguments = split_strategy(text, lambda t: is_path(t, folder))
    entrants = list(_find(target, folder))
    if label and len(entrants) > 1:
        raise InputError(f"{quoted(text)}: a folder's strategies cannot share a label. Drop it.")
    for entrant, short in entrants:
        entrant = replace(entrant, label=label or entrant.label + call, arguments=arguments)
        entrant = with_program(entrant, folder) if entrant.origin == "program" else entrant
        yield with_net(entrant, folder), None if label else short + call


def is_path(text: str, folder: Path = Path()) -> bool:
    """Return whether `text` is the path of an existing file or folder, starting from `folder`.

    It is False if `text` is also a strategy's name, so that an output folder called `greedy` does
    not hide that built-in.
    """
    path = os.path.expanduser(text)  # noqa: PTH111 (these, unlike pathlib, never raise)
    if not text or not os.path.exists(folder / path):  # noqa: PTH110
        return False
    return not (text.isidentifier() and list(_by_name(text, folder)))


def _find(target: str, folder: Path) -> Iterator[tuple[Entrant, str]]:
    """Yield (entrant, short label) for each strategy that `target` names.

    `target` is a file, a folder, `module:Class` or a strategy's name. Paths start from `folder`.
    """
    where, _, class_name = target.rpartition(":")
    if is_path(target, folder) or not (where and class_name.isidentifier()):
        where = target
        class_name = ""
    suffix = f":{class_name}" if class_name else ""
    if is_path(where, folder):
        path = folder / os.path.expanduser(where)  # noqa: PTH111
        if not path.is_dir():
            if path.suffix.lower() != ".py" and not defines_strategy(path):
                raise InputError(f"{where}: {what_it_is(path)}")
            yield _from_file(target, path, class_name), path.stem + suffix
            return
        if not (files := plugin_files(path)):
            raise InputError(f"{where}: no .py file in it defines a strategy. Check the folder.")
        entrants = [_from_file(str(Path(where, file.name)), file) for file in files]
        passed_over = passed_over_in(path, entrants)
        for entrant, file in zip(entrants, files):
            yield replace(entrant, from_folder=True, passed_over=passed_over), file.stem
    elif where.endswith(".py") or re.search(r"[/\\]", where):
        advice = nearest_path(folder / where)
        if os.path.isfile(plugin := folder / PLUGIN_FOLDER / where):  # noqa: PTH113
            advice = f"Did you mean {quoted(str(plugin))}?"
        raise InputError(f"{where}: there is no such file. {advice}")
    elif class_name:
        yield Entrant(target, "module", where, class_name), target
    else:
        yield _named(target, folder), target


def _named(name: str, folder: Path) -> Entrant:
    meanings = list(_by_name(name, folder))
    if not meanings:
        plugins = [file.stem for file in plugin_files(folder / PLUGIN_FOLDER)]
        advice = suggest(name, [*BUILT_INS, "program", *plugins, *installed_plugins()])
        raise InputError(f"{quoted(name)} is not a strategy. {advice}")
    (first, entrant), *hidden = meanings
    for other, _ in hidden:
        notice_once(f"{name} is {first}, which hides {other} of that name.")
    return _from_file(name, Path(entrant.target)) if entrant.origin == "file" else entrant


def _by_name(name: str, folder: Path) -> Iterator[tuple[str, Entrant]]:
    path = folder / PLUGIN_FOLDER / f"{name}.py"
    if os.path.isfile(path):  # noqa: PTH113
        yield str(path), Entrant(name, "file", str(path))
    if reference := installed_plugins().get(name):
        module, _, class_name = reference.partition(":")
        yield "the installed plugin", Entrant(name, "module", module.strip(), class_name.strip())
    if name in BUILT_INS:
        yield "the built-in", built_in(name)
    if name == "program":
        yield "the built-in", Entrant(name, "program", name)


def _from_file(label: str, path: Path, class_name: str = "") -> Entrant:
    entrant = Entrant(label, "file", str(path.absolute()), class_name, sources=read_sources(path))
    with suppress(InputError):  # Loading it will say what is wrong, if they are its class's.
        return with_data(entrant, declared_files(entrant.sources))
    return entrant


def _from_object(strategy: object) -> tuple[Entrant, str | None]:
    if isinstance(strategy, Entrant):
        return strategy, None
    return (entrant := from_object(strategy)), entrant.label


def installed_plugins() -> Mapping[str, str]:
    """Return the entry points of strategies by name, cached until the import path changes."""
    folders = (Path(entry) for entry in sys.path if entry)
    return _entry_points(tuple((f, f.stat().st_mtime_ns) for f in folders if os.path.exists(f)))  # noqa: PTH110


@lru_cache(maxsize=1)
def _entry_points(stamps: object) -> Mapping[str, str]:
    return {point.name: point.value for point in entry_points(group="takamatsu.strategies")}


def split_strategy(
    text: str, is_path: Callable[[str], bool]
) -> tuple[str, str, str, dict[str, str]]:
    """Split a strategy as typed into (label, target, argument text, {argument: literal}).

    `a=bot.py(depth=2)` gives `("a", "bot.py", "(depth=2)", {"depth": "2"})`. Labels and paths may
    hold `=` and brackets themselves, so a target for which `is_path` is true is taken whole.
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
    """Replaces each fraction in a syntax tree, as in `[1, 1/3]`, by its value."""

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


def is_tools_folder(folder: Path) -> bool:
    """Return whether a tool made this folder for itself, as for a virtual environment."""
    return folder.name in TOOLS_FOLDERS or os.path.isfile(folder / "pyvenv.cfg")  # noqa: PTH113


def _is_clutter(path: Path) -> bool:
    return bool(_CLUTTER.match(path.name)) or is_tools_folder(path)


def how_to_enter(path: Path) -> str:
    """Return advice with a `check` command that tries this file as an external program."""
    name = Path(os.path.relpath(path)).as_posix()
    runner = _RUNNERS.get(path.suffix.lower())
    words = f"{runner} {shlex.quote(name)}" if runner else shlex.quote(f"./{path.stem}")
    strategy = f"{path.stem}=program(command={json.dumps(words, ensure_ascii=False)})"
    return f"{'' if runner else 'compile it, and '}try: {command('check', strategy)}"


def what_it_is(path: Path) -> str:
    """Return "is not a strategy." and advice that suits the file's suffix, for an error message."""
    advice = {
        ".toml": "For a ruleset, put --rules before it.",
        ".json": f"If it is a game's record, try: {command('replay', path)}",
        ".npz": f"To play by a net, name the STRATEGY neural(net={path.as_posix()!r}).",
        ".ipynb": "Copy the notebook's class into a .py file, or pass it to takamatsu.tournament.",
        **dict.fromkeys(_PROGRAMS, f"To enter it as a program, {how_to_enter(path)}"),
    }
    return f"is not a strategy. {advice.get(path.suffix.lower(), 'Name a Python file.')}"


def files_below(folder: Path) -> list[Path]:
    """Return the files in and below a folder, without those that systems and tools leave there.

    Any name that begins with a dot or two underscores is left out, even `__init__.py`.
    """
    found = []
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not _is_clutter(Path(parent, name))]
        found += [Path(parent, name) for name in files if not _CLUTTER.match(name)]
    return sorted(path for path in found if path.is_file())


def others_in(folder: Path, entrants: Sequence[Entrant]) -> list[Path]:
    """Return the files and subfolders of a folder that none of its entrants imports or declares.

    The entrants' own files are left out, as is what systems and tools leave there.
    """
    names = (name for e in entrants for name in (*e.sources, *(e.data.digests if e.data else ())))
    used = {name.partition("/")[0] for name in names}
    paths = sorted(folder.iterdir())
    return [path for path in paths if path.name not in used and not _is_clutter(path)]


def why_passed_over(path: Path) -> str:
    """Return why a file or subfolder in a folder of bots is skipped, and how to fix that.

    An example is "it is an archive. Unpack it."
    """
    if path.is_dir():
        files = files_below(path)
        if any(file.suffix == ".py" and may_define_strategy(file) for file in files):
            return "it is a folder, and those are not searched. Name it too."
        for program in (file for file in files if file.suffix.lower() in _PROGRAMS):
            return f"it holds no Python strategy. To enter its program, {how_to_enter(program)}"
        return "it holds no .py file that defines a strategy. Add one."
    if path.suffix == ".py":
        return NO_STRATEGY
    if ".py" in map(str.lower, path.suffixes):
        return "its name does not end in .py. Rename it."
    if path.suffix.lower() in (".zip", ".tar", ".gz", ".tgz", ".rar", ".7z"):
        return "it is an archive. Unpack it."
    return f"it {what_it_is(path)}"


def passed_over_in(folder: Path, entrants: Sequence[Entrant]) -> dict[str, str]:
    """Return {name: reason it is skipped} for what looks like a bot in `folder`, but does not play.

    Files and subfolders that one of `entrants` uses are left out.
    """
    return {
        path.name: why_passed_over(path)
        for path in others_in(folder, entrants)
        if any(map(_may_be_a_bot, files_below(path) if path.is_dir() else [path]))
    }


def _may_be_a_bot(file: Path) -> bool:
    suffixes = {suffix.lower() for suffix in file.suffixes}
    return not suffixes.isdisjoint({".py", ".ipynb", ".zip", ".tar", ".tgz", *_PROGRAMS})
