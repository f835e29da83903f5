"""A league's standings: from every game of its runs in which all seats are current entrants."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from takamatsu.columns import DISQUALIFIED
from takamatsu.errors import command
from takamatsu.pages.export import as_json
from takamatsu.rules import notice, title
from takamatsu.stats import tables
from takamatsu.stats.ratings import rate
from takamatsu.stats.rows import Row
from takamatsu.stats.sums import Tally, add
from takamatsu.stats.tallies import Field, tally_entrants, tally_totals
from takamatsu.tools.league.file import League, run_folders, version_of
from takamatsu.tools.league.result import LeagueStandings
from takamatsu.tools.tournament.saved import open_run


def _games(folder: Path, league: League) -> Iterator[tuple[Path, pd.DataFrame]]:
    """Yield batches of the games that count, with their run. No two runs share a deal's number."""
    current, deals = {*map(version_of, league.entrants)}, 0
    for path in run_folders(folder):
        run = open_run(path)
        names = [e.label for e in run.manifest.entrants if version_of(e) in current]
        for games, *_ in run.batches("games") if len(names) > 1 else ():
            counts = games.strategy.isin(names).to_numpy().reshape(-1, league.players).all(axis=1)
            if len(games := games[counts.repeat(league.players)]):
                yield (
                    path,
                    games.assign(deal=games.deal + deals, strategy=games.strategy.astype(str)),
                )
        deals += run.manifest.schedule.deals


def games_by_entrant(folder: Path, league: League) -> dict[str, int]:
    counts = dict.fromkeys((entrant.label for entrant in league.entrants), 0)
    for _, games in _games(folder, league):
        for name, count in games.groupby("strategy").game.nunique().items():
            counts[name] += count
    return counts


def standings(folder: Path, league: League, played: int) -> LeagueStandings:
    field = Field(league.rules, league.players, tuple(entrant.label for entrant in league.entrants))
    tally, first_failures = Tally(), dict[tuple[str, str], str]()
    for path, games in _games(folder, league):
        tally = add([tally, tally_totals(games, field) | tally_entrants(games, field)])
        for row in (
            games[games.forfeit.notna()].drop_duplicates(["strategy", "forfeit"]).itertuples()
        ):
            again = command("replay", os.path.relpath(path), row.game, debug=True)
            first_failures.setdefault((row.strategy, row.forfeit), again)
    strategies, matchups, failures = list[Row](), list[Row](), list[Row]()
    if tally:
        ratings = rate(tally, field, (games for _, games in _games(folder, league)))
        strategies = as_json(tables.standings(tally, field, ratings))
        matchups = as_json(tables.matchups(tally, field))
        failures = [
            row
            | {
                "command": None
                if row["cause"] == DISQUALIFIED
                else first_failures[row["name"], row["cause"]]
            }
            for row in as_json(tables.forfeits(tally, field))
        ]
    return LeagueStandings(
        played=played,
        games=int(tally.get("games", 0)),
        players=league.players,
        seed=league.seed,
        rules=title(league.rules),
        notice=notice(league.rules),
        strategies=strategies,
        matchups=matchups,
        failures=failures,
        left_out=[{"name": name, "reason": why} for name, why in league.left_out.items()],
        thinking=_thinking(folder, league),
    )


def _thinking(folder: Path, league: League) -> list[Row]:
    totals = {version_of(entrant): np.zeros(2) for entrant in league.entrants}
    for run in map(open_run, run_folders(folder)):
        times = tables.thinking(run.chunks.thinking.tally, run.manifest.labels).set_index("name")
        for entrant in run.manifest.entrants:
            if version_of(entrant) in totals and entrant.label in times.index:
                totals[version_of(entrant)] += times.loc[entrant.label, ["seconds", "moves"]]
    tally = dict(zip(("seconds", "moves"), np.array([*totals.values()]).reshape(-1, 2).T))
    return as_json(tables.thinking(tally, [entrant.label for entrant in league.entrants]))
