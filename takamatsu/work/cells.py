"""A cell is a batch of games in a balance report or experiment, of which only sums are kept.

In a cell, a strategy plays against itself, against others, or with seats that help or harm each
other. The sums go to a journal. Beside it, `files.json` says which files the plugins read, so that
resumed work never mixes two versions of one.
"""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from takamatsu.arena.dispatch import Arena
from takamatsu.arena.match import Match
from takamatsu.arena.saved_games import play_missing
from takamatsu.arena.schedule import tables_of_all
from takamatsu.arena.tasks import Task
from takamatsu.errors import InputError
from takamatsu.files import read_json, write_whole
from takamatsu.pages.progress import Progress
from takamatsu.plugins.attachments import takes_net
from takamatsu.plugins.entrants import Entrant, built_in
from takamatsu.plugins.folders import PluginFolder, PluginFolders
from takamatsu.rules import Rules
from takamatsu.schema import Model, validate
from takamatsu.stats.colours import tally_causes, tally_sets
from takamatsu.stats.measures import MEASURES, Play, tally_measures, tally_palace
from takamatsu.stats.rounds import LENGTH_MEASURES, tally_leads, tally_length
from takamatsu.stats.sums import Tally, sums
from takamatsu.stats.tallies import (
    MatchInfo,
    numbers,
    tally_entrants,
    tally_seats_and_colours,
    tally_totals,
)
from takamatsu.store.journal import Journal, JournalSection, fingerprint
from takamatsu.work.options import Options

if TYPE_CHECKING:
    from takamatsu.arena.played import Played

ORDER_EFFECT = "order_effect"
TALLIED = (*MEASURES, *LENGTH_MEASURES, "set_bias", ORDER_EFFECT)
"""What a cell's `measures` may name. Every cell has the sums of seats and colours."""

FILES = "files.json"

_LineUp = tuple[str, Mapping[int, Entrant], Mapping[int, int]]
"""A key for the tally; the seats that are not the style's own; and whose wins count, how much."""


@dataclass(frozen=True)
class Cell:
    match: Match
    size: int  # games, which are rounded up to whole deals
    measures: tuple[str, ...] = ()
    with_entrants: bool = False
    with_causes: bool = False  # and the worth of leads. A new kind of sum needs a new fingerprint.
    first: int = 0  # Games before this one are another cell's.
    # A frozen dataclass that tallies the table of games, in place of the seats and colours.
    tally_only: Callable[[Any, MatchInfo], Tally] | None = None

    @property
    def games(self) -> range:
        return range(self.first, self.size + -self.size % self.match.schedule.games_per_deal)

    def fingerprint(self) -> str:
        """Return a hash of the settings that decide this batch's games and the sums kept of them.

        It is the key under which progress is saved, so it must not change between versions. A
        plugin counts by its source code, not its path. `on_error` and the move timeout do not
        count.
        """
        plan = self.match.schedule
        rules = self.match.rules.of_play()
        seating = plan.players, plan.seed, plan.lineups, plan.gauntlet, plan.fixed
        entrants = [
            (e.label, e.class_name, e.arguments, e.files or e.target) for e in self.match.entrants
        ]
        things = [rules, seating, entrants, self.size, self.measures, self.with_entrants]
        newer = plan.own_deals, self.with_causes, self.first
        newest = (plan.in_order, self.tally_only) if plan.in_order or self.tally_only else ()
        return fingerprint(*things, *(newer if any(newer) else ()), *newest)

    def task(self) -> Task:
        needs_moves = any(MEASURES[name].needs_moves for name in self.measures if name in MEASURES)
        finish = partial(
            _tally, self.measures, self.with_entrants, self.with_causes, self.tally_only
        )
        return Task(self.match, self.games, finish, needs_moves, whole_deals=True)


def self_play(options: Options, rules: Rules, style: Entrant, **schedule: Any) -> Match:
    """Return a `Match` in which the strategy `style` plays every seat. Keywords set its schedule.

    Normally each deal of cards is played once per seat. The `neural` strategy would only repeat its
    moves, so it gets a new deal for each game.
    """
    return options.match(rules, [style], own_deals=style.target == "neural", **schedule)


