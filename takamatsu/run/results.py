"""A run's results, read without running any plugin."""

import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from takamatsu.analysis import profiles, tables
from takamatsu.analysis.measures import Play
from takamatsu.analysis.ratings import rate
from takamatsu.analysis.results import Summary
from takamatsu.analysis.sums import Tally, add
from takamatsu.analysis.tallies import Field, tally_games
from takamatsu.arena.match import Match
from takamatsu.columns import GAMES
from takamatsu.errors import InputError
from takamatsu.render.data import as_json
from takamatsu.rules import Rules, notice, title
from takamatsu.run.replay import check_game, replay_game, saved_rows
from takamatsu.run.stored import match_of
from takamatsu.store.chunks import Chunks
from takamatsu.store.manifest import Manifest, read_manifest


class Run:
    """The results of a tournament, as `takamatsu.tournament` and `takamatsu.load` give them.

    Tables are DataFrames, in which `low` and `high` bound a 95% interval. Only `games` and
    `moves` hold all rows in memory.

    >>> run = takamatsu.tournament(["greedy", "random"], players=2, games=10, seed=1)
    >>> len(run.games), list(run.seats.seat)
    (20, [0, 1])
    """

    def __init__(self, manifest: Manifest, chunks: Chunks, match: Match | None = None) -> None:
        self._manifest, self._chunks, self._live_match = manifest, chunks, match
        self._field = Field(manifest.rules, manifest.schedule.players, manifest.labels)

    @property
    def path(self) -> Path | None:
        """The run's folder, if it has one."""
        return self._chunks.folder

    @property
    def rules(self) -> Rules:
        """The ruleset, with the keys of its file as attributes."""
        return self._manifest.rules

    @cached_property
    def games(self) -> pd.DataFrame:
        """A row for each seat of each game."""
        return self._chunks.whole("games").to_pandas()

    @cached_property
    def moves(self) -> pd.DataFrame:
        """A row for each move."""
        if not self._manifest.keep_moves:
            raise InputError(
                "This run kept no moves. Play it with --keep-moves or keep_moves=True."
            )
        return self._chunks.whole("moves").to_pandas()

    @cached_property
    def standings(self) -> pd.DataFrame:
        """Win rate, score and rating by strategy, the highest rated first."""
        batches = (games for games, *_ in self._batches("games"))
        return tables.standings(self._tally, self._field, rate(self._tally, self._field, batches))

    @cached_property
    def seats(self) -> pd.DataFrame:
        """Win rate and mean score by seat, for this field of strategies."""
        return tables.seats(self._tally, self._field)

    @cached_property
    def colours(self) -> pd.DataFrame:
        """Win rate and mean score by colour, for this field of strategies."""
        return tables.colours(self._tally, self._field)

    @cached_property
    def matchups(self) -> pd.DataFrame:
        """How often each strategy finished above each other."""
        return tables.matchups(self._tally, self._field)

    @cached_property
    def order_effects(self) -> pd.DataFrame:
        """What it does to a strategy's win rate to move just after another."""
        return tables.order_effects(self._tally, self._field)

    @cached_property
    def cycles(self) -> pd.DataFrame:
        """A row for each step of each cycle that the intervals support."""
        rings = enumerate(tables.cycles(self._tally, self._field))
        steps = [(n, a, b) for n, ring in rings for a, b in zip(ring, [*ring[1:], ring[0]])]
        return pd.DataFrame(steps, columns=["cycle", "name", "beats"])

    @cached_property
    def forfeits(self) -> pd.DataFrame:
        """Forfeited seats by strategy and cause."""
        return tables.forfeits(self._tally, self._field)

    @cached_property
    def profiles(self) -> pd.DataFrame:
        """How each strategy plays. Empty unless the run kept its moves."""
        batches = self._batches("games", "moves") if self._manifest.keep_moves else ()
        tally = add(
            profiles.tally_profiles(Play(games, moves, self._field)) for games, moves in batches
        )
        return self.standings[["name"]].merge(
            profiles.profiles(tally, self._field).astype({"name": object})
        )

    @cached_property
    def thinking(self) -> pd.DataFrame:
        """The seconds that each strategy took, in all and for a move. No seed repeats these."""
        return tables.thinking(self._chunks.thinking.tally, self._manifest.labels)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write the run's page.

        Args:
            path: A file that ends in .html or .md.

        >>> takamatsu.tournament(["greedy"], games=8).report("page.md")
        """
        from takamatsu.run.outputs import write_report

        write_report(Path(path), self.summary(), as_json(self.thinking), self._manifest, self.path)

    def summary(self) -> Summary:
        """Return all results as the dict that `--json` prints, but for `thinking`.

        >>> takamatsu.tournament(["greedy"], games=8).summary()["games"]
        8
        """
        manifest, tally, players = self._manifest, self._tally, self._field.players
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
                "start_move": manifest.start and len(manifest.start["moves"]),
                "left_out": [{"name": n, "reason": why} for n, why in manifest.left_out.items()],
            }
        )

    def record(self, game: int) -> dict[str, Any]:
        """Return one game move by move. It is played again, so this runs the run's plugins.

        Args:
            game: Its number, from 0.

        >>> record = takamatsu.tournament(["greedy"], games=8).record(5)
        >>> takamatsu.Game.from_record(record).is_over
        True
        """
        check_game(self._manifest, game)
        match = self._live_match or match_of(self.path or Path(), self._manifest)
        return replay_game(
            match, int(game), saved_rows(self._chunks, int(game)), self.path, self._manifest.isolate
        )

    def __repr__(self) -> str:
        return f"<Run of {self._manifest.games:,} games: {', '.join(self._manifest.labels):.200}>"

    def _repr_html_(self) -> str:
        from takamatsu.render import summary
        from takamatsu.render.pages import html_fragment

        document = self.summary()
        return html_fragment(
            [
                *summary.overview(document),
                *summary.standings(document["strategies"], document["players"]),
            ]
        )

    def _batches(self, *kinds: str) -> Iterator[list[pd.DataFrame]]:
        for batch in self._chunks.deals(self._manifest.games_per_deal, kinds):
            yield [batch[kind].to_pandas(use_threads=False) for kind in kinds]

    @cached_property
    def _tally(self) -> Tally:
        tally = add(tally_games(games, self._field) for games, *_ in self._batches("games"))
        return tally or tally_games(GAMES.empty_table().to_pandas(), self._field)


def load(path: str | os.PathLike[str]) -> Run:
    """Open a saved run, finished or not. This runs none of its plugins.

    Args:
        path: The run's folder.

    >>> _ = takamatsu.tournament(["greedy"], games=8, out="saved")
    >>> takamatsu.load("saved")
    <Run of 8 games: greedy>
    """
    manifest = read_manifest(Path(path))
    return Run(manifest, Chunks(Path(path).absolute(), manifest.keep_moves))
