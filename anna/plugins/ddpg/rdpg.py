"""RDPG: DDPG whose actor and critic each read the whole history of an episode."""

from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from anna.core.learner import LearnerContext, Policy, Run
from anna.core.scene import Observation, Scene, Step
from anna.plugins.ddpg.family import ActorCriticLearner
from anna.plugins.ddpg.settings import RDPGSettings
from anna.rl.ddpg_networks import Bounds
from anna.rl.encoder import Encoder
from anna.rl.episode_replay import EpisodeReplay, Histories


class HistoryEncoder(nn.Module):
    """An LSTM over each observation and the action before it. Its output is joined by the observation.

    It reads the actions that were played. The one that a critic is asked about enters only after it.
    """

    def __init__(self, context: LearnerContext, settings: RDPGSettings) -> None:
        super().__init__()
        self.encoder = Encoder(context.observation_space, settings.convolutions)
        self.bounds = Bounds(context.action_space)
        self.lstm = nn.LSTM(self.encoder.outputs + self.bounds.size, settings.lstm_size, settings.lstm_layers)
        self.outputs = settings.lstm_size + self.encoder.outputs

    def forward(self, histories: Histories) -> Tensor:
        seen = self.encoder(histories.obs)
        played = self.as_inputs(histories.actions[:-1].reshape(-1, self.bounds.size))
        before = torch.cat([played.new_zeros(len(seen) - len(played), self.bounds.size), played])
        remembered, _ = self.lstm(torch.cat([seen, before], 1).unflatten(0, histories.actions.shape[:2]))
        moments = torch.as_tensor(histories.moments, device=seen.device)
        return torch.cat([remembered.flatten(0, 1), seen], 1).index_select(0, moments)

    def step(self, obs: Observation, before: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """The same for one more step. `state` stacks the LSTM's two."""
        seen = self.encoder(obs)
        remembered, after = self.lstm(torch.cat([seen, before], 1)[None], state.contiguous().unbind())
        return torch.cat([remembered[0], seen], 1), torch.stack(after)

    def as_inputs(self, actions: np.ndarray) -> Tensor:
        return self.bounds.normalized(torch.as_tensor(actions, device=self.bounds.low.device).float())


class RecurrentPolicy:
    """Carries each row's memory from step to step."""

    def __init__(self, learner: "RDPGLearner", rows: int = 0) -> None:
        self._learner = learner
        self._history: HistoryEncoder = learner.actor.encoder
        self._forget(rows)

    def act(self, obs: Observation, starts: np.ndarray) -> np.ndarray:
        if len(starts) != len(self._before):
            self._forget(len(starts))
        return self.commit(self.propose(obs, starts))

    @torch.no_grad()
    def propose(self, obs: Observation, starts: np.ndarray, rows: slice = slice(None)) -> np.ndarray:
        actor, before, state = self._learner.actor, self._before[rows], self._state[:, :, rows]
        if starts.any():
            fresh = torch.as_tensor(starts, device=state.device)
            before[fresh], state[:, :, fresh] = 0, 0
        features, self._state[:, :, rows] = self._history.step(obs, before, state)
        return actor.bounds.clipped(actor.decide(features).numpy(force=True))

    def commit(self, actions: np.ndarray, rows: slice = slice(None)) -> np.ndarray:
        """Note what is really played, and return it as the scene takes it."""
        self._before[rows] = self._history.as_inputs(actions)
        return self._learner.for_scene(actions)

    def _forget(self, rows: int) -> None:
        lstm, low = self._history.lstm, self._history.bounds.low
        self._state = low.new_zeros(2, lstm.num_layers, rows, lstm.hidden_size)
        self._before = low.new_zeros(rows, len(low))


class RDPGLearner(ActorCriticLearner[EpisodeReplay]):
    def __init__(self, context: LearnerContext) -> None:
        self.settings: Any = context.settings or RDPGSettings()
        encoder = partial(HistoryEncoder, context, self.settings)
        super().__init__(context, self.settings, context.action_space, encoder)

    def make_memory(self) -> EpisodeReplay:
        settings = self.settings
        return EpisodeReplay(
            self.context.observation_space,
            self.context.action_space,
            settings.buffer_size,
            gamma=settings.gamma,
            n_steps=settings.n_steps,
            longest=settings.longest_episode,
            storage=settings.storage,
        )

    def begin(self, scene: Scene) -> None:
        super().begin(scene)
        self.memory.check_room(scene.rows, scene.episode_limit)
        self._acting = RecurrentPolicy(self, scene.rows)

    def explore(self, seen: Step, rows: slice, run: Run) -> tuple[np.ndarray, np.ndarray]:
        starts = self.starts(seen, rows)
        proposals = self._acting.propose(seen.obs, starts, rows)
        actions = self._acting.commit(self.perturbed(proposals, starts, rows, run), rows)
        return actions, actions

    def update(self, progress: float) -> None:
        self.learn_from(self.memory.sample(self.settings.batch_size, self.rng), progress)

    def policy(self, *, sample: bool, seed: int) -> Policy:
        """It is deterministic, so sampling changes nothing."""
        return RecurrentPolicy(self)