def challenge(
    options: Options, rules: Rules, entrants: Sequence[Entrant], **schedule: Any
) -> Match:
    """Return a `Match` in which the first entrant has one seat, and the others fill the rest.

    The others are repeated if there are too few. Keywords set the fields of the `Schedule`.
    """
    seats = schedule.get("players", options.players) - 1
    opponents = range(1, len(entrants))
    if len(opponents) >= seats:
        return options.match(rules, entrants, gauntlet=True, **schedule)
    tables = tuple((0, *others) for others in tables_of_all(opponents, seats))
    return options.match(rules, entrants, fixed=tables, **schedule)


def _tally(
    measures: tuple[str, ...],
    with_entrants: bool,
    with_causes: bool,
    tally_only: Callable[[Any, MatchInfo], Tally] | None,
    played: "Played",
) -> Tally:
    """Reduce the finished games in `played` to a dict of sums, from which statistics are computed.

    The other arguments are the fields of a `Cell`, and say which sums. This runs in a worker.
    """
    match = played.match
    games = played.games().to_pandas(use_threads=False)
    info = MatchInfo(match.rules, match.schedule.players, tuple(e.label for e in match.entrants))
    if tally_only:
        return tally_totals(games, info) | tally_only(games, info)
    moves = played.moves().to_pandas(use_threads=False) if len(played.log) else None
    markers = played.events["markers"] if len(played.log) else None
    kingmakers = played.kingmakers() if "kingmaker_rate" in measures else None
    play = Play(games, moves, info, markers, kingmakers)
    tally = tally_totals(games, info) | tally_seats_and_colours(games, info)
    tally |= tally_measures(play, [name for name in measures if name in MEASURES])
    if not LENGTH_MEASURES.keys().isdisjoint(measures):
        tally |= tally_length(play)
    if "set_bias" in measures:
        tally |= tally_sets(games, info, with_orders=ORDER_EFFECT in measures)
    if moves is not None:
        tally |= tally_palace(play)
    if with_causes:
        tally |= tally_causes(play, played.groups()) | tally_leads(play)
    return tally | tally_entrants(games, info) if with_entrants else tally


def play_cells(
    arena: Arena, cells: Sequence[Cell], progress: Progress | None, journal: Journal | None = None
) -> list[Tally]:
    """Play each cell (a batch of games), and return a list with the dict of sums of each.

    Games that are saved in `journal` are not played again, and new ones are added to it.
    """
    if journal and journal.path:
        entrants = (entrant for cell in cells for entrant in cell.match.entrants)
        check_and_record_files(journal.path.parent, entrants, arena.folders)
    pages = [
        JournalSection(journal or Journal(), cell.fingerprint() if journal else "")
        for cell in cells
    ]
    play_missing(arena, zip((cell.task() for cell in cells), pages), progress)
    return [page.tally for page in pages]


class _Used(Model):
    """The data files that one plugin has used, with their SHA-256, and which of them it wrote."""

    digests: dict[str, str]
    written: tuple[str, ...]


class _Record(Model):
    plugins: dict[str, _Used]


def check_and_record_files(
    study: Path, entrants: Iterable[Entrant], folders: PluginFolders
) -> None:
    """Raise an InputError if a plugin's data file has changed since the work was begun.

    `study` is the folder of a report or an experiment. Its `files.json` holds the hashes of the
    files that `entrants` use, and is kept up to date from now on, as `folders` finds more. A file
    that the plugin writes itself may change.
    """
    path = study.absolute() / FILES
    for entrant in entrants:
        if entrant.origin == "file":
            key = fingerprint(entrant.file_key)
            folder = folders.of(entrant)
            if folders.on_change(partial(_record, path, key, folder), once_for=(path, key)):
                _check(study, _read(path).get(key), folder)
                _record(path, key, folder)


def _read(path: Path) -> dict[str, _Used]:
    return dict(validate(_Record, read_json(path), str(path)).plugins) if path.exists() else {}


def _check(study: Path, before: _Used | None, folder: PluginFolder) -> None:
    if before is None:
        return
    folder.written.update(before.written)
    for name in before.digests:
        folder.add(name)
    names = (before.digests.keys() | (folder.read & folder.digests.keys())) - folder.written
    for name in sorted(names):
        if before.digests.get(name) != folder.digests.get(name):
            raise InputError(
                f"{study}: was begun with other options, rules or strategies, since "
                f"{folder.original / name} has changed. Restore it to go on, or name another --out."
            )


