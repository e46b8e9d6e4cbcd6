"""Settings that hold the path of an executable, such as Godot, which differs from machine to machine."""

import os
import shutil
from collections.abc import Mapping
from typing import Any

from anna.core.configuration.layers import variables_of
from anna.core.registry import Registry, installed_plugins


def program_variables(registry: Registry) -> dict[str, list[str]]:
    """Map each setting that names an executable to its environment variables (top-level settings only)."""
    fields, keys = registry.run_settings.model_fields, registry.setting_keys("programs")
    return {key: variables_of(key, fields[key]) if key in fields else [] for key in keys}


def local_programs(settings: Mapping[str, Any]) -> dict[str, str | None]:
    """Find each executable here, by environment variable or else `settings`. None lets its plugin search."""
    return {
        key: next(filter(None, map(os.environ.get, variables)), None) or shutil.which(settings.get(key) or "")
        for key, variables in program_variables(installed_plugins()).items()
    }
