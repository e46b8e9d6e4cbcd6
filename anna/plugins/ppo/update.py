"""PPO's update. It takes the steps that Stable-Baselines3's takes, with less work around them."""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
import torch
from stable_baselines3.common.utils import explained_variance
from torch import Tensor
from torch.nn import functional

from anna.core.scene import map_arrays
from anna.plugins.ppo.rollout import Experience
from anna.plugins.ppo.settings import PPOSettings
from anna.rl.actor_critic import ActorCritic
from anna.rl.errors import NotFiniteError
from anna.rl.flat_adam import FlatAdam
from anna.rl.threads import torch_threads

# In multiplications for a minibatch's forward pass: where a second thread pays, and where many do.
_WORK_FOR_TWO_THREADS = 10**7
_WORK_FOR_EACH_THREAD = 5 * 10**7


class Batch(NamedTuple):
    obs: Any
    draws: Tensor
    log_probs: Tensor
    advantages: Tensor
    returns: Tensor


class Updater:
    def __init__(self, network: ActorCritic, settings: PPOSettings, cpu_threads: int) -> None:
        self._network = network
        self._settings = settings
        self._cpu_threads = cpu_threads
        self.optimizer = FlatAdam(network.policy.parameters(), settings.learning_rate, eps=1e-5)
        self._critic_thread = ThreadPoolExecutor(1, "critic", torch.set_num_threads, (1,))

    def update(
        self, experience: Experience, batch_size: int, progress: float, rng: np.random.Generator
    ) -> dict[str, float]:
        """Learn from one rollout, and return the metrics of doing so."""
        settings = self._settings
        self.optimizer.lr = settings.learning_rate * (1 - settings.learning_rate_decay * progress)
        ent_coef = settings.ent_coef * (1 - settings.ent_coef_decay * progress)
        threads, side_by_side = self._plan_threads(batch_size)

        history = []
        with torch_threads(threads):
            for batch in self._minibatches(experience, batch_size, rng):
                self.optimizer.gradient.zero_()
                history.append(measures := self._backpropagate(batch, ent_coef, side_by_side))
                if settings.target_kl and measures["approx_kl"] > 1.5 * settings.target_kl:
                    break
                self._clip_gradient()
                self.optimizer.step()

        metrics = {name: torch.stack([each[name] for each in history]).mean().item() for name in history[0]}
        metrics["learning_rate"] = self.optimizer.lr
        if experience.returns.var() > 0:
            values = experience.returns - experience.advantages
            metrics["explained_variance"] = explained_variance(values, experience.returns)
        return {f"train/{name}": value for name, value in metrics.items()}

    def _plan_threads(self, batch_size: int) -> tuple[int, bool]:
        """Torch's threads, and whether the towers learn side by side instead.

        Small layers split badly among torch's threads, which also spin on cores that the games need.
        """
        if self._network.towers_share_weights:  # convolutions, which always split well
            return self._cpu_threads, False
        work = batch_size * len(self.optimizer.weights)
        if (threads := min(self._cpu_threads, work // _WORK_FOR_EACH_THREAD)) > 2:
            return threads, False
        return 1, self._cpu_threads > 1 and work >= _WORK_FOR_TWO_THREADS and self.optimizer.weights.is_cpu

    def _minibatches(self, experience: Experience, size: int, rng: np.random.Generator) -> Iterator[Batch]:
        obs, outputs, draws, advantages, returns = map(self._network.tensors, experience)
        with torch.no_grad():
            log_probs, _ = self._network.distribution.judge(outputs, draws)
        whole = Batch(obs, draws, log_probs, advantages, returns)
        count = max(1, round(len(draws) / size))  # of equal size, which leaves no tiny last one
        for _ in range(self._settings.n_epochs):
            for rows in self._network.tensors(rng.permutation(len(draws))).tensor_split(count):
                yield Batch(*(_rows_of(column, rows) for column in whole))

    def _backpropagate(self, batch: Batch, ent_coef: float, side_by_side: bool) -> dict[str, Tensor]:
        features = self._network.features(batch.obs)
        if side_by_side:
            critic = self._critic_thread.submit(self._backpropagate_critic, features, batch)
            return self._backpropagate_actor(features, batch, ent_coef) | critic.result()
        # Both towers' gradients gather at the fork, and then pass through any shared layers once.
        fork = features.detach().requires_grad_(features.requires_grad)
        measures = self._backpropagate_actor(fork, batch, ent_coef) | self._backpropagate_critic(fork, batch)
        if features.requires_grad:
            features.backward(fork.grad)
        return measures

    def _backpropagate_actor(self, features: Tensor, batch: Batch, ent_coef: float) -> dict[str, Tensor]:
        log_probs, entropy = self._network.distribution.judge(self._network.actor(features), batch.draws)
        with torch.no_grad():
            advantages = batch.advantages
            if self._settings.normalize_advantage and len(advantages) > 1:
                advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
            log_ratio = log_probs - batch.log_probs
            ratio = log_ratio.exp()
            clipped = ratio.clamp(1 - self._settings.clip_range, 1 + self._settings.clip_range)
            gain, clipped_gain = advantages * ratio, advantages * clipped
            # The clipped objective's derivative by log-probability: the gain, unless the clip holds it.
            slope = gain * (gain <= clipped_gain) / len(gain)
            measures = {
                "policy_loss": -torch.minimum(gain, clipped_gain).mean(),
                "entropy": entropy.detach(),
                "approx_kl": (ratio - 1 - log_ratio).mean(),
                "clip_fraction": (ratio != clipped).float().mean(),
            }
        objective = slope.dot(log_probs)
        (-(objective + ent_coef * entropy) if ent_coef else -objective).backward()
        return measures

    def _backpropagate_critic(self, features: Tensor, batch: Batch) -> dict[str, Tensor]:
        loss = functional.mse_loss(self._network.critic(features)[:, 0], batch.returns)
        (self._settings.vf_coef * loss).backward()
        return {"value_loss": loss.detach()}

    def _clip_gradient(self) -> None:
        length = self.optimizer.gradient.norm().item()
        if not math.isfinite(length):  # caught before the step, so the weights are still sound
            raise NotFiniteError
        if length > self._settings.max_grad_norm:
            self.optimizer.gradient.mul_(self._settings.max_grad_norm / length)


def _rows_of(tensors: Any, rows: Tensor) -> Any:
    return map_arrays(lambda tensor: tensor.index_select(0, rows), tensors)
