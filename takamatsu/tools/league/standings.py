"""The tables of a league, from the games of its round robin."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from takamatsu.columns import DISQUALIFIED
from takamatsu.errors import command
from takamatsu.pages.export import as_json
from takamatsu.plugins.failures import cut_paths
from takamatsu.stats import tables
from takamatsu.stats.ratings import rate
from takamatsu.stats.rows import Row
from takamatsu.stats.sums import Tally, add
from takamatsu.stats.tallies import Field, tally_entrants, tally_totals
from takamatsu.tools.league.file import League
from takamatsu.tools.league.round_robin import RoundRobin
from takamatsu.tools.league.runs import LeagueRun


@dataclass(frozen=True)
class Standings:
    games: int = 0
    strategies: list[Row] = field(default_factory=list)
    matchups: list[Row] = field(default_factory=list)
    failures: list[Row] = field(default_factory=list)
    thinking: list[Row] = field(default_factory=list)


@dataclass(frozen=True)
class _Forfeit:
    run: LeagueRun
    game: int
    seat: int
    is_first: bool  # in its game, so that --debug stops at this failure and not at another's


def standings_of(league: League, round_robin: RoundRobin) -> Standings:
    entrants = Field(league.rules, league.players, league.names)
    tally, examples = Tally(), dict[tuple[str, str], _Forfeit]()
    for run, games in round_robin.games():
        tally = add([tally, tally_totals(games, entrants) | tally_entrants(games, entrants)])
        _note_forfeits(examples, run, games)
    if not tally:
        return Standings()
    ratings = rate(tally, entrants, (games for _, games in round_robin.games()))
    ranked = enumerate(as_json(tables.standings(tally, entrants, ratings)), 1)
    return Standings(
        games=int(tally["games"]),
        strategies=[{"rank": rank} | row for rank, row in ranked],
        matchups=as_json(tables.matchups(tally, entrants)),
        failures=[
            row | _explanation(examples.get((row["name"], row["cause"])))
            for row in as_json(tables.forfeits(tally, entrants))
        ],
        thinking=_thinking(league, round_robin.runs),
    )


def _note_forfeits(
    examples: dict[tuple[str, str], _Forfeit], run: LeagueRun, games: pd.DataFrame
) -> None:
    """Keep one forfeit of each entrant and cause, if possible one that came first in its game."""
    failed = games[games.forfeit.notna() & (games.forfeit != DISQUALIFIED)]
    # Under --debug a disqualified entrant plays again, and may fail before anyone else.
    forfeits = games[games.forfeit.notna()]
    earliest = forfeits.groupby("game").forfeit_move.transform("min")
    failed = failed.assign(is_first=failed.forfeit_move == earliest[failed.index])
    for row in failed.drop_duplicates(["strategy", "forfeit", "is_first"]).itertuples():
        known = examples.get((row.strategy, row.forfeit))
        if known is None or (row.is_first and not known.is_first):
            examples[row.strategy, row.forfeit] = _Forfeit(run, row.game, row.seat, row.is_first)


def _explanation(forfeit: _Forfeit | None) -> Row:
    """Return what happened, in a line that may be published, and the command that shows it."""
    if forfeit is None:
        return {"reason": None, "command": None}
    place = forfeit.game, forfeit.seat
    stored = forfeit.run.saved.chunks.explanations()
    reason = next((one.summary for one in stored if (one.game, one.seat) == place), None)
    return {
        "reason": reason and cut_paths(reason),  # A run of 0.1 has none.
        "command": command("replay", forfeit.run.path, forfeit.game, debug=bool(forfeit.is_first)),
    }


def _thinking(league: League, runs: Sequence[LeagueRun]) -> list[Row]:
    totals = {"seconds": np.zeros(len(league.names)), "moves": np.zeros(len(league.names))}
    for run in runs:
        for row in run.thinking if run.members else ():
            if row["name"] in run.members:
                for key, total in totals.items():
                    total[league.names.index(row["name"])] += row[key]
    return as_json(tables.thinking(totals, league.names))
