"""Windows lets nobody replace or delete a file that is open, as in a viewer or a virus scanner."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from anna.core.system import files
from anna.toolkit import write_json


def test_a_write_waits_for_a_reader(monkeypatch):
    write_json(path := Path("run.json"), 1)
    with path.open() as reader:
        monkeypatch.setattr(files, "time", SimpleNamespace(sleep=lambda _: reader.close()))
        write_json(path, 2)
    assert path.read_text() == "2\n"


def test_a_model_that_stays_open_is_named_and_no_training_is_lost(toy_cli, monkeypatch):
    monkeypatch.setattr(files, "_HELD_WAITS", [0])
    toy_cli("train --scene cues --model-out model.zip")
    with Path("model.zip").open("rb"):
        refusal = toy_cli("train --scene cues --seed 1 --model-out model.zip", code=1).err
    assert "model.zip: Another program has it open" in refusal
    assert toy_cli("train --resume --json").json["resumed_from"] == 400


@pytest.mark.parametrize(
    ("line", "held"),
    [
        ("train --scene cues", "checkpoints/step_*.zip"),
        ("harness --stage cues:80 --rounds 4 --eval-episodes 8", "rounds/r*.zip"),
    ],
)
def test_an_old_file_that_stays_open_ends_no_run(toy_cli, monkeypatch, line, held):
    readers, replace = [], Path.replace

    def replace_and_open(draft, path):
        replace(draft, path)
        if path.match(held) and not any(each.name == str(path) for each in readers):
            readers.append(path.open("rb"))

    monkeypatch.setattr(Path, "replace", replace_and_open)
    try:
        toy_cli(f"{line} --checkpoint-every 72 --run-dir run")
    finally:
        for reader in readers:
            reader.close()
    assert len(readers) > 3
