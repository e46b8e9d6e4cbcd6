"""The package versions and git commit that a run used, so that it can be reproduced."""

import platform
import subprocess
from importlib.metadata import version
from typing import Any

_PACKAGES = ("anna-rl", "gymnasium", "numpy", "stable-baselines3", "torch")


def package_versions() -> dict[str, str]:
    return {"python": platform.python_version(), **{name: version(name) for name in _PACKAGES}}


def git_state() -> dict[str, Any] | None:
    """The commit of the working folder and whether it has changes, or None outside a repository."""
    command = ["git", "--no-optional-locks", "status", "--porcelain=v2", "--branch", "--untracked-files=no"]
    try:
        output = subprocess.run(command, capture_output=True, timeout=10, check=True).stdout
    except (OSError, subprocess.SubprocessError):
        return None
    lines = output.decode(errors="replace").splitlines()
    headers = dict(line.split(" ", 2)[1:] for line in lines if line.startswith("# "))
    return {
        "commit": headers["branch.oid"],
        "branch": headers["branch.head"],
        "dirty": len(lines) > len(headers),
    }
