"""The `rules` command."""

import json
from pathlib import Path
from typing import Any

import click

from takamatsu.cli import options
from takamatsu.cli.options import PATH, command, log
from takamatsu.errors import InputError
from takamatsu.files import check_writable, write_whole


@command(
    click.argument("file", required=False),
    options.settings,
    click.option("--plot", type=PATH, metavar="FILE", help="Draw the palace, as .png or .svg."),
    click.option("--kit", type=PATH, metavar="FILE", help="Write the game to print, as .html."),
    options.as_json,
    example="rules > my.toml\nrules my.toml --plot palace.png\nrules my.toml --kit kit.html",
)
def rules(
    file: str | None, set: dict[str, Any], plot: Path | None, kit: Path | None, as_json: bool
) -> None:
    """Check a ruleset and its board, and print it whole as TOML."""
    from takamatsu.pages.rulebook import what_was_read
    from takamatsu.rules import as_toml, title
    from takamatsu.work.options import read_rules

    ruleset = read_rules(file, set)
    log.info(what_was_read(ruleset))
    if plot:
        from takamatsu.pages.charts import picture
        from takamatsu.pages.palace import palace_chart

        if (kind := plot.suffix.lower()[1:]) not in ("png", "svg"):
            raise InputError(f"{plot}: cannot be drawn. End its name in .png or .svg.")
        check_writable(plot)
        heading = f"{title(ruleset)}, a reconstruction" if ruleset.assumed else title(ruleset)
        write_whole(plot, picture([palace_chart(ruleset, "palace", heading)], kind))
    if kit:
        from takamatsu.tools.ruleset.kit import kit_page

        if kit.suffix.lower() not in (".html", ".htm"):
            raise InputError(f"{kit}: a kit is a web page. End its name in .html, and print that.")
        check_writable(kit)
        write_whole(kit, kit_page(ruleset))
        log.info("Wrote %s. Open it in a browser, and print it.", kit)
    document = ruleset.model_dump(mode="json")
    # As bytes, since TOML is UTF-8 whatever the locale.
    click.echo(json.dumps(document) if as_json else as_toml(document).rstrip().encode())
