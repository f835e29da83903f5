"""The `train` command."""

from pathlib import Path
from typing import Any

import click

from takamatsu.cli import options
from takamatsu.cli.options import PATH, answer, command, log, without_none


@command(
    click.option("--out", type=PATH, required=True, metavar="FILE", help="A new .npz file."),
    options.games("Games to learn from. Default: 40,000."),
    click.option("--net", type=PATH, metavar="FILE", help="Go on from this net, not the shipped."),
    click.option("--scratch", is_flag=True, help="Begin from nothing."),
    click.option("--against", metavar="STRATEGY", help="Learn to beat a table of this strategy."),
    options.players(),
    options.seed,
    options.ruleset,
    options.output,
    options.failures,
    options.workers,
    example="train --rules my.toml --out my.npz\ntrain --against my_bot --out response.npz",
)
def train(as_json: bool, csv: Path | None, **given: Any) -> None:
    """Teach a net your rules, for neural and expert to play by.

    Run it again to continue where it stopped.
    """
    from takamatsu.pages.export import write_records
    from takamatsu.tools.train import train as study

    result = study.train(**without_none(given))
    answer(vars(result), result.overview, as_json)
    if csv:
        write_records(csv, {"curve": result.curve})
    log.info("Wrote %s, and its learning curve to %s.", result.path, result.chart)
