"""Settings that name a program, such as an engine. Each machine has its own path to the program."""

import os
import shutil
from collections.abc import Mapping
from typing import Any

from anna.core.configuration.layers import variables_of
from anna.core.registry import Registry, installed_plugins


def program_variables(registry: Registry) -> dict[str, list[str]]:
    """The key of each such setting, with the environment variables that set it if the key is top-level."""
    fields, keys = registry.run_settings.model_fields, registry.setting_keys("programs")
    return {key: variables_of(key, fields[key]) if key in fields else [] for key in keys}


def local_programs(settings: Mapping[str, Any]) -> dict[str, str | None]:
    """This machine's value for each such setting: from its variables, or from `settings` if that exists here.

    None leaves the plugin to search for the program.
    """
    return {
        key: next(filter(None, map(os.environ.get, variables)), None) or shutil.which(settings.get(key) or "")
        for key, variables in program_variables(installed_plugins()).items()
    }
