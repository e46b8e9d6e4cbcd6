"""Converts a `FeedForward` network to the GDScript constants that policy.gd reads."""

import base64
import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from anna import Choices, FeedForward, Layer, Nearest, Part, Switches, Values
from anna.plugins.godot.export.unrolling import can_unroll, unrolled
from anna.toolkit.spaces import Head, one_hot_sizes, space_of

_LINE = 100
_SCALAR_COST = 30  # one step of the nearest-neighbour search costs about this many multiplications


def data_script(title: str, constants: Mapping[str, Any], name: str, data: bytes) -> str:
    """Return a script of constants. The last, `name`, holds `data` in base 64."""
    text = base64.b64encode(data).decode()
    return "\n".join(
        [
            f"# {title}\n",
            *(f"const {key} = {_literal(value)}" for key, value in constants.items()),
            f'\nconst {name} = """',
            *(text[start : start + _LINE] for start in range(0, len(text), _LINE)),
            '"""\n',
        ]
    )


class PackedModel:
    def __init__(self, network: FeedForward, observations: Space, actions: Space) -> None:
        self.products = 0  # multiplications per decision
        self._shapes: list[dict[str, Any]] = []
        self._arrays: list[np.ndarray] = []
        self._unrolled = network.trunk if can_unroll(network) else ()
        looped = () if self._unrolled else network.trunk
        self.constants = {
            "PARTS": [self._part(part, space_of(part, observations)) for part in network.parts],
            "MEMORY": self._layers([memory.sensing, memory.recalling] if (memory := network.memory) else []),
            "MASKED": network.masked,
            "HIDDEN": self._layers(looped[:-1]),
            "LAST": self._layers(looped[-1:]),
            "HEAD": self._head(network.head, actions),
            "SINGLE_CHOICE": isinstance(actions, spaces.Discrete),
            "LAYERS": self._shapes,
        }

    @property
    def numbers(self) -> int:
        return sum(array.size for array in self._arrays)

    def script(self, more: Mapping[str, Any]) -> str:
        """Return model.gd's source. It embeds the weights, as Godot's export omits non-resource files."""
        weights = b"".join(array.astype("<f4").tobytes() for array in self._arrays)
        title = "The trained network, and what it was trained with."
        data = data_script(title, {**more, **self.constants}, "WEIGHTS", weights)
        return f"{data}\n\n{unrolled(self._unrolled)}"

    def _part(self, part: Part, space: Space) -> dict[str, Any]:
        shape = space.shape or ()
        image = (shape[-1], *shape[:-1]) if part.channels_last else shape
        return {
            **({} if part.key is None else {"key": part.key}),
            "count": math.prod(shape),
            "options": (options := one_hot_sizes(space)),
            "first": _firsts(space) if options else [],
            "scale": float(part.scale),
            "channels": shape[-1] if part.channels_last else 1,
            "layers": self._layers(part.layers, image),
        }

    def _layers(self, layers: Sequence[Layer], image: Sequence[int] = (), times: int = 1) -> list[int]:
        for layer in layers:
            weight = layer.weight.reshape(len(layer.weight), -1)
            shape: dict[str, Any] = {
                "inputs": weight.shape[1],
                "outputs": len(weight),
                "activation": layer.activation,
            }
            places = 1
            if kernel := layer.weight.shape[2:]:
                shape |= {"image": image, "kernel": kernel, "stride": layer.stride}
                sides = [
                    (side - reach) // layer.stride + 1 for side, reach in zip(image[1:], kernel, strict=True)
                ]
                image, places = (len(weight), *sides), math.prod(sides)
            self.products += times * places * weight.size
            self._shapes.append(shape)
            self._arrays.append(_in_blocks(weight, layer.bias))
        return list(range(len(self._shapes) - len(layers), len(self._shapes)))

    def _head(self, head: Head, actions: Space) -> dict[str, Any]:
        match head:
            case Choices():
                epsilon = {} if head.epsilon is None else {"epsilon": head.epsilon}
                return {"kind": "choices", "sizes": head.sizes, "first": _firsts(actions), **epsilon}
            case Switches():
                return {"kind": "switches"}
            case Values():
                largest = float(np.finfo(np.float32).max)
                low, high = (
                    np.ravel(end).astype(float).clip(-largest, largest) for end in (head.low, head.high)
                )
                std = np.broadcast_to(np.ravel(0.0 if head.std is None else head.std), low.shape)
                spread = {"std": std, "log_std": self._layers([head.log_std] if head.log_std else [])}
                return {"kind": "values", "low": low, "high": high, "squash": bool(head.squash), **spread}
            case Nearest():
                count = min(head.count, len(head.points))
                described = self._head(head.proposal, actions) | {
                    "kind": "nearest",
                    "points": len(head.points),
                    "count": count,
                    "observing": self._layers(head.observing),
                    "judging": self._layers(head.judging, times=count),
                    "plays_index": head.plays_index,
                    "first": _firsts(actions),
                }
                self.products += _SCALAR_COST * head.points.size
                self._arrays.append(head.points)  # last, after every layer
                return described


def _firsts(space: Space) -> list[int]:
    return np.ravel(getattr(space, "start", 0)).tolist()


def _in_blocks(weight: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """Pack a layer in zero-padded blocks of 3 outputs: their 3 biases, then 3 weights for each input."""
    rows, columns = (-size % 3 for size in weight.shape)
    table = np.pad(np.column_stack([bias, weight]), ((0, rows), (0, columns)))
    return table.reshape(-1, 3, table.shape[1]).transpose(0, 2, 1)


def _literal(value: Any) -> str:
    def line(item: Any) -> str:
        return json.dumps(item, ensure_ascii=False, allow_nan=False, default=lambda array: array.tolist())

    if len(line(value)) <= _LINE:
        return line(value)
    if isinstance(value, Mapping):
        return "{\n" + "".join(f"\t{line(key)}: {line(item)},\n" for key, item in value.items()) + "}"
    return "[\n" + "".join(f"\t{line(item)},\n" for item in value) + "]"
