"""Helpers that the built-in plugins use, and that yours may. These are light enough for a module of hooks."""

from anna.core.errors import unknown_name
from anna.core.system.files import drop_torn_line, passing_log_dir, write_json
from anna.core.system.notices import ONCE

__all__ = ["ONCE", "drop_torn_line", "passing_log_dir", "unknown_name", "write_json"]
