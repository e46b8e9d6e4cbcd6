"""Small files that declare much, and sizes past the limits that the docs state."""

import io
import json
import shutil
import struct
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from gymnasium import spaces

import anna
from anna.core.spaces import space_to_json
from anna.godot.bridge.wire import ProtocolError
from anna.godot.tapes.tape import Tape
from anna.nav.level import Level
from anna.nav.paths.surface import UNREADABLE, Walkable
from anna.plugins.battle.state_dict import parse_state_dict
from anna.plugins.godot.agents.agent_spec import AgentSpec
from anna.plugins.godot.export.folder import read_records
from anna.plugins.godot.playtest.gate.baseline import Baseline
from anna.plugins.godot.playtest.overlay import Overlay
from anna.training.demos.recording_file import is_recording, read_sittings
from anna.training.models.packed import read_packed
from anna.training.runs.records import MAX_RECORD_BYTES
from anna_drag import sheet
from tests.fuzz.frames import CAST
from tests.fuzz.mutations import members_of, saved, zipped
from tests.samples.test_samples import SAMPLES

MODEL = members_of(SAMPLES / "models/dqn.zip")
ZEROS = 20 * 2**20
HUGE_BOX = {"type": "Box", "shape": [10**5] * 2, "dtype": "float32", "low": 0, "high": 1}


def with_manifest(**changes):
    return zipped(MODEL | {"anna.json": json.dumps(json.loads(MODEL["anna.json"]) | changes)})


def with_weights(weights):
    return zipped(MODEL | {"policy.pth": weights})


def laughs(levels=25):
    value = [0]
    for _ in range(levels):
        value = [value] * 4
    return value


def circle():
    value = []
    value.append(value)
    return value


def deflated(value):
    return zipped(members_of(io.BytesIO(saved({"w": value}))), zipfile.ZIP_DEFLATED)


