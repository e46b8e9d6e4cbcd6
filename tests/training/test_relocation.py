"""Runs and models in a project that was copied."""

import json
import shutil
from pathlib import Path

import pytest

import anna
from tests.toys import Cues


class Written(Cues):
    """A level in a file, which holds the length of its episodes."""

    def __init__(self, context):
        super().__init__(context)
        self.episode_limit = int(Path(context.name).read_text())


class Levels:
    @anna.hookimpl
    def anna_find_scene(self, name):
        if name and name.endswith(".level"):
            shared = {
                "factory": f"{__name__}:Written",
                "settings": "tests.toys:CueSettings",
                "section": "cues",
            }
            return anna.SceneSpec(name=str(Path(name).resolve()), recommends={"algo": "table"}, **shared)
        return None


@pytest.fixture
def copied(toy_cli, tmp_path, monkeypatch):
    """Runs a command in a project, and then moves to a copy, whose level has episodes of 5 steps, not 2."""
    toy_cli.register(Levels)

    def after(command):
        original = tmp_path / "game"
        (original / "levels").mkdir(parents=True)
        monkeypatch.chdir(original)
        Path("anna.toml").write_text('model_out = "ai/m.zip"\nepisodes = 4')
        Path("levels/a.level").write_text("2")
        toy_cli(command)
        monkeypatch.chdir(shutil.copytree(original, tmp_path / "backups" / "game 2"))
        Path("levels/a.level").write_text("5")
        return original

    return after


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.parametrize(
    ("first", "then"),
    [
        ("train --scene levels/a.level --timesteps 80", "train --resume --timesteps 160"),
        (
            "train --scene levels/a.level --timesteps 80",
            "train --resume --timesteps 160 --scene levels/a.level",
        ),
        (
            "curriculum --stage cues:80 --stage levels/a.level:80",
            "curriculum --resume --timesteps-stage2 160",
        ),
    ],
)
def test_a_copy_resumes_on_its_own_level_and_leaves_the_original_alone(toy_cli, copied, first, then):
    before = contents(original := copied(first))
    result = toy_cli(f"{then} --json").json
    assert (result["training_means"]["length"], result["model"]) == (5, str(Path("ai/m.zip").absolute()))
    assert contents(original) == before


def test_a_finished_run_that_records_no_folder_follows_its_copy_too(toy_cli, copied):
    copied("train --scene levels/a.level --timesteps 80 --run-dir run")
    record = json.loads(Path("run/run.json").read_text())
    record.pop("folder", None)
    Path("run/run.json").write_text(json.dumps(record))
    assert (
        toy_cli("train --resume --run-dir run --timesteps 160 --json").json["training_means"]["length"] == 5
    )


def test_a_model_plays_the_level_of_the_project_that_it_is_in(toy_cli, copied, tmp_path):
    copied("train --scene levels/a.level --timesteps 80")
    outcome = toy_cli("eval --model ai/m.zip --no-baselines --json")
    assert outcome.json["mean_length"] == 5
    assert "in the model's own project" in outcome.err
    assert toy_cli("report --json").json["runs"][0]["score"]["mean_length"] == 5
    alone = shutil.copy("ai/m.zip", tmp_path)
    assert toy_cli("eval --no-baselines --json --model", alone).json["mean_length"] == 2


def test_a_run_on_another_projects_level_stays_with_it(toy_cli, copied):
    original = copied("train --scene cues --timesteps 8")
    toy_cli("train --timesteps 80 --scene", original / "levels/a.level")
    assert toy_cli("train --resume --timesteps 160 --json").json["training_means"]["length"] == 2
    assert toy_cli("eval --model ai/m.zip --no-baselines --json").json["mean_length"] == 2
