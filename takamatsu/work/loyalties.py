"""The line-ups with pacts, grudges and kingmakers that measure conflict and cooperation."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from takamatsu.plugins.attachments import takes_net
from takamatsu.plugins.entrants import Entrant, built_in
from takamatsu.rules import Rules
from takamatsu.stats.sums import Tally, sums
from takamatsu.stats.tallies import Field, numbers
from takamatsu.work.cells import Cell
from takamatsu.work.options import Options

Table = tuple[str, Mapping[int, Entrant], Mapping[int, int]]
"""A key for the tally; the places that are not the style's own; and whose wins count, how much."""


@dataclass(frozen=True)
class _WeightedWins:
    key: str
    weights: tuple[int, ...]  # by entrant

    def __call__(self, games: pd.DataFrame, field: Field) -> Tally:
        counted = pd.Series(self.weights).to_numpy()[numbers(games.strategy, field.labels)]
        wins = field.by_seat(games.win * counted).sum(axis=1)
        return {self.key: sums(field.by_seat(games.deal)[:, 0], 0, 1, wins)}


def can_be_loyal(style: Entrant) -> bool:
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
    """Return the cells for those of these measures that the style and the table allow."""
    cells = []
    places = range(schedule["players"])
    for key, others, weights in _tables(style, len(places)):
        if key.partition(" at ")[0] in measures:
            seated = [replace(others.get(n, style), label=f"{style.label} {n + 1}") for n in places]
            match = options.match(rules, seated, fixed=(tuple(places),), in_order=True, **schedule)
            wins = _WeightedWins(key, tuple(weights.get(place, 0) for place in places))
            cells.append(Cell(match, games, tally_only=wins))
    return cells


def _tables(style: Entrant, players: int) -> Iterator[Table]:
    weaker = built_in("greedy").with_arguments({} if takes_net(style) else {"noise": 0.3})
    yield "skill_gain at 0", dict.fromkeys(range(1, players), weaker), {0: 1}
    if players < 3:
        return
    yield (
        "neighbour_gain at 1",
        {0: weaker},
        dict.fromkeys(range(players), -1) | {0: 0, 1: players - 2},
    )
    if not can_be_loyal(style):
        return

    def caring(
        place: int, friends: Sequence[int], foes: Sequence[int] = (), **more: bool
    ) -> Entrant:
        around = [(place + step) % players for step in range(players)]
        cares = [(other in friends) - (other in foes) for other in around]
        return style.with_arguments({"cares": cares, **more})

    def pact_of(pair: Sequence[int]) -> dict[int, Entrant]:
        # Chances add up to 1, so with a net, to play for two is to play against the rest.
        rest = [] if takes_net(style) else [n for n in range(players) if n not in pair]
        return {place: caring(place, pair, rest) for place in pair}

    for distance in range(1, players):
        yield f"grudge_win_rate at {distance}", {0: caring(0, [], [distance])}, {distance: 1}
        helper = caring(0, [distance], when_hopeless=True)
        yield f"kingmaker_gain at {distance}", {0: helper}, {distance: 1}
    for distance in range(1, players // 2 + 1):
        pair = (0, distance)
        rest = [place for place in range(1, players) if place != distance]
        pact = pact_of(pair)
        wins = dict.fromkeys(pair, 1)
        yield f"pact_win_rate at {distance}", pact, wins
        opposed = {place: caring(place, [place], pair) for place in rest}
        yield f"opposed_pact_win_rate at {distance}", pact | opposed, wins
        if len(rest) > 1:
            yield f"countered_pact_win_rate at {distance}", pact | pact_of(rest[:2]), wins
