import json
import shutil
from pathlib import Path

import pytest

from tests.conftest import ENGINES, engine_path

EVAL = "eval --episodes 12 --greedy --no-baselines --json --model"


@pytest.fixture(autouse=True)
def _installed(monkeypatch):
    engine_path("godot3"), engine_path("godot4")
    monkeypatch.setenv("PATH", str(ENGINES), prepend=":")


def test_the_shipped_node_plays_as_the_model_does_and_its_drift_shows(cli, arena_model):
    shutil.copy(arena_model, "pilot.zip")
    report = cli("export --model pilot.zip --format gdscript --out pilot --json").json
    assert [(each["target"][:7], each["same"] + each["ties"]) for each in report["checks"]] == [
        ("Godot 3", 1000),
        ("Godot 4", 1000),
    ]
    own = {name: cli(EVAL, "pilot.zip", "--godot-bin", name).json for name in ("godot3", "godot4")}
    Path("pilot.zip").unlink()
    shipped = {"godot3": cli(EVAL, "pilot/godot3").json, "godot4": cli(EVAL, "pilot").json}
    for name, score in shipped.items():
        assert score["success_rate"] == own[name]["success_rate"] > 0.7
        assert score["mean_length"] == pytest.approx(own[name]["mean_length"], rel=0.02)
    assert "is for Godot 3" in cli(EVAL, "pilot/godot3", "--godot-bin", "godot4", code=2).err

    script = Path("pilot/godot4/navigation.gd")
    script.write_text(script.read_text().replace("goal.z) - yaw", "goal.z) + yaw"))
    drifted = cli("eval --episodes 12 --max-steps 100 --json --model pilot/godot4/navigator.gd").json
    assert drifted["success_rate"] < 0.5
    assert drifted["baselines"]["constant"]["mean_return"] != drifted["mean_return"]


def test_any_other_policy_answers_from_the_engine(cli):
    cli(
        "train --scene gym:Pendulum-v1 --algo td3 --timesteps 50 --model-out td3",
        "--set",
        "policy_kwargs.net_arch=[16]",
    )
    Path("out").mkdir()
    Path("out/navigator.gd").write_text("# Written by anna export, and replaced by the next one.")
    Path("out/sight.gd").write_text("# mine")
    cli("export --model td3.zip --format gdscript --layout godot3 --out out")
    assert sorted(path.name for path in Path("out").iterdir()) == [
        *("anna.export", "layer.gd", "model.gd", "policy.gd", "sight.gd")
    ]
    shipped = cli(EVAL, "out", "--max-steps", 20)
    assert "decides in Godot 3" in shipped.err
    assert shipped.json["mean_return"] == pytest.approx(
        cli(EVAL, "td3.zip", "--max-steps", 20).json["mean_return"]
    )

    Path("out/policy.gd").write_text("# mine")
    assert (
        "policy.gd is in the way"
        in cli("export --model td3.zip --format gdscript --layout godot3 --out out", code=2).err
    )
    Path("out/policy.gd").write_text("not a script (")
    assert "cannot load the exported policy.gd" in cli(EVAL, "out", code=1).err
    record = json.loads(Path("out/anna.export").read_text())
    for change, message in (
        ({"version": 2}, "Upgrade anna"),
        ({"model": {}}, "damaged"),
        ({"godot": None}, "damaged"),
    ):
        Path("out/anna.export").write_text(json.dumps(record | change))
        assert message in cli(EVAL, "out", code=2).err
