"""The policy that train_ppo.py learns, as a plugin."""

from pathlib import Path

import torch
from sb3_contrib import MaskablePPO

from takamatsu.envs import PolicyStrategy

torch.set_num_threads(1)
MODEL = MaskablePPO.load(Path(__file__).parent / "weights.zip", device="cpu")


class PPO(PolicyStrategy):
    data_files = ("weights.zip",)

    def act(self, observation, mask):
        return MODEL.predict(observation, action_masks=mask, deterministic=True)[0]
