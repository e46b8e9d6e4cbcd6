"""Baseline A: one game, one agent, JSON over TCP, and stock SB3 PPO with its defaults.

Run as `python -m benchmarks.baseline GODOT LEVEL`, it prints its steps per second.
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

import gymnasium
import numpy as np
import torch
from stable_baselines3 import PPO

from anna.godot.engines import find_engine
from anna.godot.launch import SCRIPTS
from anna.nav.level import Level
from anna.nav.settings import PilotSettings, TaskSettings
from anna.nav.task import Rules
from anna.plugins.godot.source import LEVELS, LevelSource

STEPS = 6 * 2048


class JsonGame(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(-1, 1, (12,), np.float32)
    action_space = gymnasium.spaces.Discrete(7)

    def __init__(self, godot_bin: str, level: str) -> None:
        baked = Level.load(LEVELS / f"{level}.npz")
        self._rules = Rules.for_level(baked, PilotSettings(), TaskSettings(), repeat=1, seed=0)
        engine = find_engine(None, godot_bin)
        project, scene = LevelSource(level).locate(engine)
        script = Path(__file__).absolute().with_name("json_game.gd")
        headless = "--headless" if engine.major == 4 else "--disable-render-loop"
        with socket.create_server(("127.0.0.1", 0)) as listener:
            told = {"PORT": listener.getsockname()[1], "SCENE": scene, "SCRIPTS": SCRIPTS}
            self._game = subprocess.Popen(
                [engine.path, "--path", project.root, headless, "--fixed-fps", "60", "-s", script],
                env=os.environ | {f"BASELINE_{name}": str(value) for name, value in told.items()},
                stdout=subprocess.DEVNULL,
            )
            listener.settimeout(30)
            with listener.accept()[0] as connection:
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._lines = connection.makefile("rwb")

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict]:
        super().reset(seed=seed)
        routes = self._rules.routes
        goals, poses = routes.draw(self.np_random.integers(2**31, size=1), np.zeros(1))
        reply = self._ask({"start": poses[0].tolist(), "goal": routes.goals[goals[0]].tolist()})
        return np.array(reply["obs"], np.float32), {}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict]:
        reply = self._ask({"action": int(action)})
        return np.array(reply["obs"], np.float32), reply["reward"], reply["done"], False, {}

    def close(self) -> None:
        self._lines.close()
        self._game.kill()
        self._game.wait()

    def _ask(self, request: dict[str, Any]) -> Any:
        self._lines.write(json.dumps(request).encode() + b"\n")
        self._lines.flush()
        return json.loads(self._lines.readline())


def steps_per_second(godot_bin: str, level: str) -> float:
    torch.set_num_threads(1)  # its small batches are fastest so, and the game has a core to itself
    with closing(gymnasium.wrappers.TimeLimit(JsonGame(godot_bin, level), 1800)) as game:
        model = PPO("MlpPolicy", game, seed=0, device="cpu")
        began = time.perf_counter()
        model.learn(STEPS)
        return STEPS / (time.perf_counter() - began)


if __name__ == "__main__":
    print(json.dumps({"steps_per_second": steps_per_second(*sys.argv[1:])}))
