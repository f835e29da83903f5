"""The options that every way of playing many games shares, and their limits."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import Field, StrictInt, StrictStr

from takamatsu.arena.dispatch import Arena
from takamatsu.arena.match import Match
from takamatsu.arena.schedule import Schedule
from takamatsu.errors import command
from takamatsu.render.blocks import Repeat
from takamatsu.rules import Rules, RulesSource, check_players
from takamatsu.schema import Model, Players, Seed, validate_as
from takamatsu.seeds import fresh_seed
from takamatsu.strategies.entrants import Entrant
from takamatsu.strategies.lookup import check_net

MAX_GAMES = 10**12
Games = Annotated[StrictInt, Field(ge=1, le=MAX_GAMES)]
Share = Annotated[float, Field(ge=0.0001, lt=1)]


class Options(Model):
    players: Players = 4
    games: Games = 2400
    lineups: Games = 100
    seed: Seed = Field(default_factory=fresh_seed)
    jobs: Annotated[StrictInt, Field(ge=1, le=1024)] | None = None
    scheduler: StrictStr | None = None
    on_error: Literal["stop", "forfeit"] = "stop"
    move_timeout: Annotated[float, Field(gt=0, le=10**6)] = 60.0
    margin: Share = 0.02
    alpha: Annotated[float, Field(gt=0, lt=1)] = 0.05
    tolerance: Share = 0.01

    def asked(self, name: str) -> int | None:
        """An option if the user gave it, for commands that have a default of their own."""
        return getattr(self, name) if name in self.model_fields_set else None

    def repeat(
        self, name: str, /, *words: object, files: Sequence[str] = (), **more: Any
    ) -> Repeat:
        """Return the command that plays the same games: these options, but for those on speed."""
        given = self.model_dump(exclude_defaults=True, exclude={"jobs", "scheduler"})
        given |= {name: self.asked(name) for name in ("players", "games")}
        return Repeat(command(name, *words, **given | more), self.seed, files)

    def arena(self) -> Arena:
        return Arena(self.jobs, self.scheduler)

    def match(self, rules: Rules, entrants: Sequence[Entrant], **schedule: Any) -> Match:
        """A match with these options. Keywords are those of `Schedule`, and win over them."""
        plan = replace(Schedule(self.players, len(entrants), self.seed, self.lineups), **schedule)
        check_players(rules, plan.players)
        for entrant in entrants:
            check_net(entrant, plan.players)
        return Match(rules, plan, tuple(entrants), self.on_error, self.move_timeout)


def options(**given: Any) -> Options:
    """Checked options. None stands for the default."""
    values = {name: value for name, value in given.items() if value is not None}
    return validate_as(Options, values, lambda key: f"--{key[0]}".replace("_", "-"))


def rules_path(source: RulesSource, otherwise: str = "rules.toml") -> str | None:
    """Return what `--rules` must be for these rules: None, their file, or one to be saved."""
    if source is None or source == "standard":
        return None
    return str(source) if isinstance(source, str | os.PathLike) else otherwise
