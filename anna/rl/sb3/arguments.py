"""Checking a user's settings against the constructor of a Stable-Baselines3 class."""

import inspect
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, TypeAdapter, ValidationError
from stable_baselines3.common.noise import NormalActionNoise

from anna.core.errors import InputError, unknown_name
from anna.core.learner import LearnerContext
from anna.rl.networks.actor_critic import ACTIVATIONS

_SET_BY_THE_RUN = {"self", "env", "seed", "device", "verbose", "tensorboard_log", "_init_setup_model"}
_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
_CONFIG = ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False)

# Stricter types than SB3's annotations, since SB3 accepts bad values and fails much later.
_TYPES: dict[str, Any] = {
    "action_noise": NonNegativeFloat,  # a Gaussian's deviation, as a settings file cannot hold an object
    **dict.fromkeys(("n_steps", "batch_size", "n_epochs", "buffer_size"), Annotated[int, Field(ge=1)]),
    **dict.fromkeys(("gamma", "gae_lambda", "tau"), Annotated[float, Field(ge=0, le=1)]),
}


def constructor_parameters(algorithm: type) -> dict[str, inspect.Parameter]:
    """Return the constructor parameters that a user may set, following `**kwargs` to the base classes."""
    found: dict[str, inspect.Parameter] = {}
    for base in algorithm.__mro__:
        parameters = inspect.signature(base).parameters.values()
        found = {each.name: each for each in parameters if each.kind not in _VARIADIC} | found
        if all(each.kind is not each.VAR_KEYWORD for each in parameters):
            break
    return {name: parameter for name, parameter in found.items() if name not in _SET_BY_THE_RUN}


def checked_arguments(algorithm: type, context: LearnerContext) -> dict[str, Any]:
    settings = context.settings
    given = settings.model_dump() if isinstance(settings, BaseModel) else dict(settings or {})
    parameters = constructor_parameters(algorithm)
    arguments = {}
    for name, value in given.items():
        if name not in parameters:
            raise unknown_name(f"{algorithm.__name__} setting", name, parameters)
        try:
            arguments[name] = _converted(value, _TYPES.get(name, parameters[name].annotation))
        except ValidationError as error:
            reason = error.errors()[0]["msg"]
            raise InputError(f"{algorithm.__name__}'s {name} cannot be {value!r}.", f"{reason}.") from error

    if "action_noise" in arguments:
        ones = np.ones(context.action_space.shape or ())
        arguments["action_noise"] = NormalActionNoise(0 * ones, arguments["action_noise"] * ones)
    policy = arguments.get("policy_kwargs") or {}
    if isinstance(activation := policy.get("activation_fn"), str):
        if activation.lower() not in ACTIVATIONS:
            raise unknown_name("activation", activation, ACTIVATIONS)
        arguments["policy_kwargs"] = policy | {"activation_fn": ACTIVATIONS[activation.lower()]}
    return arguments


def _converted(value: Any, annotation: Any) -> Any:
    if annotation is inspect.Parameter.empty or isinstance(annotation, str):
        return value
    return TypeAdapter(tuple[annotation], config=_CONFIG).validate_python((value,))[0]
