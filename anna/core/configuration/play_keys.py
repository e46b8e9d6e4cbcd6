"""Telling the settings that shape the game being played from those of the machine or of one command."""

from anna.core.registry import Registry
from anna.core.settings import RunSettings

_OF_THE_GAME = {"action_repeat", "sample_actions", "opponent", "max_steps", "environment"}


def shapes_play(key: str, registry: Registry) -> bool:
    """Whether the setting `key` may change what a model meets, and so what its score means."""
    if (top := key.partition(".")[0]) in RunSettings.model_fields:
        return top in _OF_THE_GAME
    return key not in {"engine", *registry.setting_keys("programs", "launch_switches", "not_in_sweeps")}
