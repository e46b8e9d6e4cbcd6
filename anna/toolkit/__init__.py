"""Helpers that the built-in plugins use, and that yours may. This module imports neither numpy nor torch."""

from anna.core.config_file import FILE_NAME as SETTINGS_FILE
from anna.core.config_file import VERSION as SETTINGS_VERSION
from anna.core.errors import unknown_name
from anna.core.files import drop_torn_line, passing_log_dir, write_json
from anna.core.layers import NAME_OR_PATH
from anna.core.locks import try_lock
from anna.core.machine import free_memory, usable_cores
from anna.core.notices import ONCE
from anna.core.settings import also_from
from anna.training.api import AnyPath, request_for

__all__ = [
    "NAME_OR_PATH",
    "ONCE",
    "SETTINGS_FILE",
    "SETTINGS_VERSION",
    "AnyPath",
    "also_from",
    "drop_torn_line",
    "free_memory",
    "passing_log_dir",
    "request_for",
    "try_lock",
    "unknown_name",
    "usable_cores",
    "write_json",
]
