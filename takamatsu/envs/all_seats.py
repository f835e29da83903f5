"""The PettingZoo environment, in which every seat is played by an agent."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, Space
from pettingzoo import AECEnv

from takamatsu.engine.layout import Array
from takamatsu.envs.games import METADATA, EnvGames, checked_mode
from takamatsu.envs.steps import OBSERVATION_VERSION
from takamatsu.rules import RulesSource, load_rules


class AllSeats(AECEnv):  # type: ignore[misc]
    metadata = METADATA | {"name": f"takamatsu_v{OBSERVATION_VERSION}", "is_parallelizable": False}

    def __init__(self, games: EnvGames, render_mode: str | None) -> None:
        super().__init__()
        self._games = games
        self.render_mode = checked_mode(render_mode)
        self._rng = np.random.default_rng()
        self.possible_agents = [f"seat_{seat}" for seat in range(games.notation.players)]
        mask = Box(0, 1, (games.steps.actions,), np.int8)
        seen = Dict({"observation": games.observation_space, "action_mask": mask})
        self.observation_spaces = {agent: deepcopy(seen) for agent in self.possible_agents}
        self.action_spaces = {a: Discrete(games.steps.actions) for a in self.possible_agents}

    def observation_space(self, agent: str) -> Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        self._games.deal(np.array([0]), [self._rng])
        self._cumulative_rewards = dict.fromkeys(self.possible_agents, 0.0)
        self.agents = self.possible_agents.copy()
        self._update(np.zeros(len(self.agents)))

    def step(self, action: Any) -> None:
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        rewards = self._games.step(action)[0]
        self._cumulative_rewards[agent] = 0.0
        self._update(rewards)

    def _update(self, rewards: Array) -> None:
        """Set the attributes through which PettingZoo reports the last step."""
        games = self._games
        terminated = bool(games.positions["over"][0])
        self.rewards = dict(zip(self.agents, rewards.tolist()))
        self.terminations = dict.fromkeys(self.agents, terminated)
        self.truncations = dict.fromkeys(self.agents, False)
        info: dict[str, Any] = {"capped": bool(games.capped()[0])}
        if terminated:
            info["record"] = games.game(0).record()
        self.infos = {agent: dict(info) for agent in self.agents}
        self._seat = int(games.positions["seat"][0])
        self.agent_selection: str = self.possible_agents[self._seat]
        self._movers_view = games.steps.observe(np.array([self._seat]))[0]
        self._accumulate_rewards()
        if self.render_mode == "human":
            self.render()

    def observe(self, agent: str) -> dict[str, Array]:
        steps = self._games.steps
        seat = self.possible_agents.index(agent)
        if seat == self._seat:
            observation = self._movers_view.copy()
            mask = steps.masks[0]
        else:
            observation = steps.observe(np.array([seat]), onlooker=True)[0]
            mask = np.zeros(steps.actions)
        return {"observation": observation, "action_mask": mask.astype(np.int8)}

    def render(self) -> Any:
        return self._games.render(self.render_mode, 0, self._seat)

    def close(self) -> None:
        self._games.close()


def aec(
    *,
    players: int = 4,
    rules: RulesSource = None,
    set: Mapping[str, Any] | None = None,
    reward: str = "win",
    render_mode: str | None = None,
) -> AllSeats:
    """Return a PettingZoo `AECEnv` with the agents `seat_0` and so on. Arguments as in `single`."""
    return AllSeats(EnvGames(1, [], players, load_rules(rules, set), reward), render_mode)
