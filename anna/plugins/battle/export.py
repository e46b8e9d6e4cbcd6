"""`anna export --format state-dict`, which writes a battle policy as a PyTorch state dict."""

from pathlib import Path

import numpy as np
import torch
from gymnasium import spaces

from anna import Choices, Exported, ExportJob, ExportTrial, InputError, MisfitError
from anna.plugins.battle.actions import ACTIONS, VIEW
from anna.plugins.battle.state_dict import (
    Network,
    Notes,
    is_export,
    parse_state_dict,
    state_dict_bytes,
    usual_activations,
)
from anna.toolkit.spaces import describe_space

_COURSE_SHAPES = [(5, 5, 3, 3), (5, 5, 3, 3), (120, 405), (84, 120), (21, 84)]


def export_state_dict(job: ExportJob) -> Exported:
    out = job.out if job.out.suffix else job.out.with_name(f"{job.out.name}.pt")
    if out.suffix not in (".pt", ".pth"):
        raise InputError(f"Cannot write a state dict as {out.name}.", "End its name with .pt.")
    network = _network_of(job)
    data = state_dict_bytes(network)

    def try_out(views: np.ndarray) -> list[ExportTrial]:
        return [
            ExportTrial(
                target=f"PyTorch {torch.__version__}", outputs=parse_state_dict(data, out).outputs(views)
            )
        ]

    return Exported(files={out: data}, is_earlier=is_export, try_out=try_out, usage=_usage(network, out))


def _network_of(job: ExportJob) -> Network:
    if job.observation_space.shape != VIEW or job.action_space != spaces.Discrete(ACTIONS):
        raise MisfitError(
            f"The format state-dict is for battle, and {job.model} observes "
            f"{describe_space(job.observation_space)} and plays {job.action_space}.",
            "Use --format onnx.",
        )
    policy = job.feed_forward()
    (part,) = policy.parts
    if not isinstance(policy.head, Choices):
        raise MisfitError(
            f"The {job.manifest['algo']} policy in {job.model} has no score for each action.",
            "Use --format onnx, or train with ppo, dqn, qmix or vdn.",
        )
    layers = [*part.layers, *policy.trunk]
    tensors = [(torch.tensor(each.weight).float(), torch.tensor(each.bias).float()) for each in layers]
    tensors[0][0].mul_(part.scale)
    notes = Notes(
        trained_as="blue",
        activations=[each.activation for each in layers],
        strides=[each.stride for each in layers if each.weight.ndim == 4],
        channels="first" if part.channels_last else "last",
        sample_actions=job.manifest["sample_actions"],
        epsilon=policy.head.epsilon,
    )
    return Network(tensors, notes)


def _usage(network: Network, out: Path) -> str:
    shapes, notes = [tuple(weight.shape) for weight, _ in network.layers], network.notes
    published = {"red.pt": False, "red_final.pt": True}
    for name, last_layer in published.items():
        if shapes == _COURSE_SHAPES and notes.activations == usual_activations(5, last_layer=last_layer):
            return f"It has the layout of {name}, and plays blue there. In anna: --opponent {out}"
    return (
        f"Play against it with --opponent {out}. The course's QNetwork class cannot load it, as its layers "
        "differ; for that, train with --profile battle-course."
    )
