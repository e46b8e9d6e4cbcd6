"""Raises before any work what writing a file would raise after it."""

import os
from pathlib import Path

from anna import InputError


def check_output_file(path: Path, flag: str) -> None:
    real = Path(os.path.realpath(path))
    there = next(each for each in (real, *real.parents) if os.path.exists(each))  # noqa: PTH110 - never raises
    folder = there.parent if there == real else there
    if there == real and not real.is_file():
        reason = "it is not a file"
    elif not folder.is_dir():
        reason = f"{folder} is not a folder"
    elif not os.access(folder, os.W_OK):
        reason = f"{folder} is read-only"
    else:
        return
    raise InputError(f"Cannot write {path}, since {reason}.", f"Choose another {flag}.")
