"""The agent's four networks, and how they choose an action together."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
import torch
from gymnasium import spaces
from torch import nn

from anna.rl.ddpg_networks import Actor, Critic
from anna.rl.encoder import Encoder
from anna_drag.estimators import LoadMap, Predictor, hidden_layers
from anna_drag.network import Costs
from anna_drag.refinement import Refiner
from anna_drag.settings import DragSettings

_ALL_ON_BIAS = 2.0
_ACTIVATIONS: tuple[Literal["softplus", "relu"], ...] = ("softplus", "relu", "relu")


class Agent(nn.Module):
    def __init__(self, cells: int, settings: DragSettings) -> None:
        super().__init__()
        self.settings = settings
        self.cells = cells
        self.costs: Costs | None = None  # of the scene that the agent trained in
        self.state_space, self.action_space = spaces.Box(0, 1, (2 * cells,)), spaces.Box(0, 1, (cells,))
        self.predictor, self.load_map = Predictor(cells, settings), LoadMap(cells, settings)
        encoder, layers, norm = Encoder(self.state_space), settings.critic_layers, settings.batch_norm
        self.actor = Actor(
            encoder,
            self.action_space,
            hidden_layers(settings),
            _ACTIVATIONS[:2],
            batch_norm=norm,
            output_bias=_ALL_ON_BIAS,
        )
        self.critic = Critic(
            encoder,
            self.action_space,
            hidden_layers(settings, (200, 100, 50)[:layers]),
            _ACTIVATIONS[:layers],
            batch_norm=norm,
        )

    @torch.inference_mode()
    def state(self, obs: Mapping[str, np.ndarray]) -> np.ndarray:
        """Return the agent's state: the predicted rates, followed by which cells are on."""
        predicted = self.predictor(torch.tensor(obs["rates"], dtype=torch.float32))
        return np.concatenate([predicted.numpy(), obs["on"]], 1, dtype=np.float32)

    @torch.inference_mode()
    def act(self, states: np.ndarray, by_estimate: bool, noise: np.ndarray | float = 0.0) -> np.ndarray:
        """Return the cells to have on. In hybrid mode, `by_estimate` scores by the cost estimate alone."""
        mode = self.settings.refinement
        if mode == "hybrid":
            mode = "estimate" if by_estimate else "both"
        refiner = Refiner(self.costs or Costs.of(self.cells), self._loads, self._values, self.settings)
        return refiner.refine(mode, states, self.actor(states).numpy() + noise).astype(np.int8)

    def _loads(self, rates: np.ndarray, on: np.ndarray) -> np.ndarray:
        return self.load_map(torch.from_numpy(rates), torch.from_numpy(on)).numpy()

    def _values(self, states: np.ndarray, on: np.ndarray) -> np.ndarray:
        return self.critic(states, torch.from_numpy(on)).numpy()


class Controller:
    """The trained policy. In hybrid mode it uses the likelier scoring, or draws the scoring with `random`."""

    needs = "observation"

    def __init__(self, agent: Agent, estimate_share: float, random: np.random.Generator | None) -> None:
        self.costs = agent.costs
        self._agent, self._estimate_share, self._random = agent, estimate_share, random

    def act(self, obs: Mapping[str, np.ndarray], starts: np.ndarray) -> np.ndarray:
        draw = self._random.random() if self._random else 0.5
        return self._agent.act(self._agent.state(obs), draw < self._estimate_share)
