"""The `league` command."""

from pathlib import Path
from typing import Any

import click

from takamatsu.cli import options
from takamatsu.cli.options import PATH, answer, command, log, without_none


@command(
    click.argument("folder", type=PATH, metavar="DIR"),
    options.strategies,
    click.option(
        "--remove", multiple=True, metavar="NAME", help="Withdraw an entrant. Repeatable."
    ),
    options.players(),
    options.games("Games for each entrant. Default: 1,000."),
    options.seed,
    options.ruleset,
    options.output,
    click.option(
        "--move-timeout",
        type=float,
        metavar="SECONDS",
        help="The longest a move may take. Default: 10.",
    ),
    options.isolate,
    options.workers,
    example="league spring submissions/ greedy\nleague spring --remove alice",
)
def league(
    folder: Path,
    strategies: tuple[str, ...],
    remove: tuple[str, ...],
    as_json: bool,
    csv: Path | None,
    **given: Any,
) -> None:
    """Keep standings over time, and write them as a page.

    Each call plays only what new or changed entrants need. A bot that fails forfeits.
    """
    from takamatsu.pages.export import write_csv
    from takamatsu.tools.league.league import league as update

    result = update(folder, strategies, remove=remove, **without_none(given))
    if csv:
        write_csv(csv, result.tables)
    answer(vars(result), result.overview, as_json)
    log.info(
        "Played %s games. The page to publish is %s.", f"{result.played:,}", folder / "index.html"
    )
