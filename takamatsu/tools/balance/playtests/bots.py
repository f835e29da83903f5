"""The bots' games at the group's own tables, and the measures by which the two are compared."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from takamatsu.arena.tasks import Task
from takamatsu.pages.progress import Progress
from takamatsu.plugins.entrants import Entrant
from takamatsu.rules import Rules, changed, colours_in_play
from takamatsu.stats.sums import Array
from takamatsu.tools.balance.playtests.sheet import Playtest
from takamatsu.tools.balance.styles import setups_of
from takamatsu.tools.experiment.lab import Lab, Trial

if TYPE_CHECKING:
    from takamatsu.arena.played import Played

MEASURES = ("rounds", "score", "margin")

_GAMES = 1_600  # of each style, over all tables
_FEWER_GAMES = {"lookahead": 400, "mcts": 200, "expert": 200}
_FEWEST_AT_A_TABLE = 4


def table_of(players: int, order: Sequence[str]) -> str:
    """Return a name that games share if they have the same colours in the same seats."""
    return " ".join([str(players), *order])


def measures_of(scores: Array) -> dict[str, Array]:
    """Return the mean score and the winner's margin, from scores whose last axis is the seat."""
    ranked = np.sort(scores, axis=-1)
    return {"score": ranked.mean(axis=-1), "margin": ranked[..., -1] - ranked[..., -2]}


def play_like(
    lab: Lab, rules: Rules, styles: Sequence[Entrant], games: Sequence[Playtest]
) -> pd.DataFrame:
    """Let each style play the group's tables, and return a row for each game without a forfeit."""
    tasks = list(_tasks(lab, rules, styles, games))
    chunks = {}
    with Progress(sum(len(task.games) for task in tasks), forecast=False) as bar:
        for task, chunk in lab.arena.play(replace(t, tag=n) for n, t in enumerate(tasks)):
            chunks[task.tag, chunk.games.start] = pd.DataFrame(tasks[task.tag].tag | chunk.result)
            bar.advance(len(chunk.games), chunk.seconds)
    return pd.concat([chunks[key] for key in sorted(chunks)], ignore_index=True)


def _tasks(
    lab: Lab, rules: Rules, styles: Sequence[Entrant], games: Sequence[Playtest]
) -> Iterator[Task]:
    """Yield a task for each table and style, with more games where the group had more."""
    tables = Counter((game.players, game.order) for game in games)
    for (players, order), count in sorted(tables.items()):
        table = table_of(players, order)
        seated = changed(rules.for_players(players), {"turn_order": list(order)}, "--playtests")
        for setup in setups_of(styles, seated, players):
            in_all = min(_FEWER_GAMES.get(entrant.target, _GAMES) for entrant in setup.entrants)
            size = max(_FEWEST_AT_A_TABLE, round(in_all * count / len(games)))
            (cell,) = lab.cells(Trial(setup, size, deals=f"playtests {table}", net_rules=rules))
            match = replace(cell.match, schedule=replace(cell.match.schedule, own_deals=True))
            yield Task(match, range(size), _measured, tag={"style": setup.style, "table": table})


def _measured(played: "Played") -> dict[str, Array]:
    """In a worker: return the measures of each game without a forfeit."""
    players = played.match.schedule.players
    rows = played.games()
    is_whole = np.array(rows["outcome"].to_pylist()[::players]) != "forfeit"
    scores = rows["score"].to_numpy().reshape(-1, players)[is_whole]
    moves = rows["moves"].to_numpy()[::players][is_whole]
    return {"rounds": -(-moves // colours_in_play(players)), **measures_of(scores)}
