"""The commands for writing strategies."""

import sys
from typing import Any

import click

from takamatsu.cli import options
from takamatsu.cli.options import answer, command, log
from takamatsu.errors import command as command_line


@command(options.as_json, example="strategies")
def strategies(as_json: bool) -> None:
    """List the built-in strategies, and the plugins found."""
    from takamatsu.render.blocks import Block, Heading, Table, Text
    from takamatsu.strategies.catalogue import catalogue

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
    from takamatsu.strategies.catalogue import new_plugin
    from takamatsu.strategies.entrants import BUILT_INS
    from takamatsu.strategies.misfits import how_to_enter

    path = new_plugin(name, kind)
    advice = how_to_enter(path) if kind == "program" else f"try: {command_line('check', path.stem)}"
    log.info("Wrote %s. Now %s", path, advice)
    if kind != "program" and path.stem in BUILT_INS:
        log.warning("In this folder it hides the built-in %s. Rename it to play both.", path.stem)


@command(
    click.argument("strategies", nargs=-1, required=True, metavar="STRATEGY..."),
    options.players("every count"),
    options.games("Games for measuring strength. Default: a few seconds' worth."),
    options.seed,
    options.ruleset,
    options.debug,
    options.as_json,
    options.move_timeout,
    options.isolate,
    options.workers,
    example="check my_bot\ncheck class_of_2026/ --move-timeout 2",
)
def check(
    strategies: tuple[str, ...],
    rules: str | None,
    set: dict[str, Any],
    debug: bool,
    as_json: bool,
    **given: Any,
) -> None:
    """Test plugins: legality, repeatability, speed and strength.

    The exit status is 1 if any of them fails.
    """
    from takamatsu.render.data import as_json as plain
    from takamatsu.render.terminal import show
    from takamatsu.render.verdicts import checked
    from takamatsu.rules import notice
    from takamatsu.run.options import options as checked_options
    from takamatsu.run.options import read_rules
    from takamatsu.study.check import check_each

    chosen, ruleset = checked_options(**given), read_rules(rules, set)
    result = check_each(
        strategies, ruleset, chosen, debug, lambda r: show(() if as_json else checked(r))
    )
    passed = (
        f"{sum(report['ok'] for report in result.strategies)} of {len(result.strategies)} passed"
    )
    skipped = f", and {len(result.skipped)} skipped" if result.skipped else ""
    has_figures = any(report["ok"] for report in result.strategies)
    log.info("%s%s, with seed %s. %s", passed, skipped, chosen.seed, notice(ruleset) * has_figures)
    if result.ok and len(result.strategies) == len(strategies) == 1:
        log.info("Now try: %s", command_line("compare", *strategies, "greedy"))
    answer(plain(vars(result)), (), as_json)
    sys.exit(0 if result.ok else 1)


COMMANDS = [strategies, new, check]
