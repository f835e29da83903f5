"""Testing plugins: do they load, play legally and repeat, and how fast and strong are they?"""

import statistics
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from takamatsu.analysis.results import Checked
from takamatsu.analysis.sums import INTERVAL, add, shares
from takamatsu.arena.dispatch import Arena
from takamatsu.arena.match import Match, StrategyError, describe
from takamatsu.arena.tasks import Task
from takamatsu.errors import InputError, command
from takamatsu.render.progress import Progress
from takamatsu.render.verdicts import FIXES
from takamatsu.rules import Rules, player_counts
from takamatsu.run.options import Options
from takamatsu.strategies.entrants import Entrant, built_in
from takamatsu.strategies.lookup import resolve
from takamatsu.study.cells import Cell, challenge

if TYPE_CHECKING:
    from takamatsu.arena.played import Played

_DEALS = 2
_STRENGTH_SECONDS = 4.0


def check(sources: Iterable[str], rules: Rules, chosen: Options, debug: bool) -> Iterator[Checked]:
    """A report on each strategy, as soon as it is ready."""
    counts, named = player_counts([rules], chosen.asked("players")), resolve(sources)
    with Progress(len(named), "strategies") as progress:
        for entrant in named:
            if found := _check_one(entrant, rules, chosen, counts, debug):
                yield Checked(name=entrant.label, ok=False, problem=None, seed=chosen.seed) | found
            progress.advance(1)


def _check_one(
    entrant: Entrant, rules: Rules, chosen: Options, counts: list[int], debug: bool
) -> Checked | None:
    """None for a file of a folder that turns out to be a helper."""
    try:
        with Arena(in_process=True) if debug else chosen.arena() as arena:
            (loaded,) = arena.try_loading([entrant])
            if isinstance(loaded, InputError):
                return _problem("load", str(loaded))
            return _try_out(arena, loaded, rules, chosen, counts) if loaded else None
    except StrategyError as error:
        players = error.match.schedule.players
        again = command("check", entrant.text(), players=players, seed=chosen.seed, debug=True)
        detail = f"With {players} players, {describe(error.match, error.failure)}"
        advice = f" To stop in it, add breakpoint() and run: {again}"
        return _problem(error.failure.cause, detail, advice)


def _problem(kind: str, detail: str, more: str = "") -> Checked:
    return {"problem": kind, "detail": detail, "fix": FIXES[kind] + more}


def _try_out(
    arena: Arena, entrant: Entrant, rules: Rules, chosen: Options, counts: list[int]
) -> Checked:
    pair = [entrant, replace(built_in("greedy"), label=f"greedy against {entrant.label}")]
    matches = {players: challenge(chosen, rules, pair, players=players) for players in counts}
    seconds = []
    for players, match in matches.items():
        games = range(_DEALS * players)
        first, elapsed = _play(arena, match, [games])
        again, _ = _play(arena, match, [games[game : game + 1] for game in reversed(games)])
        if differing := [game for game in games if first[game] != again[game]]:
            detail = f"With {players} players, game {differing[0]} does not repeat."
            return _problem("repeat", detail)
        seconds.append(elapsed / len(games))
    # Enough games to say something of its strength, as far as its speed allows.
    affordable = min(4000, max(40, int(_STRENGTH_SECONDS / statistics.median(seconds))))
    match = matches.get(4, matches[counts[-1]])
    cell = Cell(match, chosen.asked("games") or affordable, with_entrants=True)
    chunks = [chunk for _, chunk in arena.play([cell.task()])]
    tally = add(chunk.result for chunk in chunks)
    players = match.schedule.players
    return {
        "ok": True,
        "kind": entrant.kind,
        "seconds_per_move": sum(chunk.seconds for chunk in chunks) / (tally["moves"] / players),
        "players": players,
        "games": tally["games"],
        "win_rate": shares(tally["wins"])[INTERVAL].iloc[0].to_dict(),
    }


def _play(arena: Arena, match: Match, ranges: list[range]) -> tuple[dict[int, int], float]:
    """A checksum of each game's moves, and the time that they took."""
    tasks = [Task(match, games, _checksums, keep_moves=True) for games in ranges]
    chunks = [chunk for _, chunk in arena.play(tasks)]
    found = {game: value for chunk in chunks for game, value in zip(chunk.games, chunk.result)}
    return found, sum(chunk.seconds for chunk in chunks)


def _checksums(played: "Played") -> list[int]:
    return [zlib.crc32(log[:moves]) for log, moves in zip(played.log, played.fixtures["moves"])]
