"""Regenerates the bundled levels' .npz geometry after an edit: `python -m anna.plugins.godot.rebake`."""

import os

from anna.godot.baking.bake import bake
from anna.godot.engines import find_engine
from anna.plugins.godot.names import BUNDLED
from anna.plugins.godot.pilot import BUNDLED_VIEWS
from anna.plugins.godot.pilot.source import LEVELS, LevelSource
from anna.toolkit import ScratchFolder

if __name__ == "__main__":
    engine = find_engine(None, os.environ.get("GODOT_BIN"))
    with ScratchFolder("logs") as logs:
        for name in BUNDLED:
            level = bake(
                engine, *LevelSource(name).locate(engine), (), logs, view=BUNDLED_VIEWS.get(name, "3d")
            )
            level.save(LEVELS / f"{name}.npz")
