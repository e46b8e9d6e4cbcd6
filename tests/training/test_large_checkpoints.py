import tracemalloc
import zipfile
from pathlib import Path

import pytest
import torch

from anna.core.errors import InputError
from anna.training.models import large_tensors as bulk
from anna.training.models.model_file import read_model
from anna.training.runs import run_folder, trainer
from anna.training.runs.run_folder import RunFolder
from tests.toys import TableLearner

TRAIN = "train --scene cues --run-dir run --json"


@pytest.fixture
def ballast(monkeypatch):
    """Makes the toy learner's state 32 MB."""
    tensors = [torch.arange(4_000_000, dtype=torch.float64).view(-1, 5), torch.ones(3, dtype=torch.bool)]
    monkeypatch.setattr(TableLearner, "state_dict", lambda self: {"updates": self.updates, "more": tensors})
    return tensors


def test_a_large_state_is_neither_copied_to_be_written_nor_held_once_read(toy_cli, ballast):
    toy_cli(f"{TRAIN} --timesteps 8")
    tracemalloc.start()
    try:
        model = toy_cli(f"{TRAIN} --resume --timesteps 16").json["model"]
        assert tracemalloc.get_traced_memory()[1] < ballast[0].nbytes / 2
    finally:
        tracemalloc.stop()
    checkpoint = RunFolder(Path("run")).read_checkpoint()
    torch.testing.assert_close(checkpoint.state["learner"]["more"], ballast, atol=0, rtol=0)
    assert not isinstance(checkpoint.stored_state["learner"]["more"][0], torch.Tensor)
    assert Path(model).stat().st_size < 20_000


def test_damage_within_a_large_tensor_is_found(toy_cli, ballast):
    toy_cli(f"{TRAIN} --timesteps 8")
    (path,) = RunFolder(Path("run")).checkpoints
    assert "bulk/0" in zipfile.ZipFile(path).namelist()
    with path.open("r+b") as file:
        file.seek(bulk.LEAST_BYTES)
        file.write(b"damage")
    with pytest.raises(InputError, match="is damaged"):
        read_model(path)


@pytest.mark.parametrize(("room", "kept"), [(10, 1), (70_000_000, 2)])
def test_fewer_are_kept_when_they_are_large(toy_cli, ballast, monkeypatch, room, kept):
    monkeypatch.setattr(run_folder, "KEPT_BYTES", room)
    toy_cli(f"{TRAIN} --timesteps 24 --checkpoint-every 8")
    checkpoints = RunFolder(Path("run")).checkpoints
    assert (len(checkpoints), checkpoints[-1].stem) == (kept, "step_000000000024")


def test_slow_checkpoints_come_less_often(toy_cli, monkeypatch):
    now, saved_at = [0.0], []

    def slow_save(folder, model):
        saved_at.append(now[0])
        now[0] += 9

    monkeypatch.setattr(trainer, "monotonic", lambda: now[0])
    monkeypatch.setattr(TableLearner, "update", lambda *_: now.__setitem__(0, now[0] + 5))
    monkeypatch.setattr(RunFolder, "save_checkpoint", slow_save)
    toy_cli(f"{TRAIN} --timesteps 560")
    assert saved_at == [60, 369, 678, 727]
