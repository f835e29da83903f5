"""The commands that play a run or read one: `tournament`, `resume`, `summary` and `report`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from takamatsu.cli import options
from takamatsu.cli.options import PATH, answer, command, log, start_workers, without_none
from takamatsu.errors import InputError
from takamatsu.files import new_path

if TYPE_CHECKING:
    from takamatsu.tools.tournament.run import Run


def _lineups(context: object, option: object, text: str | None) -> int | str | None:
    """Parse the value of --lineups, which is a number or "all"."""
    try:
        return text if text in (None, "all") else int(text or "")
    except ValueError:
        raise InputError(f'--lineups is "{text}". Give a number, or "all".') from None


@command(
    options.strategies,
    options.players(),
    options.games("Games for each line-up, rounded up to whole deals. Default: 2,400."),
    click.option(
        "--lineups",
        metavar="N|all",
        callback=_lineups,
        help="The most line-ups that play each deal. Default: 100.",
    ),
    click.option("--gauntlet", is_flag=True, help="Only the line-ups with the first entrant."),
    click.option("--in-order", is_flag=True, help="One table, seated in the order of the names."),
    click.option("--keep-moves", is_flag=True, help="Save a row for every move too."),
    options.seed,
    options.ruleset,
    options.start,
    click.option("--out", type=PATH, metavar="DIR", help="Default: a new folder under runs/."),
    options.output,
    options.failures,
    options.workers,
    example="tournament\ntournament greedy 'fast=mcts(simulations=50)' my_bot.py --players 3",
)
def tournament(
    strategies: tuple[str, ...], out: Path | None, as_json: bool, csv: Path | None, **given: Any
) -> None:
    """Play a round robin, and print the standings.

    A STRATEGY is a name, a .py file or a folder of them, with optional arguments and label.
    With none, the quick built-ins play.
    """
    start_workers(given)
    from takamatsu.arena.early import load_meanwhile
    from takamatsu.tools.tournament import tournament as runs

    load_meanwhile(
        "takamatsu.tools.tournament.run",  # pandas and SciPy
        "takamatsu.pages.terminal",  # rich
        "takamatsu.tools.tournament.page",  # matplotlib
    )
    out = out or new_path()
    run = runs.tournament(strategies or runs.QUICK_BUILT_INS, out=out, **without_none(given))
    _summarise(run, as_json, csv, saved_in=out)


@command(options.run, options.output, example="summary runs/league --csv tables")
def summary(run: Path, as_json: bool, csv: Path | None) -> None:
    """Print the results of a saved run, finished or not."""
    from takamatsu.tools.tournament.run import load

    _summarise(load(run), as_json, csv)


@command(
    options.run,
    options.games("Extend the run to this many games for each line-up."),
    options.output,
    options.failures,
    options.workers,
    example="resume runs/league --games 10000",
)
def resume(run: Path, as_json: bool, csv: Path | None, **given: Any) -> None:
    """Finish an interrupted run, or extend one.

    This runs the plugins that are stored in RUN. --on-error and --move-timeout stay as they
    were unless they are given.
    """
    from takamatsu.tools.tournament import tournament as runs

    _summarise(runs.resume(run, **without_none(given)), as_json, csv, saved_in=run)


@command(
    options.run,
    click.option("--out", type=PATH, required=True, metavar="FILE", help="A .html or .md file."),
    example="report runs/league --out league.html",
)
def report(run: Path, out: Path) -> None:
    """Write the page of a saved run."""
    from takamatsu.tools.tournament.run import load

    load(run).report(out)
    log.info("Wrote %s.", out)


def _summarise(run: "Run", as_json: bool, csv: Path | None, saved_in: Path | None = None) -> None:
    """Print the run's results, as text or JSON, and then write any files that are asked for.

    The tables go as CSV files into the folder `csv`, and `chart.png` into the folder `saved_in`.
    """
    from takamatsu.pages import export as data
    from takamatsu.tools.tournament.run import saved_of
    from takamatsu.tools.tournament.summary import everything

    document = run.summary()
    thinking = data.as_json(run.thinking)
    try:
        answer({**document, "thinking": thinking}, everything(document, thinking), as_json)
    finally:  # `| head` ends the command while it prints, and the files are still wanted.
        if csv or saved_in:
            from takamatsu.tools.tournament import page
        if csv:
            data.write_csv(csv, run.tables)
            page.write_rows(saved_of(run).chunks, csv)
        chart = saved_in and page.write_chart(document, saved_in)
    if chart:
        log.info("Saved the games and %s.", chart)
