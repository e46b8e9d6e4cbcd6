"""What a step is, in real engines."""

import numpy as np
import pytest
from gymnasium import spaces

from tests.plugins.godot.agents.games import AGENT, SMALL_AND_PLAIN, SQUARE, Game

COUNTER = """
var ticks = 0
var acts = 0
var echo = [0, 0, 0]
var draw = 0.0
func _physics_process(_delta):
    ticks += 1
func declare():
    sense_vector("counts", 3)
    sense_vector("echo", 3)
    sense_vector("draw", 2)
    sense_choice("parity", 2)
    action_discrete("end", 4)
    action_continuous("push", 2)
    episode_seconds = 4 * parameter("repeat", 1) / 60.0
    independent = true
func reset():
    ticks = 0
    acts = 0
    echo = [0, 0, 0]
    draw = random.randf()
func observe():
    return {
        "counts": Vector3(ticks, acts, Engine.get_physics_frames()),
        "echo": echo,
        "draw": [draw, parameter("offset", 0)],
        "parity": ticks % 2,
    }
func act(action, delta):
    acts += 1
    echo = [action.push, delta]
    add_reward(1)
    metrics["acts"] = acts
    if action.end == 1:
        succeed()
    elif action.end == 2:
        metrics["late"] = 7
        fail()
    elif action.end == 3:
        terminate()
"""
TICKS, ACTS, FRAME, PUSH, DELTA, DRAW, OFFSET, PARITY = 0, 1, 2, slice(3, 5), 5, 6, 7, slice(8, 10)


def ending(*ends):
    return np.hstack([np.eye(4)[list(ends)], np.tile([0.25, -3], (len(ends), 1))]).astype(np.float32)


@pytest.mark.parametrize(("engine", "repeat"), [("godot3.2", 1), ("godot3", 3), ("godot4", 1)])
def test_a_step_is_whole_ticks_and_an_ending_costs_the_others_none(tmp_path, engine, repeat):
    game = Game(tmp_path / "mój projekt's", engine).write(COUNTER)
    with game.open(action_repeat=repeat, parameters={"repeat": repeat, "offset": 5}) as scene:
        assert (scene.games, scene.episode_limit, scene.tick_rate) == (3, 4, 60)
        assert scene.action_space == spaces.Box(-1, 1, (6,))
        assert [action["name"] for action in scene.about["interface"]["actions"]] == ["end", "push"]
        first = scene.reset(10)
        assert not first.obs[:, [TICKS, ACTS]].any()
        assert (first.obs[:, OFFSET] == 5).all()

        step = scene.step(ending(0, 0, 0))
        assert (step.obs[:, [TICKS, ACTS]] == repeat).all()
        assert np.allclose(step.obs[:, PUSH], [0.25, -1])
        assert np.allclose(step.obs[:, DELTA], 1 / 60)
        assert (step.obs[:, PARITY] == [0, 1]).all()
        assert (step.final_obs, step.success, step.reward.tolist()) == (None, None, [repeat] * 3)

        step = scene.step(ending(0, 1, 2))
        assert (step.terminated.tolist(), step.truncated.any()) == ([False, True, True], False)
        assert (step.success.tolist(), step.reward.tolist()) == ([False, True, False], [repeat, 1, 1])
        assert step.obs[:, TICKS].tolist() == [2 * repeat, 0, 0]
        assert step.final_obs[:, ACTS].tolist() == [2 * repeat, repeat + 1, repeat + 1]
        assert (step.obs[:, FRAME] - first.obs[:, FRAME] == 2 * repeat).all()
        np.testing.assert_equal(step.metrics["late"], [np.nan, np.nan, 7])

        scene.step(ending(0, 0, 0))
        step = scene.step(ending(0, 3, 0))
        assert (step.truncated.tolist(), step.terminated.tolist()) == (
            [True, False, False],
            [False, True, False],
        )
        assert (step.final_obs[0, TICKS], step.obs[0, TICKS], step.metrics["acts"][0]) == (
            4 * repeat,
            0,
            4 * repeat,
        )
        assert np.isnan(step.metrics["late"]).all()

        scene.send(ending(0, 0, 0), 0)  # a reset may come in the middle of a step
        shifted = scene.reset(11).obs[:, DRAW]
        assert shifted[:2].tolist() == first.obs[1:, DRAW].tolist()
        assert len(set(shifted)) == 3


TELEPORTER = """
var gap = 0.0
func declare():
    sense_rays("rays", get_parent(), {"count": 4, "spread": 270, "reach": 100, "groups": ["wall", "other"]})
    sense_rays("ahead", get_parent(), {"count": 1, "reach": 100, "groups": ["wall"]})
    sense_vector("gap")
    action_discrete("end", 2)
    independent = true
    copy_spacing = parameter("spacing", 0)
func reset():
    gap = random.randf_range(10, 90)
    get_node("../../Wall").transform.origin = AHEAD * (gap + 1)
func observe():
    return {"gap": gap / 100}
func act(action, _delta):
    if action.end:
        terminate()
"""
BODIES = """
[node name="Wall" type="KinematicBody{0}" parent="." groups=["wall"]]
[node name="Shape" type="CollisionShape{0}" parent="Wall"]
shape = SubResource( 1 )
[node name="Body" type="KinematicBody{0}" parent="."]
collision_mask = 0
[node name="Shape" type="CollisionShape{0}" parent="Body"]
shape = SubResource( 1 )
"""


