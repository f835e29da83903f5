"""The `strategies` and `new` commands."""

import click

from takamatsu.cli import options
from takamatsu.cli.options import answer, command, log
from takamatsu.errors import command as command_line


@command(options.as_json, example="strategies")
def strategies(as_json: bool) -> None:
    """List the built-in strategies, and the plugins found."""
    from takamatsu.pages.blocks import Block, Heading, Table, Text
    from takamatsu.tools.catalogue.catalogue import catalogue

    found = catalogue()
    blocks: list[Block] = []
    for strategy in found["built_ins"]:
        parameters = ", ".join(f"{name}={value}" for name, value in strategy["parameters"].items())
        blocks += [Heading(f"{strategy['name']}({parameters})"), Text(strategy["about"])]
    plugins = [[plugin["name"], plugin["where"]] for plugin in found["plugins"]]
    blocks += [Table(["Plugin", "Where"], plugins, names=2)] if plugins else []
    answer(found, blocks, as_json)


@command(
    click.argument("name"),
    click.option(
        "--kind",
        default="python",
        type=click.Choice(["python", "rating", "compiled", "program"]),
        help="Default: python.",
    ),
    example="new my_bot --kind rating",
)
def new(name: str, kind: str) -> None:
    """Write a working strategy to strategies/NAME.py.

    A program is in JavaScript, as NAME.js, unless NAME ends in .py.
    """
    from takamatsu.plugins.entrants import BUILT_INS
    from takamatsu.plugins.lookup import how_to_enter
    from takamatsu.tools.catalogue.catalogue import new_plugin

    path = new_plugin(name, kind)
    advice = how_to_enter(path) if kind == "program" else f"try: {command_line('check', path.stem)}"
    log.info("Wrote %s. Now %s", path, advice)
    if kind != "program" and path.stem in BUILT_INS:
        log.warning("In this folder it hides the built-in %s. Rename it to play both.", path.stem)
