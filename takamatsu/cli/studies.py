"""The commands that play many games to answer one question."""

from pathlib import Path
from typing import Any

import click

from takamatsu.cli import options
from takamatsu.cli.options import PATH, answer, command, given, log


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
def compare(a: str, b: str, as_json: bool, csv: Path | None, **chosen: Any) -> None:
    """Is A stronger than B? Stops as soon as the data can tell."""
    from takamatsu.render.data import write_records
    from takamatsu.render.verdicts import comparison
    from takamatsu.study import compare as study

    result = study.compare(a, b, **given(chosen))
    answer(vars(result), comparison(result), as_json)
    if csv:
        write_records(csv, {"comparison": [vars(result)]})


@command(
    options.strategies,
    click.option("--out", type=PATH, metavar="FILE", help="The report: a .html or .md file."),
    click.option("--versus", metavar="FILE", help="Another ruleset, to put side by side."),
    options.players("every count"),
    options.games("Games in each cell. Default: by the strategy's speed."),
    click.option(
        "--tolerance",
        type=float,
        metavar="RATE",
        help="The bias that still counts as fair. Default: 0.01.",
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
def balance(strategies: tuple[str, ...], as_json: bool, csv: Path | None, **chosen: Any) -> None:
    """Find out whether a ruleset is fair, and write a report.

    The default takes some minutes. Its styles are "casual=greedy(noise=0.3)", greedy, lookahead
    and neural. Naming strategies replaces them, and leaves out the ladder.
    """
    from takamatsu.render.data import write_records
    from takamatsu.render.findings import all_checks
    from takamatsu.render.first_screen import first_screen
    from takamatsu.study.balance import report as study

    report = study.balance(strategies, **given(chosen))
    answer(vars(report), [*first_screen(report), *all_checks(report)], as_json)
    if csv:
        tables = {k: v for k, v in vars(report).items() if isinstance(v, list) and k != "warnings"}
        write_records(csv, tables)
    if chosen["out"]:
        log.info("Wrote %s, with the evidence.", chosen["out"])
    else:
        log.info("For the pictures and the evidence, add --out report.html.")


@command(
    click.argument("file", type=PATH),
    click.option("--out", type=PATH, required=True, metavar="DIR", help="Where the results go."),
    options.games("Instead of the file's games."),
    click.option("--trials", type=int, metavar="N", help="Instead of the file's trials."),
    click.option("--seed", type=int, metavar="N", help="Instead of the file's seed."),
    options.as_json,
    options.failures,
    options.workers,
    example="experiment experiments/first-player.toml --out first-player",
)
def experiment(file: Path, out: Path, as_json: bool, **chosen: Any) -> None:
    """Run a sweep, a tuning or a rebalancing from a TOML file.

    Run it again to continue where it stopped.
    """
    from takamatsu.study.experiment.experiment import run_experiment

    answer(*run_experiment(file, out, **given(chosen)), as_json)
    log.info("Wrote %s, with the tables as CSV beside it.", out / "report.html")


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
def train(as_json: bool, csv: Path | None, **chosen: Any) -> None:
    """Teach a net your rules, for neural and expert to play by.

    Run it again to continue where it stopped.
    """
    from takamatsu.render.data import write_records
    from takamatsu.render.training import conclusion
    from takamatsu.study.train import train as study

    result = study.train(**given(chosen))
    answer(vars(result), conclusion(result), as_json)
    if csv:
        write_records(csv, {"curve": result.curve})
    log.info("Wrote %s, and its learning curve to %s.", result.path, result.chart)


COMMANDS = [compare, balance, experiment, train]
