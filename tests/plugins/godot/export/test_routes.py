"""The navigator of the pretrained pilot: it plans in the engine, and says when it cannot go on."""

import json
from pathlib import Path

import numpy as np
import pytest

import anna
from anna.cli import main
from anna.nav.episodes.body import PLATFORM
from anna.nav.generating.generate import generate
from anna.nav.pilot import RAYS
from anna.nav.settings import PilotSettings
from anna.plugins.godot.export.folder import marked
from tests.conftest import engine_path
from tests.godot.levels import Sketch
from tests.plugins.godot.export.games import DIALECT, export_pack, opened, run_game, strict_settings

HERE = Path(__file__).parent


def islands(root, godot):
    """Home has a wall to walk around. A jump leads to Near, and nothing to Far."""
    sketch = Sketch(root, engine_path(godot))
    sketch.box("Home", (20, 1, 20), (0, -0.5, 0))
    sketch.box("Wall", (0.5, 4, 14), (-3, 2, -3))
    sketch.box("Near", (12, 1, 12), (19, -0.5, 0))
    sketch.box("Far", (8, 1, 8), (0, -0.5, 40))
    sketch.settings += '[application]\nconfig/name="Game"\nrun/main_scene="res://game.tscn"\n'
    sketch.save()
    return sketch


def export(level, godot, kind="gdscript"):
    line = f"export --model pretrained --engine twin --format {kind} --godot-bin".split()
    assert main([*line, engine_path(godot), "--scene", str(level), "--out", str(level.parent / "ai")]) == 0


def write_game(root, script):
    (root / "game.gd").write_text(script, "utf-8")
    (root / "game.tscn").write_text(
        '[gd_scene format=2]\n[ext_resource path="res://game.gd" type="Script" id=1]\n'
        '[node name="Game" type="Spatial"]\nscript = ExtResource( 1 )\n'
    )


@pytest.fixture(scope="module", params=["godot3.2", "godot3", "godot4"])
def report(request, tmp_path_factory):
    sketch = islands(tmp_path_factory.mktemp("routes") / "game", request.param)
    export(sketch.root / "level.tscn", request.param)

    # What follows is not on the map.
    sketch.box("Made", (10, 1, 12), (101, -0.5, 0))
    sketch.box("AlsoMade", (8, 1, 12), (112, -0.5, 0))
    for side, (x, z) in enumerate([(1.5, 0), (-1.5, 0), (0, 1.5), (0, -1.5)]):
        sketch.box(f"Cage{side}", (0.3 if x else 3.3, 4, 0.3 if z else 3.3), (6 + x, 2, -7.5 + z))
    starts = {"Leader": (0, 0), "Companion": (-6, 0), "Marooned": (0, 5), "Pushed": (0, 2), "Knocked": (0, 4)}
    starts |= {"Caged": (6, -7.5), "Guided": (98, -3), "Pathless": (2, 2), "Asking": (2, 4), "Hasty": (5, 3)}
    starts |= {"Reminded": (98, -3), "Updated": (98, 0), "Mapless": (98, 3), "Pacing": (6, -7.5)}
    for name, (x, z) in starts.items():
        sketch.node(name, at=(x, 0, z), group="navigators", script=sketch._refer("ai/navigator.gd", "Script"))
    major = sketch.engine.major
    sketch.settings += strict_settings(major)
    sketch.script("")
    project = sketch.save("game.tscn")
    script = f"extends Node\n{(HERE / 'route_game.gd').read_text('utf-8')}\n{DIALECT[major]}"
    (sketch.root / "level.gd").write_bytes(marked(script, major, project))
    return run_game(sketch.engine, export_pack(sketch.engine, project.root))[0]


def gap(report, name, x, z):
    return np.linalg.norm(np.subtract(report["feet"][name], (x, 0, z)))


def test_it_jumps_to_another_island_and_a_companion_follows_around_a_wall(report):
    assert report["events"]["Leader"] == ["target_reached"]
    assert set(report["events"]["Companion"]) == {"target_reached"}
    assert gap(report, "Leader", 21, 0) < 1.5
    assert gap(report, "Companion", 21, 0) < 4.5


def test_it_plans_again_when_it_is_knocked_behind_a_wall(report):
    assert report["events"]["Knocked"] == ["target_reached"]
    assert gap(report, "Knocked", 20, 4) < 1.5


def test_it_stays_put_if_no_route_leads_to_the_target(report):
    assert report["events"]["Marooned"] == report["events"]["Pathless"] == ["unreachable"]
    assert gap(report, "Marooned", 0, 5) < 0.1


def test_a_fall_out_of_the_level_is_signalled_once_and_ends(report):
    assert report["events"]["Pushed"] == ["fell"]
    assert -10 < report["feet"]["Pushed"][1] < -1


def test_it_says_again_and_again_that_it_is_stuck(report):
    assert report["events"]["Caged"] == ["stuck"] * 2


def test_it_follows_a_list_of_points_over_a_gap_that_no_map_has(report):
    assert report["events"]["Guided"] == ["target_reached"]
    assert gap(report, "Guided", 112, -3) < 1.5


