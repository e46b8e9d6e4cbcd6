import io
import json
import zipfile
from pathlib import Path

import pytest
import torch

from anna.training.models.model_file import read_model
from tests.toys import Cues, CueSettings


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("sprung"),)


def packed(value):
    buffer = io.BytesIO()
    torch.save(value, buffer)
    return buffer.getvalue()


@pytest.fixture
def members(toy_cli):
    toy_cli("train --scene cues --model-out good.zip")
    with zipfile.ZipFile("good.zip") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def refusal(cli, members):
    with zipfile.ZipFile("bad.zip", "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return cli("eval --model bad.zip", code=2).err


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "Upgrade anna"),
        ({"version": None}, "damaged"),
        ({"pinned": {"godot_bin": "trap"}}, "tries to set godot_bin"),
        ({"algo": "gone"}, "needs the algorithm 'gone'"),
        ({"action_space": {"type": "Box"}}, "no valid 'action_space'"),
        ({"observation_space": {"type": "Discrete", "n": 9, "start": 0}}, "does not fit cues"),
    ],
)
def test_a_manifest_that_cannot_be_used(toy_cli, members, change, message):
    manifest = json.dumps(json.loads(members["anna.json"]) | change)
    assert message in refusal(toy_cli, members | {"anna.json": manifest})


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ({"table": Trap()}, "plain tensors"),
        ({"table": torch.full((3, 3), torch.nan)}, "not finite"),
        ({"other": torch.zeros(1)}, "do not fit"),
    ],
)
def test_weights_that_cannot_be_used(toy_cli, members, weights, message):
    assert message in refusal(toy_cli, members | {"policy.pth": packed(weights)})
    assert not Path("sprung").exists()


def test_files_that_are_not_models(toy_cli, members):
    assert "neither anna.json" in refusal(toy_cli, {"readme.txt": "hello"})
    Path("cut.zip").write_bytes(Path("good.zip").read_bytes()[:-200])
    assert "damaged" in toy_cli("eval --model cut.zip", code=2).err
    assert "no model file" in toy_cli("eval --model absent.zip", code=2).err


def test_a_plain_stable_baselines_zip_is_evaluated(toy_cli):
    from stable_baselines3 import PPO

    PPO("MlpPolicy", "CartPole-v1", seed=0).save("plain.zip")
    flags = "eval --model plain.zip --scene gym:CartPole-v1 --episodes 4 --no-baselines --json"
    assert toy_cli(flags).json["mean_return"] == toy_cli(flags, "--trust-model").json["mean_return"]


def test_a_model_carries_no_setting_that_is_kept_back(toy_cli, monkeypatch):
    monkeypatch.setattr(CueSettings, "portable", ("length",), raising=False)
    toy_cli("train --scene cues --set length=3 --set shift=1 --model-out model.zip")
    manifest = read_model(Path("model.zip")).manifest
    assert manifest.pinned == {"cues.length": 3, "action_repeat": 1}
    assert manifest.scene_settings == {"cues.length": 3}


def test_a_scene_that_pins_what_no_model_may_is_refused_before_training(toy_cli, monkeypatch):
    monkeypatch.setattr(Cues, "pinned", {"num_envs": 1})
    assert "pins num_envs" in toy_cli("train --scene cues", code=2).err
    assert not list(Path().rglob("*.zip"))
