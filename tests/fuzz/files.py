"""Targets for what anna reads from disk. Each spoils a sound file, and uses what is read as anna would."""

import json
import shutil
import tomllib
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
from matplotlib.figure import Figure

import anna
from anna.core.registry import Registry
from anna.godot.bridge.interface import Interface
from anna.godot.tapes.tape import Tape
from anna.plugins.battle.state_dict import parse_state_dict
from anna.plugins.godot.accept.job import accept_findings
from anna.plugins.godot.export.folder import RECORD, read_records
from anna.plugins.godot.export.folder import record as export_record
from anna.plugins.godot.godot_rl.demos import read_demos
from anna.plugins.godot.playtest.findings import LevelFinding
from anna.plugins.godot.playtest.folder import OVERLAY_FILE, PROPOSAL_FILE
from anna.plugins.godot.playtest.gate.baseline import Baseline
from anna.plugins.godot.playtest.gate.levels import recorded_levels
from anna.plugins.godot.playtest.overlay import Overlay
from anna.reports import charts
from anna.sweeps.plan import SweepOptions, plan_sweep
from anna.sweeps.search.study import suggest
from anna.training.courses.plan import make_plan
from anna.training.demos.recording_file import demonstrations_of, is_recording, read_sittings
from anna.training.models.model import Model, with_model
from anna.training.models.model_file import MANIFEST, STATE, WEIGHTS, read_model
from anna.training.models.packed import read_packed
from anna_drag.trace import read_trace
from tests.fuzz.mutations import (
    members_of,
    saved,
    spoilt,
    spoilt_bytes,
    spoilt_json,
    spoilt_npz,
    spoilt_tensors,
    zipped,
)
from tests.plugins.battle.armies import CourseNetwork
from tests.samples.test_samples import SAMPLES

registry = cache(Registry)
TRACES = [
    "time,north,south (%),Total\n" + "".join(f"{hour}:00,0.{hour},{hour}%,1\n" for hour in range(8)),
    "sep=;\n# load\n0;1;2\n" + "".join(f'{45000 + slot / 24};"0,5";1e-1\n' for slot in range(8)),
]


def _spoilt_zip(rng, members, name):
    if name is None:
        data = spoilt_bytes(rng, zipped(members))
    elif name.endswith((".pt", ".pth")):
        data = zipped(members | {name: spoilt_tensors(rng, members[name])})
    else:
        data = zipped(members | {name: spoilt_json(rng, json.loads(members[name]))})
    Path("model.zip").write_bytes(data)
    return read_model(Path("model.zip"))


def _loaded(file):
    with_model(anna.Request(registry()), file)
    model = Model.from_file(file, registry(), anna.RunSettings(device="cpu", cpu_threads=1))
    policy = model.learner.policy(sample=False, seed=0)
    assert len(policy.act(model.observation_space.sample()[None], np.ones(1, bool))) == 1
    return model


def models(rng):
    members = members_of(rng.choice(sorted(SAMPLES.glob("models/*.zip"))))
    _loaded(_spoilt_zip(rng, members, rng.choice([MANIFEST, MANIFEST, MANIFEST, WEIGHTS, None])))


def checkpoints(rng):
    members = members_of(rng.choice(sorted(SAMPLES.glob("runs/*/checkpoints/*.zip"))))
    file = _spoilt_zip(rng, members, STATE)
    _loaded(file).take_weights(file, with_state=True)


def packed_models(rng):
    file = read_packed(anna.ModelSpec(name="sample", file=spoilt_npz(rng, SAMPLES / "packed.npz")))
    assert all(np.isfinite(each).all() for each in file.weights.values()) and file.tensors
    assert _loaded(file).learner.feed_forward()


def export_records(rng):
    manifest = json.loads(members_of(SAMPLES / "models/dqn.zip")[MANIFEST])
    Path(RECORD).write_bytes(spoilt_json(rng, json.loads(export_record(manifest, 4))))
    ((major, (_, manifest)),) = read_records(Path()).items()
    assert major in (3, 4) and isinstance(manifest, dict)


def foreign_models(rng):
    members = members_of(SAMPLES / "models/ppo.zip")
    del members[MANIFEST]
    data = json.loads(members["data"])
    read = ("policy_class", "policy_kwargs", "observation_space", "action_space", "use_sde", "clip_range")
    members["data"] = json.dumps({key: data[key] for key in read})
    _loaded(_spoilt_zip(rng, members, rng.choice(["data", "data", WEIGHTS, None])))


def state_dicts(rng):
    tensors = CourseNetwork().state_dict()
    notes = {"version": 1, "activations": [*["relu"] * 4, "linear"], "strides": [1, 1], "epsilon": 0.1}
    if in_notes := rng.random() < 0.4:
        tensors._metadata = spoilt(rng, {"anna": notes})
    data = saved(tensors) if in_notes else rng.choice([spoilt_tensors, spoilt_bytes])(rng, saved(tensors))
    policy = parse_state_dict(data, Path("red.pt")).policy(0)
    assert policy.act(np.zeros((2, 13, 13, 5), "f4"), np.ones(2, bool)).shape == (2,)


