"""Builds ONNX nodes for the parts of a `FeedForward`. A tensor is passed around as its name in the graph."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import Space
from onnx import TensorProto, helper, numpy_helper

from anna import FeedForward, Layer, Memory, MisfitError, Nearest, Values
from anna.toolkit.spaces import LEAKY_SLOPE, Activation, one_hot_sizes, space_of

PRODUCER = "anna"

_OPSET, _IR_VERSION = 15, 8  # old enough for the runtimes that games embed
_OPERATORS = {"relu": "Relu", "tanh": "Tanh", "elu": "Elu", "softplus": "Softplus", "sigmoid": "Sigmoid"}


class Graph:
    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._inputs: list[Any] = []
        self._outputs: list[Any] = []

    def input(self, name: str, shape: Sequence[int]) -> str:
        self._claim(name)
        self._inputs.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", *shape]))
        return name

    def output(self, name: str, value: str, shape: Sequence[int], *, whole: bool = False) -> None:
        self._claim(name)
        kind = TensorProto.INT64 if whole else TensorProto.FLOAT
        self._nodes.append(helper.make_node("Identity", [self.reshaped(value, shape)], [name]))
        self._outputs.append(helper.make_tensor_value_info(name, kind, ["batch", *shape]))

    def op(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node and return its output's name. Non-string inputs become float32 or int64 constants."""
        return self._node(operator, inputs, attributes, 1)[0]

    def reshaped(self, value: str, shape: Sequence[int]) -> str:
        return self.op("Reshape", value, [-1, *shape])

    def columns(self, value: str, start: int, count: int) -> str:
        return self.op("Slice", value, [start], [start + count], [1])

    def joined(self, values: Sequence[str]) -> str:
        return self.op("Concat", *values, axis=1)

    def one_hot(self, value: str, sizes: Sequence[int], first: Any = 0) -> str:
        places = np.repeat(np.arange(len(sizes)), sizes)
        options = np.concatenate([np.arange(size) for size in sizes])
        wanted = options + np.broadcast_to(np.ravel(first), len(sizes))[places]
        spread = self.op("Gather", self.reshaped(value, [len(sizes)]), places, axis=1)
        matches = self.op("Equal", self.op("Cast", spread, to=TensorProto.INT64), wanted)
        return self.op("Cast", matches, to=TensorProto.FLOAT)

    def features(self, network: FeedForward, observations: Space, given: Mapping[str | None, str]) -> str:
        """Add the encoder's nodes. `given` maps each observation key to its tensor, in the scene's shape."""
        results = []
        for part in network.parts:
            space, x = space_of(part, observations), given[part.key]
            if sizes := one_hot_sizes(space):
                x = self.one_hot(x, sizes, getattr(space, "start", 0))
            if part.scale != 1:
                x = self.op("Mul", x, float(part.scale))
            if part.channels_last:
                x = self.op("Transpose", x, perm=[0, 3, 1, 2])
            results.append(self.op("Flatten", self.layers(part.layers, x)))
        return self.joined(results)

    def layers(self, layers: Sequence[Layer], x: str) -> str:
        for layer in layers:
            if layer.weight.ndim == 2:
                x = self.op("Gemm", self.op("Flatten", x), layer.weight, layer.bias, transB=1)
            else:
                x = self.op("Conv", x, layer.weight, layer.bias, strides=[layer.stride] * 2)
            x = self._activated(x, layer.activation)
        return x

    def remembered(self, memory: Memory, features: str, state: str) -> str:
        """Add a step of the recurrent cell, and return its next state."""
        size = memory.size
        given, recalled = self.layers([memory.sensing], features), self.layers([memory.recalling], state)
        gates = self.op("Sigmoid", self.op("Add", given, recalled))
        kept = self.op("Mul", self.columns(gates, 0, size), self.columns(recalled, 2 * size, size))
        new = self.op("Tanh", self.op("Add", self.columns(given, 2 * size, size), kept))
        return self.op(
            "Add", new, self.op("Mul", self.columns(gates, size, size), self.op("Sub", state, new))
        )

    def masked(self, values: str, mask: str, closed: Any) -> str:
        return self.op("Where", self.op("Greater", mask, 0.0), values, closed)

    def bounded(self, head: Values, outputs: str) -> str:
        low, high = np.ravel(head.low).astype(float), np.ravel(head.high).astype(float)
        if head.squash:
            return self.op(
                "Add", self.op("Mul", self.op("Tanh", outputs), (high - low) / 2), (high + low) / 2
            )
        return self.op("Min", self.op("Max", outputs, low), high)

    def point_scores(self, head: Nearest, outputs: str, features: str) -> str:
        """Add nodes that give Wolpertinger's nearest actions their Q-values, and others the lowest float."""
        count, (total, width) = min(head.count, len(head.points)), head.points.shape
        points = self._constant(head.points.astype(float))
        offsets = self.op("Sub", self.reshaped(self.bounded(head.proposal, outputs), [1, width]), points)
        gaps = self.op("ReduceSumSquare", offsets, axes=[2], keepdims=0)
        near = self._node("TopK", (gaps, [count]), {"largest": 0}, 2)[1]
        observed = self.op("Unsqueeze", self.layers(head.observing, features), [1])
        repeated = self.op("Tile", observed, [1, count, 1])
        pairs = self.op("Concat", repeated, self.op("Gather", points, near), axis=2)
        scores = self.reshaped(self.layers(head.judging, self.op("Flatten", pairs, axis=2)), [count])
        lowest = self.op("Expand", float(np.finfo(np.float32).min), self.op("Shape", gaps))
        return self.reshaped(self.op("ScatterElements", lowest, near, scores, axis=1), [total])

    def to_bytes(self, metadata: Mapping[str, str]) -> bytes:
        graph = helper.make_graph(self._nodes, "policy", self._inputs, self._outputs, self._constants)
        model = helper.make_model(
            graph,
            producer_name=PRODUCER,
            ir_version=_IR_VERSION,
            opset_imports=[helper.make_opsetid("", _OPSET)],
        )
        helper.set_model_props(model, dict(metadata))
        return model.SerializeToString()

    def _claim(self, name: str) -> None:
        if any(each.name == name for each in (*self._inputs, *self._outputs)):
            raise MisfitError(
                f"An observation is called '{name}', and this onnx layout needs that name for itself.",
                "Rename the observation and train again, or choose another --layout.",
            )

    def _activated(self, x: str, activation: Activation) -> str:
        match activation:
            case "linear":
                return x
            case "leaky_relu":
                return self.op("LeakyRelu", x, alpha=LEAKY_SLOPE)
            case "silu":
                return self.op("Mul", x, self.op("Sigmoid", x))
            case "gelu":
                share = self.op("Add", self.op("Erf", self.op("Div", x, math.sqrt(2))), 1.0)
                return self.op("Mul", self.op("Mul", x, share), 0.5)
        return self.op(_OPERATORS[activation], x)

    def _node(
        self, operator: str, inputs: Sequence[Any], attributes: Mapping[str, Any], count: int
    ) -> list[str]:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        results = [f"anna/{operator}{len(self._nodes)}.{index}" for index in range(count)]
        self._nodes.append(helper.make_node(operator, names, results, **attributes))
        return results

    def _constant(self, value: Any) -> str:
        array, name = np.asarray(value), f"anna/constant{len(self._constants)}"
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        self._constants.append(numpy_helper.from_array(array, name))
        return name
