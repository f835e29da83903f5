"""Training a net: making examples from played games, and gradient descent on them.

The target is that of TD(λ): a blend of what the net said of the later positions of the game and
of how the game ended, in which each step further counts λ times as much.

A net learns fastest from the positions after every seat's moves. But the other seats do not know
this one's hidden cards, so it then puts a seat's own chance up to ten points too low when that seat
is ahead. So `own_share` of a target comes from the same seat's later moves alone. Those targets
are noisier: with nothing else, the net plays worse.
"""

import math
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
from numba import float32, float64, int64

from takamatsu.engine.groups import MOVE_BITS
from takamatsu.engine.jit.compiler import Entry, array_of, compiled, entry
from takamatsu.engine.jit.instructions import components_at, overwrite
from takamatsu.engine.jit.vectors import sum_of_rows
from takamatsu.engine.layout import LEVELS, WORKSPACE, Array, Records, Workspace
from takamatsu.engine.loop import SCHEDULED_GAME, ScheduledGame
from takamatsu.engine.turns import deal, play, play_in_public, winners_of
from takamatsu.net.files import About, Net, shapes
from takamatsu.net.inference import chance_of, chances_from_sums
from takamatsu.net.inputs import all_inputs
from takamatsu.net.layout import add_rows, net_at, new_rating
from takamatsu.net.shape import CEILING, FIRST_LAYER, ONE, general_inputs
from takamatsu.rules import Rules, colours_in_play


class Examples(NamedTuple):
    """Training examples: positions as sparse inputs, with the chances that the net should give.

    The active inputs of position `i` are `inputs[starts[i] : starts[i + 1]]`. The other arrays have
    a column for each seat, starting with the seat to move.
    """

    inputs: Array
    starts: Array
    chances: Array  # as the net gave them
    targets: Array
    outcomes: Array


_FLOATS = array_of("f4")
_ROWS = array_of("f4", 2)


@entry(
    *(int64, int64, int64, float64, float64, array_of(SCHEDULED_GAME), array_of("i8", 2)),
    *(array_of("i2"), array_of("i8"), _ROWS, _ROWS, _ROWS, array_of("i8"), WORKSPACE),
)
def fill_examples(
    address: int,
    components: int,
    key: int,
    decay: float,
    own_share: float,
    scheduled: Records[ScheduledGame],
    log: Array,
    inputs: Array,
    starts: Array,
    chances: Array,
    targets: Array,
    outcomes: Array,
    seats: Array,
    workspace: Workspace,
) -> int:
    """Replay the games in `log`, write training examples for the net, and return their number.

    Each move by player 0, the net in training, gives an example unless it ends the game. The arrays
    from `inputs` to `outcomes` are filled as `Examples` describes, and `seats` gets the seat to
    move next. `address` points to the net, and `decay` is the λ of TD(λ). Each target blends two
    TD(λ) returns: one over the same seat's later moves, with weight `own_share`, and one over all.
    """
    net = net_at(address)
    work = new_rating()
    game = workspace.games[LEVELS]
    count = 0
    players = components_at(components).players
    own = np.empty(players)  # targets from one seat's moves alone, by the seat that follows it
    for row in range(len(scheduled)):
        deal(game, components, key, scheduled[row].deal, 0, 0)
        first = count
        for number in range(scheduled[row].moves):
            move = log[row, number] & MOVE_BITS
            overwrite(work.after, game.position)
            play_in_public(work.after, move)
            if scheduled[row].entrants[game.position.seat] == 0 and not work.after.over:
                on = all_inputs(net, work, game.position)
                add_rows(work.sums, net.first_bias, net.first, work.on, on)
                chances_from_sums(net, work, work.after.seat)
                for index in range(on):
                    inputs[starts[count] + index] = work.on[index]
                starts[count + 1] = starts[count] + on
                seats[count] = work.after.seat
                for offset in range(players):
                    chances[count, offset] = chance_of(work, (seats[count] + offset) % players)
                count += 1
            play(game, move)
        winners, shared = winners_of(game)
        for seat in range(players):
            outcome = (winners >> seat & 1) / shared
            of_all = outcome
            own[:] = outcome
            for example in range(count - 1, first - 1, -1):
                follower = seats[example]
                offset = (seat - follower) % players
                targets[example, offset] = of_all + own_share * (own[follower] - of_all)
                outcomes[example, offset] = outcome
                said = chances[example, offset]
                of_all = said + decay * (of_all - said)
                own[follower] = said + decay**players * (own[follower] - said)
    return count


