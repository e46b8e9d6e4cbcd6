"""PPO's update. It computes the same steps as Stable-Baselines3's, with less overhead."""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from statistics import fmean
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import torch
from stable_baselines3.common.utils import explained_variance
from torch import Tensor

from anna import Observation
from anna.plugins.ppo.rollout import Experience
from anna.plugins.ppo.settings import PPOSettings
from anna.rl.errors import NotFiniteError
from anna.rl.networks.actor_critic import ActorCritic, shuffled_rows
from anna.rl.networks.tower import Trace
from anna.rl.threads import torch_threads
from anna.rl.updates.flat_adam import FlatAdam

if TYPE_CHECKING:
    from anna.rl.updates.sharded_ppo import ShardedPPO

# The multiplications in a minibatch's forward pass that justify a second thread, and each further thread.
_WORK_FOR_TWO_THREADS = 10**7
_WORK_FOR_EACH_THREAD = 5 * 10**7


Measures = dict[str, float]


class Batch(NamedTuple):
    obs: Any  # tensors on the network's device
    draws: np.ndarray
    log_probs: np.ndarray
    advantages: np.ndarray
    returns: np.ndarray


class Updater:
    def __init__(
        self, network: ActorCritic, optimizer: FlatAdam, settings: PPOSettings, cpu_threads: int
    ) -> None:
        self._network = network
        self._settings = settings
        self._cpu_threads = cpu_threads
        self.optimizer = optimizer
        self._critic_thread = ThreadPoolExecutor(1, "critic", torch.set_num_threads, (1,))
        self._sharded: ShardedPPO | None = None

    def use_kernels(self) -> None:
        """Learn in kernels, if they suit the network. It must make one choice, with no mask or memory."""
        from anna.rl.updates.sharded_ppo import ShardedPPO, can_shard  # importing Warp takes a while

        if not self._sharded and can_shard(self._network, self.optimizer):
            self._sharded = ShardedPPO(self._network, self.optimizer, self._cpu_threads)

    def values(self, obs: Observation) -> np.ndarray:
        if self._sharded:
            return self._sharded.values(obs)
        return self._network.values(obs, self._critic_thread if self._cpu_threads > 1 else None)

    def update(
        self,
        experience: Experience,
        batch_size: int,
        progress: float,
        rng: np.random.Generator,
        cloning: Iterator[tuple[int, Measures]] | None = None,
    ) -> dict[str, float]:
        """Learn from a rollout. Each item of `cloning` leaves a gradient, which joins that of a minibatch."""
        settings, gradient = self._settings, self.optimizer.gradient
        # It fades, so that the policy can end up better than the recordings.
        imitation = settings.imitation * (1 - progress) ** 2 if cloning else 0
        self.optimizer.lr = settings.learning_rate * (1 - settings.learning_rate_decay * progress)
        ent_coef = settings.ent_coef * (1 - settings.ent_coef_decay * progress)
        threads, side_by_side = self._plan_threads(batch_size)
        kept = experience.prioritised(settings.share, rng) if settings.share < 1 else experience

        history = []
        with torch_threads(threads), np.errstate(all="ignore"):  # `clip_gradient` reports divergence
            for measures in self._gradients(kept, batch_size, rng, ent_coef, side_by_side):
                history.append(measures)
                if settings.target_kl and measures["approx_kl"] > 1.5 * settings.target_kl:
                    break
                if cloning and imitation:
                    own = gradient.clone()
                    measures |= next(cloning)[1]
                    gradient.mul_(imitation).add_(own)
                clip_gradient(self.optimizer, settings.max_grad_norm)
                self.optimizer.step()

        metrics = {name: fmean(each[name] for each in history if name in each) for name in history[0]}
        metrics["learning_rate"] = self.optimizer.lr
        if experience.returns.var() > 0:
            values = experience.returns - experience.advantages
            metrics["explained_variance"] = explained_variance(values, experience.returns)
        return {f"train/{name}": value for name, value in metrics.items()}

    def _plan_threads(self, batch_size: int) -> tuple[int, bool]:
        """Return the number of torch threads, and whether to run actor and critic in parallel instead.

        Small layers gain little from torch's threads, which also busy-wait on cores that environments need.
        """
        if self._network.towers_share_weights:  # shared layers are convolutions, which parallelise well
            return self._cpu_threads, False
        work = batch_size * len(self.optimizer.weights)
        if (threads := min(self._cpu_threads, work // _WORK_FOR_EACH_THREAD)) > 2:
            return threads, False
        return 1, self._cpu_threads > 1 and work >= _WORK_FOR_TWO_THREADS and self.optimizer.weights.is_cpu

    def _gradients(
        self, kept: Experience, size: int, rng: np.random.Generator, ent_coef: float, side_by_side: bool
    ) -> Iterator[Measures]:
        """Put each minibatch's gradient in the optimiser in turn, and yield its measures."""
        network, settings = self._network, self._settings
        obs, outputs, draws, advantages, returns, follows = kept
        log_probs, epochs = network.distribution.judge(outputs, draws).log_probs, range(settings.n_epochs)
        if sharded := self._sharded:
            sharded.begin(obs, (draws, log_probs, returns), settings.clip_range, ent_coef, settings.vf_coef)
            for rows in (rows for _ in epochs for rows in shuffled_rows(len(draws), size, rng)):
                yield sharded.backpropagate(rows, self._standardised(advantages.take(rows)))
            return
        tensors, columns = network.tensors(obs), (draws, log_probs, advantages, returns)
        follows = np.zeros(len(draws), bool) if follows is None else follows
        for _ in epochs:
            for seen, rows in network.minibatches(tensors, follows, size, rng):
                self.optimizer.gradient.zero_()
                batch = Batch(seen, *(column.take(rows, axis=0) for column in columns))
                yield self._backpropagate(batch, ent_coef, side_by_side)

    def _standardised(self, advantages: np.ndarray) -> np.ndarray:
        if not self._settings.normalize_advantage or len(advantages) < 2:
            return advantages
        centred = advantages - advantages.mean()
        return centred / (math.sqrt(centred @ centred / (len(centred) - 1)) + 1e-8)

    def _backpropagate(self, batch: Batch, ent_coef: float, side_by_side: bool) -> Measures:
        features = self._network.features(batch.obs)
        fork = features.detach()
        critic = self._critic_thread.submit(self._backpropagate_critic, fork, batch) if side_by_side else None
        measures, from_actor = self._backpropagate_actor(fork, batch, ent_coef)
        more, from_critic = critic.result() if critic else self._backpropagate_critic(fork, batch)
        if from_actor is not None and from_critic is not None:  # one backward pass through shared layers
            features.backward(from_actor + from_critic)
        return measures | more

    def _backpropagate_actor(
        self, features: Tensor, batch: Batch, ent_coef: float
    ) -> tuple[Measures, Tensor | None]:
        network, settings, trace = self._network, self._settings, Trace()
        outputs = network.masked(network.actor(features, trace).numpy(force=True), batch.obs)
        judged = network.distribution.judge(outputs, batch.draws)
        advantages, count = self._standardised(batch.advantages), len(batch.advantages)
        log_ratio = judged.log_probs - batch.log_probs
        ratio = np.exp(log_ratio)
        clipped = ratio.clip(1 - settings.clip_range, 1 + settings.clip_range)
        gain, clipped_gain = advantages * ratio, advantages * clipped
        measures = {
            "policy_loss": -float(np.minimum(gain, clipped_gain).sum()) / count,
            "entropy": judged.entropy,
            "approx_kl": float((ratio - 1 - log_ratio).sum()) / count,
            "clip_fraction": float(np.count_nonzero(ratio != clipped)) / count,
        }
        # The objective's derivative with respect to the log-probability is `gain`, or 0 where it is clipped.
        slope = network.tensors(judged.backward(gain * (gain <= clipped_gain) / -count, -ent_coef))
        return measures, network.actor.backward(slope, trace, to_features=network.towers_share_weights)

    def _backpropagate_critic(self, features: Tensor, batch: Batch) -> tuple[Measures, Tensor | None]:
        network, trace = self._network, Trace()
        errors = network.critic(features, trace) - network.tensors(batch.returns[:, None])
        slope = errors * (2 * self._settings.vf_coef / len(errors))
        measures = {"value_loss": errors.square().mean().item()}
        return measures, network.critic.backward(slope, trace, to_features=network.towers_share_weights)


def clip_gradient(optimizer: FlatAdam, most: float) -> None:
    length = optimizer.gradient.norm().item()
    if not math.isfinite(length):  # caught before the step, so the weights are still sound
        raise NotFiniteError
    if length > most:
        optimizer.gradient.mul_(most / length)
