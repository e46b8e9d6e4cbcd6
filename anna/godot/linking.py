"""Putting a large file in a second place without a symbolic link, for which Windows asks a privilege."""

import os
import shutil


def hard_link_or_copy(source: str | os.PathLike[str], target: str | os.PathLike[str]) -> None:
    try:
        os.link(os.path.realpath(source), target)
    except OSError:  # such as across drives
        shutil.copy2(source, target)
