"""Encodes actions for `addon/role.gd`, and decodes the binary step messages of `addon/reporter.gd`."""

import math
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np

from anna import Observation, Step, map_arrays
from anna.godot.bridge.wire import ProtocolError
from anna.plugins.godot.agents import faults
from anna.plugins.godot.agents.agent_spec import AgentSpec

_FLOAT = np.dtype("<f4")
_ROW, _HOW, _REWARD, _VECTOR = range(4)  # the columns of an episode-end record; its metrics come last


class Ending(IntEnum):
    TRUNCATED = 1
    TERMINATED = 2
    FAILED = 3
    SUCCEEDED = 4


@dataclass(slots=True)
class Outcome:
    step: Step  # with `success` always filled in
    is_judged: bool  # an episode ended in success or failure, rather than just ending


class Frames:
    def __init__(self, spec: AgentSpec) -> None:
        self.metric_names: list[str] = []
        self._spec = spec
        self._rows = len(spec.agents)
        senses = spec.interface.senses
        self._cameras = [sense for sense in senses if sense.kind == "image"]
        self._width = sum(math.prod(sense.shape) for sense in senses if sense.kind != "image")
        self._pixels = sum(math.prod(camera.shape) for camera in self._cameras)

    def decisions(self, actions: np.ndarray) -> np.ndarray:
        return np.column_stack(list(self._spec.interface.named_actions(actions).values()))

    def outcome(self, frame: bytes) -> Outcome:
        vectors, reward, endings, pixels = self._split(frame)
        rows = self._rows
        faults.check_finite(self._spec, range(rows), vectors, reward)
        step = Step.first(self._observation(vectors, pixels[:rows]), rows, success=np.zeros(rows, bool))
        step.reward = reward
        if not len(endings):
            return Outcome(step, False)

        ended, how = endings[:, _ROW].astype(int), endings[:, _HOW]
        last_vectors, metrics = np.split(endings[:, _VECTOR:], [self._width], axis=1)
        faults.check_finite(self._spec, ended, last_vectors, endings[:, _REWARD])

        def by_row(others: np.ndarray, own: np.ndarray) -> np.ndarray:
            merged = others.copy()
            merged[ended] = own
            return merged

        reward[ended] = endings[:, _REWARD]
        step.truncated[ended] = how == Ending.TRUNCATED
        step.terminated[ended] = how != Ending.TRUNCATED
        step.success = by_row(np.zeros(rows, bool), how == Ending.SUCCEEDED)
        step.final_obs = map_arrays(by_row, step.obs, self._observation(last_vectors, pixels[rows:]))
        blank = np.full(rows, np.nan)
        step.metrics = {
            name: by_row(blank, own) for name, own in zip(self.metric_names, metrics.T, strict=True)
        }
        return Outcome(step, bool((how >= Ending.FAILED).any()))

    @staticmethod
    def picture(frame: bytes | dict[str, Any]) -> np.ndarray:
        if isinstance(frame, dict):
            raise ProtocolError("a message came where a picture was due")
        width, height = (_whole(frame, index, len(frame)) for index in range(2))
        if len(frame) != 2 * _FLOAT.itemsize + 3 * width * height:
            raise ProtocolError(f"a picture of {width}×{height} came in {len(frame)} bytes")
        return np.frombuffer(frame, np.uint8, offset=2 * _FLOAT.itemsize).reshape(height, width, 3)

    def _split(self, frame: bytes) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Split a step message into (observation vectors, rewards, episode-end records, camera pixels)."""
        rows, count = self._rows, _whole(frame, 0, self._rows)
        ending_width = _VECTOR + self._width + len(self.metric_names)
        rewards_at = 1 + rows * self._width
        floats = rewards_at + rows + count * ending_width
        if len(frame) != floats * _FLOAT.itemsize + (rows + count) * self._pixels:
            raise ProtocolError(f"an outcome of {len(frame)} bytes does not fit its agents")
        numbers = np.frombuffer(frame, _FLOAT, floats).copy()
        endings = numbers[rewards_at + rows :].reshape(count, ending_width)
        if count and not ((endings[:, _ROW] >= 0) & (endings[:, _ROW] < rows)).all():
            raise ProtocolError("an episode ended for an agent that does not exist")
        pixels = np.frombuffer(frame, np.uint8)[floats * _FLOAT.itemsize :].reshape(
            rows + count, self._pixels
        )
        vectors = numbers[1:rewards_at].reshape(rows, self._width)
        return vectors, numbers[rewards_at : rewards_at + rows], endings, pixels

    def _observation(self, vectors: np.ndarray, pixels: np.ndarray) -> Observation:
        if not self._cameras:
            return vectors
        parts, start = {}, 0
        for camera in self._cameras:
            channels, height, width = camera.shape
            own = pixels[:, start : (start := start + channels * height * width)]
            parts[camera.name] = own.reshape(-1, height, width, channels).transpose(0, 3, 1, 2).copy()
        return parts | ({"vector": vectors} if self._width else {})


def _whole(frame: bytes, index: int, most: int) -> int:
    start = index * _FLOAT.itemsize
    value = np.frombuffer(frame, _FLOAT, 1, start)[0] if len(frame) >= start + _FLOAT.itemsize else -1
    if not 0 <= value <= most:
        raise ProtocolError("a frame does not begin with its counts")
    return int(value)