@pytest.mark.parametrize(
    ("engine", "flat", "spacing"),
    [
        ("godot3.2", False, 0),
        ("godot3", True, 0),
        ("godot3", False, 300),
        ("godot4", True, 300),
        ("godot4", False, 0),
    ],
)
def test_rays_see_a_teleport_at_once_and_never_another_copy(tmp_path, engine, flat, spacing):
    box = (
        '"RectangleShape2D" id=1]\nextents = Vector2( 1, 1 )'
        if flat
        else '"BoxShape" id=1]\nextents = Vector3( 1, 1, 1 )'
    )
    game = Game(tmp_path / "game", engine).write(
        f"const AHEAD = {'Vector2.RIGHT' if flat else 'Vector3.FORWARD'}{TELEPORTER}",
        BODIES.format("2D" * flat) + AGENT.format(name="Agent", parent="Body"),
        f"[sub_resource type={box}",
        "Node2D" if flat else "Spatial",
    )
    with game.open(4, parameters={"spacing": spacing}) as scene:
        steps = [scene.reset(0), *(scene.step(np.array([1, 1, 0, 1])) for _ in range(3))]
    for step in steps:
        assert (step.obs[:, :12] == [1, 0, 0] * 4).all()
        np.testing.assert_allclose(step.obs[:, 12], step.obs[:, 14], atol=2e-3)
        assert step.obs[:, 13].all()


RIVALS = """
func declare():
    sense_vector("rivals")
    action_discrete("a", 2)
    action_discrete("b", 5)
    episode_seconds = 0
func reset():
    pass
func observe():
    return {"rivals": get_tree().get_nodes_in_group("rivals").size()}
func act(action, _delta):
    add_to_group("rivals")
    add_reward(action.b)
    get_tree().paused = true
    Engine.time_scale = 0.1
    if action.a:
        truncate()
"""


def test_agents_that_share_a_scene_are_not_copied_and_end_apart(tmp_path, godot_bin):
    nodes = "".join(AGENT.format(name=name, parent=".") for name in ("Red", "Blue", "Ignored"))
    game = Game(tmp_path / "game", godot_bin.rpartition("/")[2]).write(RIVALS, nodes)
    with game.open(64, ignore=["Ign*"], num_envs=2, cpu_threads=2) as scene:
        assert (scene.games, scene.group_count, scene.episode_limit) == (4, 2, None)
        scene.reset(0)
        step = scene.step(np.array([[0, 1], [1, 2], [1, 3], [0, 4]]))
    assert step.reward.tolist() == [1, 2, 3, 4]
    assert step.truncated.tolist() == [False, True, True, False]
    assert (step.obs == 2).all()


WATCHER = """
var side = 0
func declare():
    sense_camera("eye", get_parent(), {"width": 16, "height": 12})
    sense_camera("gray", get_parent(), {"width": 8, "height": 8, "gray": true})
    sense_vector("side")
    action_discrete("end", 2)
    independent = true
func reset():
    side = 1 if random.randf() < 0.5 else -1
    get_node("../Mark").transform.origin = ABOVE + RIGHT * side
func observe():
    return {"side": side}
func act(action, _delta):
    if action.end:
        truncate()
"""
CUBE = '[node name="Mark" type="MeshInstance" parent="."]\nmesh = SubResource( 2 )\n'
RED_CUBE = """
[sub_resource type="SpatialMaterial" id=1]
flags_unshaded = true
albedo_color = Color( 1, 0, 0, 1 )
[sub_resource type="CubeMesh" id=2]
material = SubResource( 1 )
size = Vector3( 1, 1, 1 )
"""


@pytest.mark.parametrize(
    ("engine", "flat"),
    [("godot3-window", True), ("godot4", False)],
)
def test_a_camera_sees_its_own_copy_as_it_is_now_with_no_display(tmp_path, engine, flat):
    places = "Vector2(0, -80)", "Vector2(100, 0)"
    above, right = places if flat else ("Vector3(0, 1.2, -4)", "Vector3(1.5, 0, 0)")
    game = Game(tmp_path / "game", engine, SMALL_AND_PLAIN).write(
        f"const ABOVE = {above}\nconst RIGHT = {right}{WATCHER}",
        (SQUARE if flat else CUBE) + AGENT.format(name="Agent", parent="."),
        "" if flat else RED_CUBE,
        "Node2D" if flat else "Spatial",
    )
    with game.open(3) as scene:
        seen = [scene.reset(0).obs]
        for _ in range(3):
            step = scene.step(np.array([1, 0, 1]))
            seen += [step.obs, step.final_obs]
    assert {side for obs in seen for side in obs["vector"][:, 0]} == {-1, 1}
    for obs in seen:
        assert all(scene.observation_space.contains({k: v[row] for k, v in obs.items()}) for row in range(3))
        red = (obs["eye"][:, 0] > 200) & (obs["eye"][:, 1] < 60)
        assert not red[:, 6:].any()
        assert red[:, :, 8:].any((1, 2)).tolist() == (obs["vector"][:, 0] == 1).tolist()
        assert red[:, :, :8].any((1, 2)).tolist() == (obs["vector"][:, 0] == -1).tolist()
