"""Builds the ONNX graph that the Godot RL Agents plugin expects: named flat inputs, and one action output."""

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from anna import Choices, ExportJob, ExportTrial, MisfitError, Observation, Switches
from anna.godot.bridge.interface import Action, Interface, Sense
from anna.plugins.onnx.plain import PlainLayout
from anna.toolkit.spaces import bounds_of

log = logging.getLogger(__name__)

_LIFT = 2.0  # added to the scores of discrete options, to make the best score positive


class GodotRLLayout(PlainLayout):
    usage = "set it as the ONNX model path of the Sync node, in the .NET build of Godot."
    has_state = False

    def __init__(self, job: ExportJob) -> None:
        declared = job.manifest["about"].get("interface")
        self._interface = Interface.model_validate(declared) if declared else None
        if self._interface and self._interface.masked:
            raise MisfitError("The plugin gives a model no action mask.", "Leave out --layout.")
        super().__init__(job)

    def add_inputs(self) -> dict[str | None, str]:
        graph, spaces = self.graph, self.part_spaces
        if not self._interface:
            shapes = {key: space.shape or (1,) for key, space in spaces.items()}
            return {
                key: graph.reshaped(graph.input(key or "obs", [math.prod(shape)]), shape)
                for key, shape in shapes.items()
            }
        given: dict[str | None, str] = {}
        vector = []
        for sense in self._interface.senses:
            value = graph.input(sense.name, [1 if sense.kind == "choice" else math.prod(sense.shape)])
            if sense.kind == "image":
                pixels = graph.reshaped(value, _interleaved(sense))
                given[sense.name] = graph.op("Transpose", pixels, perm=[0, 3, 1, 2])
            else:
                vector.append(graph.one_hot(value, sense.shape) if sense.kind == "choice" else value)
        return given | ({"vector" if given else None: graph.joined(vector)} if vector else {})

    def add_outputs(self, value: str) -> None:
        graph = self.graph
        if isinstance(self.network.head, Switches):  # the plugin has no binary actions, so use choices of two
            value = graph.op("MatMul", value, np.kron(np.eye(len(self.sizes)), [0.0, 1.0]))
        elif not self.sizes and np.abs(bounds_of(self.job.action_space)).max() > 1:
            log.warning("The plugin clamps actions to -1 to 1, and this model's go further.")
        if self._interface:
            value = self._lifted(value)
        graph.output("output", graph.op("Gather", value, self._columns, axis=1), [len(self._columns)])
        graph.output("state_outs", graph.input("state_ins", []), [])

    def inputs(self, obs: Observation) -> dict[str, np.ndarray]:
        named = self._senses(obs) if self._interface else super().inputs(obs)
        flat = {name: each.reshape(len(each), -1) for name, each in named.items()}
        return flat | {"state_ins": np.zeros(len(next(iter(flat.values()))))}

    def check(
        self, target: str, inputs: Mapping[str, np.ndarray], results: Sequence[np.ndarray]
    ) -> ExportTrial:
        values = results[0][:, np.unique(self._columns, return_index=True)[1]]
        check = ExportTrial(
            target=target, observations=self._interface and self._interface.observation(self._shaped(inputs))
        )
        if not self.sizes:
            lifts = [_LIFT * (each.kind == "discrete") for each in self._actions for _ in range(each.size)]
            return replace(check, actions=values - np.array(lifts, np.float32))
        groups = np.split(values, np.cumsum([action.size for action in self._actions])[:-1], axis=1)
        actions = np.column_stack([group.argmax(1) for group in groups])
        outputs = values if isinstance(self.network.head, Choices) and not self._interface else None
        return replace(
            check, actions=actions + np.ravel(getattr(self.job.action_space, "start", 0)), outputs=outputs
        )

    def _lifted(self, value: str) -> str:
        """Shift each discrete action's scores so the highest is positive, or the plugin picks option 0."""
        graph, parts, start = self.graph, [], 0
        for action in self._actions:
            part = graph.columns(value, start, action.size)
            if self.sizes:  # logits and Q-values are unbounded
                part = graph.op("Sub", part, graph.op("ReduceMax", part, axes=[1]))
            parts.append(graph.op("Add", part, _LIFT) if action.kind == "discrete" else part)
            start += action.size
        return graph.joined(parts)

    @cached_property
    def _actions(self) -> Sequence[Action]:
        if self._interface:
            return self._interface.actions
        if not self.sizes:
            return [Action(name="", kind="continuous", size=math.prod(self.job.action_space.shape or ()))]
        is_switches = isinstance(self.network.head, Switches)
        return [Action(name="", kind="discrete", size=2 if is_switches else size) for size in self.sizes]

    @cached_property
    def _columns(self) -> list[int]:
        """The output's column indices. If any action is discrete, the plugin needs continuous ones twice."""
        mixed = any(action.kind == "discrete" for action in self._actions)
        columns, start = [], 0
        for action in self._actions:
            columns += list(range(start, start + action.size)) * (
                2 if mixed and action.kind == "continuous" else 1
            )
            start += action.size
        return columns

    def _senses(self, obs: Observation) -> dict[str, np.ndarray]:
        """Split an observation into the game's named sensor values. This reverses `Interface.observation`."""
        assert self._interface
        parts = obs if isinstance(obs, Mapping) else {"vector": obs}
        senses, start = {}, 0
        for sense in self._interface.senses:
            if sense.kind == "image":
                senses[sense.name] = np.moveaxis(parts[sense.name], 1, -1)
                continue
            values = parts["vector"][:, start : (start := start + math.prod(sense.shape))]
            senses[sense.name] = values.argmax(1) if sense.kind == "choice" else values
        return senses

    def _shaped(self, inputs: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        assert self._interface
        images = [sense for sense in self._interface.senses if sense.kind == "image"]
        pixels = {each.name: inputs[each.name].reshape(-1, *_interleaved(each)) for each in images}
        return {**inputs, **{name: np.moveaxis(each, -1, 1) for name, each in pixels.items()}}


def _interleaved(image: Sense) -> tuple[int, ...]:
    """Return an image's shape in the order of Godot's pixel buffer: row, column and channel."""
    return *image.shape[1:], image.shape[0]
