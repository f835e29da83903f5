"""Gymnasium's conventions, checked against its own classes where it has them."""

import pickle
import random
from copy import deepcopy

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.wrappers.vector import RecordEpisodeStatistics
from helpers import EXAMPLES, PROJECT, plugin
from pettingzoo.test import render_test

from takamatsu import Game, InputError, envs
from takamatsu.pages.palace import inks

TILES = {"rules": PROJECT / "tests/boards/tiles.toml", "set": {"scoring.target": 6}}
COIN = """
    self.moves = getattr(self, "moves", 0) + 1
    import numpy
    return view.moves[(self.moves + random.randrange(99) + numpy.random.randint(99)) % len(view.moves)]
"""  # noqa: E501


def finish(env):
    """Play a game to its end, and return the last step."""
    while not (step := env.step(env.action_masks().argmax()))[2]:
        assert not step[3]
    return step


@pytest.mark.parametrize("limit", [None, 7])
@pytest.mark.parametrize("seed", [5, [9, 2, 9]])
def test_a_vector_plays_as_gymnasiums_vector_of_single_games(seed, limit):
    options = TILES | {"opponents": ["random", EXAMPLES / "escort.py"], "players": 3}
    ours, theirs = (
        gymnasium.make_vec("Takamatsu-v1", 3, mode, max_episode_steps=limit, **options)
        for mode in ("vector_entry_point", "sync")
    )
    assert (ours.action_space, ours.observation_space) == (
        theirs.action_space,
        theirs.observation_space,
    )
    assert np.array_equal(ours.reset(seed=seed)[0], theirs.reset(seed=seed)[0])
    ours.action_space.seed(1)
    endings = 0
    for step in range(200):
        actions = ours.action_space.sample()
        (*got, info), (*expected, their_info) = ours.step(actions), theirs.step(actions)
        assert data_equivalence(tuple(got), tuple(expected), exact=True)
        assert all(np.array_equal(info[key], their_info[key]) for key in ("seat", "capped"))
        endings += got[3 if limit else 2].sum()
        if step % 60 == 30:
            mask, again = np.arange(3) == step // 60, [None, 4, None]
            got, expected = (
                env.reset(seed=again, options={"reset_mask": mask})[0] for env in (ours, theirs)
            )
            assert np.array_equal(got, expected)
    assert endings >= 3


def test_a_reset_mask_restarts_only_its_games_also_under_a_wrapper():
    env = RecordEpisodeStatistics(envs.vector(3))
    env.reset(seed=1)
    for _ in range(9):
        before = env.step(env.action_space.sample())[0]
    after = env.reset(options={"reset_mask": np.array([False, True, False])})[0]
    assert (before == after).all(axis=1).tolist() == [True, False, True]
    assert env.episode_lengths.tolist() == [9, 0, 9]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"seed": [1, 2]}, "a list of 3"),
        ({"options": {"reset_mask": [0, 2]}}, "each of the 3 games"),
        ({"options": {"reset_mask": [True, False, True]}}, "Reset once without"),
    ],
)
def test_a_reset_that_cannot_be_done_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        envs.vector(3).reset(**arguments)


def test_a_seed_fixes_an_opponents_global_generators_and_leaves_the_learners():
    coin = plugin("coin.py", COIN, top="random.seed(0)")
    records = []
    for attempt in range(3):
        random.seed(attempt)
        np.random.seed(attempt)
        env = envs.single([coin], **TILES)
        env.reset(seed=1)
        records.append(finish(env)[4]["record"])
        assert random.random() == random.Random(attempt).random()
        assert np.random.rand() == np.random.RandomState(attempt).rand()
    assert records[0] == records[1] == records[2]


def test_a_capped_game_is_terminated():
    env = envs.single(set={"scoring.max_rounds": 2})
    assert env.reset(seed=1)[1]["capped"] is False
    _, _, terminated, truncated, info = finish(env)
    assert (terminated, truncated, info["capped"]) == (True, False, True)

    env = envs.aec(players=2, set={"scoring.max_rounds": 2})
    env.reset(seed=1)
    while not env.terminations["seat_0"]:
        env.step(env.last()[0]["action_mask"].argmax())
    assert not any(env.truncations.values()) and env.infos["seat_1"]["capped"]


def test_a_kept_sample_that_is_masked_later_is_refused():
    env = envs.single()
    env.reset(seed=1)
    kept = env.action_space.sample()
    env.step(kept)
    assert not env.action_masks()[kept]
    with pytest.raises(InputError, match="is masked"):
        env.step(kept)

    used = env.action_space.sample()
    env.step(used)
    env.reset(seed=1)
    with pytest.raises(InputError, match="is masked"):
        env.step(used)


@pytest.mark.parametrize("copy", [deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_in_mid_game_plays_on_alike_and_apart(copy):
    made = {
        "single": envs.single([plugin("coin.py", COIN), "heuristic"], reward="points", **TILES),
        "vector": envs.vector(4, [EXAMPLES / "escort.py"], max_episode_steps=20, **TILES),
    }
    for name, env in made.items():
        copy(env).reset()
        env.reset(seed=2)
        env.action_space.seed(2)
        for _ in range(12):
            env.step(env.action_space.sample())
        futures = []
        for one in (copy(env), env):
            futures.append([])
            for _ in range(80):
                futures[-1].append(step := one.step(one.action_space.sample()))
                if name == "single" and step[2]:
                    one.reset()
        assert data_equivalence(tuple(futures[0]), tuple(futures[1]), exact=True)

    env = envs.aec(**TILES)
    env.reset(seed=2)
    for _ in range(30):
        twin, action = copy(env), env.last()[0]["action_mask"].argmax()
        env.step(action)
        twin.step(action)
        assert data_equivalence(env.last(), twin.last(), exact=True)


def test_a_vector_of_one_tells_a_plugin_of_each_end_once():
    hook = "\n    def on_game_end(self, result):\n        print('ended')\n"
    bot = plugin("bot.py")
    bot.write_text(bot.read_text() + hook)
    env = envs.vector(1, [bot], players=2, **TILES)
    env.reset(seed=1)
    assert sum(env.step(env.action_masks().argmax(axis=1))[2][0] for _ in range(300)) > 1


def test_frames_show_the_game_as_it_stands():
    env = gymnasium.make("Takamatsu-v1", render_mode="rgb_array", **TILES).unwrapped
    env.reset(seed=1)
    first = env.render()
    assert first.shape == (576, 480, 3) and first.dtype == np.uint8
    game = Game.from_record(finish(env)[4]["record"])
    assert (first != env.render()).any()
    for colour in game.view().colours:
        paint = list(bytes.fromhex(inks(game.view().rules)[colour][1:]))
        assert (first == paint).all(axis=2).sum() > 100
    env.reset(seed=1)
    assert np.array_equal(first, env.render())

    env = gymnasium.make("Takamatsu-v1", render_mode="rgb_array_list")
    env.reset(seed=1)
    env.step(env.action_space.sample())
    assert len(env.render()) == 2
    env = envs.vector(2, render_mode="rgb_array")
    env.reset(seed=1)
    assert [frame.shape for frame in env.render()] == [first.shape] * 2
    render_test(envs.aec)
