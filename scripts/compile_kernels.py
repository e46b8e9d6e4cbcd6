"""Compiles every module of Warp kernels into anna's cache, so that the tests' workers do not each do that."""

from importlib import import_module
from pathlib import Path

import warp as wp

from anna.core.system.kernels import start_warp

ROOT = Path(__file__).parents[1]

if __name__ == "__main__":
    start_warp()
    for path in sorted((ROOT / "anna").rglob("*.py")):
        if "@wp.kernel" in path.read_text("utf-8"):
            wp.load_module(
                import_module(".".join(path.relative_to(ROOT).with_suffix("").parts)), device="cpu"
            )
