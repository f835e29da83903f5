"""The options that every way of playing many games shares, and their limits."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import Field, StrictInt, StrictStr

from takamatsu.arena.dispatch import Arena
from takamatsu.arena.match import Match
from takamatsu.arena.schedule import Schedule
from takamatsu.errors import InputError, command
from takamatsu.render.blocks import Repeat
from takamatsu.render.ruleset import warning
from takamatsu.rules import Rules, RulesSource, check_players, load_rules, standard
from takamatsu.rules.warnings import slips
from takamatsu.schema import Model, Players, Seed, validate_as
from takamatsu.seeds import fresh_seed
from takamatsu.strategies.attachments import check_net
from takamatsu.strategies.entrants import Entrant

log = logging.getLogger("takamatsu")

Record = Mapping[str, Any]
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
    isolate: bool = False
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
        return Arena(self.jobs, self.scheduler, isolate=self.isolate)

    def match(
        self,
        rules: Rules,
        entrants: Sequence[Entrant],
        start: Record | None = None,
        **schedule: Any,
    ) -> Match:
        """A match with these options. Keywords are those of `Schedule`, and win over them."""
        plan = replace(Schedule(self.players, len(entrants), self.seed, self.lineups), **schedule)
        check_players(rules, plan.players)
        for entrant in entrants:
            check_net(entrant, plan.players)
        return Match(
            rules.for_players(plan.players),
            plan,
            tuple(entrants),
            self.on_error,
            self.move_timeout,
            start,
        )


def options(**given: Any) -> Options:
    """Checked options. None stands for the default."""
    values = {name: value for name, value in given.items() if value is not None}
    return validate_as(Options, values, lambda key: f"--{key[0]}".replace("_", "-"))


def rules_path(source: RulesSource, otherwise: str = "rules.toml") -> str | None:
    """Return what `--rules` must be for these rules: None, their file, or one to be saved."""
    if source is None or source == "standard":
        return None
    return str(source) if isinstance(source, str | os.PathLike) else otherwise


def read_rules(source: RulesSource, changes: Mapping[str, Any] | None = None) -> Rules:
    """Load a ruleset for a command, and warn of what looks like a slip in it."""
    return warned(load_rules(source, changes))


def warned(rules: Rules) -> Rules:
    for slip in slips(rules) if rules is not standard() else ():
        log.warning("Warning: %s", warning(slip))
    return rules


class _Unsaid(int):
    """A default, which a start's own value replaces."""


FOUR = _Unsaid(4)


def read_setting(
    source: RulesSource, changes: Mapping[str, Any] | None, players: int | None, start: Any
) -> tuple[Rules, int | None, Record | None]:
    """Return the rules, the number of players, and the record of the start if there is one."""
    if start is None:
        return read_rules(source, changes), 4 if players is FOUR else players, None
    from takamatsu.game.start import start_game  # which takes numba

    record = start_game(start).record()
    rules, count = load_rules(record["rules"]), record["players"]
    if players not in (None, count) and players is not FOUR:
        raise InputError(f"--start has {count} players, not {players}. Leave --players out.")
    asked = load_rules(source or rules, changes).for_players(count)
    if asked.of_play() | {"name": ""} != rules.of_play() | {"name": ""}:
        raise InputError(
            "--start has rules of its own, and these differ. Leave --rules and --set out."
        )
    return warned(rules), count, {k: v for k, v in record.items() if k not in ("scores", "wins")}
