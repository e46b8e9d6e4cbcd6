"""RDPG: DDPG whose actor and critic each read the whole history of an episode."""

from functools import partial
from typing import Any

import numpy as np
import torch

from anna import LearnerContext, Observation, Policy, Run, Scene, Step
from anna.plugins.ddpg.family import ActorCriticLearner
from anna.plugins.ddpg.history import HistoryEncoder, RecurrentState
from anna.plugins.ddpg.settings import RDPGSettings
from anna.rl.replay.episodes import EpisodeReplay


class RecurrentPolicy:
    def __init__(self, learner: "RDPGLearner", rows: int = 0) -> None:
        self._learner = learner
        self._state = RecurrentState(learner.actor.encoder, rows)

    def act(self, obs: Observation, starts: np.ndarray) -> np.ndarray:
        if len(starts) != self._state.rows:
            self._state = RecurrentState(self._learner.actor.encoder, len(starts))
            starts = np.ones(len(starts), bool)
        return self.commit(self.propose(obs, starts))

    @torch.no_grad()
    def propose(self, obs: Observation, starts: np.ndarray, rows: slice = slice(None)) -> np.ndarray:
        actor = self._learner.actor
        return actor.bounds.clipped(actor.decide(self._state.see(obs, starts, rows)).numpy(force=True))

    def commit(self, actions: np.ndarray, rows: slice = slice(None)) -> np.ndarray:
        self._state.play(actions, rows)
        return self._learner.for_scene(actions)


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
        """Return the actor's policy. The actor is deterministic, so `sample` changes nothing."""
        return RecurrentPolicy(self)
