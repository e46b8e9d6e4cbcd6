"""Baseline B on a game's own agents: 2 games of 16, JSON over TCP, and stock SB3 PPO with `n_steps` 32.

Run as `python -m benchmarks.baseline_agents GODOT PROJECT REPEAT`, it prints its steps per second.
"""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecEnv

from anna.godot.bridge.interface import Interface
from anna.godot.bridge.program import game_command
from anna.godot.project import find_project

GAMES, AGENTS, N_STEPS = 2, 16, 32
STEPS = 16 * GAMES * AGENTS * N_STEPS


class JsonGames(VecEnv):
    def __init__(self, godot_bin: str, folder: str, repeat: str) -> None:
        project = find_project(Path(folder))
        assert project
        script = Path(__file__).absolute().with_name("json_agents.gd")
        command = [*game_command(project, godot_bin, "none"), "--fixed-fps", "60", "-s", str(script)]
        self._games, self._lines = [], []
        with socket.create_server(("127.0.0.1", 0)) as listener:
            listener.settimeout(30)
            told = {"BASELINE_PORT": str(listener.getsockname()[1]), "BASELINE_REPEAT": repeat}
            for _ in range(GAMES):
                self._games.append(
                    subprocess.Popen(command, env=os.environ | told, stdout=subprocess.DEVNULL)
                )
                with listener.accept()[0] as connection:
                    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    self._lines.append(connection.makefile("rwb"))
        self._interface = [Interface.model_validate_json(lines.readline()) for lines in self._lines].pop()
        super().__init__(GAMES * AGENTS, self._interface.observation_space, self._interface.action_space)

    def reset(self) -> np.ndarray:
        return self.step_wait()[0]

    def step_async(self, actions: np.ndarray) -> None:
        decisions = np.column_stack(list(self._interface.named_actions(actions).values()))
        for lines, own in zip(self._lines, np.split(decisions, GAMES), strict=True):
            lines.write(json.dumps(own.ravel().tolist()).encode() + b"\n")
            lines.flush()

    def step_wait(self) -> Any:
        replies = [json.loads(lines.readline()) for lines in self._lines]
        obs, reward, done = (
            np.concatenate([each[key] for each in replies]) for key in ("obs", "reward", "done")
        )
        return obs.astype(np.float32), reward, done, [{} for _ in done]

    def close(self) -> None:
        for game in self._games:
            game.kill()
            game.wait()

    def get_attr(self, *_: Any, **__: Any) -> list[Any]:
        return [None] * GAMES * AGENTS

    set_attr = env_method = env_is_wrapped = get_attr  # type: ignore[assignment]


def steps_per_second(godot_bin: str, folder: str, repeat: str) -> float:
    torch.set_num_threads(1)  # its small batches are fastest so
    with closing(JsonGames(godot_bin, folder, repeat)) as games:
        model = PPO("MlpPolicy", games, n_steps=N_STEPS, device="cpu")
        began = time.perf_counter()
        model.learn(STEPS)
        return STEPS / (time.perf_counter() - began)


if __name__ == "__main__":
    print(json.dumps({"steps_per_second": steps_per_second(*sys.argv[1:])}))
