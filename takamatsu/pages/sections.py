"""Sections and captions that the pages of several tools share."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from takamatsu.pages.blocks import Block, Chart, Code, Heading, Repeat, Text
from takamatsu.pages.charts import intervals, rows_height
from takamatsu.pages.words import counted, listed
from takamatsu.rules import Rules, as_toml, standard
from takamatsu.stats.intervals import INTERVAL

HOW_TO_READ = "The dot is the estimate, and the true value very likely lies on its bar."


def fairness_chart(
    name: str,
    title: str,
    topic: str,
    rows: pd.DataFrame,
    group: str,
    players: int,
    tolerance: float,
) -> Chart:
    """Return a chart of seats' or colours' win rates, with the fair range shaded.

    That range is `1 / players`, give or take `tolerance`. `name` is the chart's file name, and
    `topic` is "seat" or "colour". The `rows` are grouped under headings by their column `group`.
    """
    draw = partial(
        intervals,
        title=title,
        names=rows.name,
        figures=rows[INTERVAL],
        mark=("fair", 1 / players),
        band=tolerance,
        groups=rows[group],
    )
    reading = f"{HOW_TO_READ} A {topic} is fair if its whole bar is inside the grey band."
    return Chart(name, reading, draw, rows_height(len(rows) + rows[group].nunique()))


def closing(rulesets: list[Rules], repeat: Repeat) -> Iterator[Block]:
    """Yield a report's last section: the rules as TOML, and the command to repeat its games."""
    yield Heading("The rules, and how to repeat this")
    for rules in rulesets:
        if rules.assumed:
            yield Text(
                f"These keys of the rules are assumed, not known: {', '.join(rules.assumed)}."
            )
        whole = rules.model_dump(mode="json", exclude_defaults=True)
        yield Code(as_toml({"extends": "standard"} if rules == standard() else whole))
    saved = f", with the rules above saved as {listed(repeat.files)}," if repeat.files else ""
    yield Text(f"The seed is {repeat.seed}. This command{saved} plays the same games again:")
    yield Code(repeat.command)
    if repeat.objects:
        yield Text(
            f"But {listed(repeat.objects)} came from Python, and a command can give only a class "
            "that it can import, with plain arguments. To be sure, repeat the call with that seed."
        )


def irregular_games(games: int, forfeits: int, capped: int) -> Iterator[str]:
    """Yield sentences on how many of the games had a forfeit, and how many hit the round limit.

    `capped` is the second number. A number that is 0 gets no sentence.
    """
    total = f"the {counted(games, 'game')}"
    if forfeits:
        yield (
            f"{forfeits:,} of {total} had a forfeit, which counts as a loss. "
            "They and their rotations are left out of any seat and colour figures. To find the "
            "cause, run takamatsu-sim check."
        )
    if capped:
        yield f"The round limit stopped {capped:,} of {total}, and the score then counted."
