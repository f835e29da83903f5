"""What the three kinds of experiment share: measuring setups, and racing candidates."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

import pandas as pd

from takamatsu.arena.cells import Cell, challenge, play_cells, self_play
from takamatsu.arena.dispatch import Arena
from takamatsu.arena.options import Options
from takamatsu.pages.blocks import Block
from takamatsu.pages.progress import Progress
from takamatsu.seeds import derive
from takamatsu.stats.measures import MEASURES
from takamatsu.stats.sums import Tally
from takamatsu.store.journal import Journal
from takamatsu.tools.experiment.design import Setup

C = TypeVar("C")

COUNTS = ("games", "forfeits", "capped")
STAGES = 4
_GROWTH = 4
_FEWEST_KEPT = 3


@dataclass(frozen=True)
class Outcome:
    """`conclusion` opens the page and is printed; `evidence` follows it on the page."""

    conclusion: list[Block]
    evidence: list[Block]
    tables: Mapping[str, pd.DataFrame]
    tallies: Sequence[Tally]  # of the games that the figures come from
    facts: Mapping[str, Any] = field(default_factory=dict)  # more keys for --json


@dataclass(frozen=True)
class Lab:
    arena: Arena
    options: Options
    journal: Journal

    def cell(
        self,
        setup: Setup,
        games: int,
        measures: Iterable[str] = (),
        fresh: bool = False,
        alone: bool = False,
    ) -> Cell:
        """All cells share their deals, but for `fresh` ones, which a search has never seen."""
        seed = derive(self.options.seed, "fresh") if fresh else self.options.seed
        names = set(measures)
        seating = partial(challenge, self.options) if alone else self.options.match
        match = seating(setup.rules, setup.entrants, players=setup.players, seed=seed)
        if len(setup.entrants) == 1 and not alone:
            match = self_play(
                self.options, setup.rules, *setup.entrants, players=setup.players, seed=seed
            )
        by_entrant = bool(names & {"win_rate", "mean_score"})
        return Cell(match, games, tuple(name for name in MEASURES if name in names), by_entrant)

    def play(self, cells: Sequence[Cell], with_bar: bool = True) -> list[Tally]:
        """A search shows a bar of its own, which counts candidates rather than games."""
        if not with_bar:
            return play_cells(self.arena, cells, None, self.journal)
        with Progress(sum(len(cell.games) for cell in cells)) as bar:
            return play_cells(self.arena, cells, bar, self.journal)


def games_at(stage: int, most: int) -> int:
    return max(1, most // int(_GROWTH ** (STAGES - 1 - stage)))


def race(
    candidates: Sequence[C],
    losses: Callable[[Sequence[C], int], Sequence[float]],
    first_stage: int = 0,
) -> list[tuple[float, C]]:
    """Successive halving: a few games for all, and four times as many for the best quarter.

    `losses(candidates, stage)` plays them. Returns the finalists with their losses, best first.
    """
    ranked: list[tuple[float, C]] = []
    for stage in range(first_stage, STAGES):
        ranked = sorted(zip(losses(candidates, stage), candidates), key=lambda pair: pair[0])
        candidates = [c for _, c in ranked[: max(_FEWEST_KEPT, len(ranked) // _GROWTH)]]
    return ranked
