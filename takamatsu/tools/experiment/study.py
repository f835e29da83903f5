"""This module has `Study`, which plays an experiment's games and keeps their summed results.

It also has successive halving, which ranks candidates by dropping the worst after each stage.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple, TypeVar

import pandas as pd

from takamatsu.arena.dispatch import Arena
from takamatsu.pages.blocks import Block
from takamatsu.pages.progress import Progress
from takamatsu.rules import Rules
from takamatsu.seeds import derive
from takamatsu.stats.sums import Tally
from takamatsu.store.journal import Journal
from takamatsu.tools.experiment.design import Setup
from takamatsu.work.cells import TALLIED, Cell, challenge, conflict_cells, play_cells, self_play
from takamatsu.work.options import Options
from takamatsu.work.study_nets import StudyNets

C = TypeVar("C")

COUNTS = ("games", "forfeits", "capped")
FRESH = "fresh"  # the deals of a proof, which no search sees
STAGES = 4
_GROWTH = 4
_FEWEST_KEPT = 3


@dataclass(frozen=True)
class Outcome:
    """What an experiment found: its report's content, its tables, and its games' summed results.

    `conclusion` opens the report and is printed, and `evidence` follows it in the report.
    """

    conclusion: list[Block]
    evidence: list[Block]
    tables: Mapping[str, pd.DataFrame]
    tallies: Sequence[Tally]  # of the games that the figures come from
    facts: Mapping[str, Any] = field(default_factory=dict)  # more keys for --json


class GamesRequest(NamedTuple):
    """A request to a `Study` to play `games` games of `setup`, and to sum the named `measures`.

    `deals` is a label from which the seed is derived, so requests with the same label get the same
    turn orders and cards.
    """

    setup: Setup
    games: int
    measures: Collection[str] = ()
    deals: str = ""
    alone: bool = False  # whether the first entrant holds one seat, and the others fill the table
    net_rules: Rules | None = None  # A search screens its candidates with the net of these.


@dataclass(frozen=True)
class Study:
    """Plays batches of games on worker processes, and returns each batch's summed results.

    The sums are logged in `journal`, so that interrupted work can resume.
    """

    arena: Arena
    options: Options
    journal: Journal
    nets: StudyNets

    def measure(self, requests: Sequence[GamesRequest], with_bar: bool = True) -> list[Tally]:
        """Play the games of each request, and return the summed results of each, in order.

        `with_bar` says whether to show a progress bar.
        """
        self.nets.prepare(
            (r.setup.entrants, r.net_rules or r.setup.rules, r.setup.players) for r in requests
        )
        groups = [self.cells(request) for request in requests]
        played = iter(self.play([cell for cells in groups for cell in cells], with_bar))
        return [merged(*islice(played, len(cells))) for cells in groups]

    def play(self, cells: Sequence[Cell], with_bar: bool = True) -> list[Tally]:
        """Play these batches of games, and return the summed results of each.

        `with_bar` shows a progress bar.
        """
        if not with_bar:
            return play_cells(self.arena, cells, None, self.journal)
        with Progress(sum(len(cell.games) for cell in cells)) as bar:
            return play_cells(self.arena, cells, bar, self.journal)

    def cells(self, request: GamesRequest) -> list[Cell]:
        """Return the batches of games that must be played for a request, the main one first.

        Any others have players who ally or who target a rival, which some measures need.
        """
        setup = request.setup
        options = self.options
        names = set(request.measures)
        entrants = self.nets.give(setup.entrants, request.net_rules or setup.rules, setup.players)
        seed = derive(options.seed, request.deals) if request.deals else options.seed
        plan: dict[str, Any] = {"players": setup.players, "seed": seed}
        others = list[Cell]()
        if request.alone:
            match = challenge(options, setup.rules, entrants, **plan)
        elif setup.mix:
            match = options.match(setup.rules, entrants, most_lineups=1, **plan)
        elif len(entrants) > 1:
            match = options.match(setup.rules, entrants, **plan)
        else:
            match = self_play(options, setup.rules, entrants[0], **plan)
            others = conflict_cells(options, setup.rules, entrants[0], request.games, names, **plan)
        measures = tuple(name for name in TALLIED if name in names)
        with_entrants = bool(names & {"win_rate", "mean_score"})
        return [Cell(match, request.games, measures, with_entrants), *others]


def merged(main: Tally, *others: Tally) -> Tally:
    """Merge dicts of summed results into one. Where they share a key, `main`'s value is kept."""
    return {key: value for tally in (*others, main) for key, value in tally.items()}


def games_at(stage: int, most: int) -> int:
    """Return how many games a candidate plays at one stage of successive halving.

    The last stage plays `most`, and each earlier one a quarter of the next.
    """
    return max(1, most // int(_GROWTH ** (STAGES - 1 - stage)))


def successive_halving(
    candidates: Sequence[C],
    losses: Callable[[Sequence[C], int], Sequence[float]],
    first_stage: int = 0,
) -> list[tuple[float, C]]:
    """Rank candidates in stages, each of which keeps the best quarter of the stage before.

    No stage cuts them to fewer than three. `losses(candidates, stage)` plays one stage. Return the
    finalists with their losses, best first.
    """
    ranked: list[tuple[float, C]] = []
    for stage in range(first_stage, STAGES):
        ranked = sorted(zip(losses(candidates, stage), candidates), key=lambda pair: pair[0])
        candidates = [c for _, c in ranked[: max(_FEWEST_KEPT, len(ranked) // _GROWTH)]]
    return ranked
