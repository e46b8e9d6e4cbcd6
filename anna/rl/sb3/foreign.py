"""Reads a model zip that Stable-Baselines3 wrote without anna.

Its `data` member holds each object twice: as a pickle, which can run any code, and as readable text. The text
and the shapes of the tensors are enough to rebuild SB3's default actor-critic.
"""

import json
import math
import re
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium import Space, spaces
from stable_baselines3.common.save_util import load_from_zip_file

from anna.core.errors import InputError
from anna.core.spaces import check_size
from anna.core.system.archives import read_member
from anna.rl.networks.actor_critic import ACTIVATIONS
from anna.rl.tensor_files import load_tensors

_STOCK_WEIGHT = re.compile(
    r"log_std|(mlp_extractor\.(policy|value)_net\.\d+|action_net|value_net"
    r"|(pi_|vf_)?features_extractor\.extractors\.[^.]+\.(cnn\.[024]|linear\.0))\.(weight|bias)"
)
# An entry of a Dict space, as Gymnasium prints it within a dict or an OrderedDict.
_PART = re.compile(
    r"""(?P<quote>['"])(?P<key>[^'"]+)(?P=quote)[:,] (?P<kind>\w+)\("""
    r"(?:(?P<low>[^,]+), (?P<high>[^,]+), \((?P<shape>[\d, ]+)\), (?P<dtype>\w+)\)|(?P<n>\d+)\))?"
)
_TOWER_WEIGHT = re.compile(r"mlp_extractor\.(shared|policy|value)_net\.(\d+)\.(weight|bias)")
_ONLY_FOR_TRAINING = {"optimizer_class", "optimizer_kwargs", "ortho_init", "log_std_init"}
_ACTIVATION_NAMES = {str(layer): name for name, layer in ACTIVATIONS.items()}


@dataclass(frozen=True)
class ForeignModel:
    algo: str  # the registered algorithm that can play it
    settings: dict[str, Any]
    observation_space: Space
    action_space: Space
    weights: Mapping[str, torch.Tensor]


class _NeedsPickleError(Exception):
    """A model cannot be read without unpickling. The message says why."""


def read_foreign(path: Path) -> ForeignModel:
    """Read a PPO or A2C model that has SB3's default policy, without unpickling anything."""
    try:
        with zipfile.ZipFile(path) as archive:
            data = json.loads(read_member(archive, "data"))
            weights = _unshared(load_tensors(read_member(archive, "policy.pth")))
        if not _is_stock_actor_critic(data, weights):
            raise _NeedsPickleError("it is not a PPO or A2C model with stock dense layers")
        observations, actions = (_space_from_text(data[key]) for key in ("observation_space", "action_space"))
        if isinstance(actions, spaces.Box) and not actions.is_bounded():
            raise _NeedsPickleError("the bounds of its actions are not written out")
        return _actor_critic(data, observations, actions, weights)
    except _NeedsPickleError as error:
        raise InputError(
            f"{path} can only be read by unpickling it: {error}.",
            "If you trust its author, add --trust-model, which runs any code that the file holds.",
        ) from error
    except Exception as error:  # damage shows as errors of zipfile, json, torch and gymnasium alike
        raise _damaged(path, error) from error


def read_trusted(path: Path) -> ForeignModel:
    """Read a model with SB3's own loader, which unpickles it and so runs any code in the file."""
    try:
        data: Any
        data, parameters, _ = load_from_zip_file(path, device="cpu")
        weights = _unshared(parameters["policy"])
        observations, actions = data["observation_space"], data["action_space"]
        policy_class, policy = data["policy_class"], dict(data["policy_kwargs"])
    except Exception as error:
        raise _damaged(path, error) from error
    if _is_stock_actor_critic(data, weights):
        return _actor_critic(data, observations, actions, weights)
    policy = {key: value for key, value in policy.items() if key not in _ONLY_FOR_TRAINING}
    if name := _ACTIVATION_NAMES.get(str(policy.get("activation_fn"))):
        policy["activation_fn"] = name
    settings: dict[str, Any] = {"policy": _alias(policy_class), "policy_kwargs": policy}
    if data.get("use_sde"):
        settings["use_sde"] = True
    return ForeignModel(_stock_algorithm(path, data), settings, observations, actions, weights)


def _alias(policy: type) -> str | type:
    """Return the name of an SB3 policy class, such as "MlpPolicy". A custom class is returned unchanged."""
    if not policy.__module__.startswith(("stable_baselines3.", "sb3_contrib.")):
        return policy
    kind = next((each for each in ("MultiInput", "Cnn") if each in policy.__name__), "Mlp")
    return f"{kind}{'Lstm' if 'Recurrent' in policy.__name__ else ''}Policy"


def _unshared(weights: Any) -> dict[str, Any]:
    """Copy the shared layers of a model from before SB3 1.8 into both the actor and the critic."""
    shared = sum(name.startswith("mlp_extractor.shared_net.") for name in weights)  # equals its module count
    renamed = {}
    for name, tensor in weights.items():
        if not (parts := _TOWER_WEIGHT.fullmatch(name)):
            renamed[name] = tensor
        elif parts[1] == "shared":
            renamed |= {name.replace("shared", tower): tensor for tower in ("policy", "value")}
        else:
            renamed[f"mlp_extractor.{parts[1]}_net.{int(parts[2]) + shared}.{parts[3]}"] = tensor
    return renamed


