"""The commands that play a run or read one."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from takamatsu.cli import options
from takamatsu.cli.options import PATH, answer, command, given, log, start_workers
from takamatsu.errors import InputError
from takamatsu.files import new_path

if TYPE_CHECKING:
    from takamatsu.run.results import Run

_TABLES = (
    *("standings", "seats", "colours", "matchups", "order_effects"),
    *("cycles", "profiles", "forfeits", "thinking"),
)


def _lineups(context: object, option: object, text: str | None) -> int | str | None:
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
    strategies: tuple[str, ...], out: Path | None, as_json: bool, csv: Path | None, **chosen: Any
) -> None:
    """Play a round robin, and print the standings.

    A STRATEGY is a name, a .py file or a folder of them, with optional arguments and label.
    With none, the quick built-ins play.
    """
    start_workers(chosen)
    from takamatsu.arena.early import load_meanwhile
    from takamatsu.run import tournament as runs

    load_meanwhile("takamatsu.run.results", "takamatsu.run.outputs")  # pandas and matplotlib
    out = out or new_path()
    run = runs.tournament(strategies or runs.QUICK_BUILT_INS, out=out, **given(chosen))
    _summarise(run, as_json, csv, saved_in=out)


@command(options.run, options.output, example="summary runs/league --csv tables")
def summary(run: Path, as_json: bool, csv: Path | None) -> None:
    """Print the results of a saved run, finished or not."""
    from takamatsu.run.results import load

    _summarise(load(run), as_json, csv)


@command(
    options.run,
    options.games("Extend the run to this many games for each line-up."),
    options.output,
    options.failures,
    options.workers,
    example="resume runs/league --games 10000",
)
def resume(run: Path, as_json: bool, csv: Path | None, **chosen: Any) -> None:
    """Finish an interrupted run, or extend one.

    This runs the plugins that are stored in RUN. --on-error and --move-timeout stay as they
    were unless they are given.
    """
    from takamatsu.run import tournament as runs

    _summarise(runs.resume(run, **given(chosen)), as_json, csv, saved_in=run)


@command(
    options.run,
    click.option("--out", type=PATH, required=True, metavar="FILE", help="A .html or .md file."),
    example="report runs/league --out league.html",
)
def report(run: Path, out: Path) -> None:
    """Write the page of a saved run."""
    from takamatsu.run.results import load

    load(run).report(out)
    log.info("Wrote %s.", out)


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
    **chosen: Any,
) -> None:
    """Keep standings over time, and write them as a page.

    Each call plays only what new or changed entrants need. A bot that fails forfeits.
    """
    from takamatsu.render import league as words
    from takamatsu.render.data import write_records
    from takamatsu.render.pages import write_page
    from takamatsu.run.league import league as update

    result = update(folder, strategies, remove, **given(chosen))
    write_page(folder / "index.html", f"League: {folder.resolve().name}", [*words.page(result)])
    if csv:
        write_records(
            csv, {name: rows for name, rows in vars(result).items() if isinstance(rows, list)}
        )
    answer(vars(result), words.overview(result), as_json)
    log.info(
        "Played %s games. The page to publish is %s.", f"{result.played:,}", folder / "index.html"
    )


def _summarise(run: "Run", as_json: bool, csv: Path | None, saved_in: Path | None = None) -> None:
    from takamatsu.render import data
    from takamatsu.render.summary import everything

    document, thinking = run.summary(), data.as_json(run.thinking)
    try:  # Files come first, since `| head` ends the command while it prints.
        if csv or saved_in:
            from takamatsu.run import outputs
        if csv:
            data.write_csv(csv, {name: getattr(run, name) for name in _TABLES})
            outputs.write_rows(run._chunks, csv)
        chart = saved_in and outputs.write_chart(document, saved_in)
    finally:
        answer({**document, "thinking": thinking}, everything(document, thinking), as_json)
    if chart:
        log.info("Saved the games and %s.", chart)


COMMANDS = [tournament, summary, resume, report, league]
