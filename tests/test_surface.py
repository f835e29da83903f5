"""The public surface. Nothing in surface.txt may go or change its meaning; it may only grow."""

import inspect
import subprocess
import sys

from helpers import PROJECT, process

import takamatsu
from takamatsu.cli import cli
from takamatsu.strategies.catalogue import catalogue
from takamatsu.strategies.features import Features


def described(name, thing):
    thing = getattr(thing, "py_func", thing)
    if not inspect.isfunction(thing):
        return name
    signature = inspect.signature(thing)
    plain = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
    return f"{name}{inspect.Signature(plain)}"


def surface():
    for module in (takamatsu, takamatsu.kernel, takamatsu.charts):
        for name in module.__all__:
            thing = getattr(module, name)
            yield described(f"{module.__name__}.{name}", thing)
            for member in vars(thing) if isinstance(thing, type) else ():
                if member[0] != "_" or (member == "__init__" and name in ("Game", "Move")):
                    yield described(f"takamatsu.{name}.{member}", getattr(thing, member))
    yield from (f"moves.{name}" for name in vars(Features) if name[0] != "_")
    for strategy in catalogue()["built_ins"]:
        yield from (f"{strategy['name']}({k}={v})" for k, v in strategy["parameters"].items())
    for name, command in cli.commands.items():
        yield from (f"takamatsu-sim {name} {parameter.opts[0]}" for parameter in command.params)


def test_the_public_names_and_options_are_the_pinned_ones():
    assert sorted(surface()) == (PROJECT / "tests/surface.txt").read_text().splitlines()


def test_version():
    assert process("--version").stdout == f"takamatsu-sim {takamatsu.__version__}\n"


def test_help_imports_nothing_heavy():
    script = "import sys, takamatsu.cli; print(*{'numpy', 'pydantic', 'rich'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b""
