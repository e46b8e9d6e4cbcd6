"""Scoring a run with its own settings, and saying when a model is played with others."""

import json
import logging
from dataclasses import replace
from typing import Any

from anna.core.config import Config, Request, settings_model
from anna.core.configuration.layers import Layer
from anna.core.configuration.play_keys import shapes_play
from anna.core.configuration.stage_keys import split_key
from anna.core.sections import Section
from anna.core.system.notices import ONCE
from anna.training.models.model_file import Manifest

log = logging.getLogger(__name__)


def judging(request: Request, record: dict[str, Any], manifest: Manifest) -> Request:
    """Make the request play the game as the run of `record` did, whatever anna.toml says today."""
    stages: dict[int, dict[str, Any]] = {0: {}}
    for written, value in record["chosen"].items():
        number, key = split_key(written)
        stages.setdefault(number, {})[key] = value
    last = max((number for number, own in stages.items() if own.get("scene") == manifest.scene), default=0)
    beyond_the_model = {
        key: value
        for key, value in (stages[0] | stages[last]).items()
        if shapes_play(key, request.registry)
        and key not in manifest.scene_settings
        and not key.startswith(f"{manifest.algo}.")
    }
    return replace(request, judged=Layer("the run", beyond_the_model))


def warn_of_other_settings(config: Config, manifest: Manifest) -> None:
    """Name the settings with which anna.toml changes the game that the model trained on."""
    if manifest.scene != config.scene.name:
        return
    request = config.request
    section = Section(config.scene.section or config.scene.name, settings_model(config.scene.settings))
    stored = (section.prefix, *request.registry.setting_keys("saved_in_models", "pinnable"))
    changed = [
        f"{key} = {json.dumps(entry.value, ensure_ascii=False)}"
        for key, entry in config.entries.items()
        if entry.source == str(request.file.path)
        and key.startswith(stored)
        and not section.is_local(key)
        and entry.value != manifest.scene_settings.get(key)
    ]
    if changed:
        message = "%s sets %s, which the model did not train with."
        log.warning(message, request.file.path, ", ".join(changed), extra=ONCE)
