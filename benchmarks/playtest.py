"""`anna playtest` on a level with planted faults, and on the same level without them."""

import math
from itertools import pairwise
from pathlib import Path

from anna.plugins.godot.pilot.source import PROJECT_FILES
from benchmarks.level_writer import LevelWriter, Vector
from benchmarks.measure import ENGINES, Bench

PLANTED = {
    "no_path_to_goal": (10, 0, 10),
    "hole": (-8, 0, 6),
    "trap": (8, -2.5, -8),
    "no_path_to_area": (10, 0, 10),
}


def courtyard(*, faulty: bool) -> LevelWriter:
    """A walled yard of 32 m with a roofed vault, a block and a verge. Its faults are `PLANTED`."""
    level = LevelWriter("Courtyard")
    cuts: list[tuple[Vector, Vector]] = [((-8, 0, 6), (1.2, 8, 1.2)), ((8, 0, -8), (4, 5, 4))]
    level.slab("Ground", (0, -1.5, 0), (40, 3, 40), cuts if faulty else [], "floor")
    corners = [(-16, -16), (16, -16), (16, 16), (-16, 16)]
    vault = [(7, 13), (13, 13), (13, 7), (7, 7), (7, 13) if faulty else (7, 10)]
    for line in ([*corners, corners[0]], vault):
        for start, end in pairwise(line):
            level.wall(start, end)
    level.box("Roof", (10, 3.25, 10), (7, 0.5, 7))
    level.box("Block", (-6, 1.5, -6), (5, 3, 5))
    level.marker("Start", "anna_spawn", (-13, 0.5, -13))
    level.marker("Well", "anna_target", (-12, 0.5, 12))
    level.marker("Vault", "anna_target", (10, 0, 10))
    return level


def write_project(folder: Path, major: int) -> tuple[Path, Path]:
    """The faulty level, and the sound one."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "project.godot").write_text(PROJECT_FILES[major])
    faulty, sound = folder / "faulty.tscn", folder / "sound.tscn"
    return courtyard(faulty=True).save(faulty), courtyard(faulty=False).save(sound)


def playtest(bench: Bench) -> None:
    """With an eighth of the default training. The time is the whole command's."""
    for version, godot in ENGINES.items():
        levels = write_project(bench.folder / version, int(version[0]))
        for level, planted in zip(levels, (PLANTED, {}), strict=True):
            run = bench.anna("playtest --from-scratch --timesteps 1M --scene", level, "--godot-bin", godot)
            found = {
                each["kind"]
                for each in run["findings"]
                if each["confirmed"]
                and math.dist(each["position"], planted.get(each["kind"], [math.inf] * 3)) < 1
            }
            false_alarms = len(run["findings"]) - len(found)
            bench.note(
                f"{level.stem}, Godot {version}",
                met=len(found) == len(planted) and not false_alarms,
                planted=len(planted),
                found=len(found),
                false_alarms=false_alarms,
                success=run["success_rate"],
                seconds=run.seconds,
            )
