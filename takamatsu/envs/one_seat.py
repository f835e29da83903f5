"""The Gymnasium `Env`, in which the agent plays one seat against strategies."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import Env

from takamatsu.engine.layout import Array
from takamatsu.envs.spaces import MaskedDiscrete
from takamatsu.envs.tables import METADATA, Tables, checked_mode
from takamatsu.errors import InputError
from takamatsu.plugins.lookup import StrategySource, as_list
from takamatsu.rules import RulesSource, load_rules

OpponentSources = Sequence[StrategySource] | str


def listed_opponents(opponents: OpponentSources) -> list[StrategySource]:
    if not opponents:
        raise InputError("opponents is empty. Name a strategy, or use aec() to play every seat.")
    return as_list(opponents)


class OneSeat(Env[Array, Any]):
    metadata = METADATA
    action_space: MaskedDiscrete

    def __init__(self, tables: Tables, render_mode: str | None) -> None:
        self._tables = tables
        self.render_mode = checked_mode(render_mode)
        self.observation_space = tables.observation_space
        self.action_space = MaskedDiscrete(tables.steps.actions)
        self._sampled_before_reset: Any = None
        self._is_first_step = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        self._tables.deal(np.array([0]), [self.np_random])
        if self.action_space.unused_sample is not None:
            self._sampled_before_reset = self.action_space.unused_sample
        self._is_first_step = True
        return self._observe()

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        tables = self._tables
        reward = float(tables.step(self._redrawn_if_stale(action))[0, tables.seats[0]])
        self.action_space.unused_sample = None
        self._is_first_step = False
        observation, info = self._observe()
        terminated = bool(tables.positions["over"][0])
        if terminated:
            info["record"] = tables.game(0).record()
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
        tables = self._tables
        observation = tables.steps.observe(tables.seats)[0]
        self.action_space.allowed = self.action_masks()
        if self.render_mode == "human":
            self.render()
        return observation, {
            "action_mask": self.action_masks(),
            "seat": int(tables.seats[0]),
            "capped": bool(tables.capped()[0]),
        }

    def action_masks(self) -> Array:
        """Return whether each action is allowed now. sb3-contrib looks for this name."""
        return self._tables.steps.masks[0].copy()

    def render(self) -> Any:
        return self._tables.render(self.render_mode, 0, int(self._tables.seats[0]))

    def close(self) -> None:
        self._tables.close()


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
        opponents: Any strategies. They fill the seats after the learner's in turn.
        players: 2 to 5.
        rules: A ruleset's path, or a dict with its keys. By default the standard one.
        set: Changes to it, as {"scoring.target": 10}.
        reward: "win" for the share of the win at the end, or "points" for each step's points.
        render_mode: "ansi", "human" or "rgb_array".
    """
    tables = Tables(1, listed_opponents(opponents), players, load_rules(rules, set), reward)
    return OneSeat(tables, render_mode)


# `gymnasium.make` reads this before it calls the function, to offer modes such as "rgb_array_list".
single.metadata = METADATA  # type: ignore[attr-defined]
