"""What the manual names exists."""

import inspect
import re
import subprocess
import sys

import pytest
from helpers import PROJECT, process

import takamatsu
from takamatsu.cli.group import cli

PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]
MANUAL = "\n".join(
    page.read_text(encoding="utf-8") for page in PAGES if page.name != "architecture.md"
)


def named(pattern):
    names = set(re.findall(pattern, MANUAL))
    assert names
    return names


@pytest.mark.parametrize(
    ("prefix", "thing"),
    [
        ("takamatsu", takamatsu),
        ("kernel", takamatsu.kernel),
        ("Game", takamatsu.Game),
        ("run", takamatsu.Run),
        ("view", takamatsu.View),
        ("move", takamatsu.Move),
    ],
)
def test_documented_attributes_exist(prefix, thing):
    names = named(rf"(?<![\w/.]){prefix}\.([A-Za-z]\w*)") - {"strategies"}  # an entry point
    assert sorted(name for name in names if not hasattr(thing, name)) == []


def test_documented_options_exist():
    options = {name for command in cli.commands.values() for p in command.params for name in p.opts}
    assert named(r"`(--[a-z-]+)") - options <= {"--help", "--version"}


def test_a_misspelt_keyword_is_refused_and_the_shared_ones_are_in_the_help():
    with pytest.raises(TypeError, match='Did you mean "seed"'):
        takamatsu.tournament(sede=1)
    for function in (takamatsu.tournament, takamatsu.compare, takamatsu.balance, takamatsu.train):
        assert "\n    move_timeout: The seconds" in inspect.getdoc(function)


def test_version():
    assert process("--version").stdout == "takamatsu-sim 0.3.0\n"


def test_help_imports_nothing_heavy():
    script = (
        "import sys, takamatsu.cli.group; print(*{'numpy', 'pydantic', 'rich'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b""
