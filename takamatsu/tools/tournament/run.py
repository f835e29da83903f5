"""`Run` and `load` give the tables of a tournament's results, without running any plugin.

Only a run without stored moves, as takamatsu 0.1 saved them, runs its bots to show a game's moves.
"""

import os
from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import pandas as pd

from takamatsu.columns import GAMES
from takamatsu.errors import InputError
from takamatsu.pages.export import as_json
from takamatsu.rules import Rules, notice, title
from takamatsu.stats import tables
from takamatsu.stats.measures import Play
from takamatsu.stats.sums import Tally, add
from takamatsu.stats.tables import rate
from takamatsu.stats.tallies import MatchInfo, tally_games
from takamatsu.tools.tournament import profiles
from takamatsu.tools.tournament.saved import SavedRun, open_run
from takamatsu.tools.tournament.summary import Summary

_TABLES = (
    *("standings", "seats", "colours", "matchups", "order_effects"),
    *("cycles", "profiles", "forfeits", "thinking"),
)


class Run:
    """A tournament's results, as `takamatsu.tournament` and `takamatsu.load` return them.

    Tables are DataFrames, in which `low` and `high` bound a 95% interval. Only `games` and
    `moves` hold all rows in memory.

    >>> run = takamatsu.tournament(["greedy", "random"], players=2, games=10, seed=1)
    >>> len(run.games), list(run.seats.seat)
    (20, [0, 1])
    """

    def __init__(self, saved: SavedRun) -> None:
        self._saved = saved
        self._manifest = saved.manifest
        self._chunks = saved.chunks
        self._info = MatchInfo(self.rules, saved.manifest.schedule.players, saved.manifest.labels)

    @property
    def path(self) -> Path | None:
        """Return the run's folder, if it has one."""
        return self._chunks.folder

    @property
    def rules(self) -> Rules:
        """Return the ruleset, with the keys of its file as attributes."""
        return self._manifest.rules

    @cached_property
    def games(self) -> pd.DataFrame:
        """Return a table with a row for each seat of each game."""
        return self._chunks.whole("games").to_pandas()

    @cached_property
    def moves(self) -> pd.DataFrame:
        """Return a table with a row for each move. The run must have kept its moves."""
        if not self._manifest.keep_moves:
            raise InputError(
                "This run kept no moves. Play it with --keep-moves or keep_moves=True."
            )
        return self._chunks.whole("moves").to_pandas()

    @cached_property
    def standings(self) -> pd.DataFrame:
        """Return the win rate, score and rating of each strategy, the highest rated first."""
        batches = (games for games, *_ in self._saved.batches("games"))
        return tables.standings(self._tally, self._info, rate(self._tally, self._info, batches))

    @cached_property
    def seats(self) -> pd.DataFrame:
        """Return a row for each seat, with its win rate and mean score in this run's games.

        Games with a forfeit are left out, with their seat rotations.
        """
        return tables.seats(self._tally, self._info)

    @cached_property
    def colours(self) -> pd.DataFrame:
        """Return a row for each colour, with its win rate and mean score in this run's games.

        Games with a forfeit are left out, with their seat rotations.
        """
        return tables.colours(self._tally, self._info)

    @cached_property
    def matchups(self) -> pd.DataFrame:
        """Return how often each strategy finished above each other. A tie counts half."""
        return tables.matchups(self._tally, self._info)

    @cached_property
    def order_effects(self) -> pd.DataFrame:
        """Return how each strategy's win rate changes when it moves just after a given opponent."""
        return tables.order_effects(self._tally, self._info)

    @cached_property
    def cycles(self) -> pd.DataFrame:
        """Return a row for each step of each significant cycle: A beats B beats C beats A.

        Only the shortest cycles are listed, and at most ten.
        """
        rings = enumerate(tables.cycles(self._tally, self._info))
        steps = [
            (number, winner, loser)
            for number, ring in rings
            for winner, loser in pairwise([*ring, ring[0]])
        ]
        return pd.DataFrame(steps, columns=["cycle", "name", "beats"])

    @cached_property
    def forfeits(self) -> pd.DataFrame:
        """Return a table that counts the forfeited seats by strategy and cause."""
        return tables.forfeits(self._tally, self._info)

    @cached_property
    def profiles(self) -> pd.DataFrame:
        """Return a row for each strategy, with habits such as pieces per move and points taken.

        The table is empty unless the run kept its moves.
        """
        batches = self._saved.batches("games", "moves") if self._manifest.keep_moves else ()
        tally = add(
            profiles.tally_profiles(Play(games, moves, self._info)) for games, moves in batches
        )
        return self.standings[["name"]].merge(
            profiles.profiles(tally, self._info).astype({"name": object})
        )

    @cached_property
    def thinking(self) -> pd.DataFrame:
        """Return a row for each strategy, with its thinking time in total and per move.

        Unlike the other tables, it varies between runs with the same seed.
        """
        return tables.thinking(self._chunks.thinking.tally, self._manifest.labels)

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Return a dict of the summary tables, such as "standings", but not `games` or `moves`."""
        return {name: getattr(self, name) for name in _TABLES}

    def decisions(self, games: int | Iterable[int] = 1000, chances: bool = False) -> pd.DataFrame:
        """Return a row for each move: what the mover knew, what it chose, and how the game ended.

        A seat's moves from its forfeit on are left out.

        Args:
            games: How many of the first games, or a list of games' numbers.
            chances: Add the mover's probability of winning after its move, and after the best move,
                as a neural net for these rules estimates them.

        >>> moves = takamatsu.tournament(["greedy"], games=8).decisions()
        >>> bool((moves.gain <= moves.best_gain).all())
        True
        """
        from takamatsu.tools.tournament.decisions import decisions

        return decisions(self._saved, games, chances)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write the run's page.

        Args:
            path: A file that ends in .html or .md.

        >>> takamatsu.tournament(["greedy"], games=8).report("page.md")
        """
        from takamatsu.tools.tournament.page import write_report

        write_report(Path(path), self.summary(), as_json(self.thinking), self._manifest, self.path)

    def summary(self) -> Summary:
        """Return all results as the dict that `--json` prints, without its `thinking` key.

        >>> takamatsu.tournament(["greedy"], games=8).summary()["games"]
        8
        """
        manifest = self._manifest
        tally = self._tally
        players = self._info.players
        first = self.seats.reindex([0])[["win_rate", "low", "high"]].iloc[0] - 1 / players
        return as_json(
            {
                "games": tally["games"],
                "deals": tally["deals"],
                "planned_games": manifest.games,
                "complete": tally["games"] == manifest.games,
                "players": players,
                "seed": manifest.seed,
                "rules": title(self.rules),
                "notice": notice(self.rules),
                "path": self.path and str(self.path),
                "mean_moves": tally["moves"] / tally["games"] if tally["games"] else None,
                "capped": tally["capped"],
                "forfeits": tally["forfeits"],
                "strategies": self.standings,
                "seats": self.seats,
                "colours": self.colours,
                "first_player_advantage": dict(zip(("estimate", "low", "high"), first)),
                "matchups": self.matchups,
                "order_effects": self.order_effects,
                "cycles": [list(ring.name) for _, ring in self.cycles.groupby("cycle")],
                "profiles": self.profiles,
                "forfeits_by_strategy": self.forfeits,
                "shared_state": [
                    {"name": name, "variables": variables}
                    for name, variables in self._chunks.shared_state().items()
                ],
                "start_move": manifest.start and len(manifest.start["moves"]),
                "left_out": [{"name": n, "reason": why} for n, why in manifest.left_out.items()],
            }
        )

    def record(self, game: int) -> dict[str, Any]:
        """Return one game's record, a dict that lists its moves.

        No bot is run, except in a run that was saved by takamatsu 0.1 (see `load`).

        Args:
            game: Its number, from 0.

        >>> record = takamatsu.tournament(["greedy"], games=8).record(5)
        >>> takamatsu.Game.from_record(record).is_over
        True
        """
        return self._saved.record(game)

    def __repr__(self) -> str:
        return f"<Run of {self._manifest.games:,} games: {', '.join(self._manifest.labels):.200}>"

    def _repr_html_(self) -> str:
        from takamatsu.pages.documents import html_fragment
        from takamatsu.tools.tournament import summary

        document = self.summary()
        return html_fragment(
            [
                *summary.overview(document),
                *summary.standings(
                    document["strategies"], document["players"], document["forfeits_by_strategy"]
                ),
                *summary.failures(document),
            ]
        )

    @cached_property
    def _tally(self) -> Tally:
        tally = add(tally_games(games, self._info) for games, *_ in self._saved.batches("games"))
        return tally or tally_games(GAMES.empty_table().to_pandas(), self._info)


def load(path: str | os.PathLike[str], *, trust: bool = False) -> Run:
    """Open a saved run, finished or not. This runs none of its plugins.

    Args:
        path: The run's folder.
        trust: For a run saved by takamatsu 0.1, which has no stored moves: let `record`,
            `decisions` and `review` run its bots even if their sources are not on this machine.

    >>> _ = takamatsu.tournament(["greedy"], games=8, out="saved")
    >>> takamatsu.load("saved")
    <Run of 8 games: greedy>
    """
    return Run(open_run(Path(path), trust))


def saved_of(run: Run) -> SavedRun:
    """Return the manifest and stored games behind a `Run`, for use within the package."""
    return run._saved