def _record(path: Path, key: str, folder: PluginFolder) -> None:
    plugins = _read(path)
    used = _Used(digests=folder.digests, written=tuple(sorted(folder.written)))
    if used != plugins.get(key) and path.parent.is_dir():  # A finished report's folder is gone.
        record = _Record(plugins=plugins | {key: used})
        write_whole(path, json.dumps(record.model_dump(), indent=1) + "\n")


@dataclass(frozen=True)
class _WeightedWins:
    key: str
    weights: tuple[int, ...]  # by entrant

    def __call__(self, games: pd.DataFrame, info: MatchInfo) -> Tally:
        counted = pd.Series(self.weights).to_numpy()[numbers(games.strategy, info.labels)]
        wins = info.by_seat(games.win * counted).sum(axis=1)
        return {self.key: sums(info.by_seat(games.deal)[:, 0], 0, 1, wins)}


def can_take_cares(style: Entrant) -> bool:
    takes_cares = takes_net(style) or (style.origin == "built-in" and style.target == "greedy")
    return takes_cares and style.argument_values().get("cares") is None


def conflict_cells(
    options: Options,
    rules: Rules,
    style: Entrant,
    games: int,
    measures: Collection[str],
    **schedule: Any,
) -> list[Cell]:
    """Return the batches of games that measure the effects of alliances, grudges and skill.

    In each, the strategy `style` plays `games` games against itself, with some seats changed to
    help another seat, to harm one, or to play worse. Only the batches that the names in `measures`
    need are returned, such as "pact_win_rate". Two players get only the batch for skill. Helping
    and harming need a built-in that takes `cares` and has none set.
    """
    cells = []
    seats = range(schedule["players"])
    for key, others, weights in _line_ups(style, len(seats)):
        if key.partition(" at ")[0] in measures:
            seated = [replace(others.get(n, style), label=f"{style.label} {n + 1}") for n in seats]
            match = options.match(rules, seated, fixed=(tuple(seats),), in_order=True, **schedule)
            wins = _WeightedWins(key, tuple(weights.get(seat, 0) for seat in seats))
            cells.append(Cell(match, games, tally_only=wins))
    return cells


def _line_ups(style: Entrant, players: int) -> Iterator[_LineUp]:
    weaker = built_in("greedy").with_arguments({} if takes_net(style) else {"noise": 0.3})
    yield "skill_gain at 0", dict.fromkeys(range(1, players), weaker), {0: 1}
    if players < 3:
        return
    yield (
        "neighbour_gain at 1",
        {0: weaker},
        dict.fromkeys(range(players), -1) | {0: 0, 1: players - 2},
    )
    if not can_take_cares(style):
        return

    def caring(
        seat: int, friends: Sequence[int], foes: Sequence[int] = (), **more: bool
    ) -> Entrant:
        around = [(seat + step) % players for step in range(players)]
        cares = [(other in friends) - (other in foes) for other in around]
        return style.with_arguments({"cares": cares, **more})

    def pact_of(pair: Sequence[int]) -> dict[int, Entrant]:
        # Chances add up to 1, so with a net, to play for two is to play against the rest.
        rest = [] if takes_net(style) else [n for n in range(players) if n not in pair]
        return {seat: caring(seat, pair, rest) for seat in pair}

    for distance in range(1, players):
        yield f"grudge_win_rate at {distance}", {0: caring(0, [], [distance])}, {distance: 1}
        helper = caring(0, [distance], when_hopeless=True)
        yield f"kingmaker_gain at {distance}", {0: helper}, {distance: 1}
    for distance in range(1, players // 2 + 1):
        pair = (0, distance)
        rest = [seat for seat in range(1, players) if seat != distance]
        pact = pact_of(pair)
        wins = dict.fromkeys(pair, 1)
        yield f"pact_win_rate at {distance}", pact, wins
        opposed = {seat: caring(seat, [seat], pair) for seat in rest}
        yield f"opposed_pact_win_rate at {distance}", pact | opposed, wins
        if len(rest) > 1:
            yield f"countered_pact_win_rate at {distance}", pact | pact_of(rest[:2]), wins
