"""DDPG: deep deterministic policy gradient."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import torch
from gymnasium import Space

from anna import FeedForward, LearnerContext, Observation, Policy, Run, Step
from anna.plugins.ddpg.family import ActorCriticLearner
from anna.plugins.ddpg.settings import DDPGSettings
from anna.rl.networks.encoder import Encoder
from anna.rl.off_policy import replay_for
from anna.rl.replay.steps import Replay, Transitions
from anna.rl.schedules import linear
from anna.rl.updates.ddpg_learning import Choose


class DDPGLearner(ActorCriticLearner[Replay]):
    def __init__(
        self, context: LearnerContext, box: Space | None = None, choose: Choose | None = None
    ) -> None:
        self.settings = settings = context.settings or DDPGSettings()
        encoder = cache(partial(Encoder, context.observation_space, settings.convolutions))  # shared
        super().__init__(context, settings, context.action_space if box is None else box, encoder, choose)

    def make_memory(self) -> Replay:
        return replay_for(self.context.observation_space, self.context.action_space, self.settings)

    @torch.inference_mode()
    def propose(self, obs: Observation) -> np.ndarray:
        return self.actor.bounds.clipped(self.actor(obs).numpy(force=True))

    def play(self, obs: Observation, proposals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Convert the actor's outputs to actions. Return them for the scene, and for the replay buffer."""
        actions = self.for_scene(proposals)
        return actions, actions

    def explore(self, seen: Step, rows: slice, run: Run) -> tuple[np.ndarray, np.ndarray]:
        return self.play(seen.obs, self.perturbed(self.propose(seen.obs), self.starts(seen, rows), rows, run))

    def sample(self, progress: float) -> Transitions:
        beta = linear(self.settings.priority_beta, 1, progress)
        return self.memory.sample(self.settings.batch_size, self.rng, beta)

    def update(self, progress: float) -> None:
        batch = self.sample(progress)
        self.memory.reprioritize(batch, self.learn_from(batch, progress))
        self.phases.lap("priorities")

    def policy(self, *, sample: bool, seed: int) -> Policy:
        """Return the actor's policy. The actor is deterministic, so `sample` changes nothing."""
        return _Memoryless(lambda obs: self.play(obs, self.propose(obs))[0])

    def feed_forward(self) -> FeedForward | None:
        trunk, head = self.actor.plain()
        return FeedForward(parts=self.actor.encoder.plain(), trunk=trunk, head=head)


@dataclass(frozen=True)
class _Memoryless:
    decide: Callable[[Observation], np.ndarray]
    needs = "observation"

    def act(self, obs: Observation, starts: np.ndarray) -> np.ndarray:
        return self.decide(obs)
