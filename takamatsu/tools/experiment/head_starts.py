"""Fitting head starts, by colour and by seat, to one number of players."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from takamatsu.errors import InputError
from takamatsu.rules import Rules, changed, colours_in_play
from takamatsu.stats.fairness import TOPICS
from takamatsu.stats.intervals import shares
from takamatsu.stats.sums import Array, Tally
from takamatsu.tools.experiment.design import Setup
from takamatsu.tools.experiment.lab import Lab

_STEPS = 8
WORTH_A_CHANGE = 0.002  # of win rate
_SLOW = 16  # times fewer games for a style that thinks
_QUICK = ("random", "greedy", "heuristic")


def is_quick(setup: Setup) -> bool:
    return all(entrant.target in _QUICK for entrant in setup.entrants)


def games_for(setup: Setup, games: int) -> int:
    """Return a style's share of a budget that is meant for quick ones."""
    searches = any(entrant.target in ("mcts", "expert") for entrant in setup.entrants)
    return games if is_quick(setup) else max(1, games // _SLOW ** (1 + searches))


def biases(tally: Tally, players: int) -> Array:
    """Return how far each seat, and then each colour, is from an equal share."""
    wins = (tally[f"{topic} wins"] for topic in TOPICS)
    rates = (shares(sums).estimate.reindex(range(sums.shape[1])) for sums in wins)
    return np.nan_to_num(np.concatenate([*rates]) - 1 / players)


def near_worst(bias: Array) -> float:
    """Return about the largest bias. Unlike that, it also falls when only the second does."""
    return float((bias**4).sum() ** 0.25)


@dataclass(frozen=True)
class HeadStarts:
    """Points that are added to those of `rules`: for each seat, and then for each colour."""

    rules: Rules  # as they hold for `players`
    players: int
    points: tuple[int, ...]

    def changes(self) -> dict[str, Any]:
        """Return the keys of `scoring` that differ, with their whole new values."""
        scoring, seats = self.rules.scoring, self.points[: self.players]
        start = [*scoring.start, *[0] * 5][: colours_in_play(self.players)]
        start[: self.players] = map(sum, zip(start, seats))
        by_colour = {
            colour: scoring.head_start.get(colour, 0) + points
            for colour, points in zip(self.rules.colours, self.points[self.players :])
            if points
        }
        found = {"start": start if any(seats) else None, "head_start": by_colour}
        return {key: value for key, value in found.items() if value}

    def applied(self) -> Rules:
        return changed(self.rules, {"scoring": self.changes()})

    def neighbours(self, bias: Array) -> Iterator["HeadStarts"]:
        """Give points to those that win least, in a few ways, among the seats or the colours."""
        for part in (slice(self.players), slice(self.players, None)):
            lag = bias[part].max() - bias[part]
            if lag.max() < 0.005:
                continue
            shapes = [np.rint(lag / lag.max() * most) for most in (1, 2, 4)]
            for more in (*shapes, lag == lag.max(), lag > 0):
                points = np.array(self.points)
                points[part] += more.astype(int)
                points[part] -= points[part].min()
                with suppress(InputError):  # A head start must stay below the target.
                    (other := replace(self, points=tuple(points.tolist()))).applied()
                    yield other


def measure_biases(
    lab: Lab, rulesets: Sequence[Rules], setups: Sequence[Setup], games: int
) -> list[Array]:
    """For each ruleset, the `biases` of each style. The styles share their number of players."""
    cells = [
        lab.cell(replace(setup, rules=rules), games_for(setup, games))
        for rules in rulesets
        for setup in setups
    ]
    found = (biases(tally, setups[0].players) for tally in lab.play(cells, with_bar=False))
    return [np.array([*islice(found, len(setups))]) for _ in rulesets]


def fit_head_starts(
    lab: Lab, setups: Sequence[Setup], games: int, weights: Sequence[float] = (1.0,)
) -> tuple[HeadStarts, float]:
    """Lower the worst bias of these styles step by step, and also return what is left of it.

    One quick style tries each step, and its shift is taken for all. Then all confirm the best.
    `weights` say how much each style's bias counts.
    """
    players, scale = setups[0].players, np.array(weights)[:, None]
    rules = setups[0].rules.for_players(players)
    best = HeadStarts(rules, players, (0,) * (players + len(rules.colours)))
    (bias,), seen = measure_biases(lab, [best.applied()], setups, games), {best.points}
    scout = next((place for place, setup in enumerate(setups) if is_quick(setup)), 0)
    for _ in range(_STEPS):
        neighbours = best.neighbours(np.average(bias, axis=0, weights=weights))
        others = list({n.points: n for n in neighbours if n.points not in seen}.values())
        if not others:
            break
        seen |= {other.points for other in others}
        scouted = measure_biases(lab, [other.applied() for other in others], [setups[scout]], games)
        step = others[
            int(np.argmin([near_worst(scale * (bias + s - bias[scout])) for s in scouted]))
        ]
        (found,) = measure_biases(lab, [step.applied()], setups, games)
        if near_worst(scale * found) > near_worst(scale * bias) - WORTH_A_CHANGE:
            break
        best, bias = step, found
    return best, near_worst(scale * bias)
