"""The algorithm `bc`, which only clones recordings. It never plays, and a step is one recorded decision."""

import numpy as np

from anna import InputError, LearnerContext, Run, Scene
from anna.plugins.ppo.actor import ActorLearner
from anna.plugins.ppo.settings import BCSettings
from anna.rl.threads import torch_threads


class BCLearner(ActorLearner):
    def __init__(self, context: LearnerContext) -> None:
        self.settings: BCSettings = context.settings or BCSettings()
        super().__init__(context, self.settings, self.settings.learning_rate)
        self._threads = context.cpu_threads if self.network.towers_share_weights else 1

    def learn(self, scene: Scene, run: Run) -> None:
        if not self.cloner:
            raise InputError(
                "bc learns only from recordings, and has none for a policy that it is to train.",
                "Make a recording with `anna record`, and name it with --demos.",
            )
        gradients = self.cloner.gradients(np.random.default_rng([self._seed, run.seed, run.steps]))
        with torch_threads(self._threads):
            while run.remaining:
                with run.timed("learning"):
                    steps, measures = self.clone_once(
                        gradients, self.settings.learning_rate * (1 - run.progress)
                    )
                run.tick(
                    min(steps, run.remaining), {f"train/{name}": each for name, each in measures.items()}
                )
