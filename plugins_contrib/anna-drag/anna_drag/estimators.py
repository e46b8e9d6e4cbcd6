"""The agent's models of the world: the next slot's arrival rates, and the loads that an action causes."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from anna.rl.dense import Dense
from anna.rl.fused_adam import FusedAdam
from anna_drag.network import MACRO_CAPACITY
from anna_drag.settings import DragSettings
from anna_drag.traffic import HISTORY

_EDGE = 0.005  # keeps a logit finite


def hidden_layers(settings: DragSettings, sizes: Sequence[int] = (200, 100)) -> list[int]:
    return [max(1, round(size * settings.network_scale)) for size in sizes]


class _Estimator(nn.Module):
    def __init__(self, inputs: int, outputs: int, settings: DragSettings) -> None:
        super().__init__()
        self.shortcuts = settings.shortcuts
        self.hidden = Dense((inputs, *hidden_layers(settings)), "tanh", settings.batch_norm)
        self.head = Dense((self.hidden.outputs, outputs), "linear")
        if self.shortcuts:  # no correction at first
            for parameter in self.head.parameters():
                nn.init.zeros_(parameter)

    def logits(self, inputs: Tensor, batch_statistics: bool) -> Tensor:
        return self.head(self.hidden(inputs, batch_statistics))


class Predictor(_Estimator):
    def __init__(self, cells: int, settings: DragSettings) -> None:
        super().__init__(HISTORY * cells, cells, settings)

    def forward(self, history: Tensor, batch_statistics: bool = False) -> Tensor:
        logits = self.logits(2 * history.flatten(1) - 1, batch_statistics)
        return (logits + history[:, -1].logit(_EDGE) if self.shortcuts else logits).sigmoid()


class LoadMap(_Estimator):
    """Predicts the loads, the macro cell's first. Train it on clipped loads, since a sigmoid ends at 1."""

    def __init__(self, cells: int, settings: DragSettings) -> None:
        super().__init__(2 * cells, cells + 1, settings)
        # With many cells most actions fill the macro cell, and a sigmoid then reads "full" as "nearly full".
        linear = self.shortcuts and cells >= settings.linear_macro_from
        self.shares = nn.Parameter(torch.full((cells, 1), 1 / MACRO_CAPACITY)) if linear else None

    def forward(self, rates: Tensor, on: Tensor, batch_statistics: bool = False) -> Tensor:
        if not self.shortcuts:
            return self.logits(2 * torch.cat([rates, on], 1) - 1, batch_statistics).sigmoid()
        passed_on = (1 - on) * rates
        logits = self.logits(torch.cat([passed_on, 1 - on], 1), batch_statistics)
        small = on * (logits[:, 1:] + rates.logit(_EDGE)).sigmoid()
        macro = logits[:, :1].sigmoid() if self.shares is None else (passed_on @ self.shares).clamp(0, 1)
        return torch.cat([macro, small], 1)


class Fitting:
    """Trains an estimator by gradient steps on its mean squared error."""

    def __init__(self, estimator: nn.Module, optimizer: str) -> None:
        self._estimator = estimator
        self._kind = optimizer
        make = FusedAdam if optimizer == "adam" else torch.optim.RMSprop
        self._optimizer = make(estimator.parameters(), lr=1e-3)

    def update(self, inputs: Sequence[Tensor], targets: Tensor, rate: float) -> float:
        """Take one step, and return the root mean squared error from before the step."""
        loss = (self._estimator(*inputs, batch_statistics=True) - targets).square().mean()
        if isinstance(self._optimizer, FusedAdam):
            self._optimizer.lr = rate
            self._optimizer.descend(loss)
        else:
            self._optimizer.param_groups[0]["lr"] = rate
            self._optimizer.zero_grad()
            loss.backward()
            self._optimizer.step()
        return loss.item() ** 0.5

    def state_dict(self) -> dict[str, Any]:
        return {self._kind: self._optimizer.state_dict()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        if self._kind in state:  # another optimiser starts afresh
            self._optimizer.load_state_dict(state[self._kind])
