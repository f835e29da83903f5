"""The `check` command."""

import sys
from typing import Any

import click

from takamatsu.cli import options
from takamatsu.cli.options import answer, command, log
from takamatsu.errors import command as command_line


@command(
    click.argument("strategies", nargs=-1, required=True, metavar="STRATEGY..."),
    options.player_counts,
    options.games("Games for measuring strength. Default: a few seconds' worth."),
    options.seed,
    options.ruleset,
    click.option("--profile", is_flag=True, help="Show where a Python plugin spends its time."),
    options.debug,
    options.as_json,
    options.move_timeout,
    options.isolate,
    options.workers,
    example="check my_bot\ncheck class_of_2026/ --move-timeout 2",
)
def check(
    strategies: tuple[str, ...],
    rules: str | None,
    set: dict[str, Any],
    as_json: bool,
    **given: Any,
) -> None:
    """Test plugins: legality, repeatability, speed and strength.

    The exit status is 1 if any of them fails.
    """
    from takamatsu.pages.export import as_json as plain
    from takamatsu.pages.terminal import show
    from takamatsu.rules import notice
    from takamatsu.tools.check.check import CheckOptions, check_each
    from takamatsu.tools.check.page import report_blocks
    from takamatsu.work.options import read_rules

    checked = CheckOptions.checked(**given, saves_input=True)
    ruleset = read_rules(rules, set)
    result = check_each(
        strategies, ruleset, checked, lambda r: show(() if as_json else report_blocks(r))
    )
    passed = (
        f"{sum(report['ok'] for report in result.strategies)} of {len(result.strategies)} passed"
    )
    skipped = f", and {len(result.skipped)} skipped" if result.skipped else ""
    has_figures = any(report["ok"] for report in result.strategies)
    log.info(
        "%s%s, with seed %s. %s",
        passed,
        skipped,
        checked.seed,
        notice(ruleset) if has_figures else "",
    )
    if result.ok and len(result.strategies) == len(strategies) == 1:
        log.info("Now try: %s", command_line("compare", *strategies, "greedy"))
    answer(plain(vars(result)), (), as_json)
    sys.exit(0 if result.ok else 1)
