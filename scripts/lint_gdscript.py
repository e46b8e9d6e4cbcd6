"""Runs gdlint on every GDScript file that is not under `excluded_files` in gdlintrc."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[1]


def gdscript_files() -> Iterator[Path]:
    for folder, subfolders, names in os.walk(ROOT):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]  # such as .venv
        if Path(folder) == ROOT:
            subfolders[:] = set(subfolders) - {"agents", "build", "dist"}  # outputs, such as exports
        yield from (Path(folder, name).relative_to(ROOT) for name in names if name.endswith(".gd"))


if __name__ == "__main__":
    excluded = yaml.safe_load((ROOT / "gdlintrc").read_text("utf-8"))["excluded_files"]
    files = sorted(path for path in gdscript_files() if path.name not in excluded)
    sys.exit(subprocess.call([sys.executable, "-m", "gdtoolkit.linter", *files], cwd=ROOT))
