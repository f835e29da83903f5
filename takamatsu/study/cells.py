"""A cell is some deals of one match, of which a study keeps only the tally."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from takamatsu.analysis.measures import MEASURES, Play, tally_measures, tally_palace
from takamatsu.analysis.sums import Tally, add
from takamatsu.analysis.tallies import Field, tally_entrants, tally_places, tally_totals
from takamatsu.arena.dispatch import Arena
from takamatsu.arena.match import Failures, Match, Order
from takamatsu.arena.schedule import tables_of_all
from takamatsu.render.progress import Progress
from takamatsu.rules import Rules
from takamatsu.run.options import Options
from takamatsu.store.chunks import gaps
from takamatsu.strategies.entrants import Entrant
from takamatsu.study.journal import Journal, fingerprint

if TYPE_CHECKING:
    from takamatsu.arena.played import Played


class Result(SimpleNamespace):
    """The answer of a study. Its attributes are the keys of what `--json` prints."""


@dataclass(frozen=True)
class Cell:
    match: Match
    size: int  # games, which are rounded up to whole deals
    measures: tuple[str, ...] = ()
    with_entrants: bool = False

    @property
    def games(self) -> range:
        return range(self.size + -self.size % self.match.schedule.games_per_deal)

    def fingerprint(self) -> str:
        """Stored journals hold this, so it must never change for the same games.

        A plugin is known by its source, not its path. Defaults are left out of the rules, so
        that a later version can add keys.
        """
        plan, rules = self.match.schedule, self.match.rules.model_dump(exclude_defaults=True)
        seating = plan.players, plan.seed, plan.lineups, plan.gauntlet, plan.fixed
        entrants = [
            (e.label, e.class_name, e.arguments, e.sources or e.target) for e in self.match.entrants
        ]
        return fingerprint(rules, seating, entrants, self.size, self.measures, self.with_entrants)

    @property
    def needs_moves(self) -> bool:
        return any(MEASURES[name].needs_moves for name in self.measures)


def challenge(chosen: Options, rules: Rules, entrants: Sequence[Entrant], **schedule: Any) -> Match:
    """A match in which the first entrant holds one seat, and the others fill the table."""
    seats, field = schedule.get("players", chosen.players) - 1, range(1, len(entrants))
    if len(field) >= seats:
        return chosen.match(rules, entrants, gauntlet=True, **schedule)
    tables = tuple((0, *others) for others in tables_of_all(field, seats))
    return chosen.match(rules, entrants, fixed=tables, **schedule)


def _tally(measures: tuple[str, ...], with_entrants: bool, played: "Played") -> Tally:
    """Runs in the worker."""
    match, games = played.match, played.games().to_pandas(use_threads=False)
    field = Field(match.rules, match.schedule.players, tuple(e.label for e in match.entrants))
    moves = played.moves().to_pandas(use_threads=False) if len(played.log) else None
    play = Play(games, moves, field)
    tally = tally_totals(games, field) | tally_places(games, field) | tally_measures(play, measures)
    if moves is not None:
        tally |= tally_palace(play)
    return tally | tally_entrants(games, field) if with_entrants else tally


def play_cells(
    arena: Arena, cells: Sequence[Cell], progress: Progress | None, journal: Journal | None = None
) -> list[Tally]:
    """The tally of each cell. What is in the journal is not played again."""
    tallies: list[Tally] = [{} for _ in cells]
    keys = [cell.fingerprint() if journal else "" for cell in cells]
    orders = []
    for number, cell in enumerate(cells):
        known = journal.chunks(keys[number]) if journal else []
        tallies[number] = add(tally for _, tally in known)
        if progress:
            progress.skip(sum(len(games) for games, _ in known))
        finish, strikes = partial(_tally, cell.measures, cell.with_entrants), Failures()
        orders += [
            Order(cell.match, games, finish, cell.needs_moves, True, number, failures=strikes)
            for games in gaps([games for games, _ in known], len(cell.games))
        ]
    for order, chunk in arena.play(orders):
        tallies[order.tag] = add([tallies[order.tag], chunk.result, {"seconds": chunk.seconds}])
        if progress:
            progress.advance(len(chunk.games), chunk.seconds)
        if journal:
            journal.add(keys[order.tag], chunk.games, chunk.result)
    return tallies
