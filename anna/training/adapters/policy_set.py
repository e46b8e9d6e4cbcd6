"""Training several policies in one scene, with a learner of the same algorithm for each.

Every learner runs its own loop, and sees a scene with only its own agents. The loops take turns as greenlets
in one thread, so any algorithm works, and the same seed gives the same model.
"""

import math
from collections.abc import Mapping
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from functools import partial
from operator import itemgetter
from typing import Any, Literal

import numpy as np
import torch
from greenlet import getcurrent, greenlet

from anna.core.demonstrations import Demonstrations
from anna.core.learner import Learner, Policy, Run
from anna.core.policies import PolicySpaces, RoutedPolicy
from anna.core.scene import Scene, SimpleScene, attributes_of
from anna.core.step import Step, map_arrays
from anna.rl.threads import torch_threads


class PolicySet(Learner):
    def __init__(self, layout: PolicySpaces, learners: Mapping[str, Learner]) -> None:
        self.learners = learners
        self._layout = layout

    def learn(self, scene: Scene, run: Run) -> None:
        layout, first = self._layout, scene.reset(run.seed)
        views = {name: _View(scene, layout, name, rows, first) for name, rows in layout.rows(first.obs)}
        loops = {
            name: greenlet(
                partial(self.learners[name].learn, view, _Share(run, name, view.rows / scene.rows))
            )
            for name, view in views.items()
        }
        # These play for a learner that has finished while another still needs steps.
        resting = {name: self.learners[name].policy(sample=True, seed=run.seed) for name in views}
        # The loops restore the number of threads in no particular order.
        with torch_threads(torch.get_num_threads()), ExitStack() as unfinished:
            for loop in loops.values():
                unfinished.callback(loop.throw)
            while running := [name for name, loop in loops.items() if not loop.dead]:
                if undecided := [name for name in running if views[name].actions is None]:
                    for name in undecided:
                        loops[name].switch()
                    continue
                chosen = {name: (view.places, view.decision(resting[name])) for name, view in views.items()}
                step = scene.step(layout.joined_actions(chosen))
                for view in views.values():
                    view.take(step)

    def policy(self, *, sample: bool, seed: int) -> Policy:
        own = enumerate(self.learners.items())
        policies = {name: each.policy(sample=sample, seed=seed + number) for number, (name, each) in own}
        return RoutedPolicy(self._layout, policies)

    def take_demonstrations(self, demonstrations: Demonstrations) -> None:
        layout = self._layout
        for name, rows in layout.rows(demonstrations.obs):
            own = Demonstrations(
                obs=layout.own_observations(name, demonstrations.obs, rows),
                actions=layout.own_actions(name, demonstrations.actions[rows]),
                following=layout.own_observations(name, demonstrations.following, rows),
                starts=demonstrations.starts[rows],
            )
            self.learners[name].take_demonstrations(own)

    def weights(self) -> dict[str, Any]:
        return {name: learner.weights() for name, learner in self.learners.items()}

    def load_weights(self, weights: Mapping[str, Any]) -> None:
        for name, learner in self.learners.items():
            learner.load_weights(weights[name])

    def state_dict(self) -> dict[str, Any]:
        return {name: learner.state_dict() for name, learner in self.learners.items()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        for name, learner in self.learners.items():
            learner.load_state_dict(state[name])

    def check_room(self) -> None:
        for learner in self.learners.values():
            learner.check_room()


class _View(SimpleScene):
    """The agents of one policy. `step` returns once every policy has decided."""

    def __init__(
        self, scene: Scene, layout: PolicySpaces, name: str, places: np.ndarray, first: Step
    ) -> None:
        vars(self).update(attributes_of(scene), games=len(places), group_count=1, policy_spaces=None)
        self.observation_space, self.action_space = layout.own[name]
        self.places = places
        self.actions: np.ndarray | None = None
        self._observed = partial(layout.own_observations, name, rows=places)
        self._scheduler = getcurrent()
        self.take(first)

    def reset(self, seed: int) -> Step:
        """The scene goes on, since the other policies are playing in it."""
        return Step.first(self._latest.obs, self.rows)

    def step(self, actions: np.ndarray) -> Step:
        self.actions = actions
        self._scheduler.switch()
        return self._latest

    def decision(self, resting: Policy) -> np.ndarray:
        return resting.act(self._latest.obs, self._latest.ended) if self.actions is None else self.actions

    def take(self, step: Step) -> None:
        own = itemgetter(self.places)
        self.actions = None
        self._latest = replace(
            step,
            obs=self._observed(step.obs),
            final_obs=None if step.final_obs is None else self._observed(step.final_obs),
            reward=own(step.reward),
            terminated=own(step.terminated),
            truncated=own(step.truncated),
            success=None if step.success is None else own(step.success),
            metrics=map_arrays(own, step.metrics),
        )


class _Share:
    """One policy's part of a run, in proportion to its agents."""

    def __init__(self, run: Run, name: str, share: float) -> None:
        self._run, self._name, self._share = run, name, share
        self._scheduler = getcurrent()

    @property
    def steps(self) -> int:
        return math.floor(self._run.steps * self._share)

    @property
    def total_steps(self) -> int:
        return math.ceil(self._run.total_steps * self._share)

    @property
    def stage_steps(self) -> int:
        return math.ceil(self._run.stage_steps * self._share)

    @property
    def remaining(self) -> int:
        return math.ceil(self._run.remaining * self._share)

    @property
    def progress(self) -> float:
        return self._run.progress

    @property
    def seed(self) -> int:
        return self._run.seed

    def tick(self, steps: int, metrics: Mapping[str, float] | None = None) -> None:
        self._run.tick(steps, {f"{key}/{self._name}": value for key, value in (metrics or {}).items()})
        self._scheduler.switch()  # so that learners which never step the scene take turns too

    def timed(self, phase: Literal["inference", "learning"]) -> AbstractContextManager[None]:
        return self._run.timed(phase)
