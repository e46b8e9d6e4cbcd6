"""The baselines on pillars, each with JSON over TCP for every tick and stock SB3 PPO.

A is one game with one agent, and SB3's defaults. B is 2 games of 16 agents, with `n_steps` 32.
Run as `python -m benchmarks.baseline A|B GODOT SCALE`, it prints the steps per second.
"""

import json
import math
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
from stable_baselines3.common.vec_env import VecEnv

from anna.godot.bridge.launch import SCRIPTS
from anna.godot.engines import find_engine
from anna.nav.level import Level
from anna.nav.settings import PilotSettings, TaskSettings
from anna.nav.task import Rules
from anna.plugins.godot.pilot.source import LEVELS, LevelSource

# games, agents in each, steps of each agent in a rollout, and rollouts
SIZES = {"A": (1, 1, 2048, 6), "B": (2, 16, 32, 16)}
_EPISODE_TICKS = 1800


class JsonGames(VecEnv):
    """An agent whose episode has ended is placed anew in its next tick, in place of acting."""

    def __init__(self, godot_bin: str, games: int, agents: int) -> None:
        baked = Level.load(LEVELS / "pillars.npz")
        self._routes = Rules.for_level(baked, PilotSettings(), TaskSettings(), repeat=1, seed=0).routes
        self._agents = agents
        self._ages = [0] * (games * agents)
        self._random = np.random.default_rng(0)
        self._games: list[subprocess.Popen[bytes]] = []
        self._lines = [self._start(godot_bin) for _ in range(games)]
        observations, actions = gymnasium.spaces.Box(-1, 1, (12,), np.float32), gymnasium.spaces.Discrete(7)
        super().__init__(games * agents, observations, actions)

    def reset(self) -> Any:
        self._ages = [0] * self.num_envs
        return self.step(np.zeros(self.num_envs, int))[0]

    def step_async(self, actions: np.ndarray) -> None:
        pairs = zip(actions.tolist(), self._ages, strict=True)
        requests = [{"action": action} if age else self._opening() for action, age in pairs]
        for index, lines in enumerate(self._lines):
            lines.write(json.dumps(requests[index * self._agents :][: self._agents]).encode() + b"\n")
            lines.flush()

    def step_wait(self) -> Any:
        replies = [reply for lines in self._lines for reply in json.loads(lines.readline())]
        pairs = zip(replies, self._ages, strict=True)
        self._ages = [0 if reply["done"] or age >= _EPISODE_TICKS else age + 1 for reply, age in pairs]
        obs, rewards = (np.array([reply[key] for reply in replies], np.float32) for key in ("obs", "reward"))
        return obs, rewards, np.array([age == 0 for age in self._ages]), [{} for _ in replies]

    def close(self) -> None:
        for game in self._games:
            game.kill()
            game.wait()

    def get_attr(self, *_: Any, **__: Any) -> list[Any]:
        return [None] * len(self._ages)

    set_attr = env_method = env_is_wrapped = get_attr  # type: ignore[assignment]

    def _start(self, godot_bin: str) -> Any:
        engine = find_engine(None, godot_bin)
        project, scene = LevelSource("pillars").locate(engine)
        script = Path(__file__).absolute().with_name("json_game.gd")
        headless = "--headless" if engine.major == 4 else "--disable-render-loop"
        with socket.create_server(("127.0.0.1", 0)) as listener:
            told = {
                "PORT": listener.getsockname()[1],
                "SCENE": scene,
                "SCRIPTS": SCRIPTS,
                "AGENTS": self._agents,
            }
            self._games.append(
                subprocess.Popen(
                    [engine.path, "--path", project.root, headless, "--fixed-fps", "60", "-s", script],
                    env=os.environ | {f"BASELINE_{name}": str(value) for name, value in told.items()},
                    stdout=subprocess.DEVNULL,
                )
            )
            listener.settimeout(30)
            with listener.accept()[0] as connection:
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                return connection.makefile("rwb")

    def _opening(self) -> dict[str, Any]:
        routes, random = self._routes, self._random
        goal = random.choice(routes.pool)
        feet = routes.walkable.grid.points[random.choice(routes.starts[goal])].tolist()
        return {"start": [*feet, random.uniform(-math.pi, math.pi)], "goal": routes.goals[goal].tolist()}


def steps_per_second(which: str, godot_bin: str, scale: str) -> float:
    games, agents, n_steps, rollouts = SIZES[which]
    steps = games * agents * n_steps * math.ceil(rollouts * float(scale))
    torch.set_num_threads(1)  # its small batches are fastest so, and the games keep their cores
    with closing(JsonGames(godot_bin, games, agents)) as env:
        model = PPO("MlpPolicy", env, n_steps=n_steps, seed=0, device="cpu")
        began = time.perf_counter()
        model.learn(steps)
        return steps / (time.perf_counter() - began)


if __name__ == "__main__":
    print(json.dumps({"steps_per_second": steps_per_second(*sys.argv[1:])}))
