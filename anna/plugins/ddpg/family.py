"""The base of DDPG, Wolpertinger and RDPG: an actor, a critic, their update and the exploration noise."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from gymnasium import Space
from torch import nn

from anna import LearnerContext, Run, Scene, Step
from anna.plugins.ddpg.settings import ActorCriticSettings
from anna.rl.networks.ddpg_networks import Actor, Critic
from anna.rl.noise import Noise
from anna.rl.off_policy import Kept, OffPolicyLearner, placed, seeded
from anna.rl.replay.steps import Transitions
from anna.rl.schedules import linear
from anna.rl.updates.ddpg_learning import Choose, DDPGLearning


class ActorCriticLearner(OffPolicyLearner[Kept]):
    """The base of DDPG-like algorithms. `box` bounds the actor's outputs. `encoder()` builds an encoder."""

    def __init__(
        self,
        context: LearnerContext,
        settings: ActorCriticSettings,
        box: Space,
        encoder: Callable[[], nn.Module],
        choose: Choose | None = None,
    ) -> None:
        super().__init__(context, settings)
        self._shared = settings
        layers: Any = (box, settings.net_arch, settings.activation)
        with seeded(context.seed):
            self.actor = Actor(
                encoder(), *layers, batch_norm=settings.batch_norm, squash=not settings.inverter
            )
            self.critic = Critic(
                encoder(), *layers, batch_norm=settings.batch_norm, action_layer=settings.action_layer
            )
        self.network = placed(nn.ModuleDict({"actor": self.actor, "critic": self.critic}), context.device)
        self._rates = settings.learning_rate, settings.critic_learning_rate or settings.learning_rate
        self.learning = DDPGLearning(
            self.actor,
            self.critic,
            actor_rate=self._rates[0],
            critic_rate=self._rates[1],
            inverter=settings.inverter,
            critic_l2=settings.critic_l2,
            max_grad_norm=settings.max_grad_norm,
            choose=choose,
            phases=self.phases,
        )

    def begin(self, scene: Scene) -> None:
        theta = self._shared.noise_theta if self._shared.noise == "ou" else 1.0
        self._noise = Noise(scene.rows, self.actor.bounds.size, theta)
        self._was_alive = np.zeros(scene.rows, bool)

    def starts(self, seen: Step, rows: slice) -> np.ndarray:
        """Return a mask of the agents in `rows` that are starting an episode. Call this once per step."""
        starts = seen.terminated | seen.truncated | ~self._was_alive[rows]
        self._was_alive[rows] = seen.living
        return starts

    def perturbed(self, actions: np.ndarray, starts: np.ndarray, rows: slice, run: Run) -> np.ndarray:
        """Return `actions` plus exploration noise, clipped to bounds. In the warm-up, they are random."""
        low, high = self.actor.bounds.arrays
        if self.warming_up:
            return self.actor.bounds.clipped(self.rng.uniform(low, high, actions.shape))
        settings = self._shared
        sigma = settings.noise_sigma * linear(1, 1 - settings.noise_decay, self.progress_since_warm_up(run))
        self.note({"train/noise_sigma": sigma})
        noise = self._noise.draw(sigma, self.rng, starts, rows)
        return self.actor.bounds.clipped(actions + noise * (high - low) / 2)

    def learn_from(self, batch: Transitions, progress: float) -> np.ndarray:
        """Update both networks from a batch, and return the TD errors."""
        self.phases.lap("sample")
        actor_rate, critic_rate = (rate * self._shared.rate_share(progress) for rate in self._rates)
        self.learning.actor_optimizer.lr, self.learning.critic_optimizer.lr = actor_rate, critic_rate
        errors, metrics = self.learning.update(batch)
        self.note(metrics | {"train/learning_rate": actor_rate})
        return errors

    def for_scene(self, actions: np.ndarray) -> np.ndarray:
        space = self.context.action_space
        return actions.reshape(len(actions), *space.shape or ()).astype(space.dtype, copy=False)

    def move_targets(self, tau: float) -> None:
        self.learning.target.follow(tau)

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | self.learning.state_dict()

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        super().load_state_dict(state)
        self.learning.load_state_dict(state)
