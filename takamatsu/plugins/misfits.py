"""What to say of a file that is named or found, but is no Python strategy."""

import json
import os
import shlex
from pathlib import Path

from takamatsu.errors import command
from takamatsu.plugins.entrants import Entrant
from takamatsu.plugins.field import NO_STRATEGY
from takamatsu.plugins.sources import plugin_files

_PROGRAMS = (".js", ".mjs", ".ts", ".c", ".cpp", ".rs", ".go", ".java", ".jar", ".rb", ".exe")


def how_to_enter(path: Path) -> str:
    """Say how to name a file that speaks the protocol of programs."""
    name = Path(os.path.relpath(path)).as_posix()
    python = "python" if os.name == "nt" else "python3"
    runner = {".js": "node", ".mjs": "node", ".py": python, ".rb": "ruby", ".jar": "java -jar"}.get(
        path.suffix.lower()
    )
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


def passed_over_in(folder: Path, entrants: list[Entrant]) -> dict[str, str]:
    """Return what else in a folder may have been meant to play, with why it does not."""
    used = {name.partition("/")[0] for entrant in entrants for name in entrant.sources}
    found = {}
    for path in sorted(folder.iterdir()):
        if path.name in used or path.name.startswith((".", "__")):
            continue
        if path.is_dir() and plugin_files(path):
            found[path.name] = "it is a folder, and those are not searched. Name it too."
        elif path.suffix == ".py":
            found[path.name] = NO_STRATEGY
        elif path.suffix.lower() in (".ipynb", *_PROGRAMS):
            found[path.name] = f"it {what_it_is(path)}"
        elif path.suffix.lower() == ".py" or ".py" in path.suffixes:
            found[path.name] = "its name does not end in .py. Rename it."
    return found
