"""A net in floats, as it learns. It plays only after rounding, as `inference.py` does."""

import math
from collections.abc import Mapping

import numpy as np
from numba import float32

from takamatsu.engine.jit.compiler import array_of, entry
from takamatsu.engine.layout import Array
from takamatsu.net.files import About, Net, shapes
from takamatsu.net.lessons import Lessons
from takamatsu.net.shape import CEILING, FIRST_LAYER, ONE, general_inputs
from takamatsu.rules import Rules, colours_in_play

Weights = dict[str, Array]


BATCH = 512
_DECAY = 0.01  # of the weights, for each unit of the learning rate
_FLOATS, _ROWS, _PLACES = array_of("f4"), array_of("f4", 2), array_of("i8")
_SPARSE = _ROWS, _ROWS, array_of("i2"), _PLACES, _PLACES


@entry(*_SPARSE, nogil=True)
def _gather(sums: Array, weights: Array, inputs: Array, starts: Array, batch: Array) -> None:
    """Add to each row of `sums` the weights of the inputs that are on in its lesson."""
    for row, lesson in enumerate(batch):
        for on in inputs[starts[lesson] : starts[lesson + 1]]:
            for unit in range(FIRST_LAYER):
                sums[row, unit] += weights[on, unit]


@entry(*_SPARSE, nogil=True)
def _scatter(errors: Array, slopes: Array, inputs: Array, starts: Array, batch: Array) -> None:
    """Back-propagate through `_gather`: add each row of `errors` to its inputs' slopes."""
    for row, lesson in enumerate(batch):
        for on in inputs[starts[lesson] : starts[lesson + 1]]:
            for unit in range(FIRST_LAYER):
                slopes[on, unit] += errors[row, unit]


@entry(_FLOATS, _FLOATS, _FLOATS, _FLOATS, float32, float32, nogil=True, fastmath=True)
def _adam(
    weights: Array, slopes: Array, mean: Array, square: Array, rate: float, keep: float
) -> None:
    """Take one step of Adam with weight decay, in place."""
    for n in range(len(weights)):
        # The tiny terms keep the averages of unused inputs from becoming slow, subnormal floats.
        mean[n] += np.float32(0.1) * (slopes[n] - mean[n] + np.float32(1e-20))
        square[n] += np.float32(0.002) * (slopes[n] * slopes[n] - square[n] + np.float32(1e-20))
        weights[n] = keep * weights[n] - rate * mean[n] / (np.sqrt(square[n]) + np.float32(1e-6))


def predict(weights: Weights, lessons: Lessons, batch: Array) -> tuple[Array, Array, Array]:
    """Return both hidden layers and the chances, with a row for each lesson in `batch`."""
    first = np.tile(weights["first_bias"], (len(batch), 1))
    _gather.call(first, weights["first"], lessons.inputs, lessons.starts, batch)
    first = first.clip(0, CEILING)
    second = np.maximum(first @ weights["second"] + weights["second_bias"], 0)
    logits = second @ weights["third"] + weights["third_bias"]
    odds = np.exp2(logits - logits.max(axis=1, keepdims=True))
    return first, second, odds / odds.sum(axis=1, keepdims=True)


def gradient(weights: Weights, lessons: Lessons, batch: Array) -> Weights:
    """Return the slope, by each weight, of the mean cross-entropy in bits."""
    first, second, chances = predict(weights, lessons, batch)
    third_error = (chances - lessons.targets[batch]) / len(batch)
    second_error = third_error @ weights["third"].T * (second > 0)
    first_error = second_error @ weights["second"].T * ((first > 0) & (first < CEILING))
    slopes = {
        "first": np.zeros_like(weights["first"]),
        "second": first.T @ second_error,
        "third": second.T @ third_error,
        "first_bias": first_error.sum(axis=0),
        "second_bias": second_error.sum(axis=0),
        "third_bias": third_error.sum(axis=0),
    }
    _scatter.call(first_error, slopes["first"], lessons.inputs, lessons.starts, batch)
    return slopes


class Learner:
    """Weights, with the running averages by which Adam sizes each one's steps."""

    def __init__(self, weights: Mapping[str, Array]) -> None:
        self.weights = {name: array.astype(np.float32) for name, array in weights.items()}
        self.means = {name: np.zeros_like(array) for name, array in self.weights.items()}
        self.squares = {name: np.zeros_like(array) for name, array in self.weights.items()}
        self.steps = 0

    def learn(self, lessons: Lessons, rate: float, rng: np.random.Generator) -> None:
        """Go through the lessons once, in random order."""
        order = rng.permutation(len(lessons.targets))
        for batch in np.array_split(order, max(1, len(order) // BATCH)) if len(order) else ():
            self.steps += 1
            step = rate * math.sqrt(1 - 0.998**self.steps) * min(1, self.steps / 50)
            for name, slopes in gradient(self.weights, lessons, batch).items():
                arrays = self.weights[name], slopes, self.means[name], self.squares[name]
                _adam.call(*(array.reshape(-1) for array in arrays), step, 1 - step * _DECAY)

    def rounded(self) -> Weights:
        return {
            name: np.rint(array * ONE).clip(-(2**15), 2**15 - 1).astype("<i2")
            for name, array in self.weights.items()
        }


def random_weights(about: About, rng: np.random.Generator) -> Weights:
    spreads = {"first": 0.03, "second": 0.12, "third": 0.1}
    return {
        name: rng.normal(0, spreads.get(name, 0), shape) for name, shape in shapes(about).items()
    }


def carried_over(net: Net, rules: Rules) -> Weights:
    """Return a net's weights for these rules. What it knew of another board's rooms is dropped."""
    weights = {name: array / ONE for name, array in net.weights.items()}
    if not net.knows_board(rules):
        general = general_inputs(colours_in_play(net.about.players))
        first = np.zeros(shapes(net.about.model_copy(update={"rules": rules}))["first"])
        first[:general] = weights["first"][:general]
        weights["first"] = first
    return weights
