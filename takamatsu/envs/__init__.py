"""Environments for reinforcement learning, which need the extra `rl`; see docs/environments.md."""

try:
    import gymnasium
    import pettingzoo  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f"takamatsu.envs needs {error.name}. Install the extra: pip install 'takamatsu[rl]'"
    ) from None

from takamatsu.envs.all_seats import aec
from takamatsu.envs.gymnasium_envs import single, vector
from takamatsu.envs.policy import PolicyStrategy
from takamatsu.envs.steps import OBSERVATION_VERSION

__all__ = ["OBSERVATION_VERSION", "PolicyStrategy", "aec", "single", "vector"]

gymnasium.register(
    f"Takamatsu-v{OBSERVATION_VERSION}",
    entry_point="takamatsu.envs:single",
    vector_entry_point="takamatsu.envs.gymnasium_envs:make_vec",
)
