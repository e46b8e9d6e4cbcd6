"""Helpers for plugins, built-in or your own. This module imports fast enough to use in a hooks module."""

from anna.core.errors import check_version, unknown_name
from anna.core.system.files import discard, drop_torn_line, write_json
from anna.core.system.notices import ONCE, report_progress
from anna.core.system.scratch import ScratchFolder, passing_log_dir
from anna.core.system.shell import shell_line

__all__ = [
    "ONCE",
    "ScratchFolder",
    "check_version",
    "discard",
    "drop_torn_line",
    "passing_log_dir",
    "report_progress",
    "shell_line",
    "unknown_name",
    "write_json",
]
