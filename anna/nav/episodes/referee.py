"""Runs the task's kernels for a batch of pilots, a step at a time."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import warp as wp

from anna.core.step import Step
from anna.core.system.kernels import load_kernels
from anna.nav.episodes.kernels import episodes as kernels
from anna.nav.episodes.layout import WIDTHS
from anna.nav.episodes.terms import terms_of
from anna.nav.pilot import sense_width

if TYPE_CHECKING:
    from anna.nav.task import Rules

_OUTCOMES = ("reward", "terminated", "truncated", "arrived", "fell", "hurt")


class Referee:
    """Its NumPy arrays are views of those that the kernels use, on the CPU. `chosen` is a mask of pilots."""

    def __init__(self, rules: Rules, count: int) -> None:
        load_kernels(kernels, "the task")

        def zeros(dtype: Any, *width: int) -> wp.array:
            return wp.zeros((count, *width), dtype, "cpu")

        def prepared(kernel: wp.Kernel, *arrays: wp.array) -> wp.Launch:
            return wp.launch(kernel, count, [self.terms, batch, *arrays], device="cpu", record_cmd=True)

        self.terms = terms_of(rules, "cpu")
        self.batch = batch = kernels.Batch()
        batch.episodes, batch.obs = zeros(kernels.Episode), zeros(float, WIDTHS[rules.layout])
        batch.senses, batch.earlier = (zeros(float, sense_width(rules.body, rules.level)) for _ in range(2))
        self.episodes, self.obs, self.senses = batch.episodes.numpy(), batch.obs.numpy(), batch.senses.numpy()

        chosen, outcomes = zeros(wp.bool), zeros(kernels.Outcome)
        poses, controls, orders = (zeros(wp.vec4) for _ in range(3))
        self._chosen, self._outcomes = chosen.numpy(), outcomes.numpy()
        self._poses, self.controls, self._orders = poses.numpy(), controls.numpy(), orders.numpy()
        self._draw = prepared(kernels.draw_poses, chosen, poses)
        self._order = prepared(kernels.give_orders, controls, orders)
        self._judge = prepared(kernels.judge_steps, chosen, controls, outcomes)

    def seed(self, seeds: np.ndarray) -> None:
        self.episodes["seed"], self.episodes["number"] = seeds.astype(np.uint64), 0

    def draw(self, chosen: np.ndarray) -> np.ndarray:
        """Give the chosen pilots their next goals, and return their starting poses."""
        self._chosen[:] = chosen
        self._draw.launch()
        return self._poses[chosen]

    def begin(self, chosen: np.ndarray, senses: np.ndarray) -> None:
        """Observe the chosen pilots, given their `senses` at the poses that were drawn."""
        self._chosen[:], self.senses[chosen] = chosen, senses
        self._judge.launch()

    def orders(self, controls: np.ndarray) -> np.ndarray:
        """Take the agents' controls for the next step, and return those for their pilots."""
        self.controls[:] = controls
        self._order.launch()
        return self._orders.copy()

    def judge(self, senses: np.ndarray, chosen: np.ndarray) -> Step:
        """Observe and reward the chosen pilots after a step. The result's `obs` is still this view."""
        self._chosen[:], self.senses[:] = chosen, senses
        self._judge.launch()
        return step_of(self.obs, self._outcomes)


def step_of(obs: np.ndarray, outcomes: np.ndarray) -> Step:
    """`outcomes` has the fields of the kernels' `Outcome`."""
    reward, terminated, truncated, arrived, fell, hurt = (outcomes[name].copy() for name in _OUTCOMES)
    return Step(obs, reward, terminated, truncated, None, arrived, {"fall_rate": fell, "hazard_rate": hurt})
