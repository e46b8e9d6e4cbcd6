"""Tiny scenes, and a run that only counts, for the tests of learners."""

import io
import zipfile
from contextlib import nullcontext

import numpy as np
import torch
from gymnasium import spaces

from anna.core.learner import LearnerContext
from anna.core.scene import Scene
from anna.core.step import Step, map_arrays


class CountingRun:
    def __init__(self, total_steps, *, steps=0, stop_at=None, seed=1):
        self.total_steps, self.steps, self.seed = total_steps, steps, seed
        self.stage_steps = total_steps
        self.stop_at = stop_at or total_steps
        self.metrics = []
        self.phases = set()

    @property
    def progress(self):
        return min(1.0, self.steps / self.total_steps)

    @property
    def remaining(self):
        return max(0, self.stop_at - self.steps)

    def tick(self, steps, metrics=None):
        self.steps += steps
        if metrics:
            self.metrics.append(dict(metrics))

    def timed(self, phase):
        self.phases.add(phase)
        return nullcontext()

    def history(self, name):
        return [each[name] for each in self.metrics if name in each]


def _picture(bits):
    return np.broadcast_to((bits * 255).astype(np.uint8)[:, None, None, None], (len(bits), 36, 36, 1)).copy()


def _vector(bits):
    return np.stack([bits, 1 - bits], axis=1).astype(np.float32)


VECTOR = spaces.Box(0, 1, (2,))
IMAGE = spaces.Box(0, 255, (36, 36, 1), np.uint8)
VIEWS = {
    "vector": (VECTOR, _vector),
    "discrete": (spaces.Discrete(2), np.copy),
    "image": (IMAGE, _picture),
    "dict": (
        spaces.Dict(cue=VECTOR, blank=spaces.Discrete(3)),
        lambda bits: {"cue": _vector(bits), "blank": np.zeros_like(bits)},
    ),
}
CONTROLS = {
    "discrete": spaces.Discrete(3),
    "multi-discrete": spaces.MultiDiscrete([2, 3]),
    "multi-binary": spaces.MultiBinary(2),
    "continuous": spaces.Box(-1, 2, (2,)),
}


class Echo(Scene):
    """Each agent sees a bit, and earns up to 1 for answering with it. A limit ends episodes at 4 steps.

    With `hidden`, the bit lasts the whole episode and only its first step shows it.
    """

    def __init__(self, view="vector", control="discrete", *, games=16, groups=2, hidden=False):
        self.observation_space, self._show = VIEWS[view]
        self.action_space = CONTROLS[control]
        self.games, self.group_count, self._hidden = games, groups, hidden
        self.calls = []

    def context(self, settings=None, **more):
        return LearnerContext(
            observation_space=self.observation_space,
            action_space=self.action_space,
            settings=settings,
            **more,
        )

    def reset(self, seed):
        self._rng = np.random.default_rng(seed)
        self._bits = self._rng.integers(2, size=self.rows)
        self._ages = [0] * self.group_count
        self._sent = {}
        return Step.first(self._show(self._bits), self.rows)

    def send(self, actions, group):
        assert group not in self._sent
        assert self.action_space.contains(actions[0])
        self.calls.append(("send", group))
        self._sent[group] = actions

    def receive(self, group):
        self.calls.append(("receive", group))
        bits = self._bits[self.groups[group]]
        error = np.abs(self._sent.pop(group).reshape(len(bits), -1) - bits[:, None]).clip(max=1).mean(1)
        self._ages[group] += 1
        over = self._ages[group] % 4 == 0
        if over or not self._hidden:
            bits[:] = self._rng.integers(2, size=len(bits))
        obs = self._show(bits if over or not self._hidden else np.full(len(bits), 0.5))
        ends = np.zeros(len(bits), bool), np.full(len(bits), over)
        return Step(obs, (1 - error).astype(np.float32), *ends, map_arrays(np.copy, obs) if over else None)


class NaNEcho(Echo):
    def receive(self, group):
        step = super().receive(group)
        step.reward[0] = np.nan
        return step


def mean_reward(policy, scene):
    step, starts, rewards = scene.reset(99), np.ones(scene.rows, bool), []
    for _ in range(12):
        step = scene.step(policy.act(step.obs, starts))
        starts = step.ended
        rewards.append(step.reward)
    return np.mean(rewards)


def saved(value):
    """The bytes that torch saves."""
    file = io.BytesIO()
    torch.save(value, file)
    return file.getvalue()


def reloaded(value):
    return torch.load(io.BytesIO(saved(value)), weights_only=True)


def zip_of(learner):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in {"policy.pth": saved(learner.weights()), **learner.extra_files()}.items():
            archive.writestr(name, content)
    return file


def same_weights(first, second):
    return all(torch.equal(tensor, second.weights()[name]) for name, tensor in first.weights().items())


def sprite_frames(shape, side=3):
    """Images of the shape (image, channel, y, x): the same background, with a sprite somewhere on it."""
    rng = np.random.default_rng(0)
    frames = np.full(shape, 87, np.uint8)
    frames[:, :, :side] = rng.integers(256, size=(side, shape[3]))
    sprite = rng.integers(256, size=(side, side))
    for image in frames:
        y, x = rng.integers(np.array(shape[2:]) - side + 1)
        for channel, frame in enumerate(image):
            frame[y : y + side, x : x + side] = sprite + channel
    return frames
