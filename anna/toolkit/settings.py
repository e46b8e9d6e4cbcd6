"""Helpers to declare settings, and to build a `Request` from keywords. It imports no numpy or torch."""

from anna.core.configuration.config_file import FILE_NAME as SETTINGS_FILE
from anna.core.configuration.config_file import VERSION as SETTINGS_VERSION
from anna.core.configuration.config_file import files_matching
from anna.core.configuration.layers import NAME_OR_PATH
from anna.core.settings import also_from
from anna.training.api import AnyPath, request_for

__all__ = [
    "NAME_OR_PATH",
    "SETTINGS_FILE",
    "SETTINGS_VERSION",
    "AnyPath",
    "also_from",
    "files_matching",
    "request_for",
]
