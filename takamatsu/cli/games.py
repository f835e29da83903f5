"""The commands about one game, or about the rules."""

import json
from pathlib import Path
from typing import Any

import click

from takamatsu.cli import options
from takamatsu.cli.options import PATH, answer, command, log
from takamatsu.errors import InputError
from takamatsu.files import check_writable, write_whole


@command(
    options.run,
    click.argument("game", type=int, required=False),
    click.option("--json", "as_json", is_flag=True, help="Print the game as a record."),
    options.html("Write a page to step through."),
    options.debug,
    example="replay runs/league 17 --html game.html\nreplay my-game.json",
)
def replay(run: Path, game: int | None, as_json: bool, html: Path | None, debug: bool) -> None:
    """Show one game of a run, or a record's file.

    The game is played again, so this runs the plugins that are stored in RUN.
    """
    from takamatsu.game.frames import frames
    from takamatsu.render.replay import as_page, as_text
    from takamatsu.run.replay import find_game

    record, names, rules = find_game(run, game, debug)
    shown = frames(record, every=1 if html else len(record["colours"]))
    story = list(shown) if html or not as_json else []
    if html:
        write_whole(
            html, as_page(run.stem if game is None else f"Game {game}", story, record, names)
        )
        log.info("Wrote %s.", html)
    answer(record, () if html else as_text(story, record["colours"], names, rules), as_json)


@command(
    click.argument("file", required=False),
    click.option("--rules", "also", metavar="FILE", help="The same as FILE."),
    options.settings,
    click.option("--plot", type=PATH, metavar="FILE", help="Draw the palace, as .png or .svg."),
    options.as_json,
    example="rules > my.toml\nrules my.toml --plot palace.png",
)
def rules(
    file: str | None, also: str | None, set: dict[str, Any], plot: Path | None, as_json: bool
) -> None:
    """Check a ruleset and its board, and print it whole as TOML."""
    from takamatsu.render.ruleset import what_was_read
    from takamatsu.rules import as_toml, title
    from takamatsu.run.options import read_rules

    ruleset = read_rules(file or also, set)
    log.info(what_was_read(ruleset))
    if plot:
        from takamatsu.render.charts import picture
        from takamatsu.render.palace import palace_chart

        if (kind := plot.suffix.lower()[1:]) not in ("png", "svg"):
            raise InputError(f"{plot}: cannot be drawn. End its name in .png or .svg.")
        check_writable(plot)
        heading = f"{title(ruleset)}, a reconstruction" if ruleset.assumed else title(ruleset)
        write_whole(plot, picture([palace_chart(ruleset, "palace", heading)], kind))
    document = ruleset.model_dump(mode="json")
    # As bytes, since TOML is UTF-8 whatever the locale.
    click.echo(json.dumps(document) if as_json else as_toml(document).rstrip().encode())


COMMANDS = [replay, rules]
