"""Train sb3-contrib's MaskablePPO against `random`, and enter it in a tournament.

pip install ".[rl]" sb3-contrib
python examples/train_ppo.py 10     # minutes
"""

import shutil
import sys
import time
from pathlib import Path

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env

import takamatsu

torch.set_num_threads(1)
deadline = time.monotonic() + 60 * float(sys.argv[1] if sys.argv[1:] else 10)
env = make_vec_env(lambda: takamatsu.envs.single(["random"], reward="points"), n_envs=16, seed=1)
model = MaskablePPO(
    "MlpPolicy",
    env,
    n_steps=128,
    batch_size=512,
    n_epochs=4,
    learning_rate=1e-3,
    gamma=0.95,
    seed=1,
)
while time.monotonic() < deadline:
    model.learn(10_000, reset_num_timesteps=False)

model.save("ppo/weights.zip")
agent = shutil.copy(Path(__file__).with_name("ppo_agent.py"), "ppo")
for rival in ("random", "greedy"):
    field = {"ppo": agent} | {f"{rival} {number}": rival for number in (1, 2, 3)}
    standings = takamatsu.tournament(field, games=400, seed=1).standings
    print(standings[["name", "win_rate", "low", "high"]], end="\n\n")
