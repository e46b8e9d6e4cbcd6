"""PPO's heavy work for small networks, with the rows shared among CPU cores.

Torch's small operations take turns at Python's lock, so threads gain nothing from them. Here each core does
its whole share in one kernel.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from typing import Any

import numpy as np
import torch
import warp as wp
from torch import nn

from anna.core.system.kernels import load_kernels, rows_of
from anna.rl.networks.actor_critic import ActorCritic
from anna.rl.networks.tiles import TILE, Dense, Sheet, Tile
from anna.rl.updates import ppo_kernels
from anna.rl.updates.flat_adam import FlatAdam

_MOST_WEIGHTS = 100_000  # a larger network is quicker in torch
_FEWEST_TILES = 4  # in a thread's share, or waking the thread costs more than it saves


def can_shard(network: ActorCritic, optimizer: FlatAdam) -> bool:
    is_small = optimizer.weights.is_cpu and len(optimizer.weights) <= _MOST_WEIGHTS
    return is_small and network.reads_vector and network.policy.activation_fn is nn.ReLU


class ShardedPPO:
    def __init__(self, network: ActorCritic, optimizer: FlatAdam, threads: int) -> None:
        load_kernels(ppo_kernels, "learning")
        self._gradient, weights = optimizer.gradient.numpy(), optimizer.weights.numpy()
        actor, lines = _laid_out(network.actor.dense, network.actor.dense[0].in_features)
        critic, lines = _laid_out(network.critic.dense, lines)
        self._sums = np.zeros((threads, len(weights) + len(ppo_kernels.MEASURES)), np.float32)
        shared = critic, _array(weights)
        self._sheets = [_sheet(lines) for _ in self._sums]
        self._estimates = [
            _recorded(ppo_kernels.estimate, *shared, each, None, None) for each in self._sheets
        ]
        self._backpropagations = [
            _recorded(ppo_kernels.backpropagate, actor, *shared, sheet, _array(sums), ppo_kernels.Lesson())
            for sheet, sums in zip(self._sheets, self._sums, strict=True)
        ]
        self._helpers = ThreadPoolExecutor(threads, "learner")

    def values(self, obs: Any) -> np.ndarray:
        values = np.empty(len(obs), np.float32)
        arrays = {"obs": _array(obs.reshape(len(obs), -1)), "values": _array(values)}
        for launch, (name, array) in product(self._estimates, arrays.items()):
            launch.set_param_by_name(name, array)
        self._share(self._estimates, len(obs))
        return values

    def begin(
        self, obs: Any, steps: Sequence[np.ndarray], clip_range: float, ent_coef: float, vf_coef: float
    ) -> None:
        """Take what an update learns from. `steps` are the draws, their log-probabilities and the returns."""
        self._rows, self._advantages = np.empty(len(obs), np.int32), np.empty(len(obs), np.float32)
        lesson = ppo_kernels.Lesson()
        lesson.obs = _array(obs.reshape(len(obs), -1))
        lesson.steps = _array(np.column_stack(steps), wp.vec3)
        lesson.rows, lesson.advantages = _array(self._rows, wp.int32), _array(self._advantages)
        lesson.clip_range, lesson.ent_coef, lesson.vf_coef = clip_range, ent_coef, vf_coef
        for launch in self._backpropagations:
            launch.set_param_by_name("lesson", lesson)
        self._lesson = lesson  # it keeps its arrays alive

    def backpropagate(self, rows: np.ndarray, advantages: np.ndarray) -> dict[str, float]:
        """Put a minibatch's gradient in the optimiser, and return its measures."""
        self._rows[: len(rows)], self._advantages[: len(rows)] = rows, advantages
        means = self._sums[: self._share(self._backpropagations, len(rows))].sum(0) / len(rows)
        self._gradient[:] = means[: len(self._gradient)]
        return dict(zip(ppo_kernels.MEASURES, means[len(self._gradient) :].tolist(), strict=True))

    def _share(self, launches: Sequence[wp.Launch], rows: int) -> int:
        """Run a launch on each shard of the rows, and return the number of shards."""
        tiles = -(-rows // TILE)
        count = max(1, min(len(launches), tiles // _FEWEST_TILES))
        for shard, launch in enumerate(launches[:count]):
            for name, edge in (("first", shard), ("end", shard + 1)):
                launch.set_param_by_name_from_ctype(name, min(rows, TILE * (tiles * edge // count)))
        helped = [self._helpers.submit(launch.launch) for launch in launches[1:count]]
        try:
            launches[0].launch()
        finally:  # even after Ctrl-C, no kernel may outlive its arrays
            for each in helped:
                each.result()
        return count


def _recorded(kernel: Any, *inputs: object) -> Any:
    return wp.launch(kernel, 1, [*inputs, 0, 0], device="cpu", record_cmd=True)


def _array(numbers: np.ndarray, kind: Any = wp.float32) -> wp.array:
    """A view of `numbers`, if they have the type already."""
    plain = np.ascontiguousarray(numbers, np.int32 if kind is wp.int32 else np.float32)
    return wp.array(plain, kind, device="cpu", copy=False)


def _laid_out(layers: Sequence[nn.Linear], line: int) -> tuple[wp.array, int]:
    """Give a tower its lines of a sheet, from `line` on. Return it, and the next free line."""
    rows, source, source_slopes = rows_of(Dense, len(layers)), 0, 0
    for row, layer in zip(rows, layers, strict=True):
        outputs, inputs = layer.weight.shape
        row["inputs"], row["outputs"] = inputs, outputs
        row["weight"], row["bias"] = layer.weight.storage_offset(), layer.bias.storage_offset()
        row["source"], row["source_slopes"] = source, source_slopes
        row["target"], row["slopes"] = source, source_slopes = line, line + outputs
        row["sums"] = line + 2 * outputs
        line += outputs * (3 + -(-inputs // TILE))
    return wp.array(rows, Dense, device="cpu"), line


def _sheet(lines: int) -> Sheet:
    sheet, memory = Sheet(), torch.zeros(lines + TILE, TILE)  # torch aligns it to the CPU's cache lines
    sheet.lines, sheet.numbers, sheet.turned = wp.from_torch(memory, Tile), wp.from_torch(memory), lines
    return sheet
