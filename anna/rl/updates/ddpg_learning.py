"""The update step of DDPG and related algorithms."""

from collections.abc import Callable, Mapping
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn

from anna.rl.networks.ddpg_networks import Actor, Critic
from anna.rl.replay.steps import Transitions
from anna.rl.updates.fused_adam import FusedAdam
from anna.rl.updates.phases import Phases
from anna.rl.updates.targets import Target

Choose = Callable[[Critic, Tensor, Tensor], Tensor]
"""A function of (critic, `critic.observe(obs)`, actor outputs) that returns the actions to play."""

_LOGGED_OUTPUTS = 16


def invert_gradient(gradient: Tensor, actions: Tensor, low: Tensor, high: Tensor) -> Tensor:
    """Scale ∂Q/∂a by the distance to the bound that it points at. Past that bound, the sign flips."""
    room = torch.where(gradient > 0, high - actions, actions - low)
    return gradient * room / (high - low).clamp(min=torch.finfo(gradient.dtype).tiny)


class DDPGLearning:
    """DDPG's gradient update. The caller updates the `target` networks, and may change each optimiser's `lr`.

    `choose` maps the actor's outputs to the actions played, if these differ. The TD target uses its result.
    An encoder that actor and critic share is trained by the critic alone.
    """

    def __init__(
        self,
        actor: Actor,
        critic: Critic,
        *,
        actor_rate: float,
        critic_rate: float,
        inverter: bool = False,
        critic_l2: float = 0.0,
        max_grad_norm: float | None = None,
        choose: Choose | None = None,
        phases: Phases | None = None,
    ) -> None:
        self.actor, self.critic = actor, critic
        self.target = Target(nn.ModuleDict({"actor": actor, "critic": critic}))
        own = set(actor.parameters()) - set(critic.parameters())
        self.actor_optimizer = FusedAdam(
            filter(own.__contains__, actor.parameters()), actor_rate, max_grad_norm=max_grad_norm
        )
        self.critic_optimizer = FusedAdam(critic.parameters(), critic_rate, max_grad_norm=max_grad_norm)
        self._inverter = inverter
        self._critic_l2 = critic_l2
        self._choose = choose
        self._phases = phases or Phases()

    @torch.no_grad()
    def targets(self, batch: Transitions) -> Tensor:
        actor, critic = cast(tuple[Actor, Critic], tuple(self.target.network.values()))
        actions, observed = _act_and_observe(actor, critic, batch.next_obs)
        if not actor.squash:
            actions = actions.clamp(critic.bounds.low, critic.bounds.high)
        if self._choose:
            actions = self._choose(critic, observed, actions)
        returns, discounts = (torch.as_tensor(each, device=observed.device) for each in batch[2:4])
        return returns.addcmul(discounts, critic.judge(observed, actions))

    def update(self, batch: Transitions) -> tuple[np.ndarray, dict[str, float]]:
        """Update the critic, then the actor. Return the TD errors from before the update, and metrics."""
        targets = self.targets(batch)
        self._phases.lap("targets")
        errors, metrics = self._update_critic(batch, targets)
        self._phases.lap("critic")
        actions = self._update_actor(batch.obs)
        self._phases.lap("actor")
        if self._phases.enabled:
            metrics |= self._describe(actions)
            self._phases.lap("diagnostics")
        return errors, metrics

    def state_dict(self) -> dict[str, Any]:
        return {name: part.state_dict() for name, part in self._saved_parts().items()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        for name, part in self._saved_parts().items():
            part.load_state_dict(state[name])

    def _update_critic(self, batch: Transitions, targets: Tensor) -> tuple[np.ndarray, dict[str, float]]:
        actions = torch.as_tensor(batch.actions, dtype=torch.float32, device=targets.device).flatten(1)
        values = self.critic(batch.obs, actions, batch_statistics=True)
        estimates = values.numpy(force=True)
        errors = targets.numpy(force=True) - estimates
        weighted = errors if batch.weights is None else batch.weights * errors
        slope = torch.as_tensor(weighted * (-2 / len(errors)), device=values.device)  # the MSE's gradient
        if self._critic_l2:
            penalty = self._critic_l2 * self.critic.second_layer().square().sum()
            self.critic_optimizer.descend(values.dot(slope) + penalty)
        else:
            self.critic_optimizer.descend(values, slope)
        loss = float(weighted @ errors) / len(errors)
        return errors, {"train/critic_loss": loss, "train/q": float(estimates.mean())}

    def _update_actor(self, obs: Any) -> Tensor:
        actions, observed = _act_and_observe(self.actor, self.critic, obs, batch_statistics=True)
        fixed = actions.detach()
        probe = fixed.clone().requires_grad_()
        (gradient,) = torch.autograd.grad(self.critic.judge(observed, probe).mean(), probe)
        if self._inverter:
            gradient = invert_gradient(gradient, fixed, self.actor.bounds.low, self.actor.bounds.high)
        self.actor_optimizer.descend(actions, -gradient)
        return fixed

    def _describe(self, actions: Tensor) -> dict[str, float]:
        saturated = self.actor.bounds.normalized(actions).abs() > 0.99
        metrics = {"outputs/at_bounds": saturated.float().mean().item()}
        for index, column in enumerate(actions.numpy(force=True).T[:_LOGGED_OUTPUTS]):
            for name in ("mean", "std", "min", "max"):
                metrics[f"outputs/action_{index}_{name}"] = float(getattr(column, name)())
        return metrics

    def _saved_parts(self) -> dict[str, Any]:
        return {
            "target": self.target.network,
            "actor_optimizer": self.actor_optimizer,
            "critic_optimizer": self.critic_optimizer,
        }


def _act_and_observe(
    actor: Actor, critic: Critic, obs: Any, batch_statistics: bool = False
) -> tuple[Tensor, Tensor]:
    with torch.no_grad():
        features = critic.encoder(obs)
        observed = critic.observing(features)
    features = features if actor.encoder is critic.encoder else actor.encoder(obs)
    return actor.decide(features, batch_statistics), observed
