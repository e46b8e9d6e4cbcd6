"""`probe`: how fast a scene steps with random actions and no learner."""

import itertools
from dataclasses import dataclass
from time import perf_counter

import numpy as np

from anna.core.config import Request
from anna.core.seeds import Stream, stream_seed
from anna.core.spaces import describe_space
from anna.training.baselines import RandomPolicy
from anna.training.scenes import configure, open_scene, passing_log_dir

_ACTION_BATCHES = 251  # drawn beforehand, so that the figure is the scene's alone


@dataclass(frozen=True, kw_only=True)
class ProbeResult:
    scene: str
    engine: str
    games: int
    agents: int
    observation_space: str
    action_space: str
    startup_seconds: float
    timesteps: int
    episodes: int
    seconds: float
    steps_per_second: float


def probe(request: Request, seconds: float) -> ProbeResult:
    config = configure(request)
    seed = stream_seed(config.run.seed, Stream.TRAIN)
    opened_at = perf_counter()
    with passing_log_dir() as log_dir, open_scene(config, "probe", seed, log_dir) as scene:
        policy = RandomPolicy(scene.action_space, seed)
        scene.start()
        step = scene.reset(seed)
        batches = [policy.act(step.obs, np.zeros(scene.rows, bool)) for _ in range(_ACTION_BATCHES)]
        step = scene.step(batches[-1])  # the first step may compile or load
        steps = episodes = 0
        began = perf_counter()
        for actions in itertools.cycle(batches):
            steps += scene.rows if step.alive is None else int(step.alive.sum())
            step = scene.step(actions)
            episodes += int(np.count_nonzero(step.ended))
            if (elapsed := perf_counter() - began) >= seconds:
                break
        return ProbeResult(
            scene=config.scene.name,
            engine=scene.engine,
            games=scene.games,
            agents=scene.rows,
            observation_space=describe_space(scene.observation_space),
            action_space=describe_space(scene.action_space),
            startup_seconds=began - opened_at,
            timesteps=steps,
            episodes=episodes,
            seconds=elapsed,
            steps_per_second=steps / elapsed,
        )
