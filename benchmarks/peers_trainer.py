"""Godot RL Agents' trainer, with the settings of its Stable-Baselines3 example, against the clock.

It runs in the peer's own environment, so it imports nothing of anna. It saves MODEL.zip and MODEL.json.
"""

import argparse
import json
import time
from pathlib import Path

import torch
from godot_rl.wrappers.stable_baselines_wrapper import StableBaselinesGodotEnv
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.utils import set_random_seed
from stable_baselines3.common.vec_env import VecMonitor


class Clock(BaseCallback):
    """Starts at the first step, and stops training after the first update that ends past the limit."""

    def __init__(self, limit: float) -> None:
        super().__init__()
        self._limit = limit
        self.steps, self.seconds = 0, 0.0

    def _on_training_start(self) -> None:
        self._began = time.perf_counter()

    def _on_rollout_start(self) -> None:
        self.steps, self.seconds = self.model.num_timesteps, time.perf_counter() - self._began

    def _on_step(self) -> bool:
        return self.seconds < self._limit


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game")
    parser.add_argument("model", type=Path)
    for name in ("seconds", "seed", "speedup", "n_parallel", "port"):
        parser.add_argument(f"--{name}", type=int, required=True)
    options = parser.parse_args()

    torch.set_num_threads(1)  # its minibatches of 64 are fastest so
    set_random_seed(options.seed)  # PPO's own `seed` would call a method that the wrapper lacks
    games = StableBaselinesGodotEnv(
        options.game, options.n_parallel, options.seed, speedup=options.speedup, port=options.port
    )
    try:
        model = PPO("MultiInputPolicy", VecMonitor(games), ent_coef=0.0001, n_steps=32, learning_rate=0.0003)
        model.learn(10**12, clock := Clock(options.seconds))
        model.save(options.model.with_suffix(".zip"))
    finally:
        games.close()
    options.model.with_suffix(".json").write_text(
        json.dumps({"steps": clock.steps, "seconds": clock.seconds})
    )


if __name__ == "__main__":
    main()
