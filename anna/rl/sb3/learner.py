"""Runs any Stable-Baselines3 algorithm, unchanged, through anna's `Learner` interface."""

import math
import warnings
import weakref
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from copy import copy, deepcopy
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.buffers import DictReplayBuffer, ReplayBuffer
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.off_policy_algorithm import OffPolicyAlgorithm
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.save_util import recursive_getattr
from stable_baselines3.common.type_aliases import GymEnv

from anna.core.errors import InputError, MisfitError
from anna.core.exports.feed_forward import FeedForward
from anna.core.learner import Learner, LearnerContext, Policy, Run
from anna.core.scene import Scene
from anna.core.step import Observation, map_arrays
from anna.rl.errors import NotFiniteError
from anna.rl.precision import single, single_space
from anna.rl.sb3.arguments import checked_arguments, constructor_parameters
from anna.rl.sb3.callback import BudgetSpent, RunCallback
from anna.rl.sb3.feed_forward import feed_forward_of
from anna.rl.sb3.model import SpacesOnly, check_spaces, choose_device, policy_name, weights_of, zip_members

_FEWEST_UPDATES = 4
_COUNTERS = ("_n_updates", "_n_calls")  # they time TD3's delayed actor and DQN's target network


class SB3Learner(Learner):
    """Wraps an SB3 algorithm. SB3 fixes the number of environments, so each `learn` builds a new model."""

    def __init__(self, algorithm: type, context: LearnerContext) -> None:
        if not issubclass(algorithm, OnPolicyAlgorithm | OffPolicyAlgorithm):
            raise InputError(
                f"{algorithm.__name__} has neither of SB3's two training loops, so anna cannot drive it."
            )
        check_spaces(context)
        self._algorithm: Any = algorithm
        self._off_policy = issubclass(algorithm, OffPolicyAlgorithm)
        self._context = context
        self._arguments = checked_arguments(algorithm, context)
        self._arguments.setdefault("policy", policy_name(algorithm, context.observation_space))
        self.model = self._build(SpacesOnly(context), context.seed, {"buffer_size": 1})
        self._last_run: Callable[[], Run | None] = lambda: None

    def learn(self, scene: Scene, run: Run) -> None:
        if not run.remaining:
            return
        callback = RunCallback(scene, run)
        weights, state = self.weights(), self.state_dict()
        earlier, self.model = self.model, self._build(callback.env, run.seed, self._sizes(scene.rows, run))
        restarted = self._last_run() is run and earlier.n_envs == scene.rows
        if restarted and _has_separate_transitions(earlier):
            self.model.replay_buffer, self.model.learning_starts = (
                earlier.replay_buffer,
                earlier.learning_starts,
            )
        self._last_run = weakref.ref(run)
        del earlier  # its buffer may be large
        self.load_weights(weights)
        self.load_state_dict(state)
        self.model.num_timesteps = run.steps
        try:
            with closing(callback), suppress(BudgetSpent):
                # SB3 adds the steps already taken to this number, so its schedules span the whole run.
                to_the_end = max(run.total_steps - run.steps, run.remaining)
                self.model.learn(to_the_end, callback, log_interval=None, reset_num_timesteps=False)
        except ValueError as error:
            if "found invalid values" not in str(error):
                raise
            raise NotFiniteError from error

    def _sizes(self, rows: int, run: Run) -> dict[str, int]:
        """Return the buffer or rollout sizes that suit the run's remaining steps."""
        defaults = {name: each.default for name, each in constructor_parameters(self._algorithm).items()}
        wanted = defaults | self._arguments
        if self._off_policy:
            return {
                "buffer_size": min(wanted.get("buffer_size", math.inf), run.remaining + 2 * rows),
                "learning_starts": run.steps + wanted.get("learning_starts", 0),  # the replay starts empty
            }
        # Shorten rollouts just enough that a whole number of them covers the remaining steps.
        for_each_row = math.ceil(run.remaining / rows)
        longest = min(wanted.get("n_steps", math.inf), math.ceil(run.stage_steps / rows / _FEWEST_UPDATES))
        n_steps = math.ceil(for_each_row / math.ceil(for_each_row / longest))
        leaves_one_over = n_steps * rows % wanted.get("batch_size", math.inf) == 1  # 1 sample has a NaN std
        return {"n_steps": n_steps + leaves_one_over}

    def _build(self, env: GymEnv, seed: int, sizes: Mapping[str, int]) -> Any:
        name, known = self._algorithm.__name__, constructor_parameters(self._algorithm)
        arguments = deepcopy(self._arguments) | {key: size for key, size in sizes.items() if key in known}
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "You have specified a mini-batch size")
                model = self._algorithm(
                    env=env, seed=seed % 2**32, device=choose_device(self._context), **arguments
                )
        except MemoryError as error:
            raise InputError(
                f"{name}'s buffer does not fit in memory.", "Lower buffer_size or n_steps."
            ) from error
        except (AssertionError, AttributeError, RuntimeError, TypeError, ValueError) as error:
            if "as action spaces" in str(error):
                raise MisfitError(f"{name} cannot control the actions {env.action_space}.") from error
            raise InputError(f"{name} refused its settings: {error}") from error
        model.set_logger(Logger(folder=None, output_formats=[]))
        return model

    def policy(self, *, sample: bool, seed: int) -> Policy:
        return _SB3Policy(self.model.policy, np.random.default_rng(seed) if sample else None)

    def weights(self) -> dict[str, Any]:
        return weights_of(self.model)

    def load_weights(self, weights: Mapping[str, Any]) -> None:
        self.model.policy.load_state_dict(weights)

    def state_dict(self) -> dict[str, Any]:
        _, variables = self.model._get_torch_save_params()
        return {
            "optimizers": {
                name: state for name, state in self.model.get_parameters().items() if name != "policy"
            },
            "variables": {name: recursive_getattr(self.model, name).detach() for name in variables},
            "counters": {name: getattr(self.model, name) for name in _COUNTERS if hasattr(self.model, name)},
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.model.set_parameters(deepcopy(state["optimizers"]), exact_match=False)
        for name, value in state["variables"].items():
            recursive_getattr(self.model, name).data.copy_(value)
        vars(self.model).update(state["counters"])

    def feed_forward(self) -> FeedForward | None:
        return feed_forward_of(self.model.policy, self._context.observation_space)

    def extra_files(self) -> dict[str, bytes]:
        saved = copy(self.model)
        if saved.observation_space == single_space(own := self._context.observation_space):
            saved.observation_space = own  # SB3's `load` compares it with the environment's
        return zip_members(saved)


def _has_separate_transitions(model: Any) -> bool:
    """Return whether the model's replay buffer can be kept across a reset without joining two episodes."""
    replay: Any = getattr(model, "replay_buffer", None)
    return type(replay) in (ReplayBuffer, DictReplayBuffer) and not replay.optimize_memory_usage


class _SB3Policy:
    def __init__(self, policy: BasePolicy, rng: np.random.Generator | None) -> None:
        self._policy = policy
        self._rng = rng
        self._memory: tuple[np.ndarray, ...] | None = None

    def act(self, obs: Observation, starts: np.ndarray) -> np.ndarray:
        # SB3 samples from torch's global generator, so restore its state afterwards for training.
        with torch.random.fork_rng(devices=[], enabled=self._rng is not None):
            if self._rng:
                torch.manual_seed(self._rng.integers(2**63))
            obs = map_arrays(single, obs)
            actions, self._memory = self._policy.predict(obs, self._memory, starts, self._rng is None)
        return actions.astype(self._policy.action_space.dtype, copy=False)
