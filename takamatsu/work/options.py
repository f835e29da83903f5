"""The options that all commands which play many games share, and their limits."""

import inspect
import logging
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from textwrap import indent
from typing import Annotated, Any, Literal, Self, TypedDict, TypeVar

from pydantic import Field, StrictInt, StrictStr

from takamatsu.arena.dispatch import Arena
from takamatsu.arena.match import Match
from takamatsu.arena.schedule import Schedule
from takamatsu.errors import InputError, command, suggest
from takamatsu.learning.fitting import with_fitted_nets
from takamatsu.pages.rulebook import warning
from takamatsu.plugins.attachments import check_players_for
from takamatsu.plugins.entrants import Entrant
from takamatsu.rules import Rules, RulesSource, check_players, load_rules, standard
from takamatsu.rules.files import as_setting
from takamatsu.rules.warnings import likely_mistakes
from takamatsu.schema import Model, Players, Seed, plain, validate_as
from takamatsu.seeds import fresh_seed

log = logging.getLogger("takamatsu")

Record = Mapping[str, Any]
F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T", bound="Options")

MAX_GAMES = 10**12
MOST_LINEUPS = 100  # that play each deal, by default
Games = Annotated[StrictInt, Field(ge=1, le=MAX_GAMES)]
Share = Annotated[float, Field(ge=0.0001, lt=1)]
Seconds = Annotated[float, Field(gt=0, le=3600)]  # that a person takes for a move


class RunOptions(TypedDict, total=False):
    """The keywords that the public functions share.

    seed: Fixes every game. By default a fresh one, which the result holds.
    jobs: Worker processes. By default one for each core.
    rules: A ruleset's path, or a dict with its keys. By default the standard one.
    set: Changes to the rules by dotted key, as in `{"scoring.target": 25}`.
    on_error: "stop" (the default) if a failing strategy stops the work, or "forfeit".
    move_timeout: The seconds that one move may take. By default 60.
    scheduler: The address of a Dask cluster to play on.
    isolate: Give each seat of a plugin a process of its own.
    """

    seed: int | None
    jobs: int | None
    rules: RulesSource
    set: Mapping[str, Any] | None
    on_error: Literal["stop", "forfeit"]
    move_timeout: float
    scheduler: str | None
    isolate: bool


def documents_run_options(function: F) -> F:
    """Replace `**given` in a function's docstring by the arguments that `RunOptions` documents."""
    lines = (inspect.getdoc(RunOptions) or "").partition("\n\n")[2]
    function.__doc__ = (inspect.getdoc(function) or "").replace(
        "    **given", indent(lines, "    ")
    )
    return function