def test_a_path_may_be_given_again_in_every_frame(report):
    assert report["events"]["Reminded"] == report["events"]["Updated"] == ["target_reached"]
    assert gap(report, "Reminded", 104, -4) < 1.5
    assert gap(report, "Updated", 104, 0) < 1.5


def test_a_listener_may_answer_an_empty_path_with_another(report):
    assert 10 < len(report["events"]["Asking"]) <= 15 * 60  # once a tick at most


def test_without_its_map_it_heads_straight_for_a_target(report):
    assert report["events"]["Mapless"] == ["target_reached"]
    assert gap(report, "Mapless", 112, 3) < 1.5


def test_it_lands_before_it_gives_up(report):
    assert report["events"]["Hasty"] == ["gave_up"]
    assert report["feet"]["Hasty"][0] > 12.5


def test_it_is_stuck_also_while_its_target_keeps_moving(report):
    assert set(report["events"]["Pacing"]) == {"stuck"}


def test_an_export_is_not_replaced_by_one_that_lacks_its_map(tmp_path, cli, monkeypatch):
    monkeypatch.setenv("GODOT_BIN", engine_path("godot4"))
    level = islands(tmp_path / "game", "godot4").root / "level.tscn"
    cli(f"train --timesteps 64 --no-verify --scene {level} --model-out pilot.zip")
    cli(line := "export --model pilot.zip --engine twin --format gdscript --out game/ai")
    before = (level.parent / "ai/map.gd").read_bytes()
    level.unlink()
    assert "has a map" in cli(line, code=2).err
    assert (level.parent / "ai/map.gd").read_bytes() == before
    for _ in range(2):
        assert "has no map" in cli(f"{line}2").err


def record(level, godot, count=12, model="pretrained"):
    """The episodes of the pretrained pilot in the twin, and its observations in the same order."""
    agent, episodes, seen = anna.load(model), [], []
    with opened(scene=str(level), engine="twin", episodes=1, godot_bin=engine_path(godot)) as (scene, _):
        (task,) = scene.unwrapped.tasks
        stride = task.rules.sprint_speed * task.rules.step_seconds
        for seed in range(count):
            step, steps = scene.reset(seed), []
            episodes.append({"goal": task.goals[0].tolist(), "steps": steps})
            before = task.feet[0].copy()
            while not (step.terminated[0] or step.truncated[0]):
                senses = task.pilots.sense()[0]
                own, tops = np.delete(senses[:PLATFORM], [RAYS + 5, RAYS + 6]), senses[PLATFORM:]
                parts = {"senses": own, "tops": tops.reshape(-1, 3), "velocity": (own[:3] - before) / stride}
                steps.append({name: part.tolist() for name, part in parts.items()})
                seen.append(step.obs[0])
                scene.send(agent.predict(step.obs), 0)
                step, before = scene.receive(0), own[:3]
    return episodes, np.array(seen)


@pytest.mark.parametrize("godot", ["godot3", "godot4"])
def test_the_observation_is_that_of_training_also_on_platforms_and_pads(godot, tmp_path, cli):
    stock = PilotSettings.model_validate(PilotSettings(radius=0.4, height=1.8).model_dump())
    plans = ((number, generate(number, stock)) for number in range(200))
    number = next(n for n, plan in plans if plan.pads and sum(bool(b.seconds) for b in plan.blocks) > 1)
    cli(f"generate --out game --count 1 --first {number} --godot-bin {engine_path(godot)}")
    (level,) = (tmp_path / "game").glob("*.tscn")
    export(level, godot)
    episodes, seen = record(level, godot)

    engine = Sketch(level.parent, engine_path(godot)).engine
    script = f"extends Node\nconst EPISODES = {json.dumps(episodes)}\n"
    write_game(level.parent, script + (HERE / "replay_game.gd").read_text("utf-8"))
    settings = level.parent / "project.godot"
    settings.write_text(settings.read_text().replace(level.name, "game.tscn"))
    assert run_game(engine, level.parent)[0] == 0
    replayed = json.loads((level.parent / "observations.cfg").read_text().partition("=")[2])
    errors = np.abs(replayed - seen).max(axis=1)
    assert seen[:, -5].any()  # it rode a platform
    # Routes of equal cost may be chosen differently.
    assert np.mean(errors < 0.005) > 0.97


def test_links_let_the_paths_of_a_navigation_agent_cross_a_gap(tmp_path):
    sketch = islands(tmp_path / "game", "godot4")
    export(sketch.root / "level.tscn", "godot4", "links")
    assert 1 <= (sketch.root / "ai/level_links.tscn").read_text().count('"NavigationLink3D"') <= 4
    write_game(sketch.root, (HERE / "links_game.gd").read_text("utf-8"))
    without, linked = run_game(sketch.engine, sketch.root)[0]
    assert without["x"] < 10
    assert not without["reachable"]
    assert linked == {"x": pytest.approx(21, abs=0.1), "reachable": True}


def test_links_are_refused_for_godot_3(tmp_path, cli):
    level = islands(tmp_path / "game", "godot3").root / "level.tscn"
    result = cli(
        f"export --model pretrained --engine twin --format links --out game/ai --scene {level}", code=2
    )
    assert "only Godot 4 has navigation links" in result.err
