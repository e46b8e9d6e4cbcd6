"""Writes samples of today's formats into a new folder: `python -m tests.samples FOLDER`. It needs Godot 4."""

import contextlib
import json
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np

import anna
from anna.cli import main
from anna.plugins.godot.pilot.pack import pack
from anna.plugins.godot.playtest import playtest
from tests.conftest import engine_path
from tests.godot.levels import Sketch
from tests.godot.levels_2d import Sketch2D
from tests.plugins.godot.playtest.games import yard
from tests.samples.test_samples import COINS

GODOT = engine_path("godot4")
SMALL = "--cpu-threads 1 --set net_arch=[16,16]"
OFF_POLICY = f"{SMALL} --set buffer_size=256"
COMMANDS = [
    f"train --from-scratch --scene arena --engine twin --timesteps 100k {SMALL} --set verify_episodes=4"
    " --set fine_tune_seconds=0 --model-out ppo.zip --run-dir train",
    f"train --scene gym:CartPole-v1 --algo dqn --timesteps 600 {OFF_POLICY} --model-out dqn.zip",
    f"train --scene gym:Pendulum-v1 --algo ddpg --timesteps 400 {OFF_POLICY} --model-out ddpg.zip",
    f"harness --stage gym:CartPole-v1:300 --algo dqn --rounds 2 {OFF_POLICY} --eval-episodes 3"
    " --min avg_reward=400 --output-prefix pole --run-dir harness",
    f"sweep --scene gym:CartPole-v1 --algo dqn --timesteps 64 {OFF_POLICY} --set episodes=2 --trials 2"
    " --confirm-seeds 2 --sweep-dir sweep",
    "export --model ppo.zip --format gdscript --layout godot4 --out export",
]
LIFT = """
    var ticks = 0
    func _physics_process(_delta):
        ticks += 1
        transform.origin.y = 2 - cos(TAU * ticks / 60.0)
"""


def write_model(algo, out):
    agent = anna.load(shutil.copy(f"{algo}.zip", out), sample_actions=False)
    observations = np.random.default_rng(0).uniform(-1, 1, (8, *agent.observation_space.shape)).round(2)
    actions = agent.predict(np.float32(observations)).astype(float).round(6)
    seen = {"observations": observations.tolist(), "actions": actions.tolist()}
    (out / f"{algo}.actions.json").write_text(json.dumps(seen) + "\n")


def write_run(name, out):
    """With its last checkpoint alone, and nothing of this machine."""
    shutil.copytree(name, out, ignore=shutil.ignore_patterns(".*", "logs", "tensorboard"))
    for earlier in sorted(out.glob("checkpoints/*"))[:-1]:
        earlier.unlink()
    for path in out.glob("*.json"):
        stored = json.loads(path.read_text().replace(f"{Path.cwd()}/", ""))
        platform = {"platform": "Linux"} if "platform" in stored else {}
        path.write_text(json.dumps(stored | platform, indent=2) + "\n")


def write_sweep(out):
    """Its record and its profile, without the trials' runs."""
    out.mkdir()
    for path in (*Path("sweep").glob("*.json"), *Path("sweep").glob("*.toml")):
        (out / path.name).write_text(
            path.read_text().replace(f"{Path.cwd()}/", "").replace(str(Path.cwd()), ".")
        )


def write_bake(path):
    sketch = Sketch(Path("project").absolute(), GODOT)
    sketch.floor()
    sketch.box("Wall", (4, 2, 1), (0, 1, -3), collision_layer=3)
    sketch.box("Lava", (2, 1, 2), (6, 0.5, 6), kind="Area", group="anna_hazard")
    sketch.box("Crate", (1, 1, 1), (-6, 0.5, 6), kind="RigidBody")
    sketch.box("Lift", (2, 0.5, 2), (8, 1, -8), kind="KinematicBody", code=LIFT)
    sketch.box("Belt", (2, 0.2, 6), (-8, 0.1, -8), constant_linear_velocity="Vector3( 0, 0, 2 )")
    sketch.node("Start", at=(0, 0, 5), group="anna_spawn")
    sketch.node("Goal", at=(0, 0, -8), group="anna_target")
    sketch.character("Player", (2, 0, 2))
    sketch.bake().save(path)


def write_bake_2d(path):
    flat = Sketch2D(Path("flat").absolute(), GODOT)
    flat.box("Floor", -320, 0, 320, 32)
    flat.box("Ledge", 64, -80, 192, -72, one_way=True)
    flat.box("Spikes", -256, -16, -192, 0, "Area2D", group="anna_hazard")
    flat.shuttle("Ferry", 352, 0, 448, 16, way=(96, 0), seconds=1)
    flat.node("Goal", at=(128, -96), group="anna_target")
    flat.player(0, 0)
    flat.bake().save(path)


def write_playtest(out):
    level = yard(Path("yard").absolute(), GODOT, coins=COINS)
    result = playtest(level, out="yard/playtest", accept=True, godot_bin=GODOT, seconds=10, episodes=16)
    shutil.copy(result.by_player.tour_file, out)
    shutil.copy("yard/playtest-baseline.toml", out)
    shutil.copy("yard/playtest/overlay.json", out)


def write_samples(out):
    (out / "models").mkdir(parents=True)  # it refuses to replace samples
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path(".engines").symlink_to(Path(GODOT).parents[1])  # found there, so that no setting names it
        for line in COMMANDS:
            sys.argv = ["anna", *line.split()]
            assert main() == 0
        for algo in ("ppo", "dqn", "ddpg"):
            write_model(algo, out / "models")
        for name in ("train", "harness"):
            write_run(name, out / "runs" / name)
        anna.record(out / "recording.jsonl", model="dqn.zip", episodes=2, max_steps=8)
        write_sweep(out / "sweep")
        write_bake(out / "bake.npz")
        write_bake_2d(out / "bake_2d.npz")
        write_playtest(out)
        shutil.make_archive(out / "export", "zip", "export")  # zipped, so that no linter reads its scripts
        pack(Path("ppo.zip"), out / "packed.npz")


if __name__ == "__main__":
    write_samples(Path(sys.argv[1]).absolute())
