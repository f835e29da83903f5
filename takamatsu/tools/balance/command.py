"""The `balance` command."""

import sys
from pathlib import Path
from typing import Any

import click

from takamatsu.cli import options
from takamatsu.cli.options import PATH, answer, command, log, without_none


@command(
    options.strategies,
    click.option("--out", type=PATH, metavar="FILE", help="The report: a .html or .md file."),
    click.option(
        "--brief",
        type=PATH,
        metavar="FILE",
        help='Claims to check. The exit status is 1 if a verdict is "fails" or "depends".',
    ),
    click.option(
        "--playtests",
        type=PATH,
        metavar="PATH",
        help="Your group's games: a CSV file, or a folder of records from play.",
    ),
    click.option("--versus", metavar="FILE", help="Another ruleset, to put side by side."),
    options.net,
    options.player_counts,
    options.games("Games in each cell. Default: as many as its verdicts need."),
    click.option(
        "--tolerance",
        type=float,
        metavar="RATE",
        help="The bias that still counts as fair. Default: a tenth of a fair share.",
    ),
    click.option(
        "--seconds-per-move",
        type=float,
        metavar="S",
        help="How long people take, for the length in minutes. Default: from --playtests, or 15.",
    ),
    options.seed,
    options.ruleset,
    options.output,
    options.failures,
    options.workers,
    example=(
        "balance greedy --players 4\nbalance --out report.html\n"
        "balance greedy --rules new.toml --versus standard --out new.md"
    ),
)
def balance(strategies: tuple[str, ...], as_json: bool, csv: Path | None, **given: Any) -> None:
    """Find out whether a ruleset is fair, and write a report.

    The default takes some minutes. It judges by five styles, from casual to strong, and by a table
    that mixes them. Naming strategies replaces those, and leaves out the ladder.
    """
    from takamatsu.pages.export import write_csv
    from takamatsu.tools.balance import balance as study

    report = study.balance(strategies, **without_none(given))
    if csv:
        write_csv(csv, report.tables)
    answer(vars(report), report.overview, as_json)
    if given["out"]:
        log.info("Wrote %s, with the evidence.", given["out"])
    else:
        log.info("For the pictures and the evidence, add --out report.html.")
    if report.broken_claims:
        sys.exit(1)