def _stock_algorithm(path: Path, data: Mapping[str, Any]) -> str:
    ancestors = {base.__name__ for base in data["policy_class"].__mro__}
    on_policy = "sb3-ppo" if "clip_range" in data else "a2c"
    for policy, algo in {
        "RecurrentActorCriticPolicy": "recurrent-ppo",
        "ActorCriticPolicy": on_policy,
        "SACPolicy": "sac",
        "TD3Policy": "td3",
    }.items():
        if policy in ancestors:
            return algo
    raise InputError(f"{path} holds a {data['policy_class'].__name__}, which no built-in algorithm plays.")


def _is_stock_actor_critic(data: Mapping[str, Any], weights: Mapping[str, Any]) -> bool:
    policy = data["policy_class"]
    module = policy.get("__module__") if isinstance(policy, Mapping) else policy.__module__
    chosen = {name for name in data["policy_kwargs"] if not name.startswith(":")} - _ONLY_FOR_TRAINING
    return (
        module == "stable_baselines3.common.policies"  # a subclass may act differently on the same weights
        and all(_STOCK_WEIGHT.fullmatch(name) for name in weights)
        and not data.get("use_sde")
        and chosen <= {"net_arch", "activation_fn"}
        and _activation(data) is not None
    )


def _activation(data: Mapping[str, Any]) -> str | None:
    return _ACTIVATION_NAMES.get(str(data["policy_kwargs"].get("activation_fn", torch.nn.Tanh)))


def _actor_critic(
    data: Mapping[str, Any], observations: Space, actions: Space, weights: Mapping[str, torch.Tensor]
) -> ForeignModel:
    def widths(tower: str) -> list[int]:
        return [len(tensor) for name, tensor in weights.items() if f".{tower}." in name and "bias" in name]

    net_arch = {"pi": widths("policy_net"), "vf": widths("value_net")}
    if "clip_range" in data:
        return ForeignModel(
            "ppo", {"net_arch": net_arch, "activation": _activation(data)}, observations, actions, weights
        )
    settings = {"policy_kwargs": {"net_arch": net_arch, "activation_fn": _activation(data)}}
    return ForeignModel("a2c", settings, observations, actions, weights)


def _space_from_text(fields: Mapping[str, Any]) -> Space:
    kind = fields[":type:"].rstrip("'>").rpartition(".")[2]
    shape = tuple(fields.get("_shape") or fields.get("shape") or ())
    check_size(math.prod(map(int, shape)))
    match kind:
        case "Discrete":
            return spaces.Discrete(int(fields["n"]))
        case "MultiDiscrete":
            return spaces.MultiDiscrete(_numbers(fields["nvec"]).astype(int))
        case "MultiBinary":
            return spaces.MultiBinary(int(np.prod(shape)))
        case "Box":
            low, high = _bound(fields["low"], shape, -np.inf), _bound(fields["high"], shape, np.inf)
            return spaces.Box(
                low.astype(fields["dtype"]), high.astype(fields["dtype"]), dtype=fields["dtype"]
            )
        case "Dict" if parts := list(_PART.finditer(fields["spaces"])):
            shapes = [[int(side) for side in re.findall(r"\d+", part["shape"] or "")] for part in parts]
            check_size(sum(map(math.prod, shapes)))
            pairs = zip(parts, shapes, strict=True)
            return spaces.Dict([(part["key"], _part_from_text(part, shape)) for part, shape in pairs])
    raise _NeedsPickleError(f"it has a {kind} space")


def _part_from_text(part: re.Match[str], shape: list[int]) -> Space:
    if part["kind"] == "Discrete" and part["n"]:
        return spaces.Discrete(int(part["n"]))
    if part["kind"] != "Box" or not shape:
        raise _NeedsPickleError(f"its observation '{part['key']}' is a {part['kind']} space")
    low, high = (part[end] if "[" in part[end] else f"{part[end]} ..." for end in ("low", "high"))
    return _space_from_text(
        {":type:": "Box", "shape": shape, "low": low, "high": high, "dtype": part["dtype"]}
    )


def _bound(text: str, shape: tuple[int, ...], unknown: float) -> np.ndarray:
    values = _numbers(text)
    if "..." not in text:
        return values.reshape(shape)
    # NumPy printed only the corners of a large array.
    return np.full(shape, values[0] if np.all(values == values[0]) else unknown)


def _numbers(text: str) -> np.ndarray:
    return np.array(re.sub(r"\[|\]|\.\.\.", " ", text).split(), float)


def _damaged(path: Path, error: Exception) -> InputError:
    # Give only the error's type, since torch's message advises unpickling the file.
    return InputError(f"{path} is damaged, or is not a Stable-Baselines3 model ({type(error).__name__}).")
