"""Calls a PettingZoo module's `parallel_env`, and turns its failures into clear error messages."""

import sys
from difflib import get_close_matches
from importlib import import_module
from pkgutil import iter_modules
from types import ModuleType
from typing import Any

from pettingzoo import ParallelEnv

from anna import InputError

_EXAMPLE = "pettingzoo:magent2.environments.battle_v4"
_FAMILIES = ("atari", "butterfly", "classic", "sisl")
_FLAGS = {"human": "--render", "rgb_array": "--video and --picture"}


def make_env(name: str, kwargs: dict[str, Any], one_team: bool, render_mode: str | None) -> ParallelEnv:
    """Call `parallel_env` in the module `name`. A model file must not be able to name another function."""
    module = _import(name)
    if not callable(make := getattr(module, "parallel_env", None)):
        turn_based = "Its agents take turns, and anna plays those that act at once."
        raise InputError(
            f"The module {name} has no parallel_env.",
            turn_based if hasattr(module, "env") else f"Name an environment's own module, as in {_EXAMPLE}.",
        )
    try:
        env = make(**kwargs | ({"render_mode": render_mode} if render_mode else {}))
    except (ImportError, AssertionError, LookupError, TypeError, ValueError) as error:
        hint = f"Try it without {_FLAGS[render_mode]}." if render_mode else ""
        hint = f"Check pettingzoo.kwargs. {hint}".strip() if kwargs else hint
        raise InputError(f"Cannot make pettingzoo:{name}: {error}", hint) from error
    if not isinstance(env, ParallelEnv):
        raise InputError(
            f"{name}.parallel_env made a {type(env).__name__}.", "It must return a pettingzoo.ParallelEnv."
        )
    metadata = getattr(env, "metadata", {})
    if render_mode and render_mode not in metadata.get("render_modes", ()):
        env.close()
        raise InputError(f"pettingzoo:{name} cannot show itself.", f"Run it without {_FLAGS[render_mode]}.")
    if one_team:
        env.metadata = metadata | {"one_team": True}
    return env


def _import(name: str) -> ModuleType:
    if not all(part.isidentifier() for part in name.split(".")):
        raise InputError(f"'{name}' is not the name of a module.", f"Write it as in {_EXAMPLE}.")
    whole = f"pettingzoo.{name}" if name.partition(".")[0] in _FAMILIES and "." in name else name
    try:
        return import_module(whole)
    except ModuleNotFoundError as error:
        if error.name == whole and (nearest := _nearest_beside(whole)):
            raise InputError(
                f"There is no module {whole}.",
                f"Did you mean pettingzoo:{name.rpartition('.')[0]}.{nearest}?",
            ) from error
        raise InputError(
            f"pettingzoo:{name} needs the module '{error.name}', which is not installed.",
            "Check the spelling, and install its package or add its folder to PYTHONPATH.",
        ) from error
    except (ImportError, SyntaxError) as error:
        raise InputError(f"Cannot import {whole}: {error}") from error


def _nearest_beside(missing: str) -> str | None:
    """Return the module in the same package whose name is most like `missing`, such as a newer version."""
    package, _, name = missing.rpartition(".")
    folders = getattr(sys.modules.get(package), "__path__", [])
    modules = [each.name for each in iter_modules(folders) if not each.ispkg]
    return next(iter(get_close_matches(name, modules, n=1)), None)
