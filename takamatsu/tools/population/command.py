"""The `population` command."""

from pathlib import Path
from typing import Any

import click

from takamatsu.cli import options
from takamatsu.cli.options import PATH, answer, command, log, without_none


@command(
    click.argument("strategies", nargs=-1, required=True, metavar="STRATEGY..."),
    click.option("--out", type=PATH, metavar="FILE", help="The page: a .html or .md file."),
    options.players(),
    options.games("Games for each mix at a table. Default: 2,400."),
    options.seed,
    options.ruleset,
    options.output,
    options.failures,
    options.workers,
    example="population greedy heuristic my_bot.py --out survivors.html",
)
def population(strategies: tuple[str, ...], as_json: bool, csv: Path | None, **given: Any) -> None:
    """Which styles survive, if those that win more spread?"""
    from takamatsu.pages.export import write_csv
    from takamatsu.tools.population import population as study

    result = study.population(strategies, **without_none(given))
    if csv:
        write_csv(csv, result.tables)
    answer(vars(result), result.overview, as_json)
    if given["out"]:
        log.info("Wrote %s.", given["out"])
