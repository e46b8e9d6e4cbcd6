"""Encodes an episode's history with an LSTM: whole episodes to train, and one step at a time to act."""

import numpy as np
import torch
from torch import Tensor, nn

from anna import LearnerContext, Observation
from anna.plugins.ddpg.settings import RDPGSettings
from anna.rl.networks.ddpg_networks import Bounds
from anna.rl.networks.encoder import Encoder
from anna.rl.replay.episodes import Histories

_CHANGE_GAIN = 5.0  # scales up the difference between consecutive observations, which is usually small


class HistoryEncoder(nn.Module):
    """Runs an LSTM over observations and previous actions, and appends the observation to its output.

    The LSTM reads the actions that were played. The action that a critic evaluates enters after the LSTM.
    """

    def __init__(self, context: LearnerContext, settings: RDPGSettings) -> None:
        super().__init__()
        self.encoder = Encoder(context.observation_space, settings.convolutions)
        self.bounds = Bounds(context.action_space)
        self._changes = settings.observe_changes
        present = self.encoder.outputs * (2 if self._changes else 1)
        self.lstm = nn.LSTM(present + self.bounds.size, settings.lstm_size, settings.lstm_layers)
        self.outputs = settings.lstm_size + present

    def forward(self, histories: Histories) -> Tensor:
        seen = self.encoder(histories.obs).unflatten(0, histories.actions.shape[:2])
        present = self.present(seen, torch.cat([seen[:1], seen[:-1]]))
        played = self.as_inputs(histories.actions.reshape(*seen.shape[:2], -1))
        before = torch.cat([torch.zeros_like(played[:1]), played[:-1]])
        remembered, _ = self.lstm(torch.cat([present, before], 2))
        moments = torch.as_tensor(histories.moments, device=seen.device)
        return torch.cat([remembered, present], 2).flatten(0, 1).index_select(0, moments)

    def present(self, seen: Tensor, earlier: Tensor) -> Tensor:
        return torch.cat([seen, _CHANGE_GAIN * (seen - earlier)], -1) if self._changes else seen

    def as_inputs(self, actions: np.ndarray) -> Tensor:
        return self.bounds.normalized(
            torch.as_tensor(actions, dtype=torch.float32, device=self.bounds.low.device)
        )


class RecurrentState:
    def __init__(self, history: HistoryEncoder, rows: int) -> None:
        self.rows = rows
        self._history = history
        zeros, lstm = history.bounds.low.new_zeros, history.lstm
        self._state = zeros(lstm.num_layers, 2, rows, lstm.hidden_size)
        self._seen = zeros(rows, history.encoder.outputs)
        self._played = zeros(rows, history.bounds.size)

    @torch.no_grad()
    def see(self, obs: Observation, starts: np.ndarray, rows: slice) -> Tensor:
        """Advance the LSTM of the agents in `rows` by one observation, and return the encoder's outputs."""
        state, earlier, played = self._state[:, :, rows], self._seen[rows], self._played[rows]
        seen = self._history.encoder(obs)
        if starts.any():
            fresh = torch.as_tensor(starts, device=seen.device)
            state[:, :, fresh], earlier[fresh], played[fresh] = 0, seen[fresh], 0
        present = self._history.present(seen, earlier)
        earlier.copy_(seen)
        x = torch.cat([present, played], 1)
        # For one step, the cell is several times faster than the whole layer's kernel.
        for own, weights in zip(state, self._history.lstm.all_weights, strict=True):
            x, cell = torch.lstm_cell(x, own.unbind(), *weights)
            own[0], own[1] = x, cell
        return torch.cat([x, present], 1)

    def play(self, actions: np.ndarray, rows: slice) -> None:
        self._played[rows] = self._history.as_inputs(actions)
