"""The `play` command lets a person play against strategies, in the browser or the terminal."""

from typing import Any

import click

from takamatsu.cli import options
from takamatsu.cli.options import PATH, command, log
from takamatsu.errors import InputError


@command(
    options.strategies,
    options.players("4, or 5 with four opponents or --seat 5"),
    click.option("--seat", type=int, metavar="N", help="Yours, from 1. Default: 1."),
    options.seed,
    options.ruleset,
    options.start,
    options.net,
    click.option("--out", type=PATH, metavar="FILE", help="The record. Default: under runs/."),
    click.option("--web", is_flag=True, help="Play in the browser, with a coach."),
    click.option(
        "--port", type=click.IntRange(0, 65535), metavar="N", help="For --web. Default: a free one."
    ),
    click.option("--no-browser", is_flag=True, help="For --web: only print the address."),
    example="play --web\nplay greedy mcts --players 3 --seat 2\nplay --start game.json",
)
def play(web: bool, port: int | None, no_browser: bool, **given: Any) -> None:
    """Play against strategies, in the browser or the terminal."""
    from takamatsu.tools.play.series import GameSeries

    if not web and (no_browser or port is not None):
        raise InputError("--port and --no-browser are for --web. Add it, or leave them out.")
    series = GameSeries(**given, web=web)
    try:
        if web:
            from takamatsu.tools.play.server import serve

            serve(series, port or 0, opens_browser=not no_browser)
        else:
            from takamatsu.tools.play.terminal import play_in_terminal

            play_in_terminal(series, given["rules"], given["set"])
    finally:
        series.close()
        for table in filter(None, (series.finished, series.table)):
            purpose = "review it" if table.game.is_over else "go on"
            again = series.command_to_reopen(table, port=port, no_browser=no_browser)
            log.info("Saved the record. To %s: %s", purpose, again)
