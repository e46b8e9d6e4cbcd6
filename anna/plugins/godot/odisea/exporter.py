"""`anna export --format odisea`: JSON weights for the game, and expected outputs for the game's tests."""

import json
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from anna import Choices, Exported, ExportJob, ExportTrial, Layer, MisfitError, Part
from anna.plugins.godot.odisea.link import ACTIONS
from anna.toolkit.spaces import describe_space

_WIDTHS = (12, 13)
_DECIMALS = 7
_GOLDEN_INPUTS = 5
_AGENTS, _FIXTURES = Path("core_v2", "agents"), Path("core_v2", "tests", "fixtures")


def export(job: ExportJob) -> Exported:
    *hidden, head = _layers(job)
    name, weights_file, golden_file = _destinations(job)
    shared = {"model": name, "obs_dim": hidden[0].weight.shape[1], "num_actions": ACTIONS}
    weights = {
        **shared,
        "source": job.model.name,
        "activation": "tanh",
        "hidden": [len(layer.bias) for layer in hidden],
        "layers": [_described(layer) for layer in hidden],
        "head": _described(head),
    }
    obs = job.observations()
    inputs = _rounded(obs[np.linspace(0, len(obs) - 1, _GOLDEN_INPUTS, dtype=int)])
    golden = {**shared, "inputs": inputs, "logits": _rounded(_logits(weights, np.array(inputs)))}
    files = {weights_file: json.dumps(weights).encode(), golden_file: json.dumps(golden).encode()}
    return Exported(
        files=files,
        is_earlier=_is_of_this_format,
        try_out=partial(_try_out, files[weights_file]),
        usage="run Odisea's own tests, which check its network against the golden file.",
    )


def _layers(job: ExportJob) -> tuple[Layer, ...]:
    observed, acted = job.observation_space, job.action_space
    refusal = f"The {job.manifest['algo']} policy in {job.model} does not fit Odisea"
    if observed.shape not in [(width,) for width in _WIDTHS] or acted != spaces.Discrete(ACTIONS):
        raise MisfitError(
            f"{refusal}: it has the observations {describe_space(observed)} and the actions "
            f"{describe_space(acted)}, and the game has 12 or 13 numbers and {ACTIONS} actions.",
            "Train with --bridge odisea, or export this one as gdscript.",
        )
    network = job.feed_forward()
    activations = [layer.activation for layer in network.trunk]
    is_plain = network.parts == (Part(),) and isinstance(network.head, Choices)
    if not is_plain or activations != ["tanh", "tanh", "linear"]:
        raise MisfitError(
            f"{refusal}, which plays two tanh layers and then the highest output. "
            f"This one's layers are {', '.join(activations)}.",
            "Train ppo with its default activation and two layers, or export this one as gdscript.",
        )
    return network.trunk


def _destinations(job: ExportJob) -> tuple[str, Path, Path]:
    """Return (model name, weights path, golden file path). --out may be a folder or the weights file."""
    if job.out.suffix == ".json":
        name, weights = job.out.stem.removesuffix("_weights"), job.out
    else:
        folder = job.out / _AGENTS if (job.out / _AGENTS.parent).is_dir() else job.out
        name, weights = job.model.stem, folder / f"{job.model.stem}_weights.json"
    folder = weights.absolute().parent
    golden = folder.parent.parent / _FIXTURES if folder.parts[-2:] == _AGENTS.parts else weights.parent
    return name, weights, golden / f"{name}_golden.json"


def _described(layer: Layer) -> dict[str, Any]:
    outputs, inputs = layer.weight.shape
    return {"in": inputs, "out": outputs, "W": _rounded(layer.weight), "b": _rounded(layer.bias)}


def _rounded(array: np.ndarray) -> list[Any]:
    return array.astype(float).round(_DECIMALS).tolist()


def _logits(weights: Mapping[str, Any], x: np.ndarray) -> np.ndarray:
    for layer in weights["layers"]:
        x = np.tanh(x @ np.transpose(layer["W"]) + layer["b"])
    return x @ np.transpose(weights["head"]["W"]) + weights["head"]["b"]


def _try_out(content: bytes, obs: np.ndarray) -> list[ExportTrial]:
    logits = _logits(json.loads(content), obs)
    return [ExportTrial(target="NumPy (in place of the game)", actions=logits.argmax(1), outputs=logits)]


def _is_of_this_format(path: Path) -> bool:
    try:
        content = json.loads(path.read_bytes())
    except ValueError:
        return False
    return isinstance(content, dict) and {"model", "obs_dim", "num_actions"} <= content.keys()
