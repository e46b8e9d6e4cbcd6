"""Calling a scene's factory with the arguments that it asks for."""

import inspect
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from anna.core.discovery.loading import load_object
from anna.core.errors import InputError, unknown_name
from anna.core.scene import SceneContext
from anna.core.specs import SceneSpec


def call_factory(spec: SceneSpec, context: SceneContext, copies: int) -> Any:
    factory = load_object(spec.factory)
    if not callable(factory):
        raise InputError(f"The factory of the scene '{spec.name}', {spec.factory}, cannot be called.")
    signature = inspect.signature(factory)
    kinds = {name: parameter.kind for name, parameter in signature.parameters.items()}
    named = {name for name, kind in kinds.items() if kind != inspect.Parameter.VAR_KEYWORD}
    takes_any = len(named) < len(kinds)

    standard = {
        "context": context,
        "settings": context.settings,
        "num_envs": copies,
        "render_mode": "human" if context.run.render else "rgb_array" if context.records else None,
    }
    fields = dict(context.settings) if isinstance(context.settings, BaseModel) else {}
    keywords = context.settings if isinstance(context.settings, Mapping) else {}
    if not takes_any and named.isdisjoint({"context", "settings"}):
        for name in keywords.keys() - named:
            raise unknown_name(f"{spec.name} setting", name, named - standard.keys())

    offered = {**standard, **spec.options, **fields, **keywords}
    wanted = named | {*spec.options, *keywords} if takes_any else named
    arguments = {name: value for name, value in offered.items() if name in wanted}
    try:
        signature.bind(**arguments)
    except TypeError as error:
        raise InputError(f"Cannot make the scene '{spec.name}': {error}.") from error
    try:
        return factory(**arguments)
    except (AssertionError, TypeError, ValueError) as error:
        if not keywords:  # no unvalidated settings could have caused it, so keep the traceback
            raise
        raise InputError(f"The scene '{spec.name}' refused {dict(keywords)}: {error}") from error


def pinned_settings(spec: SceneSpec, context: SceneContext) -> dict[str, Any]:
    """The settings that a model trained on this scene must be played with, by dotted key."""
    settings = context.settings or {}
    own = settings.model_dump(mode="json") if isinstance(settings, BaseModel) else settings
    dotted = {f"{spec.section or spec.name}.{name}": value for name, value in own.items()}
    return dotted | {"action_repeat": context.run.action_repeat}
