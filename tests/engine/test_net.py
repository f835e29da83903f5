"""The net's kernels, against plain NumPy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rulesets import EXTREMES, random_rules

import takamatsu
from takamatsu import Game
from takamatsu.arena.tasks import Task
from takamatsu.arena.worker import Worker
from takamatsu.learning.training import examples_of, net_player
from takamatsu.net import learning
from takamatsu.net.files import shapes, shipped_net
from takamatsu.net.layout import MAX_ON
from takamatsu.net.shape import general_inputs
from takamatsu.rules import colours_in_play, load_rules, standard
from takamatsu.work.options import Options


def self_play(rules, players, games=2, seed=1, own_share=0.0):
    """The examples and the first record of a few games, played in this process."""
    match = Options.checked(players=players, seed=seed).match(
        rules, [net_player(shipped_net(players))]
    )
    task = Task(
        match, range(games), lambda p: (examples_of(p, own_share), p.record(0)), keep_moves=True
    )
    return Worker(None).play(task)[0].result


def float_weights(players):
    return learning.Learner(learning.carried_over(shipped_net(players), standard())).weights


def chances_in_doubles(weights, examples, chosen):
    """The net with none of the package's code."""
    rows = [examples.inputs[examples.starts[n] : examples.starts[n + 1]] for n in chosen]
    first = np.array([weights["first"][on].sum(axis=0) for on in rows]) + weights["first_bias"]
    second = (first.clip(0, 8) @ weights["second"] + weights["second_bias"]).clip(0)
    odds = 2 ** (second @ weights["third"] + weights["third_bias"])
    return odds / odds.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("players", [2, 3, 4, 5])
def test_integers_and_floats_agree(players):
    examples, _ = self_play(standard(), players, games=8)
    chances = chances_in_doubles(float_weights(players), examples, range(len(examples.targets)))
    assert len(chances) > 300 and abs(chances - examples.chances).max() < 0.003
    assert examples.inputs.max() < shapes(shipped_net(players).about)["first"][0]


@pytest.mark.parametrize(("own_share", "step"), [(0.0, 1), (1.0, 3)])
def test_a_target_blends_what_the_net_said_later_with_the_outcome(own_share, step):
    examples, _ = self_play(standard(), 3, games=1, own_share=own_share)
    decay = 0.8**step
    for at, target in enumerate(examples.targets):
        later = range(at + step, len(examples.targets), step)
        said = [np.roll(examples.chances[n], n - at) for n in later]  # Seats count from the next.
        blend = sum((1 - decay) * decay**k * chances for k, chances in enumerate(said))
        assert target == pytest.approx(blend + decay ** len(said) * examples.outcomes[at], abs=1e-5)


def test_the_gradient_is_the_slope_of_the_loss():
    (examples, _), weights = self_play(standard(), 4), float_weights(4)
    chosen, rng = np.arange(0, 60, 3), np.random.default_rng(1)
    examples.targets[:] = examples.outcomes

    def loss(weights):
        bits = -np.log2(chances_in_doubles(weights, examples, chosen))
        return (examples.targets[chosen] * bits).sum() / len(chosen)

    learner = learning.Learner(weights)
    learner.learn(examples, chosen, rate=0.0)
    doubles = {name: array.astype(float) for name, array in weights.items()}
    for name, mean in learner.means.items():  # After Adam's first step, a tenth of the slopes.
        nudge = rng.normal(0, 1e-7, mean.shape)
        up, down = (loss(doubles | {name: doubles[name] + side * nudge}) for side in (1, -1))
        assert (up - down) / 2 == pytest.approx((10 * mean * nudge).sum(), rel=1e-3)


def assert_rated_as_from_scratch(rules, players, seed):
    """Play rates a move by what it changes, and training lists all inputs. They must agree."""
    examples, record = self_play(rules, players, games=1, seed=seed)
    assert np.diff(examples.starts).max(initial=0) <= MAX_ON
    if not shipped_net(players).knows_board(rules):
        assert examples.inputs.max(initial=0) < general_inputs(colours_in_play(players))
    game, neural = Game.from_record(record, move=0), takamatsu.strategy("neural(cares=[1])")
    for step, chances in zip(record["moves"][:40], examples.chances):
        seat, value = game.seat, neural.move_values(game.view())[takamatsu.Move(**step)]
        game.play(takamatsu.Move(**step))
        assert value == pytest.approx(chances[(seat - game.seat) % players], abs=1e-6)


@settings(max_examples=25)
@given(random_rules(), st.integers(2, 5), st.integers(0, 2**32))
def test_any_ruleset_has_inputs(rules, players, seed):
    assert_rated_as_from_scratch(rules, players, seed)


@pytest.mark.parametrize("name", [name for name in EXTREMES if "10000" not in name])
def test_each_extreme_of_the_limits_has_inputs(name):
    rules = load_rules(EXTREMES[name])
    assert_rated_as_from_scratch(rules, 3, seed=1)
    view = Game(3, rules=rules).view()
    assert takamatsu.strategy("expert(simulations=30)").choose(view) in view.moves


@pytest.mark.parametrize(
    ("ties", "share"), [("shared", 1 / 3), ("later-seat", 1), ("earlier-seat", 0)]
)
def test_the_last_move_of_a_game_is_counted_not_guessed(ties, share):
    game = Game.from_position(
        {"outer9": {"red": 1}, "outer3": {"red": 1}, "hall": {"blue": 1, "black": 1}},
        colours=["blue", "black", "red"],
        colour="red",
        row=[2],
        markers={"blue": 20, "black": 20, "red": 18},
        rules=load_rules(None, {"scoring.ties": ties}),
    )
    values = takamatsu.strategy("neural").move_values(game.view())
    assert {move.origin: value for move, value in values.items()} == {"outer9": share, "outer3": 0}