def join(parts: list[Examples]) -> Examples:
    """Return the examples of all parts, in order."""
    inputs, starts, *rest = zip(*parts)
    lengths = np.concatenate([[0], *map(np.diff, starts)])
    return Examples(np.concatenate(inputs), lengths.cumsum(), *map(np.concatenate, rest))


# Gradient descent. It works in floats, and the weights are rounded to integers for play.


Weights = dict[str, Array]

BATCH = 512
_WEIGHT_DECAY = 0.01
_SHORTS = array_of("i2")
_INDEXES = array_of("i8")
_add_rows = sum_of_rows(FIRST_LAYER, "fadd")


@entry(_ROWS, _FLOATS, _ROWS, _SHORTS, _INDEXES, _INDEXES, int64, int64, nogil=True)
def _fill_first_layer(
    out: Array,
    bias: Array,
    weights: Array,
    inputs: Array,
    starts: Array,
    batch: Array,
    parts: int,
    part: int,
) -> None:
    """Compute the first layer's activations for the examples in `batch`, into the rows of `out`.

    The rows are divided among `parts` threads, and this call does share number `part`.
    """
    for row in range(len(batch) * part // parts, len(batch) * (part + 1) // parts):
        on = inputs[starts[batch[row]] : starts[batch[row] + 1]]
        sums = out[row]
        _add_rows(sums, bias, weights, on, len(on))
        for unit in range(FIRST_LAYER):
            sums[unit] = min(max(sums[unit], np.float32(0)), np.float32(CEILING))


@entry(_SHORTS, _INDEXES, _INDEXES, int64, nogil=True)
def _rows_by_input(inputs: Array, starts: Array, batch: Array, count: int) -> tuple[Array, Array]:
    """Invert a batch of sparse examples: list, for each of `count` inputs, the rows that have it.

    Returns `(rows, bounds)`, where `rows[bounds[i] : bounds[i + 1]]` are the indexes into `batch`
    of the examples in which input `i` is active. This is a counting sort.
    """
    bounds = np.zeros(count + 2, np.int64)
    for example in batch:
        for on in inputs[starts[example] : starts[example + 1]]:
            bounds[on + 2] += 1
    bounds = bounds.cumsum()
    rows = np.empty(bounds[-1], np.int16)
    for row, example in enumerate(batch):
        for on in inputs[starts[example] : starts[example + 1]]:
            rows[bounds[on + 1]] = row
            bounds[on + 1] += 1
    return rows, bounds


@partial(compiled, fastmath=True)
def _adam(weights: Array, slopes: Array, mean: Array, square: Array, rate: float) -> None:
    """Take one step of Adam with weight decay, in place."""
    keep = np.float32(1 - rate * _WEIGHT_DECAY)
    for n in range(len(weights)):
        # The tiny terms keep the averages of dead units from becoming slow, subnormal floats.
        mean[n] += np.float32(0.1) * (slopes[n] - mean[n] + np.float32(1e-20))
        square[n] += np.float32(0.002) * (slopes[n] * slopes[n] - square[n] + np.float32(1e-20))
        weights[n] = keep * weights[n] - rate * mean[n] / (np.sqrt(square[n]) + np.float32(1e-6))


@entry(_FLOATS, _FLOATS, _FLOATS, _FLOATS, float32, nogil=True)
def _step_dense(weights: Array, slopes: Array, mean: Array, square: Array, rate: float) -> None:
    _adam(weights, slopes, mean, square, rate)


@entry(_ROWS, _ROWS, _ROWS, _ROWS, _SHORTS, _INDEXES, float32, int64, int64, nogil=True)
def _step_sparse(
    weights: Array,
    means: Array,
    squares: Array,
    errors: Array,
    rows: Array,
    bounds: Array,
    rate: float,
    parts: int,
    part: int,
) -> None:
    """Take a step of Adam on the first layer's weights, for the inputs that the batch uses.

    The inputs are divided among `parts` threads, and this call does share number `part`.
    """
    zeros = np.zeros(FIRST_LAYER, np.float32)
    slopes = np.empty(FIRST_LAYER, np.float32)
    for on in range(part, len(weights), parts):
        if bounds[on] < bounds[on + 1]:
            _add_rows(slopes, zeros, errors, rows[bounds[on] :], bounds[on + 1] - bounds[on])
            _adam(weights[on], slopes, means[on], squares[on], rate)


class Learner:
    """A net in training: its weights as floats, and the state of the Adam optimizer."""

    def __init__(self, weights: Mapping[str, Array]) -> None:
        self.weights = {name: array.astype(np.float32) for name, array in weights.items()}
        self.means = {name: np.zeros_like(array) for name, array in self.weights.items()}
        self.squares = {name: np.zeros_like(array) for name, array in self.weights.items()}
        self.steps = 0

    def learn(self, examples: Examples, order: Array, rate: float, threads: int = 1) -> None:
        """Train on the examples at the indexes `order`, in mini-batches at learning rate `rate`.

        The result does not depend on `threads`.
        """
        with ThreadPoolExecutor(threads) as pool:

            def in_parts(kernel: Entry, *arguments: object) -> None:
                work = partial(kernel.call, *arguments, threads)
                others = pool.map(work, range(1, threads))
                work(0)
                list(others)

            batches = np.array_split(order, max(1, len(order) // BATCH)) if len(order) else []
            for batch in batches:
                self.steps += 1
                warm_up = math.sqrt(1 - 0.998**self.steps) * min(1, self.steps / 50)
                self._step(examples, batch, rate * warm_up, in_parts)

    def _step(
        self, examples: Examples, batch: Array, rate: float, in_parts: Callable[..., None]
    ) -> None:
        """Take one Adam step on the cross-entropy loss of the examples at the indexes `batch`.

        `in_parts(kernel, *arguments)` runs a compiled function with its work split over threads.
        """
        weights = self.weights
        on = (examples.inputs, examples.starts, batch)
        first = np.empty((len(batch), FIRST_LAYER), np.float32)
        in_parts(_fill_first_layer, first, weights["first_bias"], weights["first"], *on)
        second = np.maximum(first @ weights["second"] + weights["second_bias"], 0)
        logits = weights["third"].T @ second.T + weights["third_bias"][:, None]  # by seat
        odds = np.exp2(logits - logits.max(axis=0))

        third_error = ((odds / odds.sum(axis=0)).T - examples.targets[batch]) / len(batch)
        second_error = third_error @ weights["third"].T * (second > 0)
        first_error = second_error @ weights["second"].T
        first_error *= (first > 0) & (first < CEILING)
        ones = np.ones(len(batch), np.float32)  # A product with it is quicker than a sum.
        for name, slopes in (
            ("second", first.T @ second_error),
            ("third", second.T @ third_error),
            ("first_bias", ones @ first_error),
            ("second_bias", ones @ second_error),
            ("third_bias", ones @ third_error),
        ):
            arrays = weights[name], slopes, self.means[name], self.squares[name]
            _step_dense.call(*(array.reshape(-1) for array in arrays), rate)
        state = weights["first"], self.means["first"], self.squares["first"]
        in_parts(_step_sparse, *state, first_error, *_rows_by_input.call(*on, len(state[0])), rate)

    def rounded(self) -> Weights:
        """Return the weights as the integers that a `Net` holds."""
        return {
            name: np.rint(array * ONE).clip(-(2**15), 2**15 - 1).astype("<i2")
            for name, array in self.weights.items()
        }


def random_weights(about: About, rng: np.random.Generator) -> Weights:
    """Return random initial weights for a new net."""
    spreads = {"first": 0.03, "second": 0.12, "third": 0.1}
    return {
        name: rng.normal(0, spreads.get(name, 0), shape) for name, shape in shapes(about).items()
    }


def carried_over(net: Net, rules: Rules) -> Weights:
    """Return a net's weights as floats, as a starting point for training under these rules.

    If the board differs from the net's own, the weights for single rooms are reset to 0.
    """
    weights = {name: array / ONE for name, array in net.weights.items()}
    if not net.knows_board(rules):
        general = general_inputs(colours_in_play(net.about.players))
        first = np.zeros(shapes(net.about.model_copy(update={"rules": rules}))["first"])
        first[:general] = weights["first"][:general]
        weights["first"] = first
    return weights
