"""The Gymnasium environments, in which the agent plays one seat against strategies.

`single` plays one game at a time, and `vector` plays the games of many such environments as one
batch.
"""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from gymnasium import Env
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from takamatsu.engine.layout import Array
from takamatsu.envs.games import METADATA, EnvGames, checked_mode
from takamatsu.envs.spaces import MaskedDiscrete, MaskedMultiDiscrete
from takamatsu.errors import InputError, quoted
from takamatsu.plugins.lookup import StrategySource, as_list
from takamatsu.rules import RulesSource, load_rules

OpponentSources = Sequence[StrategySource] | str

MAX_GAMES = 65_536
Seeds = int | Sequence[int | None] | None


def listed_opponents(opponents: OpponentSources) -> list[StrategySource]:
    if not opponents:
        raise InputError("opponents is empty. Name a strategy, or use aec() to play every seat.")
    return as_list(opponents)


class OneSeat(Env[Array, Any]):
    metadata = METADATA
    action_space: MaskedDiscrete

    def __init__(self, games: EnvGames, render_mode: str | None) -> None:
        self._games = games
        self.render_mode = checked_mode(render_mode)
        self.observation_space = games.observation_space
        self.action_space = MaskedDiscrete(games.steps.actions)
        self._sampled_before_reset: Any = None
        self._is_first_step = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        self._games.deal(np.array([0]), [self.np_random])
        if self.action_space.unused_sample is not None:
            self._sampled_before_reset = self.action_space.unused_sample
        self._is_first_step = True
        return self._observe()

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        games = self._games
        reward = float(games.step(self._redrawn_if_stale(action))[0, games.seats[0]])
        self.action_space.unused_sample = None
        self._is_first_step = False
        observation, info = self._observe()
        terminated = bool(games.positions["over"][0])
        if terminated:
            info["record"] = games.game(0).record()
        return observation, reward, terminated, False, info

    def _redrawn_if_stale(self, action: Any) -> Any:
        """Return `action`, or a random allowed one if it was sampled before `reset` and is masked.

        Gymnasium's `check_env` samples, then resets, then steps, and no mask can foresee that.
        """
        if self._is_first_step and action is not None and action is self._sampled_before_reset:
            allowed = self.action_masks()
            if not allowed[action]:
                return self.np_random.choice(np.flatnonzero(allowed))
        return action

    def _observe(self) -> tuple[Array, dict[str, Any]]:
        games = self._games
        observation = games.steps.observe(games.seats)[0]
        self.action_space.allowed = self.action_masks()
        if self.render_mode == "human":
            self.render()
        return observation, {
            "action_mask": self.action_masks(),
            "seat": int(games.seats[0]),
            "capped": bool(games.capped()[0]),
        }

    def action_masks(self) -> Array:
        """Return whether each action is allowed now. sb3-contrib looks for this name."""
        return self._games.steps.masks[0].copy()

    def render(self) -> Any:
        return self._games.render(self.render_mode, 0, int(self._games.seats[0]))

    def close(self) -> None:
        self._games.close()


def single(
    opponents: OpponentSources = ("greedy",),
    *,
    players: int = 4,
    rules: RulesSource = None,
    set: Mapping[str, Any] | None = None,
    reward: str = "win",
    render_mode: str | None = None,
) -> OneSeat:
    """Return a Gymnasium `Env` in which the agent plays one seat, drawn at random for each game.

    Args:
        opponents: Up to `players - 1` strategies. They fill the seats after the learner's in turn,
            repeating if need be.
        players: 2 to 5.
        rules: A ruleset's path, or a dict with its keys. By default the standard one.
        set: Changes to it, as {"scoring.target": 10}.
        reward: "win" for the share of the win at the end, or "points" for each step's points.
        render_mode: "ansi", "human" or "rgb_array".
    """
    games = EnvGames(1, listed_opponents(opponents), players, load_rules(rules, set), reward)
    return OneSeat(games, render_mode)


# `gymnasium.make` reads this before it calls the function, to offer modes such as "rgb_array_list".
single.metadata = METADATA  # type: ignore[attr-defined]


