"""The update of DQN: double or plain, with the Huber or the squared loss."""

from collections.abc import Callable, Mapping
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from anna.rl.networks.q_network import QNetwork
from anna.rl.replay.steps import Transitions
from anna.rl.updates.fused_adam import FusedAdam
from anna.rl.updates.phases import Phases
from anna.rl.updates.targets import Target

_LOSSES: dict[str, Callable[..., Tensor]] = {"huber": functional.huber_loss, "mse": functional.mse_loss}


class QLearning:
    """DQN's gradient update. The caller decides when to update the `target` network."""

    def __init__(
        self,
        network: QNetwork,
        optimizer: FusedAdam,
        *,
        double: bool = True,
        loss: Literal["huber", "mse"] = "huber",
        phases: Phases | None = None,
    ) -> None:
        self.network = network
        self.target = Target(network)
        self.optimizer = optimizer
        self._double = double
        self._loss = _LOSSES[loss]
        self._phases = phases or Phases()

    @torch.no_grad()
    def targets(self, batch: Transitions) -> Tensor:
        next_obs = self.network.encoder.prepare(batch.next_obs)
        ahead = self.target.network(next_obs)
        picks = (self.network.preferences(next_obs) if self._double else ahead).argmax(1, keepdim=True)
        returns, discounts = (torch.as_tensor(each, device=ahead.device) for each in batch[2:4])
        return returns.addcmul(discounts, ahead.gather(1, picks)[:, 0])

    def update(self, batch: Transitions) -> tuple[np.ndarray, dict[str, float]]:
        """Take one gradient step. Return the TD errors from before the step, and metrics."""
        targets = self.targets(batch)
        self._phases.lap("targets")
        actions = torch.as_tensor(batch.actions, device=targets.device).long()
        values = self.network(batch.obs).gather(1, actions[:, None])[:, 0]
        if batch.weights is None:
            loss = self._loss(values, targets)
        else:
            weights = torch.as_tensor(batch.weights / len(values), device=targets.device)
            loss = self._loss(values, targets, reduction="none").dot(weights)
        self._phases.lap("forward")
        self.optimizer.descend(loss)
        self._phases.lap("descent")
        estimates = values.numpy(force=True)
        metrics = {"train/loss": loss.item(), "train/q": float(estimates.mean())}
        return targets.numpy(force=True) - estimates, metrics

    def state_dict(self) -> dict[str, Any]:
        return {"target": self.target.network.state_dict(), "optimizer": self.optimizer.state_dict()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.target.network.load_state_dict(state["target"])
        self.optimizer.load_state_dict(state["optimizer"])
