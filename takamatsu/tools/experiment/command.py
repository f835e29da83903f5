"""The `experiment` command."""

from pathlib import Path
from typing import Any

import click

from takamatsu.cli import options
from takamatsu.cli.options import PATH, answer, command, log


@command(
    click.argument("file", type=PATH),
    click.option("--out", type=PATH, required=True, metavar="DIR", help="Where the results go."),
    options.games("Instead of the file's games."),
    click.option("--trials", type=int, metavar="N", help="Instead of the file's trials."),
    click.option("--seed", type=int, metavar="N", help="Instead of the file's seed."),
    options.as_json,
    options.failures,
    options.workers,
    example="experiment experiments/rule-ideas.toml --out rule-ideas",
)
def experiment(file: Path, out: Path, as_json: bool, **given: Any) -> None:
    """Run a sweep, a tuning or a rebalancing from a TOML file.

    Run it again to continue where it stopped.
    """
    from takamatsu.tools.experiment import experiment as study

    result = study.experiment(file, out, **given)
    answer(vars(result), result.overview, as_json)
    log.info("Wrote %s, with the tables as CSV beside it.", out / "report.html")
