"""`anna probe`: measuring how fast a scene steps with random actions and no training."""

import itertools
from dataclasses import dataclass
from time import perf_counter

import numpy as np

from anna.core.config import Request
from anna.core.scene import Scene
from anna.core.seeds import Stream, stream_seed
from anna.core.spaces import describe_space
from anna.core.step import Step
from anna.training.evaluation.baselines import RandomPolicy
from anna.training.scenes.opening import configure, open_scene

_ACTION_BATCHES = 251  # generated in advance, so that only the scene is timed


@dataclass(frozen=True, kw_only=True)
class ProbeResult:
    scene: str
    engine: str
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
    with open_scene(config, "probe", seed) as scene:
        policy = RandomPolicy(scene.action_space, seed)
        scene.start()
        step = scene.reset(seed)
        batches = [policy.act(step.obs, np.zeros(scene.rows, bool)) for _ in range(_ACTION_BATCHES)]
        step = scene.step(batches[-1])  # the first step may compile or load
        began = perf_counter()
        steps, episodes = _play(scene, step, batches, began + seconds)
        elapsed = perf_counter() - began
        return ProbeResult(
            scene=config.scene.name,
            engine=scene.engine,
            agents=scene.rows,
            observation_space=describe_space(scene.observation_space),
            action_space=describe_space(scene.action_space),
            startup_seconds=began - opened_at,
            timesteps=steps,
            episodes=episodes,
            seconds=elapsed,
            steps_per_second=steps / elapsed,
        )


def _play(scene: Scene, latest: Step, batches: list[np.ndarray], deadline: float) -> tuple[int, int]:
    """Play until `deadline` and return (steps, episodes). Parts of the batch overlap, as in training."""
    groups = list(enumerate(scene.groups))
    steps, episodes = int(latest.living.sum()), 0
    for group, rows in groups:
        scene.send(batches[0][rows], group)
    for actions in itertools.cycle(batches[1:]):
        goes_on = perf_counter() < deadline
        for group, rows in groups:
            step = scene.receive(group)
            episodes += int(np.count_nonzero(step.ended))
            if goes_on:
                scene.send(actions[rows], group)
                steps += int(np.count_nonzero(step.living))
        if not goes_on:
            break
    return steps, episodes
