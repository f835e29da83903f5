"""The manual's examples run, and its links and lists are whole.

In a page, a block that starts with `# name` is a file, another Python block is run, a `console` or
`pycon` block must print the lines that it shows, and an `sh` block is too slow and only parsed.
"""

import doctest
import json
import re
import shlex
import shutil

import pytest
from helpers import PROJECT, sim, write
from IPython import InteractiveShell

import takamatsu
from takamatsu.cli.group import cli
from takamatsu.columns import GAMES, MOVES
from takamatsu.stats.figures import ALL_MEASURES
from takamatsu.strategies.features import Features

PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]
SLOW_PAGES = {"environments", "experiments", "league", "learned", "python", "strategies"}


def text(name):
    return (PROJECT / "docs" / name).read_text(encoding="utf-8")


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def run_console(block):
    for command, shown in re.findall(r"^\$ takamatsu-sim (.*)\n((?:[^$].*\n|\n)*)", block, re.M):
        breaks_a_brief = "--brief" in command and "\nfails: " in shown
        result = sim(*shlex.split(command), status=int(breaks_a_brief))
        printed = [line.rstrip() for line in result.output.splitlines()]
        assert [line for line in shown.splitlines() if line not in [*printed, "..."]] == []


def parse_only(command):
    name, *words = shlex.split(command, comments=True)
    assert cli.commands[name].make_context(name, words)


def as_a_case(page):
    is_slow = page.stem.startswith("tutorial") or page.stem in SLOW_PAGES
    return pytest.param(page, id=page.name, marks=[pytest.mark.soak] if is_slow else [])


@pytest.mark.parametrize("page", [as_a_case(page) for page in PAGES if blocks(page)])
def test_examples_run(page):
    names = {"__name__": "__main__"}
    shutil.copytree(PROJECT / "examples", "examples")
    for language, block in blocks(page):
        if file := re.match(r"# (\S+\.(py|toml))\n", block):
            write(file[1], block)
        elif language == "python":
            exec(block, names)
        elif language == "pycon":
            session = doctest.DocTestParser().get_doctest(block, names, page.name, None, 0)
            runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
            assert not runner.run(session, clear_globs=False).failed
            names |= session.globs
        elif language == "console":
            run_console(block)
        elif language == "json":
            assert takamatsu.Game.from_record(json.loads(block)).moves
        else:
            assert language == "sh"
            for command in re.findall(r"^takamatsu-sim (.*)", block, re.M):
                parse_only(command)


@pytest.mark.soak
def test_the_notebook_runs_and_each_cell_shows_something():
    cells = json.loads((PROJECT / "examples/escorting.ipynb").read_text("utf-8"))["cells"]
    shell = InteractiveShell()
    for cell in (cell for cell in cells if cell["cell_type"] == "code"):
        done = shell.run_cell("".join(cell["source"]))
        assert done.success and done.result is not None


@pytest.mark.parametrize("name", cli.commands)
def test_every_help_has_an_example_that_parses(name):
    examples = sim(name, "--help").stdout.partition("Example:")[2].strip().splitlines()
    assert examples
    for example in examples:
        parse_only(example.strip().removeprefix("takamatsu-sim").partition(" > ")[0])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_every_public_name_is_in_the_manual():
    options = {p.opts[0] for c in cli.commands.values() for p in c.params if p.opts[0][0] == "-"}
    for page, names in {
        "commands.md": [*cli.commands, *options],
        "balance.md": ALL_MEASURES,
        "files.md": [*GAMES.names, *MOVES.names],
        "strategies.md": [*takamatsu.kernel.__all__, *(n for n in vars(Features) if n[0] != "_")],
        "python.md": [*takamatsu.charts.__all__, *(n for n in dir(takamatsu.Run) if n[0] != "_")],
    }.items():
        assert [name for name in names if not re.search(rf"[` ]{name}\b", text(page))] == []


def test_help_lists_every_command_under_a_job():
    shown = sim("--help").stdout.partition("Play and learn:")[2].partition("Example:")[0]
    assert sorted(re.findall(r"^  (\w+) ", shown, re.M)) == sorted(cli.commands)
