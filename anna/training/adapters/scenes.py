"""Building a `Scene` from its `SceneSpec`, whichever supported type of environment the factory returns."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import gymnasium as gym
from pettingzoo import ParallelEnv

from anna.core.errors import InputError
from anna.core.scene import Scene, SceneContext
from anna.core.specs import SceneSpec
from anna.training.adapters.factories import call_factory, pinned_settings
from anna.training.adapters.gym_env import EnvScene
from anna.training.adapters.parallel_env import ParallelScene, agents_of
from anna.training.adapters.vector_env import VectorScene
from anna.training.adapters.workers import WorkerScene

_USUAL_COPIES = 8
_USUAL_ROWS = 256  # agents in a default batch, so games of many agents get fewer copies
_STEPS_FOR_EACH_ROW = 10_000  # the least steps per agent, so that a short run still has whole episodes


def make_scene(spec: SceneSpec, context: SceneContext) -> Scene:
    """Call a scene's factory, and adapt the result to a `Scene`, which is not yet started."""
    made = call_factory(spec, context, _copies(context))
    scene = made if isinstance(made, Scene) else _adapt(made, spec, context)
    scene.max_restarts = context.run.max_restarts
    if scene is not made:
        scene.action_embeddings = getattr(getattr(made, "unwrapped", made), "action_embeddings", None)
    if not scene.pinned:
        scene.pinned = pinned_settings(spec, context)
    return scene


def _adapt(env: Any, spec: SceneSpec, context: SceneContext) -> Scene:
    if not isinstance(env, gym.Env | gym.vector.VectorEnv | ParallelEnv):
        raise InputError(
            f"The scene '{spec.name}' made a {type(env).__name__}, which anna cannot play.",
            "Return a Gymnasium Env or VectorEnv, a PettingZoo ParallelEnv or an anna.Scene.",
        )
    repeat = context.run.action_repeat
    try:
        copies = _copies(context, len(agents_of(env)) if isinstance(env, ParallelEnv) else 1)
        workers = _workers(context, copies)
        if isinstance(env, gym.vector.VectorEnv):
            scene: Scene = VectorScene(env, repeat)
        else:
            kind = EnvScene if isinstance(env, gym.Env) else ParallelScene
            scene = kind(env, partial(call_factory, spec, context, copies), copies, repeat)
    except BaseException:
        env.close()
        raise
    if not workers:
        return scene
    scene.close()  # only needed for its spaces; each worker makes its own scene
    share = context.run.model_copy(update={"num_envs": copies // workers, "workers": 0})
    make_share = partial(make_scene, spec, replace(context, run=share))
    return WorkerScene(scene, make_share, workers, context.log_dir, context.run.worker_timeout_sec)


def _copies(context: SceneContext, agents: int = 1) -> int:
    run = context.run
    if run.render:
        return 1
    usual = min(_USUAL_COPIES, math.ceil(_USUAL_ROWS / agents))
    if context.purpose == "train":
        usual = min(usual, max(1, run.timesteps // (_STEPS_FOR_EACH_ROW * agents)))
    if run.workers:
        usual = math.ceil(usual / run.workers) * run.workers
    copies = run.num_envs or usual
    return min(copies, context.episodes or copies)


def _workers(context: SceneContext, copies: int) -> int:
    run = context.run
    if run.render or context.records or not run.workers:
        return 0
    if run.num_envs and run.num_envs % run.workers:
        raise InputError(
            f"{run.workers} workers cannot share {run.num_envs} copies of the scene equally.",
            "Make num_envs a multiple of workers.",
        )
    # A short evaluation may use fewer copies, so take the most workers that divide them evenly.
    return max(count for count in range(1, run.workers + 1) if copies % count == 0)
