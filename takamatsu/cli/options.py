"""The options that several commands share, and the printing of a result as text or JSON."""

import json
import logging
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

from takamatsu.errors import InputError, quoted
from takamatsu.files import check_writable

Decorator = Callable[[Any], Any]
log = logging.getLogger("takamatsu")

PATH = click.Path(path_type=Path)


def command(*decorators: Decorator, example: str) -> Callable[[Callable[..., None]], click.Command]:
    """Return a decorator that makes a click command with these options, and an example."""
    lines = "".join(f"\n  takamatsu-sim {line}" for line in example.splitlines())
    return _all(click.command(epilog=f"\b\nExample:{lines}"), *decorators)


def _all(*decorators: Decorator) -> Decorator:
    def apply(function: Any) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def _settings(context: object, option: object, settings: tuple[str, ...]) -> dict[str, Any]:
    if not settings:  # The import would hold up the start of the workers.
        return {}
    from takamatsu.rules.files import parse_settings

    return parse_settings(settings)


def _csv_folder(context: object, option: object, folder: Path | None) -> Path | None:
    if folder:
        check_writable(folder / "standings.csv")
    return folder


def _page(context: object, option: object, path: Path | None) -> Path | None:
    if path:
        if path.suffix.lower() not in (".html", ".htm"):
            raise InputError(f"{path}: --html writes a web page. End its name in .html.")
        check_writable(path)
    return path


def html(meaning: str) -> Decorator:
    return click.option("--html", type=PATH, metavar="FILE", callback=_page, help=meaning)


def games(meaning: str) -> Decorator:
    return click.option("--games", type=int, metavar="N", help=meaning)


def _one_count(context: object, option: object, counts: tuple[int, ...]) -> int | None:
    if len(counts) > 1:
        raise InputError("--players is given more than once. This command takes one number.")
    return counts[0] if counts else None


def _several_counts(context: object, option: object, texts: tuple[str, ...]) -> list[int] | None:
    counts: list[int] = []
    for text in texts:
        try:
            counts += map(int, text.split(","))
        except ValueError:
            raise InputError(f"--players is {quoted(text)}. Give numbers, as in 3,4.") from None
    return counts or None


def players(default: str = "4") -> Decorator:
    """Return the click decorator for `--players`. `default` is only shown in the help text."""
    return click.option(
        "--players",
        type=int,
        multiple=True,
        metavar="N",
        callback=_one_count,
        help=f"2 to 5. Default: {default}.",
    )


player_counts = click.option(
    "--players",
    multiple=True,
    metavar="N,...",
    callback=_several_counts,
    help="One or more of 2 to 5, as in 3,4. Default: every count.",
)
strategies = click.argument("strategies", nargs=-1, metavar="[STRATEGY]...")
run = click.argument("run", type=PATH)
seed = click.option("--seed", type=int, metavar="N", help="Default: a fresh one.")
settings = click.option(
    "--set",
    multiple=True,
    metavar="KEY=VALUE",
    callback=_settings,
    help="Change a rule, as in scoring.target=25. Repeatable.",
)
ruleset = _all(
    click.option("--rules", metavar="FILE", help="A ruleset. Default: standard."), settings
)
workers = _all(
    click.option("--jobs", type=int, metavar="N", help="Worker processes. Default: every core."),
    click.option("--scheduler", metavar="ADDRESS", help="Play on this Dask cluster."),
)
net = click.option(
    "--net", type=PATH, metavar="FILE", help="Judge by this net, and fit none to the rules."
)
start = click.option(
    "--start", metavar="RECORD[:MOVE]", help="Begin just before that move of a saved game."
)
move_timeout = click.option(
    "--move-timeout",
    type=float,
    metavar="SECONDS",
    help="The longest a move may take. Default: 60.",
)
isolate = click.option(
    "--isolate", is_flag=True, default=None, help="Give each seat of a plugin its own process."
)
failures = _all(
    click.option(
        "--on-error",
        metavar="stop|forfeit",
        help="What a failing strategy does to the run. Default: stop.",
    ),
    move_timeout,
    isolate,
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON document instead.")
output = _all(
    as_json,
    click.option(
        "--csv", type=PATH, metavar="DIR", callback=_csv_folder, help="Write the tables as CSV too."
    ),
)
trust = click.option(
    "--trust", is_flag=True, help="Run the bots of a run from version 0.1 without asking."
)
debug = click.option(
    "--debug",
    is_flag=True,
    help="Run the plugins' current source here, so that breakpoint() works.",
)


def without_none(options: dict[str, Any]) -> dict[str, Any]:
    """Return the options that the user gave, so that the library's defaults hold for the rest."""
    return {name: value for name, value in options.items() if value is not None}


def start_workers(options: dict[str, Any]) -> None:
    """Start the worker processes early, so that they load while the command does its imports.

    It does nothing on a cluster, or if the arena is imported and so may have workers already.
    """
    if not options["scheduler"] and "takamatsu.arena.backends" not in sys.modules:
        from takamatsu.arena import early

        early.start_workers(options["jobs"])


def answer(document: Any, blocks: Iterable[Any], as_json: bool) -> None:
    """Print a command's result: `document` as JSON if `as_json` is set, else `blocks` as text."""
    if as_json:
        click.echo(json.dumps(document, allow_nan=False))
    else:
        from takamatsu.pages.terminal import show

        show(blocks)
