"""The environments for reinforcement learning, and the way back to a tournament."""

import subprocess
import sys
from copy import deepcopy

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from helpers import EXAMPLES, PROJECT, sim_json, write
from hypothesis import given, settings
from hypothesis import strategies as st
from pettingzoo.test import api_test, seed_test
from referee import Referee
from rulesets import random_rules

import takamatsu
from takamatsu import Game, InputError, envs
from takamatsu.envs.steps import blocks
from takamatsu.game.game import notation_of

TILES = PROJECT / "tests/boards/tiles.toml"


class Scripted(envs.PolicyStrategy):
    """Takes the given actions, and then stops to say what it sees."""

    def __init__(self, actions=()):
        self.actions = list(actions)

    def act(self, observation, mask):
        if not self.actions:
            raise LookupError(observation, mask)
        return self.actions.pop(0)


def seen(view, actions=()):
    with pytest.raises(LookupError) as stop:
        Scripted(actions).choose(view)
    return stop.value.args


def reachable(view, actions=()):
    try:
        return {Scripted(actions).choose(view)}
    except LookupError as stop:
        allowed = np.flatnonzero(stop.args[1])
        assert len(allowed)
        return set().union(*(reachable(view, (*actions, action)) for action in allowed))


def referee_of(record):
    cards = [(card["value"], card["hidden"]) for card in record["cards"]]
    referee = Referee(record["rules"], record["players"], record["colours"], cards)
    for move in record["moves"]:
        referee.play(**move)
    return referee


def best_gains(observations, masks):
    return np.where(masks, observations[..., : masks.shape[-1]], -99).argmax(axis=-1)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("rules", [None, TILES])
@pytest.mark.parametrize("players", [2, 3, 4, 5])
def test_the_libraries_own_checks_pass(players, rules):
    api_test(envs.aec(players=players, rules=rules), num_cycles=300)
    seed_test(lambda: envs.aec(players=players, rules=rules), num_cycles=50)
    made = gymnasium.make("Takamatsu-v1", players=players, rules=rules)
    check_env(made.unwrapped, skip_render_check=players != 3)
    check_env(envs.single(players=players, rules=rules))


@settings(max_examples=25)
@given(random_rules(), st.integers(2, 5))
def test_masks_reach_the_legal_moves_and_observations_hold_no_secret(rules, players):
    game = Game(players, 1, rules)
    for _ in range(8):
        if game.is_over or len(game.moves) > 60:
            break
        view = game.view()
        reached = {(m.origin, m.destination, frozenset(m.group.items())) for m in reachable(view)}
        assert reached == referee_of(game.record()).moves()
        observation = seen(view)[0]
        assert len(observation) == sum(blocks(notation_of(view)).values())
        assert np.array_equal(observation, seen(view.sample().view())[0])
        game.play(view.moves[0])


def test_other_seats_secrets_do_not_show_in_an_environment():
    env = envs.aec(players=3)
    env.reset(seed=1)
    before, secrets = env.observe("seat_1"), env._games.batch.slots["game"]["secrets"]
    for field in ("pile", "row", "hands", "hidden_of_colour"):
        secrets[field] += 1
    secrets["hidden_points"][0, [0, 2]] = 5
    assert np.array_equal(env.observe("seat_1")["observation"], before["observation"])
    secrets["hidden_points"][0, 1] = 5
    assert env.observe("seat_1")["observation"][-6] == 5 / 20


@pytest.mark.parametrize("opponent", ["greedy", EXAMPLES / "escort.py", EXAMPLES / "planner.py"])
@pytest.mark.parametrize("reward", ["win", "points"])
def test_a_game_gives_its_record_and_a_policy_sees_the_same(opponent, reward):
    env = envs.single([opponent], players=3, reward=reward, render_mode="ansi")
    (observation, info), ended, total, views = env.reset(seed=3), False, 0, []
    while not ended:
        views.append(observation)
        observation, earned, ended, _, info = env.step(best_gains(observation, env.action_masks()))
        total += earned
    record, seat = info["record"], info["seat"]
    opening = Game.from_record(record, seat)
    earned = record["scores"][seat] - opening.scores[seat]
    assert total == (record["wins"][seat] if reward == "win" else earned)
    for move in range(seat, len(record["moves"]), 3):
        first = seen(Game.from_record(record, move).view())[0]
        assert any(np.array_equal(first, view) for view in views)
    assert "game over" in env.render()
    with pytest.raises(InputError, match="Call reset first"):
        env.step(0)


def test_a_masked_action_is_named_and_changes_nothing():
    env = envs.single()
    env.reset(seed=1)
    mask = env.action_masks()
    for action, message in [(18, "take a samurai"), (-1, "no such action"), (0.5, "is no action")]:
        with pytest.raises(InputError, match=message):
            env.step(action)
    assert np.array_equal(mask, env.action_masks())


def test_many_games_reset_themselves_repeat_and_tell_capped_from_finished():
    def play():
        env = gymnasium.make_vec(
            "Takamatsu-v1",
            32,
            opponents=["random", EXAMPLES / "escort.py"],
            set={"scoring.max_rounds": 12},
        )
        (observations, info), endings, was_over = env.reset(seed=5), [], np.zeros(32, bool)
        for _ in range(100):
            step = env.step(best_gains(observations, env.action_masks()))
            observations, rewards, terminated, truncated, info = deepcopy(step)
            over = terminated | truncated
            assert observations in env.observation_space
            assert not rewards[~over].any() and not (over & was_over).any()
            for place in np.flatnonzero(was_over := over):
                game = Game.from_record(env.record(place))
                assert rewards[place] == game.wins[info["seat"][place]]
                assert info["capped"][place] != game.view().last_round and not truncated.any()
                endings.append((bool(info["capped"][place]), rewards[place]))
        return endings

    endings = play()
    assert endings == play() and {ending[0] for ending in endings} == {True, False}


def test_a_policy_with_weights_enters_a_tournament():
    np.save("weights.npy", np.eye(2)[1])
    write(
        "agent.py",
        """
        from pathlib import Path
        import numpy as np
        from takamatsu.envs import PolicyStrategy
        WEIGHTS = np.load(Path(__file__).parent / "weights.npy")
        class Agent(PolicyStrategy):
            data_files = ["weights.npy"]
            def act(self, observation, mask):
                values = WEIGHTS @ observation[: 2 * len(mask)].reshape(2, -1)
                return np.where(mask, values, -99).argmax()
        """,
    )
    assert sim_json("compare", "agent.py", "random", "--seed", 1)["verdict"] == "stronger"
    run = takamatsu.tournament(["agent.py", "random"], players=2, games=2, seed=1, out="run")
    assert run.record(0)["moves"]


def test_without_the_extra_the_import_says_what_to_install():
    script = "import sys; sys.modules['gymnasium'] = None; import takamatsu.envs"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "pip install 'takamatsu[rl]'" in done.stderr
