"""Plays whole rollouts in the twin (anna's own simulation of a level), with one launch for each task."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
import warp as wp

from anna.core.exports.feed_forward import Choices, FeedForward, Layer, Part
from anna.core.step import PlayedRollout
from anna.core.system.kernels import rows_of
from anna.nav.episodes.controls import MOVES, Controls
from anna.nav.episodes.kernels.episodes import Batch, Outcome
from anna.nav.episodes.referee import step_of
from anna.nav.episodes.terms import terms_of
from anna.nav.task import Task
from anna.nav.twin.kernels import rollout
from anna.nav.twin.kernels.network import ACTIVATIONS, BLOCK, Block, Dense, Network, Scratch
from anna.nav.twin.pilots import TwinPilots

_SQUAD = 16  # pilots that one thread plays on a CPU, where they share the loading of the weights
_MOST_WEIGHTS = 100_000  # a larger network is quicker on a whole batch at once


def fits_in_kernel(tasks: Sequence[Task], policy: FeedForward) -> bool:
    return (
        all(isinstance(task.pilots, TwinPilots) for task in tasks)
        and isinstance(policy.head, Choices)
        and policy.head == Choices((len(MOVES),))
        and policy.trunk[0].weight.shape[1:] == tasks[0].referee.obs.shape[1:]
        and policy.parts == (Part(),)
        and policy.memory is None
        and all(layer.activation in ACTIVATIONS for layer in policy.trunk)
        and sum(layer.weight.size for layer in policy.trunk) <= _MOST_WEIGHTS
    )


class Rollouts:
    """The tasks' pilots are `TwinPilots` on one device. Between rollouts they may be stepped as usual."""

    def __init__(self, tasks: Sequence[Task], controls: Sequence[Controls]) -> None:
        self._parts = [_Part(task, controls[number % len(controls)]) for number, task in enumerate(tasks)]
        self._rows = sum(task.pilots.count for task in tasks)
        self._width = tasks[0].referee.obs.shape[1]
        self._device = self._parts[0].pilots.world.device

    def play(self, policy: FeedForward, steps: int, seed: int) -> PlayedRollout:
        empty = partial(wp.empty, device=self._device)
        shape, record = (steps, self._rows), rollout.Record()
        record.scores = empty((*shape, len(policy.trunk[-1].bias)), float)
        record.moves, record.outcomes = empty(shape, wp.int32), empty(shape, Outcome)
        record.obs, record.final_obs = (empty((*shape, self._width), float) for _ in range(2))
        network = _upload(policy.trunk, self._device)
        widest = max(_blocks(layer) for layer in policy.trunk)

        first_row = 0
        for part in self._parts:
            part.pilots.submit(partial(part.play, network, widest, seed % 2**31, first_row, record))
            first_row += part.pilots.count
        for part in self._parts:
            part.pilots.wait()

        outcomes = [step_of(*each) for each in zip(record.obs.numpy(), record.outcomes.numpy(), strict=True)]
        for step, final_obs in zip(outcomes, record.final_obs.numpy(), strict=True):
            step.final_obs = final_obs if step.ended.any() else None
        return PlayedRollout(record.scores.numpy(), record.moves.numpy(), outcomes)


class _Part:
    """One task's share. Its state goes to the device and back once in a rollout."""

    def __init__(self, task: Task, controls: Controls) -> None:
        assert isinstance(task.pilots, TwinPilots)
        self.pilots, self._referee = task.pilots, task.referee
        world = self.pilots.world
        world.load(rollout, "training in the twin")
        self._terms, self._moves = terms_of(task.rules, world.device), world.array(controls.table, wp.vec4)
        self._batch, self._copies = Batch(), []
        for name in ("episodes", "senses", "earlier", "obs"):
            on_host = getattr(task.referee.batch, name)
            setattr(self._batch, name, on_device := on_host.to(world.device))
            self._copies += [(on_host, on_device)] * (on_device is not on_host)

    def play(self, network: Network, widest: int, seed: int, first_row: int, record: rollout.Record) -> None:
        pilots, device = self.pilots, self.pilots.world.device
        for on_host, on_device in self._copies:
            wp.copy(on_device, on_host)
        scratch, squad = Scratch(), _SQUAD if device == "cpu" else 1
        scratch.blocks = wp.empty((2, pilots.count, widest), Block, device)
        scratch.numbers = scratch.blocks.view(float).reshape((2, pilots.count, -1))
        of_task = self._terms, self._batch, self._moves
        inputs = [*pilots.inputs, pilots.repeat, *of_task, network, scratch, squad, seed, first_row, record]
        wp.launch(rollout.roll_out, math.ceil(pilots.count / squad), inputs, device=device)
        for on_host, on_device in self._copies:
            wp.copy(on_host, on_device)
        wp.synchronize_device(device)
        pilots.senses[:] = self._referee.senses


def _blocks(layer: Layer) -> int:
    return -(-len(layer.bias) // BLOCK)


def _upload(layers: Sequence[Layer], device: str) -> Network:
    rows, weights = rows_of(Dense, len(layers)), []
    for row, layer in zip(rows, layers, strict=True):
        row["inputs"], row["blocks"] = layer.weight.shape[1], _blocks(layer)
        row["activation"] = ACTIVATIONS.index(layer.activation)
        padded = np.zeros((BLOCK * _blocks(layer), 1 + layer.weight.shape[1]), np.float32)
        padded[: len(layer.bias)] = np.column_stack((layer.bias, layer.weight))
        weights.append(padded.reshape(_blocks(layer), BLOCK, -1).transpose(0, 2, 1).reshape(-1, BLOCK))
    network = Network()
    network.layers = wp.array(rows, Dense, device=device)
    network.weights = wp.array(np.concatenate(weights), Block, device=device)
    return network
