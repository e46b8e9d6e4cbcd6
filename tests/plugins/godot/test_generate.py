"""`anna generate`: its scenes are, in real Godot, the levels of their blueprints."""

import itertools
from pathlib import Path

import pytest
from scipy.spatial import KDTree

from anna.godot.baking.bake import bake
from anna.godot.engines import find_engine
from anna.godot.player.study import MOVEMENT
from anna.godot.project import find_project
from anna.godot.projects.level_writer import SceneWriter
from anna.nav.episodes.body import like_player, make_body
from anna.nav.generating.blueprint import Block, Blueprint, Pad
from anna.nav.generating.generate import generate
from anna.nav.levels.actors import Kind
from anna.nav.levels.platforms import platforms_of
from anna.nav.settings import PilotSettings
from anna.plugins.godot.generated.writing import scene_text
from tests.conftest import engine_path
from tests.godot.levels import make_project

BODY = PilotSettings(radius=0.3, height=1.5, walk_speed=4, sprint_speed=7, jump_height=1.4, air_jumps=1)
YARD = Blueprint(
    "yard",
    BODY,
    blocks=[
        Block((0, 0, 0), (20, 1, 20)),
        Block((5, 1, 5), (2, 1.5, 3), yaw=0.4, pitch=0.3, is_round=True),
        Block((-5, 1, 5), (2, 0.3, 4), yaw=1, pitch=-0.4),
        Block((12, 0, 0), (3, 0.5, 3), yaw=0.5, travel=(4, 2, 0), seconds=3.21),
    ],
    pads=[Pad(Block((-5, 0.4, -5), (1.2, 0.4, 1.2), yaw=0.3), speed=14)],
    targets=[(3, 0.3, -3), (-3, 0.3, 0)],
)


def baked(file, godot_bin):
    project = find_project(file.parent)
    return bake(find_engine(project, godot_bin), project, project.res_path(file), (), file.parent / ".logs")


def baked_yard(folder, godot_bin, old="", new=""):
    major = find_engine(None, godot_bin).major
    text = scene_text(YARD, (0, 0, 0), major).replace(old, new)
    make_project(folder, f"config_version={major + 1}\n", {"yard.tscn": text})
    return baked(folder / "yard.tscn", godot_bin)


def scenery_gap(level, wanted):
    """The farthest that a corner of either level's still blocks is from one of the other's."""
    corners = [each.triangles[each.scenery(1)].reshape(-1, 3) for each in (level, wanted)]
    return max(KDTree(one).query(other)[0].max() for one, other in itertools.permutations(corners))


def test_godot_bakes_a_scene_to_its_blueprint(tmp_path, godot_bin):
    level, wanted = baked_yard(tmp_path, godot_bin), YARD.level()
    assert (level.unfaithful, level.not_imitated, level.unmeasured) == ((), (), "")
    assert scenery_gap(level, wanted) < 0.08  # Bullet puts a margin around a convex shape
    assert level.targets == pytest.approx(wanted.targets)

    (platform,), (planned,) = platforms_of(level), platforms_of(wanted)
    assert len(platform.path) == len(planned.path)
    assert KDTree(planned.path).query(platform.path)[0].max() < 0.02
    (pad,) = level.numbers_of(Kind.JUMP_PAD)
    assert level.actors[pad].vector == pytest.approx((0, 14, 0), abs=0.3)

    body = make_body(like_player(PilotSettings(), level.movement), level.player)
    assert level.movement == BODY.model_dump(include=MOVEMENT)
    assert (body.radius, body.height) == pytest.approx((0.3, 1.5), abs=1e-4)


def test_the_player_moves_as_it_says(tmp_path, godot_bin):
    measured = baked_yard(tmp_path, godot_bin, "anna_movement", "unsaid").movement
    for name in ("walk_speed", "sprint_speed", "turn_speed", "jump_height", "gravity", "air_jumps"):
        assert measured[name] == pytest.approx(getattr(BODY, name), rel=0.07), name
    assert measured["step_height"] >= 0.3


def test_a_player_that_states_nonsense_is_left_unmeasured(tmp_path):
    level = baked_yard(tmp_path, engine_path("godot3"), '": gravity', '": -1')
    assert (level.movement, level.unmeasured) == ({}, "its anna_movement() returned a bad gravity")


def test_it_makes_a_project_whose_player_passes_its_body_on(cli):
    godot = engine_path("godot3")
    line = "generate --count 1 --first 3 --json --godot-bin"
    made = cli(line, godot, "--out", "game", "--set", "jump_height=1.7", "--set", "radius=0.3").json
    (level,) = made["levels"]
    file, pilot = Path(level["scene"]), PilotSettings(**level["pilot"])
    assert (made["godot"], made["new_project"]) == (3, True)
    assert (pilot.jump_height, pilot.radius, pilot.sprint_speed) == (1.7, 0.3, 9)
    assert find_project(file.parent).main_scene == f"res://{file.name}"
    assert scenery_gap(baked(file, godot), generate(3, pilot).level()) < 0.08

    more = cli(line, godot, "--out", "game/more [levels]", "--scene", file).json
    assert (more["project"], more["new_project"]) == (made["project"], False)
    assert more["levels"][0]["pilot"] == pytest.approx(level["pilot"], abs=1e-4)


def test_it_never_overwrites(cli, tmp_path):
    make_project(tmp_path)
    line = "generate --out levels --first 3 --random-bodies --json --count"
    file = Path(cli(line, 1).json["levels"][0]["scene"])
    assert cli(line, 1).json["levels"][0]["change"] == "unchanged"
    file.write_text("mine")
    assert "nothing was written" in " ".join(cli(line, 2, code=2).err.split())
    assert ([*file.parent.iterdir()], file.read_text()) == ([file], "mine")
    assert "is not a folder" in " ".join(cli("generate --out", file, code=2).err.split())
    cli("generate --out levels --count 0", code=2)
    cli("generate --out levels --scene gym:CartPole-v1", code=2)


def test_a_name_stays_text():
    assert 'name="a\\" type=\\"b\\\\"' in SceneWriter('a" type="b\\').text()
