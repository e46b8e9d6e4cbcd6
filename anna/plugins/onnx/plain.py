"""Builds the default ONNX graph. It takes unflattened observations, and returns actions and any logits."""

from collections.abc import Mapping, Sequence
from itertools import accumulate

import numpy as np
from gymnasium import Space
from onnx import TensorProto

from anna import Choices, ExportJob, ExportTrial, Nearest, Observation, Switches, Values
from anna.plugins.onnx.graph import Graph
from anna.toolkit.spaces import FORBIDDEN, MASK, space_of

STATE, NEXT_STATE = "state", "next_state"


class PlainLayout:
    usage = "give it a float32 batch of observations."
    has_state = True

    def __init__(self, job: ExportJob) -> None:
        self.job = job
        self.network = job.feed_forward(with_memory=self.has_state)
        self.graph = Graph()
        self.sizes: tuple[int, ...] = ()  # the number of logits for each discrete action
        graph, given = self.graph, self.add_inputs()
        features = graph.features(self.network, job.observation_space, given)
        if memory := self.network.memory:
            state = graph.remembered(memory, features, graph.input(STATE, [memory.size]))
            features = graph.joined([features, state])
        value = self._first_output(features)
        if self.network.masked:
            head = self.network.head
            closed = np.ravel(head.low) - 1.0 if isinstance(head, Values) else FORBIDDEN
            value = graph.masked(value, given[MASK], closed)
        self.add_outputs(value)
        if memory:
            graph.output(NEXT_STATE, state, [memory.size])
            self.usage = (
                f"{self.usage} Give it zeros as {STATE} when an episode begins, and then its {NEXT_STATE}."
            )

    @property
    def part_spaces(self) -> dict[str | None, Space]:
        return {part.key: space_of(part, self.job.observation_space) for part in self.network.parts}

    def add_inputs(self) -> dict[str | None, str]:
        return {
            key: self.graph.input(key or "obs", each.shape or (1,)) for key, each in self.part_spaces.items()
        }

    def add_outputs(self, value: str) -> None:
        graph, space = self.graph, self.job.action_space
        if not self.sizes:
            graph.output("actions", value, space.shape or ())
            return
        graph.output("logits", value, [sum(self.sizes)])
        if isinstance(self.network.head, Switches):
            actions = graph.op("Cast", graph.op("Greater", value, 0.0), to=TensorProto.INT64)
        else:
            groups = zip(accumulate(self.sizes, initial=0), self.sizes, strict=False)
            best = graph.joined([graph.op("ArgMax", graph.columns(value, *each), axis=1) for each in groups])
            actions = graph.op("Add", best, np.ravel(getattr(space, "start", 0)))
        graph.output("actions", actions, space.shape or (), whole=True)

    def inputs(self, obs: Observation) -> dict[str, np.ndarray]:
        parts = obs if isinstance(obs, Mapping) else {"obs": obs}
        return {name: each[:, None] if each.ndim == 1 else each for name, each in parts.items()}

    def check(
        self, target: str, inputs: Mapping[str, np.ndarray], results: Sequence[np.ndarray]
    ) -> ExportTrial:
        gives_outputs = isinstance(self.network.head, Choices | Switches)
        return ExportTrial(target=target, actions=results[-1], outputs=results[0] if gives_outputs else None)

    def _first_output(self, features: str) -> str:
        graph = self.graph
        outputs = graph.layers(self.network.trunk, features)
        match head := self.network.head:
            case Choices():
                self.sizes = tuple(map(int, head.sizes))
            case Switches():
                self.sizes = (1,) * len(self.network.trunk[-1].bias)
            case Values():
                return graph.bounded(head, outputs)
            case Nearest():
                outputs = graph.point_scores(head, outputs, features)
                if not head.plays_index:
                    best = graph.op("ArgMax", outputs, axis=1, keepdims=0)
                    return graph.op("Gather", head.points.astype(float), best)
                self.sizes = (len(head.points),)
        return outputs
