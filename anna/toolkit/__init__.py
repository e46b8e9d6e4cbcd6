"""Helpers for plugins, built-in or your own. This module imports fast enough to use in a hooks module."""

from anna.core.errors import unknown_name
from anna.core.system.files import drop_torn_line, passing_log_dir, write_json
from anna.core.system.notices import ONCE, report_progress

__all__ = ["ONCE", "drop_torn_line", "passing_log_dir", "report_progress", "unknown_name", "write_json"]