def run_folders(rng):
    job = rng.choice(["train", "harness"])
    shutil.rmtree("run", ignore_errors=True)
    run = shutil.copytree(SAMPLES / "runs" / job, Path("run"))
    path = rng.choice([run / "run.json", *sorted(run.glob("*.json*"))])
    if path.suffix == ".json":
        path.write_bytes(spoilt_json(rng, json.loads(path.read_bytes())))
    else:
        lines = path.read_bytes().splitlines()
        at = rng.randrange(len(lines))
        path.write_bytes(b"\n".join([*lines[:at], spoilt_json(rng, json.loads(lines[at])), *lines[at + 1 :]]))
    if path.name == "run.json" and rng.random() < 0.5:
        make_plan(anna.Request(registry(), {"resume": "always", "run_dir": run}), job)
    else:
        with patch.multiple(charts, learning_chart=lambda *_, **__: b"", rounds_chart=lambda *_: b""):  # slow
            assert anna.report(run, play=False).report.is_file()


def sweeps(rng):
    folder = shutil.copytree(SAMPLES / "sweep", Path("sweep"), dirs_exist_ok=True)
    path = folder / "sweep.json"
    path.write_bytes(spoilt_json(rng, json.loads(path.read_bytes())))
    if rng.random() < 0.3:
        plan = plan_sweep(anna.Request(registry()), SweepOptions(sweep_dir=folder, resume=True))
        assert (suggest(plan.record) or plan.record.space).keys() == plan.record.space.keys()
    else:
        with patch.object(Figure, "savefig"):  # slow
            assert anna.report(folder).report.is_file()


def traces(rng):
    data = rng.choice(TRACES).encode(rng.choice(["utf-8", "utf-8", "utf-16"]))
    if rng.random() < 0.3:
        at = rng.randrange(len(data))
        data = (
            data[:at] + rng.choice([b"1", b" ", b"\r", b",", b",1", b'"', b"\n1", b"a"]) * 20_000 + data[at:]
        )
    else:
        data = spoilt_bytes(rng, data)
    Path("trace.csv").write_bytes(data)
    rates = read_trace(Path("trace.csv")).rates
    assert rates.size and ((rates >= 0) & (rates <= 1)).all()


def _toml(value):
    if isinstance(value, dict):
        return f"{{{', '.join(f'{json.dumps(key)} = {_toml(each)}' for key, each in value.items())}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    return repr(value) if isinstance(value, float) else json.dumps(value)


def _spoilt_toml(rng, name):
    data = (SAMPLES / name).read_bytes()
    if rng.random() < 0.8 and isinstance(fields := spoilt(rng, tomllib.loads(data.decode())), dict):
        data = "".join(f"{json.dumps(key)} = {_toml(value)}\n" for key, value in fields.items()).encode()
    else:
        data = spoilt_bytes(rng, data)
    Path(name).write_bytes(data)
    return Path(name)


def _use_tape(tape):
    assert tape.seconds >= 0 and np.isfinite(tape.seen_as.in_metres(tape.route)).all()
    assert Tape.parse(tomllib.loads(tape.text()), "It") == tape


def tapes(rng):
    _use_tape(Tape.load(_spoilt_toml(rng, "tour.tape")))


def baselines(rng):
    baseline = Baseline.load(path := _spoilt_toml(rng, "playtest-baseline.toml"))
    for record in baseline.levels.values():
        for tape in record.tapes:
            _use_tape(tape)
        for each in record.accepted:
            each.is_like(LevelFinding(kind=each.kind, position=np.zeros(3)), record.view)
    baseline.save(path)
    assert Baseline.load(path).levels.keys() == baseline.levels.keys()
    recorded_levels(baseline, path)


def overlays(rng):
    (folder := Path("playtest")).mkdir(exist_ok=True)
    shutil.copy(SAMPLES / "playtest-baseline.toml", folder / PROPOSAL_FILE)
    fields = json.loads((SAMPLES / OVERLAY_FILE).read_bytes())
    if rng.random() < 0.5:
        fields["items"][0] = spoilt(rng, fields["items"][0])  # the finding, which most is done with
        (folder / OVERLAY_FILE).write_text(json.dumps(fields))
    else:
        (folder / OVERLAY_FILE).write_bytes(spoilt_json(rng, fields))
    overlay = Overlay.load(folder)
    for item in overlay.items:
        points = [*item.cover, *overlay.floor, *filter(None, [item.position])]
        assert np.isfinite(points).all() and str(folder / item.tape).encode()
    (path := Path("accepted.toml")).unlink(missing_ok=True)
    accept_findings(folder, [1], path)
    try:
        Baseline.load(path)
    except anna.InputError as error:
        raise AssertionError("It wrote a damaged baseline.") from error


def recordings(rng):
    lines = (SAMPLES / "recording.jsonl").read_bytes().splitlines(keepends=True)
    at = rng.choice([0, -1, rng.randrange(len(lines))])
    lines[at] = spoilt_json(rng, json.loads(lines[at])) + b"\n"
    (path := Path("recording.jsonl")).write_bytes(b"".join(lines))
    if (
        is_recording(path)
        and len(sittings := read_sittings(path)) == 1
        and (read := demonstrations_of(sittings))
    ):
        assert len(read.actions) == len(read.starts) and np.isfinite(read.following).all()


def godot_rl_demos(rng):
    episodes = [[[[0, 1], [2, 3], [4, 5]], [[0.5, 2], [-1, 0]]], [[[6, 7], [8, 9]], [[1, 1]]]]
    (path := Path("demo.json")).write_bytes(spoilt_json(rng, episodes))
    actions = [{"name": "a", "kind": "continuous", "size": 1}, {"name": "b", "kind": "discrete", "size": 3}]
    interface = Interface(senses=[{"name": "obs", "kind": "vector", "shape": [2]}], actions=actions)
    if read := read_demos(path, interface, as_reference=False):
        assert (read.obs.shape, read.actions.shape) == ((len(read.starts), 2), (len(read.starts), 4))
