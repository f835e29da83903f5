"""This module finds the starting points for seats and colours that make the worst bias smallest.

A point of head start multiplies a player's odds by about the same factor wherever it is given. Two
batches of test games measure that factor for each style, and a small integer programme then picks
the points. They are kept only if new games show that they help.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp

from takamatsu.rules import Rules, changed
from takamatsu.schema import dotted
from takamatsu.stats.colours import set_members
from takamatsu.stats.sums import Array
from takamatsu.tools.experiment.search import TOPICS, Goal, Sample
from takamatsu.tools.experiment.study import GamesRequest, Study

_MOST_STEPS = 3  # A large bias is not mended at once, since the model is only nearly true.
_FEWER_IN_A_PROBE = 6  # times the games of a test. A probe's head start is large, so easily seen.
_LEAST_RATE = 0.005  # The odds of a colour that never wins are taken to be these.
# These are in tolerances.
_GOOD_ENOUGH = 0.5
_LEAST_GAIN = 0.25
_COST_OF_A_CHANGE = 0.08
_COST_OF_A_POINT = 0.02
_WEIGHT_OF_THE_MEAN = 0.1  # of the styles' worst biases, beside the largest of them


def add_head_starts(
    study: Study, goal: Goal, samples: Sequence[Sample], original: Sequence[Sample]
) -> Sequence[Sample]:
    """Give seats and colours extra starting points that make the game fairer, and test them.

    Return the results of new games under those rules, or `samples` itself if no change surely
    helps. All samples have one player count N, and the points go in the ruleset's `[with.N]` table.
    A change is refused if it makes a claim newly fail, or any bot's games surely less fair than in
    `original`.
    """
    worth = cache(partial(_worth_of_a_point, study, goal, samples))
    for topic in sorted(TOPICS, key=partial(goal.in_bands, samples), reverse=True):
        latest = samples  # A proposal that is not kept still corrects the next one.
        for step in range(_MOST_STEPS):
            if goal.in_bands(samples, topic) <= 1 or goal.is_met(samples):
                break
            rules = _propose(goal, topic, latest, original, worth())
            if rules is None or rules == samples[0].setup.rules:
                break
            latest = goal.replay(study, samples, rules, f"head starts by {topic}, step {step}")
            keeps_limits = goal.failing(latest) <= goal.failing(samples)
            is_harmless = keeps_limits and not goal.harmed(original, latest)
            if is_harmless and goal.helps(samples, latest, topic):
                samples = latest
    return samples


def _log_odds(goal: Goal, sample: Sample, topic: str) -> Array:
    """Return each seat's or colour's log win rate, minus the mean over those in the same game.

    Each win rate is first moved one standard error towards fair. The effects of starting points add
    up on this scale. The values are divided by the number of players, so that a small one about
    equals the bias in win rate.
    """
    players = sample.setup.players
    columns = range(sample.tally[f"{topic} wins"].shape[1])
    biases = goal.check(sample, topic).likely.reindex(columns, fill_value=0.0).to_numpy()
    logs = np.log(np.maximum(1 / players + biases, _LEAST_RATE)).reshape(-1, players)
    return (logs - logs.mean(axis=1, keepdims=True)).ravel() / players


def _worth_of_a_point(study: Study, goal: Goal, samples: Sequence[Sample]) -> list[float]:
    """Return, for each sample, how much one starting point raises a player's log win rate.

    The scale is that of `_log_odds`. It is measured by playing with a head start for the first
    seat, and then for the second.
    """
    rules = samples[0].setup.rules
    players = samples[0].setup.players
    points = rules.for_players(players).scoring.target // 3
    if not points:
        return [0.0] * len(samples)

    leads = []
    for start in ([points], [0, points]):
        scoring = {"start": start, "head_start": dict.fromkeys(rules.colours, 0)}
        probe = _with_scoring(rules, players, scoring)
        setups = [replace(sample.setup, rules=probe) for sample in samples]
        requests = [
            GamesRequest(s, math.ceil(goal.games_of(s) / _FEWER_IN_A_PROBE), net_rules=rules)
            for s in setups
        ]
        probed = map(Sample, setups, study.measure(requests))
        seats = np.array([_log_odds(goal, sample, "seat") for sample in probed])
        leads.append(seats[:, 0] - seats[:, 1])
    return list(np.maximum(leads[0] - leads[1], 0) / (2 * points))


def _with_scoring(rules: Rules, players: int, scoring: dict[str, Any]) -> Rules:
    return changed(rules, {dotted(["with", str(players), "scoring"]): scoring})


@dataclass(frozen=True)
class _Style:
    """One bot's data for optimising starting points: its biases, and how one point shifts them.

    All figures are in multiples of the largest bias that counts as fair.
    """

    biases: Array  # by subject
    effects: Array  # of one more point, by subject and then by who gets it
    limit: float  # which its worst bias must not pass
    is_judge: bool


def _propose(
    goal: Goal,
    topic: str,
    samples: Sequence[Sample],
    original: Sequence[Sample],
    worth: Sequence[float],
) -> Rules | None:
    """Return the samples' rules with new starting points that should lower the worst bias.

    The points go to seats if `topic` is "seat", and otherwise to colours. `worth` is the effect of
    one point in each sample, and no style may become less fair than in `original`. Return None if
    the predicted gain is too small.
    """
    rules = samples[0].setup.rules
    players = samples[0].setup.players
    scoring = rules.for_players(players).scoring
    if topic == "seat":
        # With two players, a seat's first colour takes its head start.
        holds = np.eye(players)[None]
        points = [*scoring.start, *[0] * players][:players]
        taken = max([0, *scoring.head_start.values()])
    else:
        holds = set_members(rules, players).astype(float)
        points = [scoring.head_start.get(colour, 0) for colour in rules.colours]
        taken = max([0, *scoring.start])
    advantage = (holds - holds.mean(axis=1, keepdims=True)).reshape(-1, len(points))

    styles = []
    for sample, first, slope in zip(samples, original, worth):
        if goal.check(sample, topic).has_answer:
            band = goal.band(sample, topic)
            biases = _log_odds(goal, sample, topic) / band
            at_first = max(
                abs(_log_odds(goal, first, t)).max() / goal.band(first, t) for t in TOPICS
            )
            limit = max(1.0, at_first, abs(biases).max())
            styles.append(_Style(biases, advantage * slope / band, limit, sample.is_judge))

    best = _best_points(styles, np.array(points), scoring.target - 1 - taken)
    if best is None:
        return None
    if topic == "seat":
        return _with_scoring(rules, players, {"start": [*best, *scoring.start[players:]]})
    moved = {colour: new for colour, old, new in zip(rules.colours, points, best) if new != old}
    return _with_scoring(rules, players, {"head_start": moved})


def _best_points(styles: Sequence[_Style], old: Array, most: int) -> list[int] | None:
    """Solve for the starting points of each seat or colour that minimise the worst bias.

    Each change from the `old` points has a small cost, and none is raised above `most`. Return None
    if the solution is too little better than `old`.
    """
    matters = np.vstack([style.effects for style in styles]).any(axis=0)
    lowest: Array = np.where(matters, np.minimum(old, 0), old)
    highest: Array = np.where(matters, np.maximum(old, most), old)
    # The unknowns, each as the matrix that picks it out of all of them.
    sizes = [len(old), len(old), len(old), len(styles), 1]
    points, unsigned, is_changed, worst_of_style, worst = np.split(
        np.eye(sum(sizes)), np.cumsum(sizes[:-1])
    )
    reach = (highest - lowest)[:, None] * is_changed

    constraints = [LinearConstraint(points, lowest, highest), LinearConstraint(worst, _GOOD_ENOUGH)]
    for sign in (1, -1):
        constraints.append(LinearConstraint(unsigned - sign * points, 0))
        constraints.append(LinearConstraint(reach - sign * points, -sign * old))
    for style, own_worst in zip(styles, worst_of_style):
        without_points = style.biases - style.effects @ old
        for sign in (1, -1):
            bounded = own_worst - sign * style.effects @ points
            constraints.append(LinearConstraint(bounded, sign * without_points))
        constraints.append(LinearConstraint(own_worst, _GOOD_ENOUGH, style.limit + 1e-6))
        if style.is_judge:
            constraints.append(LinearConstraint(worst - own_worst, 0))

    cost = (
        worst[0]
        + _WEIGHT_OF_THE_MEAN * worst_of_style.mean(axis=0)
        + _COST_OF_A_CHANGE * is_changed.sum(axis=0)
        + _COST_OF_A_POINT * unsigned.sum(axis=0)
    )
    is_whole = points.sum(axis=0) + is_changed.sum(axis=0)
    floor = np.where(points.sum(axis=0), -np.inf, 0)
    solution = milp(cost, constraints=constraints, integrality=is_whole, bounds=Bounds(floor)).x

    worst_now = max(abs(style.biases).max() for style in styles if style.is_judge)
    if worst_now - worst[0] @ solution < _LEAST_GAIN:
        return None
    return [round(value) for value in points @ solution]
