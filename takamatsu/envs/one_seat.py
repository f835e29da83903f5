"""Gymnasium's environments: one seat against strategies, in one game or in many."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import Env
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from takamatsu.engine.layout import Array
from takamatsu.envs.tables import RENDER_MODES, Tables, checked_mode
from takamatsu.errors import InputError, quoted
from takamatsu.plugins.lookup import StrategySource, as_list
from takamatsu.rules import RulesSource

MAX_GAMES = 65_536
Opponents = Sequence[StrategySource] | str


def _listed(opponents: Opponents) -> list[StrategySource]:
    if not opponents:
        raise InputError("opponents is empty. Name a strategy, or use aec() to play every seat.")
    return as_list(opponents)


class _AllowedActions(Discrete):
    """A space whose samples obey the current mask, for tools that know nothing of masks."""

    allowed: Array | None = None
    last_sample: Any = None

    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        if mask is None and probability is None and self.allowed is not None:
            mask = self.allowed
        self.last_sample = super().sample(
            mask if mask is None else mask.astype(np.int8), probability
        )
        return self.last_sample


class OneSeat(Env[Array, Any]):
    metadata = {"render_modes": RENDER_MODES, "render_fps": 1}  # noqa: RUF012
    action_space: _AllowedActions

    def __init__(self, tables: Tables, render_mode: str | None) -> None:
        self._tables, self.render_mode = tables, checked_mode(render_mode)
        self.observation_space = tables.observation_space
        self.action_space = _AllowedActions(tables.steps.actions)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        self._tables.reset(self.np_random)
        return self._seen()

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        tables, allowed = self._tables, self.action_masks()
        if action is self.action_space.last_sample and allowed.any() and not allowed[action]:
            # Gymnasium's checker keeps a sample past a reset. It stands for any allowed action.
            action = self.np_random.choice(np.flatnonzero(allowed))
        reward = float(tables.step(action)[0, tables.seats[0]])
        (observation, info), (terminated, truncated) = self._seen(), tables.endings()
        if terminated[0] or truncated[0]:
            info["record"] = tables.game(0).record()
        return observation, reward, bool(terminated[0]), bool(truncated[0]), info

    def _seen(self) -> tuple[Array, dict[str, Any]]:
        observation = self._tables.steps.observe(self._tables.seats)[0]
        self.action_space.allowed = self.action_masks()
        if self.render_mode == "human":
            self.render()
        return observation, {"action_mask": self.action_masks(), "seat": int(self._tables.seats[0])}

    def action_masks(self) -> Array:
        return self._tables.steps.masks[0].copy()

    def render(self) -> Any:
        return self._tables.render(self.render_mode, 0, int(self._tables.seats[0]))

    def close(self) -> None:
        self._tables.close()


class OneSeatMany(VectorEnv[Array, Array, Array]):
    metadata = {"render_modes": ["ansi"], "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(self, tables: Tables, render_mode: str | None) -> None:
        self._tables, self.num_envs, self.render_mode = (
            tables,
            tables.count,
            checked_mode(render_mode),
        )
        self.single_observation_space = tables.observation_space
        self.single_action_space = Discrete(tables.steps.actions)
        self.observation_space = batch_space(self.single_observation_space, tables.count)
        self.action_space = batch_space(self.single_action_space, tables.count)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        self._tables.reset(self.np_random)
        return self._seen()

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        tables = self._tables
        ended = np.flatnonzero(tables.positions["over"])
        rewards = tables.step(actions)[np.arange(self.num_envs), tables.seats]
        if len(ended):
            rewards[ended] = 0
            tables.deal(ended)
        observations, info = self._seen()
        return observations, rewards, *tables.endings(), info

    def _seen(self) -> tuple[Array, dict[str, Any]]:
        tables = self._tables
        observations = tables.steps.observe(tables.seats)
        tables.steps.masks[tables.positions["over"]] = True  # Any action deals the next game.
        info = {"action_mask": self.action_masks(), "seat": tables.seats.copy()}
        return observations, info | {f"_{key}": np.ones(self.num_envs, bool) for key in info}

    def action_masks(self) -> Array:
        return self._tables.steps.masks.copy()

    def record(self, place: int) -> dict[str, Any]:
        """Return the record of one game. That of a finished one is there until the next step."""
        return self._tables.game(place).record()

    def render(self) -> Any:
        seats = enumerate(self._tables.seats.tolist())
        return tuple(self._tables.render(self.render_mode, place, seat) for place, seat in seats)

    def close_extras(self, **_: Any) -> None:
        self._tables.close()


def single(
    opponents: Opponents = ("greedy",),
    *,
    players: int = 4,
    rules: RulesSource = None,
    set: Mapping[str, Any] | None = None,
    reward: str = "win",
    render_mode: str | None = None,
) -> OneSeat:
    """Return a Gymnasium `Env` for one seat, which is drawn for each game.

    Args:
        opponents: Any strategies. They fill the seats after the learner's in turn.
        players: 2 to 5.
        rules: A ruleset's path, or a dict with its keys. By default the standard one.
        set: Changes to it, as {"scoring.target": 10}.
        reward: "win" for the share of the win at the end, or "points" for each step's points.
        render_mode: "ansi" or "human".
    """
    return OneSeat(Tables(1, _listed(opponents), players, rules, set, reward), render_mode)


def vector(
    count: int,
    opponents: Opponents = ("greedy",),
    *,
    players: int = 4,
    rules: RulesSource = None,
    set: Mapping[str, Any] | None = None,
    reward: str = "win",
    render_mode: str | None = None,
) -> OneSeatMany:
    """Return a Gymnasium `VectorEnv` of `count` games, each as in `single`.

    Its opponents are built-ins, or rating or compiled plugins.
    """
    if not isinstance(count, int | np.integer) or not 1 <= count <= MAX_GAMES:
        raise InputError(f"count is {quoted(count)}. Give 1 to {MAX_GAMES:,} games.")
    return OneSeatMany(Tables(count, _listed(opponents), players, rules, set, reward), render_mode)


def make_vec(num_envs: int, **options: Any) -> OneSeatMany:
    """`vector`, as Gymnasium's registry calls it."""
    return vector(num_envs, **options)
