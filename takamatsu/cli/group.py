"""The click group that gathers all commands of `takamatsu-sim`.

Commands import what they need when they run, so that `--help` is quick.
"""

import logging
import sys
from contextlib import suppress
from typing import Any, NoReturn

import click

from takamatsu.errors import InputError, RunError, printable, suggest
from takamatsu.tools.balance.command import balance
from takamatsu.tools.catalogue.command import new, strategies
from takamatsu.tools.check.command import check
from takamatsu.tools.compare.command import compare
from takamatsu.tools.experiment.command import experiment
from takamatsu.tools.league.command import league
from takamatsu.tools.play.command import play
from takamatsu.tools.population.command import population
from takamatsu.tools.review.command import replay, review
from takamatsu.tools.ruleset.command import rules
from takamatsu.tools.tournament.command import report, resume, summary, tournament
from takamatsu.tools.train.command import train
from takamatsu.version import VERSION

_JOBS = {
    "Play and learn": [play, review, replay],
    "Write a bot": [new, check, compare, strategies, train],
    "Run a competition": [tournament, league, resume, summary, report],
    "Design the game": [rules, balance, experiment, population],
}


class _Commands(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for job, commands in _JOBS.items():
            with formatter.section(job):
                rows = [(f"{c.name:10}", c.get_short_help_str(80)) for c in commands]
                formatter.write_dl(rows)

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        name = args[0]
        if not (name in self.commands or name.startswith("-") or ctx.resilient_parsing):
            raise InputError(f'"{name}" is not a command. {suggest(name, self.commands)}')
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            _fail(2, f"Error: {error}", error)
        except RunError as error:
            _keep_failed_match(error)
            _fail(1, f"Error: {error}", error)
        except (KeyboardInterrupt, click.Abort) as error:
            _fail(130, "Interrupted.", error)
        finally:
            if backends := sys.modules.get("takamatsu.arena.backends"):
                backends.dismiss_workers()


def _keep_failed_match(error: RunError) -> None:
    if getattr(error, "folder", "") is None:
        from takamatsu.work.stored import keep_for_replay

        keep_for_replay(error)


def _fail(status: int, message: str, error: BaseException) -> NoReturn:
    _tell("\n".join([message, *getattr(error, "__notes__", [])]))
    sys.exit(status)


def _tell(message: str) -> None:
    with suppress(OSError):  # No work should fail for want of a place to say how it goes.
        print(printable(message), file=sys.stderr, flush=True)


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _tell(record.getMessage())


@click.group(
    cls=_Commands,
    commands=[command for commands in _JOBS.values() for command in commands],
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="\b\nExample:\n  takamatsu-sim tournament random greedy --players 3",
)
@click.version_option(VERSION, prog_name="takamatsu-sim", message="%(prog)s %(version)s")
def cli() -> None:
    """Tournaments, strategies and balance reports for the board game Takamatsu."""
    logger = logging.getLogger("takamatsu")
    logger.handlers = [_Messages()]
    logger.propagate = False
    logger.setLevel(logging.INFO)
