"""A pilot like a real player, among platforms and triggers, in the twin and in each engine."""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from anna.godot.baking.survey import survey
from anna.godot.bridge.pilots import launch_pilots
from anna.nav.episodes.body import PLATFORM, make_body
from anna.nav.levels.actors import Kind
from anna.nav.pilot import GROUNDED, HAZARD, X, Y, Z
from anna.nav.settings import PilotSettings
from anna.nav.twin.pilots import TwinPilots
from anna.nav.twin.world import DeviceWorld
from tests.godot.levels import Sketch

BODY = make_body(PilotSettings(acceleration=12, air_control=0.5, air_jumps=1))
FERRY = """
    var ticks = 0
    func _physics_process(_delta):
        ticks += 1
        var share = (1 - cos(TAU * ticks / 120.0)) / 2
        transform.origin = Vector3(-15, 2 + share, -3 * share)
"""
EFFECTS = {
    "Pad": {"kind": Kind.JUMP_PAD, "vector": (2.0, 12.0, 0.0)},
    "Portal": {"kind": Kind.TELEPORTER, "vector": (10.0, 1.0, 15.0)},
    "Lava": {"kind": Kind.KILL_ZONE},
}
# name: (where it starts, controls)
LANES = {
    "ferry": ((-15, 2.25, 0), (0, 0, 0, 0)),
    "belt": ((-9, 0.2, 0), (0, 0, 0, 0)),
    "double jump": ((-3, 0, 0), (5, 0, 0, 1)),
    "pad": ((3, 0, 0), (4, 0, 0, 0)),
    "portal": ((9, 0, 0), (4, 0, 0, 0)),
    "lava": ((15, 0, 0), (4, 0, 0, 0)),
}


def run_lanes(pilots):
    starts, controls = (np.array(column, np.float32) for column in zip(*LANES.values(), strict=True))
    pilots.place(np.arange(len(LANES)), np.column_stack((starts, np.zeros(len(LANES)))))
    senses = []
    for _ in range(110):
        pilots.drive(controls, np.ones(len(LANES), bool))
        senses.append(pilots.sense())
    return dict(zip(LANES, np.swapaxes(senses, 0, 1), strict=True))


def test_rides_and_triggers_agree(godot_bin, tmp_path):
    sketch = Sketch(tmp_path / "game", godot_bin)
    sketch.floor()
    sketch.box("Ferry", (3, 0.5, 3), (-15, 2, 0), kind="KinematicBody", code=FERRY)
    sketch.box("Belt", (3, 0.2, 20), (-9, 0.1, 0), constant_linear_velocity="Vector3( 0, 0, -3 )")
    for name, x in zip(EFFECTS, (3, 9, 15), strict=True):
        sketch.box(name, (2, 1, 2), (x, 0.5, -3.03), kind="Area")
    level = survey(sketch.launch())
    level = replace(level, actors=tuple(replace(a, **EFFECTS.get(a.name, {})) for a in level.actors))
    assert level.unfaithful == ()

    (game,) = launch_pilots(sketch.launch(), BODY, games=1, count=len(LANES), repeat=1, level=level)
    with closing(game):
        real = run_lanes(game)
    twin = run_lanes(TwinPilots(DeviceWorld(level, BODY), BODY, len(LANES), 1))

    gaps = {name: np.linalg.norm(real[name][:, :3] - twin[name][:, :3], axis=1).max() for name in LANES}
    assert {name: gap for name, gap in gaps.items() if gap > (0.4 if name == "ferry" else 0.05)} == {}
    for played in (real, twin):  # the ferry's phase differs by a few ticks
        assert played["ferry"][:, Z].min() == pytest.approx(-3, abs=0.1)
        assert played["ferry"][5:, PLATFORM : PLATFORM + 3] == pytest.approx(played["ferry"][5:, :3], abs=0.1)
    assert real["belt"][-1, Z] == pytest.approx(-5.45, abs=0.05)
    assert real["double jump"][:, Y].max() == pytest.approx(1.9, abs=0.05)
    assert (real["double jump"][:, GROUNDED] == twin["double jump"][:, GROUNDED]).all()
    assert real["pad"][:, Y].max() == pytest.approx(3.5, abs=0.05)
    assert real["portal"][-1, X] == 10
    assert real["lava"][:, HAZARD].sum() == pytest.approx(twin["lava"][:, HAZARD].sum(), abs=2)
    assert real["lava"][:, HAZARD].any()
