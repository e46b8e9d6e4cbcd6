"""Marks for tests that need something that Windows lacks."""

import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

ON_WINDOWS = sys.platform == "win32"


def needs_posix(facility):
    return pytest.mark.skipif(ON_WINDOWS, reason=f"Windows has no {facility}")


def _can_link():
    """Windows needs a special right, and Wine pretends to succeed."""
    with TemporaryDirectory() as folder, suppress(OSError):
        Path(folder, "link").symlink_to("target")
        return Path(folder, "link").is_symlink()
    return False


CAN_LINK = _can_link()
needs_symlinks = pytest.mark.skipif(not CAN_LINK, reason="symbolic links cannot be made here")