BOMBS = {
    "unpacks to": lambda: zipped(MODEL | {"policy.pth": bytes(ZEROS)}, zipfile.ZIP_DEFLATED),
    "another method": lambda: zipped(MODEL, zipfile.ZIP_BZIP2),
    "plain tensors": lambda: with_weights(deflated(torch.zeros(ZEROS // 4))),
    "not hold plain": lambda: with_weights(saved({"w": bytearray(1)})),
    "does not hold": lambda: with_weights(deflated(bytearray(1))),
    "larger tensors": lambda: with_weights(saved({"w": torch.zeros(1).expand(10**6, 10**6)})),
    "more values": lambda: with_weights(saved({"w": laughs()})),
    "nested more than": lambda: with_weights(saved({"w": circle()})),
    "recursion": lambda: zipped(MODEL | {"anna.json": "[" * 100_000}),
    "over the limit of 16,777,216": lambda: with_manifest(observation_space=HUGE_BOX),
    "far larger than the weights": lambda: with_manifest(algo_settings={"net_arch": [8192] * 2}),
    "cannot be built": lambda: with_manifest(action_space={"type": "Discrete", "n": 2**60, "start": 0}),
}


@pytest.mark.parametrize("message", BOMBS)
def test_a_model_that_declares_too_much_is_refused(message):
    Path("bomb.zip").write_bytes(BOMBS[message]())
    with pytest.raises(anna.InputError, match=message):
        anna.load("bomb.zip")


def test_a_member_is_unpacked_no_further_than_it_declares():
    data = zipped({"anna.json": bytes(ZEROS)}, zipfile.ZIP_DEFLATED)
    Path("liar.zip").write_bytes(data.replace(struct.pack("<I", ZEROS), struct.pack("<I", 10)))
    anna.load(SAMPLES / "models/dqn.zip")  # so that no import is counted
    tracemalloc.start()
    try:
        with pytest.raises(anna.InputError, match="damaged"):
            anna.load("liar.zip")
        assert tracemalloc.get_traced_memory()[1] < ZEROS / 4
    finally:
        tracemalloc.stop()


def test_a_model_that_was_zipped_again_with_compression_opens():
    Path("small.zip").write_bytes(zipped(MODEL, zipfile.ZIP_DEFLATED))
    assert anna.load("small.zip").manifest.algo == "dqn"


def test_a_state_dict_that_unpacks_to_too_much_is_refused():
    with pytest.raises(anna.InputError, match="damaged"):
        parse_state_dict(deflated(torch.zeros(ZEROS // 4)), Path("red.pt"))


def test_a_bake_that_unpacks_to_too_much_is_refused(monkeypatch):
    monkeypatch.setattr("anna.nav.level._MAX_BAKE_BYTES", 1000)
    with pytest.raises(anna.InputError, match="over the limit"):
        Level.load(SAMPLES / "bake.npz")


def test_a_packed_model_that_unpacks_to_too_much_is_refused():
    np.savez_compressed("bomb.npz", weight=np.zeros(ZEROS, bool))
    with pytest.raises(anna.InputError, match="over the limit"):
        read_packed(anna.ModelSpec(name="bomb", file=Path("bomb.npz")))


def test_a_cached_graph_that_unpacks_to_more_than_its_file_is_refused():
    np.savez_compressed("bomb.npz", points=np.zeros(1000))
    with pytest.raises(UNREADABLE, match="over the limit"):
        Walkable.load(Path("bomb.npz"))


@pytest.mark.parametrize(
    ("name", "read", "megabytes"),
    [
        ("tour.tape", Tape.load, 8),
        ("playtest-baseline.toml", Baseline.load, 16),
        ("recording.jsonl", is_recording, 512),
        ("overlay.json", lambda path: Overlay.load(path.parent), 64),
        ("anna.export", lambda path: read_records(path.parent), 16),
    ],
)
def test_a_file_over_its_limit_is_refused(name, read, megabytes):
    with Path(name).open("wb") as file:
        file.truncate(megabytes * 2**20 + 1)
    with pytest.raises(anna.InputError, match=f" {megabytes} MB"):
        read(Path(name).absolute())


def test_a_recording_of_nothing_but_headers_is_refused():
    header = json.loads((SAMPLES / "recording.jsonl").read_bytes().splitlines()[0])
    (path := Path("headers.jsonl")).write_text(f"{json.dumps(header, sort_keys=True)}\n" * 1000)
    assert is_recording(path)
    with pytest.raises(anna.InputError, match=r"Line 3 .* third header"):
        read_sittings(path)


def test_a_scene_whose_cameras_together_are_too_large_is_refused(monkeypatch):
    monkeypatch.setattr("anna.core.spaces.MAX_VALUES", 20)
    camera = spaces.Box(0, 255, (3, 2, 2), "uint8")
    assert space_to_json(camera)
    with pytest.raises(anna.MisfitError, match="Scale it down"):
        space_to_json(spaces.Dict(left=camera, right=camera))


def test_an_agent_that_senses_too_much_is_refused():
    senses = [{"name": "eye", "kind": "image", "shape": [3, 4096, 4096]}]
    with pytest.raises(ProtocolError, match="over the limit"):
        AgentSpec.of(CAST | {"interface": CAST["interface"] | {"senses": senses}})


def test_a_record_that_is_too_long_is_refused():
    run = shutil.copytree(SAMPLES / "runs/train", Path("run"))
    (run / "run.json").write_bytes(b" " * MAX_RECORD_BYTES + b"{}")
    with pytest.raises(anna.InputError, match="over the limit"):
        anna.report(run)


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_COLUMNS", "MAX_FIELDS"])
def test_a_trace_that_is_too_large_is_refused(limit, monkeypatch):
    monkeypatch.setattr(sheet, limit, 2)
    Path("trace.csv").write_text("0,0,0\n")
    with pytest.raises(anna.InputError, match="over the limit"):
        sheet.read_rows(Path("trace.csv"))
