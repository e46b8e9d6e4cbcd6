"""Calls `gymnasium.make`, and turns its failures into clear error messages."""

from importlib.util import find_spec
from typing import Any

import gymnasium as gym

from anna import InputError
from anna.toolkit import unknown_name

_FLAGS = {"human": "--render", "rgb_array": "--video and --picture"}


def make_env(name: str, kwargs: dict[str, Any], render_mode: str | None) -> gym.Env:
    arguments = kwargs | {"render_mode": render_mode} if render_mode else kwargs
    try:
        env = gym.make(name, **arguments)
    except gym.error.DeprecatedEnv as error:
        raise InputError(str(error)) from error
    except gym.error.UnregisteredEnv as error:
        raise unknown_name("Gymnasium environment", name.rpartition(":")[2], gym.registry) from error
    except gym.error.DependencyNotInstalled as error:
        raise InputError(f"gym:{name} needs a package that is not installed.", str(error)) from error
    except ModuleNotFoundError as error:
        missing = error.name or getattr(error.__cause__, "name", None)
        raise InputError(
            f"gym:{name} needs the module '{missing}', which is not installed.",
            "Check the spelling, or install the package that provides it.",
        ) from error
    except (gym.error.Error, ImportError, AssertionError, LookupError, TypeError, ValueError) as error:
        hint = (
            "Check gym.kwargs." if kwargs else f"Try it without {_FLAGS[render_mode]}." if render_mode else ""
        )
        raise InputError(f"Cannot make gym:{name}: {error}", hint) from error
    if render_mode:
        _check_rendering(env, name, render_mode)
    return env


def _check_rendering(env: gym.Env, name: str, mode: str) -> None:
    """Refuse a render mode that cannot work. Gymnasium would only warn, or fail at the first frame."""
    if mode not in env.metadata.get("render_modes", ()):
        env.close()
        raise InputError(f"gym:{name} cannot show itself.", f"Run it without {_FLAGS[mode]}.")
    home = type(env.unwrapped).__module__
    if home.startswith("gymnasium.") and "mujoco" not in home and not find_spec("pygame"):
        env.close()
        raise InputError(
            f"gym:{name} needs pygame to show itself.", 'pip install "gymnasium[classic-control]"'
        )