class Options(Model):
    """A command's validated options. A tool with options of its own makes a subclass."""

    players: Players = 4
    games: Games = 2400
    seed: Seed = Field(default_factory=fresh_seed)
    jobs: Annotated[StrictInt, Field(ge=1, le=1024)] | None = None
    rules: Any = None  # `read_rules` checks these two, and can name the file and the line.
    set: Any = None
    on_error: Literal["stop", "forfeit"] = "stop"
    move_timeout: Annotated[float, Field(gt=0, le=10**6)] = 60.0
    scheduler: StrictStr | None = None
    isolate: bool = False

    @classmethod
    def checked(cls, **given: Any) -> Self:
        """Return validated options, or raise an error that names a bad one.

        An option that is given as None takes its default.
        """
        for name in sorted(given.keys() - cls.model_fields.keys()):
            raise TypeError(f"{name} is not a keyword. {suggest(name, RunOptions.__annotations__)}")
        values = {name: value for name, value in given.items() if value is not None}
        return validate_as(cls, values, lambda key: f"--{key[0]}".replace("_", "-"))

    def asked(self, name: str) -> int | None:
        """Return an option's value if the user gave it, and None if it is only the default."""
        return getattr(self, name) if name in self.model_fields_set else None

    def ruleset(self) -> Rules:
        return read_rules(self.rules, self.set)

    def command(self, name: str, /, *words: object, **more: Any) -> str:
        """Return the command line `takamatsu-sim NAME WORDS...` with these options and `more`.

        `--jobs` and `--scheduler` are left out, since they do not affect the games.
        """
        given = self.model_dump(
            exclude_defaults=True, exclude={"jobs", "scheduler", "rules", "set"}
        )
        given |= {name: self.asked(name) for name in ("players", "games")}
        given["rules"] = rules_path(self.rules)
        given["set"] = [as_setting(key, value) for key, value in (self.set or {}).items()]
        return command(name, *words, **given | more)

    def onward(self, name: str, /, *words: object, **more: Any) -> Callable[..., str]:
        """Return a function that gives the command line to resume this work, plus any options.

        `name` is the subcommand, `words` are its arguments, and `more` are further options.
        """
        return partial(self.command, name, *words, jobs=self.jobs, scheduler=self.scheduler, **more)

    def arena(self, copies: Path | None = None) -> Arena:
        return Arena(self.jobs, self.scheduler, isolate=self.isolate, copies=copies)

    def match(
        self,
        rules: Rules,
        entrants: Sequence[Entrant],
        start: Record | None = None,
        **schedule: Any,
    ) -> Match:
        """Return a match with these options. Keywords set the fields of its `Schedule`.

        An entrant with `net="fitted"` gets its net, which is trained now if need be.
        """
        plan = replace(Schedule(self.players, len(entrants), self.seed, MOST_LINEUPS), **schedule)
        check_players(rules, plan.players)
        for entrant in entrants:
            check_players_for(entrant, plan.players)
        return Match(
            rules.for_players(plan.players),
            plan,
            with_fitted_nets(entrants, rules, plan.players, self.arena),
            self.on_error,
            self.move_timeout,
            start,
        )


class CountsOptions(Options):
    """Options for a command that takes several player counts, which it keeps in `counts`.

    `counts` is empty if the user gave none, which stands for every count.
    """

    counts: tuple[int, ...] = ()

    @classmethod
    def checked(cls, **given: Any) -> Self:
        asked = plain(given.pop("players", None))
        if not isinstance(asked, list | tuple | range):
            asked = [] if asked is None else [asked]
        counts = {Options.checked(players=count).players for count in asked}
        return super().checked(counts=sorted(counts), **given)

    def command(self, name: str, /, *words: object, **more: Any) -> str:
        players = ",".join(map(str, self.counts)) or None
        return super().command(name, *words, **{"counts": None, "players": players} | more)


def rules_path(source: RulesSource, otherwise: str = "rules.toml") -> str | None:
    """Return the value for `--rules` that names `source`, or None for the standard rules.

    If `source` is no path but a dict or a ruleset, return the placeholder `otherwise`.
    """
    if source is None or source == "standard":
        return None
    return str(source) if isinstance(source, str | os.PathLike) else otherwise


def read_rules(source: RulesSource, changes: Mapping[str, Any] | None = None) -> Rules:
    """Load a ruleset for a command, and warn of its likely mistakes."""
    return warned(load_rules(source, changes))


def warned(rules: Rules) -> Rules:
    for mistake in likely_mistakes(rules) if rules is not standard() else ():
        log.warning("Warning: %s", warning(mistake))
    return rules


def with_start(options: T, start: Any) -> tuple[T, Rules, Record | None]:
    """Load the saved position `start`, and return (options, rules, its game record) to play from.

    The position sets the rules and the player count, and conflicting options raise an InputError.
    With no `start`, return the options, their own rules and None.
    """
    if start is None:
        return options, options.ruleset(), None
    from takamatsu.game.start import start_game  # which imports numba

    record = start_game(start).record()
    rules = load_rules(record["rules"])
    players = record["players"]
    if options.asked("players") not in (None, players):
        raise InputError(
            f"--start has {players} players, not {options.players}. Leave --players out."
        )
    asked = load_rules(options.rules or rules, options.set).for_players(players)
    if asked.of_play() | {"name": ""} != rules.of_play() | {"name": ""}:
        raise InputError(
            "--start has rules of its own, and these differ. Leave --rules and --set out."
        )
    unscored = {key: value for key, value in record.items() if key not in ("scores", "wins")}
    return options.model_copy(update={"players": players}), warned(rules), unscored
