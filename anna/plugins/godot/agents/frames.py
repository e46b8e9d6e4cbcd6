"""Encodes actions for `addon/role.gd`, and decodes the binary step messages of `addon/reporter.gd`."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np

from anna import Observation, Step, map_arrays
from anna.godot.bridge.interface import Interface
from anna.godot.bridge.wire import ProtocolError
from anna.plugins.godot.agents import faults
from anna.plugins.godot.agents.agent_spec import AgentSpec
from anna.toolkit.spaces import MASK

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
        self.roster = spec.roster()
        interfaces = [spec.interface_of(agent) for agent in spec.agents]
        # The game pads each agent's vector to the widest, but not its pixels or its decision.
        self._width = max(each.vector_width + each.masked * each.options for each in interfaces)
        self._pixels = np.array([each.observed_values - each.vector_width for each in interfaces])
        widths = np.array([each.decision_width for each in interfaces])
        self._in_decision = np.arange(widths.max()) < widths[:, None]

    def decisions(self, actions: np.ndarray) -> np.ndarray:
        table = np.zeros(self._in_decision.shape, _FLOAT)
        for rows, named in self.roster.named_actions(actions):
            own = np.column_stack(list(named.values()))
            table[rows, : own.shape[1]] = own
        return table[self._in_decision]

    def suggested_actions(self, numbers: Any, rows: np.ndarray) -> np.ndarray:
        """Convert the decisions of the agents in the mask `rows` to a whole batch of actions."""
        given, table = self._in_decision & rows[:, None], np.zeros(self._in_decision.shape)
        try:
            table[given] = np.array(numbers, float).reshape(given.sum())
        except (TypeError, ValueError) as error:
            raise ProtocolError("its decisions do not fit its agents") from error
        return self.roster.actions_of([row[own] for row, own in zip(table, self._in_decision, strict=True)])

    def outcome(self, frame: bytes) -> Outcome:
        vectors, reward, endings, all_pixels = self._split(frame)
        pixels, last_pixels = np.split(all_pixels, [self._pixels.sum()])
        rows = self._rows
        faults.check_finite(self._spec, range(rows), vectors, reward)
        step = Step.first(self._observation(vectors, pixels), rows, success=np.zeros(rows, bool))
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
        step.final_obs = map_arrays(by_row, step.obs, self._observation(last_vectors, last_pixels, ended))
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
        misfit = ProtocolError(f"an outcome of {len(frame)} bytes does not fit its agents")
        if len(frame) < floats * _FLOAT.itemsize:
            raise misfit
        numbers = np.frombuffer(frame, _FLOAT, floats).copy()
        endings = numbers[rewards_at + rows :].reshape(count, ending_width)
        if count and not ((endings[:, _ROW] >= 0) & (endings[:, _ROW] < rows)).all():
            raise ProtocolError("an episode ended for an agent that does not exist")
        pixels = np.frombuffer(frame, np.uint8)[floats * _FLOAT.itemsize :]
        if len(pixels) != self._pixels.sum() + self._pixels[endings[:, _ROW].astype(int)].sum():
            raise misfit
        vectors = numbers[1:rewards_at].reshape(rows, self._width)
        return vectors, numbers[rewards_at : rewards_at + rows], endings, pixels

    def _observation(
        self, vectors: np.ndarray, pixels: np.ndarray, rows: np.ndarray | None = None
    ) -> Observation:
        """The observations of the agents `rows`, or of all."""

        def sense(interface: Interface, places: np.ndarray) -> Observation:
            own, width = vectors if len(places) == len(vectors) else vectors[places], interface.vector_width
            parts = {MASK: own[:, width : width + interface.options]} if interface.masked else {}
            if interface.observed_values > width:
                ends = np.cumsum(self._pixels if rows is None else self._pixels[rows])
                by_agent = np.split(pixels, ends[:-1])
                parts |= _images(interface, np.stack([by_agent[place] for place in places]))
            return parts | ({"vector": own[:, :width]} if width else {}) if parts else own[:, :width]

        return self.roster.observation(sense, rows)


def _images(interface: Interface, pixels: np.ndarray) -> dict[str, np.ndarray]:
    images, start = {}, 0
    for camera in (sense for sense in interface.senses if sense.kind == "image"):
        channels, height, width = camera.shape
        own = pixels[:, start : (start := start + channels * height * width)]
        images[camera.name] = own.reshape(-1, height, width, channels).transpose(0, 3, 1, 2).copy()
    return images


def _whole(frame: bytes, index: int, most: int) -> int:
    start = index * _FLOAT.itemsize
    value = np.frombuffer(frame, _FLOAT, 1, start)[0] if len(frame) >= start + _FLOAT.itemsize else -1
    if not 0 <= value <= most:
        raise ProtocolError("a frame does not begin with its counts")
    return int(value)
