"""Builds and saves Stable-Baselines3 models from observation and action spaces, without a running scene."""

import io
import re
import zipfile

import gymnasium as gym
import torch
from gymnasium import spaces
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.preprocessing import is_image_space

from anna.core.errors import MisfitError
from anna.core.learner import LearnerContext
from anna.rl.networks.spaces import is_plain

_SMALLEST_IMAGE = 36  # SB3's default CNN needs at least this many pixels a side


class SpacesOnly(gym.Env):
    """An environment that is never played. It only gives SB3 the spaces to build its networks from."""

    def __init__(self, context: LearnerContext) -> None:
        self.observation_space = context.observation_space
        self.action_space = context.action_space


def check_spaces(context: LearnerContext) -> None:
    """Raise `MisfitError` if SB3's own policies cannot handle the observation or action space."""
    actions = context.action_space
    if not is_plain(actions):
        raise MisfitError(f"The actions {actions} are neither a box nor a flat list of choices from 0.")
    if isinstance(actions, spaces.Box) and not actions.is_bounded():
        raise MisfitError(f"The actions {actions} have no bounds.", "Give the action space finite bounds.")
    for part in _parts(context.observation_space):
        if not is_plain(part):
            raise MisfitError(f"The observation {part} is neither an array nor a flat dict of arrays.")
        if part is not context.observation_space and is_image_space(part) and not suits_convolutions(part):
            raise MisfitError(
                f"The image {part} is under {_SMALLEST_IMAGE} pixels a side.", "Give it as floats instead."
            )


def policy_name(algorithm: type[BaseAlgorithm], observations: gym.Space) -> str:
    """Return the name of the algorithm's policy that suits the observations, such as `CnnLstmPolicy`."""
    if isinstance(observations, spaces.Dict):
        kind = "MultiInput"
    else:
        kind = "Cnn" if suits_convolutions(observations) else "Mlp"
    for name in algorithm.policy_aliases:
        if name.startswith(kind):
            return name
    raise MisfitError(f"{algorithm.__name__} has no policy for the observations {observations}.")


def choose_device(context: LearnerContext) -> str:
    """Return the torch device. "auto" picks the GPU only for images, since small MLPs are faster on a CPU."""
    if context.device != "auto":
        return context.device
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    has_images = any(suits_convolutions(part) for part in _parts(context.observation_space))
    return accelerator.type if accelerator and has_images else "cpu"


def weights_of(model: BaseAlgorithm) -> dict[str, torch.Tensor]:
    return {name: tensor.clone() for name, tensor in model.policy.state_dict().items()}


def zip_members(model: BaseAlgorithm) -> dict[str, bytes]:
    """Return the files that SB3's `load` needs in a model's zip, apart from the weights in `policy.pth`."""
    saved = io.BytesIO()
    model.save(saved, exclude=["start_time", "_last_obs", "_last_original_obs"])
    with zipfile.ZipFile(saved) as archive:
        members = {name: archive.read(name) for name in archive.namelist() if name != "policy.pth"}
    # With the start time and memory addresses left out, equal models give identical files.
    return members | {"data": re.sub(rb" at 0x[0-9a-fA-F]+", b"", members["data"])}


def _parts(observations: gym.Space) -> list[gym.Space]:
    return list(observations.values()) if isinstance(observations, spaces.Dict) else [observations]


def suits_convolutions(space: gym.Space) -> bool:
    return is_image_space(space) and sorted(space.shape or ())[1] >= _SMALLEST_IMAGE
