"""Writes a small network out as GDScript expressions, which run several times as fast as layer.gd's loops."""

from collections.abc import Sequence

import numpy as np

from anna import Choices, FeedForward, Layer

_MOST_WEIGHTS = 12_000  # a longer script loads slowly


def can_unroll(network: FeedForward) -> bool:
    *hidden, last = network.trunk
    return (
        isinstance(network.head, Choices)  # other heads need the hidden values too
        and all(layer.activation == "relu" for layer in hidden)
        and last.activation == "linear"
        and sum(layer.weight.size for layer in network.trunk) <= _MOST_WEIGHTS
    )


def unrolled(layers: Sequence[Layer]) -> str:
    """Return a function that runs `layers`, all but the last with relu. It holds values in threes."""
    lines = ["# The last layers, if they are written out.", "static func unrolled(x: Array) -> Array:"]
    if not layers:
        return "\n".join([*lines, "\treturn x\n"])
    width = layers[0].weight.shape[1]
    for at in range(0, width, 3):
        parts = ", ".join(f"x[{each}]" if each < width else "0.0" for each in range(at, at + 3))
        lines.append(f"\tvar v0_{at}: Vector3 = Vector3({parts})")
    for depth, layer in enumerate(layers):
        # `v + v.abs()` is twice the relu, so the next layer's weights are halved.
        weight = np.pad(layer.weight / (2 if depth else 1), [(0, -size % 3) for size in layer.weight.shape])
        bias = np.pad(layer.bias, (0, -len(layer.bias) % 3))
        for row in range(0, len(weight), 3):
            name = f"v{depth + 1}_{row}"
            products = (
                f"Basis({', '.join(map(_vector, weight[row : row + 3, at : at + 3].T))}) * v{depth}_{at}"
                for at in range(0, weight.shape[1], 3)
            )
            lines.append(f"\tvar {name}: Vector3 = {_vector(bias[row : row + 3])} + {' + '.join(products)}")
            if depth + 1 < len(layers):
                lines.append(f"\t{name} += {name}.abs()")
    outputs = (f"v{len(layers)}_{at - at % 3}.{'xyz'[at % 3]}" for at in range(len(layers[-1].bias)))
    return "\n".join([*lines, f"\treturn [{', '.join(outputs)}]\n"])


def _vector(values: np.ndarray) -> str:
    return f"Vector3({', '.join(str(np.float32(value)) for value in values)})"
