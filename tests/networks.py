"""Small random networks that between them have every kind of part, layer and head."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import get_args

import numpy as np
from gymnasium import Space, spaces

import anna
from anna.core.exports.feed_forward import Activation
from anna.core.spaces import space_to_json
from anna.training.models.rehearsal import random_observations

_random = np.random.default_rng(0)


def layer(*shape, activation="linear", stride=1):
    weight = _random.normal(size=shape) * 1.5 / np.sqrt(np.prod(shape[1:]))
    bias = _random.normal(size=shape[0]) / 5
    return anna.Layer(weight.astype(np.float32), bias.astype(np.float32), activation, stride)


@dataclass(frozen=True)
class Case:
    observations: Space
    actions: Space
    network: anna.FeedForward

    def feed_forward(self):
        return self.network

    def reference(self, rng=None):
        return anna.FeedForwardPolicy(self.network, self.observations, self.actions, rng)

    def batch(self, count=60):
        return random_observations(self.observations, count)

    def job(self, out, layout=None, godot_bin=None, **manifest):
        defaults = {"algo": "toy", "algo_settings": {}, "about": {}, "action_repeat": 1, "tick_rate": None}
        shapes = {"observation_space": self.observations, "action_space": self.actions}
        described = {name: space_to_json(space) for name, space in shapes.items()}
        return anna.ExportJob(
            model=Path("toy.zip"),
            out=Path(out),
            format="toy",
            layout=layout,
            manifest=defaults | {"sample_actions": False} | described | manifest,
            learner=self,
            run=anna.RunSettings(godot_bin=godot_bin),
            observations=self.batch,
            **shapes,
        )

    def assert_followed_by(self, trial, obs):
        obs = obs if trial.observations is None else trial.observations
        wanted = self.reference().act(obs)
        assert len(np.unique(wanted, axis=0)) > 1
        np.testing.assert_allclose(trial.actions.reshape(wanted.shape), wanted, atol=2e-5)
        if trial.outputs is not None:
            np.testing.assert_allclose(trial.outputs, self.reference().outputs(obs), atol=2e-5)


def write(exported):
    for path, content in exported.files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


_VECTOR = spaces.Box(-np.inf, np.inf, (5,))
_BOUNDS = {"low": np.float32([-1, 0]), "high": np.float32([0.5, 3])}
_BOX = spaces.Box(**_BOUNDS)
_NEAREST = anna.Nearest(
    proposal=anna.Values(**_BOUNDS, squash=True),
    points=_random.uniform(**_BOUNDS, size=(40, 2)).astype(np.float32),
    count=4,
    observing=(layer(7, 5, activation="relu"),),
    judging=(layer(8, 9, activation="tanh"), layer(1, 8)),
    plays_index=True,
)
ODD_KEY = 'eye "ż" \\ %s'

CASES = {
    "every activation": Case(
        _VECTOR,
        spaces.MultiDiscrete([2, 5], start=[3, -1]),
        anna.FeedForward(
            parts=(anna.Part(scale=8, layers=(layer(26, 5),)),),
            trunk=(*(layer(26, 26, activation=name) for name in get_args(Activation)[::-1]), layer(7, 26)),
            head=anna.Choices((2, 5)),
        ),
    ),
    "q-values": Case(
        spaces.Discrete(6, start=2),
        spaces.Discrete(4),
        anna.FeedForward(trunk=(layer(4, 6),), head=anna.Choices((4,), epsilon=0.4)),
    ),
    "switches": Case(
        spaces.MultiDiscrete([3, 4]),
        spaces.MultiBinary(3),
        anna.FeedForward(trunk=(layer(3, 7),), head=anna.Switches()),
    ),
    "clipped": Case(
        spaces.Box(-1, 1, (2, 3)),
        _BOX,
        anna.FeedForward(trunk=(layer(2, 6),), head=anna.Values(**_BOUNDS, std=np.float32([0.2, 1]))),
    ),
    "image in a dict": Case(
        spaces.Dict({ODD_KEY: spaces.Box(0, 255, (9, 11, 2), np.uint8), "bits": spaces.MultiBinary(2)}),
        _BOX,
        anna.FeedForward(
            parts=(
                anna.Part(
                    key=ODD_KEY,
                    scale=1 / 255,
                    channels_last=True,
                    layers=(layer(4, 2, 3, 4, activation="relu", stride=2), layer(2, 4, 2, 2), layer(5, 18)),
                ),
                anna.Part(key="bits"),
            ),
            trunk=(layer(6, 7, activation="tanh"), layer(2, 6)),
            head=anna.Values(**_BOUNDS, squash=True, log_std=layer(2, 6)),
        ),
    ),
    "nearest index": Case(
        _VECTOR, spaces.Discrete(40), anna.FeedForward(trunk=(layer(2, 5),), head=_NEAREST)
    ),
    "nearest point": Case(
        _VECTOR, _BOX, anna.FeedForward(trunk=(layer(2, 5),), head=replace(_NEAREST, plays_index=False))
    ),
}
