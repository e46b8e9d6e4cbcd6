"""The algorithm `drag`: three learners, all trained after every slot."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from functools import cached_property
from typing import Any

import numpy as np

import anna
from anna.rl.off_policy import seeded
from anna.rl.threads import torch_threads
from anna_drag.agent import Agent, Controller
from anna_drag.decay import decayed
from anna_drag.network import Costs
from anna_drag.refinement import estimate_share
from anna_drag.scene import DragScene, spaces_for
from anna_drag.settings import DragSettings
from anna_drag.traffic import HISTORY
from anna_drag.updates import Updates

_FORMAT = 1
_ONE_SCENE = "drag needs a mobile network's traffic and costs.", "Use it with --scene drag."


class DragLearner(anna.Learner):
    """The DRAG learner. Its networks are small, so it runs on one CPU thread."""

    def __init__(self, context: anna.LearnerContext) -> None:
        cells = int(np.prod(context.action_space.shape or ()))
        if (context.observation_space, context.action_space) != spaces_for(cells):
            raise anna.MisfitError(*_ONE_SCENE)
        self.settings: DragSettings = context.settings or DragSettings()
        with seeded(context.seed):
            self.agent = Agent(cells, self.settings)
        self._estimate_share = 1.0

    @cached_property
    def updates(self) -> Updates:
        """The buffers and optimisers. They are made at first use, after any weights have been loaded."""
        return Updates(self.agent)

    def learn(self, scene: anna.Scene, run: anna.Run) -> None:
        if not isinstance(scene.unwrapped, DragScene):
            raise anna.MisfitError(*_ONE_SCENE)
        self.agent.costs = scene.unwrapped.network.costs
        with torch_threads(1):
            self._learn(scene, run)

    def _learn(self, scene: anna.Scene, run: anna.Run) -> None:
        agent, settings, updates = self.agent, self.settings, self.updates
        random = np.random.default_rng([run.seed, run.steps, 3])
        slots = run.total_steps / scene.rows
        step = scene.reset(run.seed)
        states = agent.state(step.obs)
        updates.replay.begin(replace(step, obs=states))
        while run.remaining:
            slot = run.progress * slots
            self._estimate_share = estimate_share(slot, slots)
            sigma = decayed(settings.schedule, *settings.noise_sigma, slot, HISTORY, slots / 2)
            with run.timed("inference"):
                noise = random.normal(0, sigma, (scene.rows, agent.cells))
                actions = agent.act(states, random.random() < self._estimate_share, noise)
            before, step = step, scene.step(actions)
            with run.timed("inference"):
                states = agent.state(step.obs)
            with run.timed("learning"):
                updates.remember(before.obs, step, states)
                metrics = updates.run(slot, slots, random)
            run.tick(scene.rows, metrics | {"train/noise_sigma": sigma})

    def policy(self, *, sample: bool, seed: int) -> anna.Policy:
        return Controller(self.agent, self._estimate_share, np.random.default_rng(seed) if sample else None)

    def weights(self) -> dict[str, Any]:
        return {
            "format": _FORMAT,
            "networks": self.agent.state_dict(),
            "costs": self.agent.costs and asdict(self.agent.costs),
            "estimate_share": self._estimate_share,
        }

    def load_weights(self, weights: Mapping[str, Any]) -> None:
        if weights["format"] > _FORMAT:
            raise anna.InputError("The model is from a newer anna-drag.", "Upgrade that package.")
        self.agent.load_state_dict(weights["networks"])
        self.agent.costs = weights["costs"] and Costs(**weights["costs"])
        self._estimate_share = weights["estimate_share"]

    def state_dict(self) -> dict[str, Any]:
        return {name: part.state_dict() for name, part in self.updates.saved_parts.items()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        for name, part in self.updates.saved_parts.items():
            part.load_state_dict(state[name])
