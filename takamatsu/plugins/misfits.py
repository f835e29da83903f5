"""Advice on files that are named or found, but that are not Python strategies."""

import json
import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from takamatsu.errors import command
from takamatsu.plugins.entrants import Entrant
from takamatsu.plugins.field import NO_STRATEGY
from takamatsu.plugins.sources import may_define_strategy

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


def is_tools_folder(folder: Path) -> bool:
    """Return whether a tool made this folder for itself, as for a virtual environment."""
    return folder.name in TOOLS_FOLDERS or os.path.isfile(folder / "pyvenv.cfg")  # noqa: PTH113


def _is_clutter(path: Path) -> bool:
    return bool(_CLUTTER.match(path.name)) or is_tools_folder(path)


def how_to_enter(path: Path) -> str:
    """Say how to name a file that speaks the protocol of programs."""
    name = Path(os.path.relpath(path)).as_posix()
    runner = _RUNNERS.get(path.suffix.lower())
    words = f"{runner} {shlex.quote(name)}" if runner else shlex.quote(f"./{path.stem}")
    strategy = f"{path.stem}=program(command={json.dumps(words, ensure_ascii=False)})"
    return f"{'' if runner else 'compile it, and '}try: {command('check', strategy)}"


def what_it_is(path: Path) -> str:
    """Say what to do with a file that is not a Python strategy."""
    advice = {
        ".toml": "For a ruleset, put --rules before it.",
        ".json": f"If it is a game's record, try: {command('replay', path)}",
        ".npz": f"To play by a net, name the STRATEGY neural(net={path.as_posix()!r}).",
        ".ipynb": "Copy the notebook's class into a .py file, or pass it to takamatsu.tournament.",
        **dict.fromkeys(_PROGRAMS, f"To enter it as a program, {how_to_enter(path)}"),
    }
    return f"is not a strategy. {advice.get(path.suffix.lower(), 'Name a Python file.')}"


def files_below(folder: Path) -> list[Path]:
    """Return the files in and below a folder, without those that systems and tools leave there."""
    found = []
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not _is_clutter(Path(parent, name))]
        found += [Path(parent, name) for name in files if not _CLUTTER.match(name)]
    return sorted(path for path in found if path.is_file())


def others_in(folder: Path, entrants: Sequence[Entrant]) -> list[Path]:
    """Return the files and subfolders of a folder that none of its entrants imports or declares."""
    names = (name for e in entrants for name in (*e.sources, *(e.data.digests if e.data else ())))
    used = {name.partition("/")[0] for name in names}
    paths = sorted(folder.iterdir())
    return [path for path in paths if path.name not in used and not _is_clutter(path)]


def why_passed_over(path: Path) -> str:
    """Say why a file or a subfolder does not play, and what to do about it."""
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
    """Return what else in a folder may have been meant to play, with why it does not."""
    return {
        path.name: why_passed_over(path)
        for path in others_in(folder, entrants)
        if any(map(_may_be_a_bot, files_below(path) if path.is_dir() else [path]))
    }


def _may_be_a_bot(file: Path) -> bool:
    suffixes = {suffix.lower() for suffix in file.suffixes}
    return not suffixes.isdisjoint({".py", ".ipynb", ".zip", ".tar", ".tgz", *_PROGRAMS})
