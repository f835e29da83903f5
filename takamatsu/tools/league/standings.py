"""The tables of a league, from the games of its round robin."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from takamatsu.pages.export import as_json
from takamatsu.stats import tables
from takamatsu.stats.ratings import rate
from takamatsu.stats.rows import Row, select
from takamatsu.stats.sums import Tally, add
from takamatsu.stats.tallies import Field, tally_entrants, tally_totals
from takamatsu.tools.league.errors import ErrorCount
from takamatsu.tools.league.file import League
from takamatsu.tools.league.round_robin import RoundRobin
from takamatsu.tools.league.runs import LeagueRun


@dataclass(frozen=True)
class Standings:
    games: int = 0
    strategies: list[Row] = field(default_factory=list)
    matchups: list[Row] = field(default_factory=list)
    failures: list[Row] = field(default_factory=list)
    errors: list[Row] = field(default_factory=list)
    thinking: list[Row] = field(default_factory=list)


def standings_of(league: League, round_robin: RoundRobin) -> Standings:
    entrants = Field(league.rules, league.players, league.names)
    tally = Tally()
    error_count = ErrorCount()
    for run, games in round_robin.games():
        tally = add([tally, tally_totals(games, entrants) | tally_entrants(games, entrants)])
        error_count.add(run, games)
    if not tally:
        return Standings()
    ratings = rate(tally, entrants, (games for _, games in round_robin.games()))
    ranked = enumerate(as_json(tables.standings(tally, entrants, ratings)), 1)
    errors = error_count.rows()
    return Standings(
        games=int(tally["games"]),
        strategies=[{"rank": rank} | row for rank, row in ranked],
        matchups=as_json(tables.matchups(tally, entrants)),
        failures=[_with_example(row, errors) for row in as_json(tables.forfeits(tally, entrants))],
        errors=errors,
        thinking=_thinking(league, round_robin.runs),
    )


def _with_example(failure: Row, errors: list[Row]) -> Row:
    """Add the most frequent error's message and replay command to a row of forfeit counts."""
    commonest, *_ = select(errors, name=failure["name"], cause=failure["cause"]) or [{}]
    return failure | {key: commonest.get(key) for key in ("reason", "command")}


def _thinking(league: League, runs: Sequence[LeagueRun]) -> list[Row]:
    totals = {"seconds": np.zeros(len(league.names)), "moves": np.zeros(len(league.names))}
    for run in runs:
        for row in run.thinking if run.members else ():
            if row["name"] in run.members:
                for key, total in totals.items():
                    total[league.names.index(row["name"])] += row[key]
    return as_json(tables.thinking(totals, league.names))
