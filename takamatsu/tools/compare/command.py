"""The `compare` command."""

from pathlib import Path
from typing import Any

import click

from takamatsu.cli import options
from takamatsu.cli.options import answer, command, without_none


@command(
    click.argument("a"),
    click.argument("b"),
    click.option("--against", metavar="C", help="Seat A, and then B, among this strategy."),
    options.players(),
    options.games("The most games to play. Default: 100,000."),
    click.option(
        "--margin",
        type=float,
        metavar="RATE",
        help="A difference too small to matter. Default: 0.02.",
    ),
    click.option(
        "--alpha", type=float, metavar="P", help="The risk of a wrong verdict. Default: 0.05."
    ),
    options.seed,
    options.ruleset,
    options.start,
    options.output,
    options.failures,
    options.workers,
    example="compare heuristic greedy\ncompare new.py old.py --against greedy",
)
def compare(a: str, b: str, as_json: bool, csv: Path | None, **given: Any) -> None:
    """Is A stronger than B? Stops as soon as the data can tell."""
    from takamatsu.pages.export import write_records
    from takamatsu.tools.compare import compare as study

    result = study.compare(a, b, **without_none(given))
    answer(vars(result), result.overview, as_json)
    if csv:
        write_records(csv, {"comparison": [vars(result)]})
