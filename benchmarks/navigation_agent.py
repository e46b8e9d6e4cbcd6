"""What a Godot developer would use instead of anna: a navigation mesh, its paths, and plain steering.

Godot bakes the mesh from the level's static colliders, as anna's bake has them (so with crates at rest, and
without hazards). The pilot's own body follows the path at its top speed, and never jumps. Starts, goals, the
time limit and arrival are those of `anna eval`.

`python -m benchmarks.navigation_agent SCENE` plays one level, named as for `--scene`.
"""

import argparse
import json
import math
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from anna.godot.bridge.launch import SCRIPTS
from anna.godot.bridge.pilots import body_for_game
from anna.nav.task import Rules
from anna.plugins.godot.pilot.scene import LevelScene
from anna.toolkit.jobs import evaluation_seed
from anna.toolkit.playing import ConstantPolicy
from anna.toolkit.settings import request_for
from anna.training.evaluation.episodes import play
from anna.training.scenes.opening import configure, open_scene
from benchmarks.measure import Bench

_MOST_CELLS = 16e6  # Godot refuses a much larger bake


def success(
    folder: Path, scene: Path | str | None = None, godot: str | None = None, *, seed: int = 0
) -> float:
    """The share of the 200 episodes of `anna eval --scene SCENE`, run in `folder`, that the agent wins."""
    options = [*([scene] if scene else []), *(["--godot-bin", godot] if godot else []), "--seed", seed]
    return Bench(folder).python("benchmarks.navigation_agent", *options)["success_rate"]


def _play(settings: Mapping[str, Any]) -> dict[str, float]:
    config = configure(request_for({**settings, "engine": "godot", "plays": "pilot"}, ()))
    seed, count = evaluation_seed(config), config.run.episodes
    with TemporaryDirectory() as folder, open_scene(config, "eval", seed, episodes=count) as scene:
        assert isinstance(scene, LevelScene)
        node = _write_agent(Path(folder), scene._plan[2], scene.major)
        scene.shipped = {"node": node.as_posix(), "sample": False, "seed": 0}
        scene.start()
        episodes = play(scene, ConstantPolicy([np.zeros((), np.int64)]), count, seed)
    assert episodes.success is not None
    falls = episodes.metrics["fall_rate"] + episodes.metrics["hazard_rate"]
    return {"success_rate": float(episodes.success.mean()), "fall_rate": float(falls.mean())}


def _write_agent(folder: Path, rules: Rules, major: int) -> Path:
    level, body, floor = rules.level, rules.body, rules.routes.walkable.points
    low, high = floor.min(axis=0) - 2 * body.height, floor.max(axis=0) + 2 * body.height
    plan = {
        "scripts": SCRIPTS.as_posix(),
        "body": body_for_game(body, level),
        "speed": rules.sprint_speed,
        "tick_rate": level.tick_rate,
        "mesh": _mesh_settings(rules, area=float(np.prod((high - low)[::2]))),
        "low": low.tolist(),
        "high": high.tolist(),
    }
    (folder / "plan.gd").write_text(f"const PLAN = {json.dumps(plan)}\n")
    faces = level.triangles[level.scenery(body.collision_mask) & ~level.hazards()][:, ::-1]  # clockwise
    numbers = ", ".join(f"{number:.4f}" for number in faces.ravel().tolist())
    (folder / "colliders.tres").write_text(
        f'[gd_resource type="ConcavePolygonShape" format=2]\n[resource]\ndata = PoolVector3Array({numbers})\n'
    )
    script = Path(__file__).with_suffix(".gd").read_text("utf-8")
    (node := folder / "agent.gd").write_text(f"extends {'Spatial' if major == 3 else 'Node3D'}\n{script}")
    return node


def _mesh_settings(rules: Rules, area: float) -> dict[str, float]:
    """Cells far finer than Godot's default, which rounds the radius up and so closes doors."""
    body = rules.body
    slope = math.acos(body.min_floor_normal)
    # Recast takes a slope for a ledge if it rises by more than a step over two cells.
    wanted = min(body.radius / 3, body.step_height / (2.5 * math.tan(slope)))
    cell = max(body.radius / math.ceil(body.radius / wanted), math.sqrt(area / _MOST_CELLS))
    return {
        "cell_size": cell,
        "cell_height": body.step_height / 8,
        "agent_radius": body.radius - 1e-4,  # these three must not round to one cell more or less
        "agent_height": body.height - 1e-4,
        "agent_max_climb": body.step_height + 1e-4,
        "agent_max_slope": math.degrees(slope),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene", nargs="?")
    parser.add_argument("--godot-bin")
    parser.add_argument("--seed", type=int, default=0)
    print(json.dumps(_play({key: each for key, each in vars(parser.parse_args()).items() if each})))