class ManyGames(VectorEnv[Array, Array, Array]):
    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}
    action_space: MaskedMultiDiscrete

    def __init__(self, games: EnvGames, render_mode: str | None, most_steps: int | None) -> None:
        self._games = games
        self.render_mode = checked_mode(render_mode)
        self.num_envs = games.count
        self.single_observation_space = games.observation_space
        self.single_action_space = Discrete(games.steps.actions)
        self.observation_space = batch_space(self.single_observation_space, games.count)
        self.action_space = MaskedMultiDiscrete(np.full(games.count, games.steps.actions))
        self._most_steps = most_steps or np.inf
        self._steps_taken = np.zeros(games.count, np.int64)
        self._rngs: list[Any] = [None] * games.count  # each is made at its game's first reset

    def reset(
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Begin new games: all, or those of `options["reset_mask"]`. Game i gets `seed + i`."""
        indexes = self._indexes_to_reset(options or {})
        seeds = self._seed_for_each(seed)
        super().reset(seed=int(seed) if isinstance(seed, Integral) else None)
        for index in indexes.tolist():
            if seeds[index] is not None or self._rngs[index] is None:
                self._rngs[index] = np.random.default_rng(seeds[index])
        self._deal(indexes)
        return self._observe()

    def _indexes_to_reset(self, options: Mapping[str, Any]) -> Array:
        mask = np.asarray(options.get("reset_mask", np.ones(self.num_envs, bool)))
        if mask.shape != (self.num_envs,) or mask.dtype != bool:
            raise InputError(
                f"reset_mask is {quoted(mask)}. Give True or False for each of the "
                f"{self.num_envs} games."
            )
        if not (self._games.is_dealt or mask.all()):
            raise InputError("The other games have not begun. Reset once without reset_mask.")
        return np.flatnonzero(mask)

    def _seed_for_each(self, seed: Any) -> Sequence[int | None]:
        if seed is None:
            return [None] * self.num_envs
        if isinstance(seed, Integral):
            return range(int(seed), int(seed) + self.num_envs)
        if np.shape(seed) != (self.num_envs,):
            raise InputError(
                f"seed is {quoted(seed)}. Give a whole number, or a list of {self.num_envs}."
            )
        return list(seed)

    def _deal(self, indexes: Array) -> None:
        if len(indexes):
            self._games.deal(indexes, self._rngs)
            self._steps_taken[indexes] = 0

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        games = self._games
        ended = np.flatnonzero(self._has_ended())
        rewards = games.step(actions, abandon=ended)[np.arange(self.num_envs), games.seats]
        rewards[ended] = 0
        self._steps_taken += 1
        self._deal(ended)
        observations, info = self._observe()
        return observations, rewards, games.positions["over"].copy(), self._is_truncated(), info

    def _is_truncated(self) -> Array:
        return self._steps_taken >= self._most_steps

    def _has_ended(self) -> Array:
        return self._games.positions["over"] | self._is_truncated()

    def _observe(self) -> tuple[Array, dict[str, Any]]:
        games = self._games
        observations = games.steps.observe(games.seats)
        games.steps.masks[self._has_ended()] = True  # Any action deals the next game.
        self.action_space.allowed = games.steps.masks
        if self.render_mode == "human":
            self.render()
        info = {
            "action_mask": self.action_masks(),
            "seat": games.seats.copy(),
            "capped": games.capped(),
        }
        return observations, info | {f"_{key}": np.ones(self.num_envs, bool) for key in info}

    def action_masks(self) -> Array:
        """Return, for each game, whether each action is allowed now."""
        return self._games.steps.masks.copy()

    def record(self, index: int) -> dict[str, Any]:
        """Return the record (rules, deal and moves) of the game in sub-environment `index`.

        A finished game's record is available until the next `step`, which deals a new game.
        """
        return self._games.game(index).record()

    def render(self) -> Any:
        seats = enumerate(self._games.seats.tolist())
        return tuple(self._games.render(self.render_mode, index, seat) for index, seat in seats)

    def close_extras(self, **_: Any) -> None:
        self._games.close()


def vector(
    count: int,
    opponents: OpponentSources = ("greedy",),
    *,
    players: int = 4,
    rules: RulesSource = None,
    set: Mapping[str, Any] | None = None,
    reward: str = "win",
    render_mode: str | None = None,
    max_episode_steps: int | None = None,
) -> ManyGames:
    """Return a Gymnasium `VectorEnv` of `count` games, each as in `single`.

    Its opponents are built-ins, or rating or compiled plugins. A game is `truncated` after
    `max_episode_steps` actions, if that is given.
    """
    if not isinstance(count, Integral) or not 1 <= count <= MAX_GAMES:
        raise InputError(f"count is {quoted(count)}. Give 1 to {MAX_GAMES:,} games.")
    limit = max_episode_steps
    if limit is not None and (not isinstance(limit, Integral) or limit < 1):
        raise InputError(f"max_episode_steps is {quoted(limit)}. Give 1 or more, or None.")
    games = EnvGames(count, listed_opponents(opponents), players, load_rules(rules, set), reward)
    return ManyGames(games, render_mode, limit)


def make_vec(num_envs: int, **options: Any) -> ManyGames:
    """Call `vector` with Gymnasium's argument name `num_envs`, for `gymnasium.make_vec`."""
    return vector(num_envs, **options)
