"""`anna record`, its file, and learning from it."""

import json
from pathlib import Path

import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given
from hypothesis import strategies as st

import anna
from anna.core.spaces import space_to_json
from anna.training.demos import recording_file
from anna.training.demos.recording_file import Header, appending, demonstrations_of, read_sittings

FILE = Path("play.jsonl")
CLONE = f"train --scene cues --algo bc --timesteps 5k --demos {FILE}"


@pytest.fixture
def recorded(toy_cli):
    model = toy_cli("train --scene cues --json --model-out teacher.zip").json["model"]
    return toy_cli(f"record --out {FILE} --episodes 20 --json --model", model).json


def test_a_model_is_recorded_as_a_model_and_cloned(toy_cli, recorded):
    lines = [json.loads(line) for line in FILE.read_text().splitlines()]
    assert (lines[0]["played_by"], lines[0]["model"], len(lines)) == (
        "model",
        "teacher.zip",
        recorded["steps"] + 1,
    )
    assert sum("end" in line for line in lines) == recorded["episodes"] == 20

    def score(model):
        return toy_cli("eval --no-baselines --json --model", model).json["mean_return"]

    clone = toy_cli(CLONE, "--json").json["model"]
    assert score(clone) == score("teacher.zip")
    toy_cli(f"train --algo ppo --timesteps 64 --demos {FILE} --set clone_steps=0 --init-model", clone)
    toy_cli("train --resume --timesteps 128")


def test_only_a_stage_that_names_a_recording_learns_from_it(toy_cli, recorded):
    line = f"curriculum --algo ppo --stage cues:128 --stage cues:128 --set stages.1.demos={FILE} --json"
    run = toy_cli(line, "--set", "clone_steps=0", "--eval-episodes", 2).json
    lines = map(json.loads, Path(run["run_dir"], "metrics.jsonl").read_text().splitlines())
    assert {each["stage"] for each in lines if "train/clone_loss" in each} == {1}


def test_a_torn_file_is_read_and_added_to(toy_cli, recorded):
    FILE.write_bytes(FILE.read_bytes()[:-9])
    assert len(demonstrations_of(read_sittings(FILE)).starts) == recorded["steps"] - 1
    more = toy_cli(f"record --out {FILE} --episodes 2 --model teacher.zip --json").json
    sittings = read_sittings(FILE)
    assert [len(each.episodes) for each in sittings] == [more["earlier_episodes"], 2]


def test_as_an_editor_saves_it_it_reads_the_same(recorded):
    wanted = demonstrations_of(read_sittings(FILE))
    FILE.write_bytes(b"\xef\xbb\xbf" + FILE.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    assert recording_file.is_recording(FILE)
    np.testing.assert_equal(vars(demonstrations_of(read_sittings(FILE))), vars(wanted))


def test_what_cannot_be_used_is_refused_with_its_cause(toy_cli, recorded, monkeypatch):
    def refusal(line):
        return toy_cli(line, code=2).err

    assert "Use --algo" in refusal(f"train --scene cues --demos {FILE}")
    assert "its observations are" in refusal(f"train --scene gym:CartPole-v1 --demos {FILE}")
    assert "Cannot read nothing" in refusal("train --scene cues --algo ppo --demos nothing")
    assert "is not a recording" in refusal("train --scene cues --algo ppo --demos teacher.zip")
    assert "is in the way" in refusal("record --model teacher.zip --out teacher.zip")
    assert "--model records a model" in refusal("record --scene cues --out mine.jsonl")
    assert not Path("mine.jsonl").exists()

    sound = FILE.read_text()
    FILE.write_text(sound.replace('"action": ', '"action": 9', 1))
    assert f"Line 2 of {FILE} is damaged: its action is outside" in refusal(CLONE)
    FILE.write_text(sound.replace('"anna_recording":1', '"anna_recording":2'))
    assert "Upgrade anna" in refusal(CLONE)
    monkeypatch.setattr(recording_file, "MOST_BYTES", 100)
    assert "is over" in refusal(CLONE)


def test_a_recording_of_actions_with_other_bounds_is_refused(toy_cli):
    observed, acted = space_to_json(spaces.Box(-9, 9, (3,))), space_to_json(spaces.Box(-1, 1, (1,)))
    header = Header(
        played_by="person", scene="", action_repeat=1, observation_space=observed, action_space=acted
    )
    with appending(FILE, header) as writer:
        writer.add(0, np.zeros(3), np.ones(1), 0.0)
    done = toy_cli(f"train --scene gym:Pendulum-v1 --algo bc --timesteps 1 --demos {FILE}", code=2)
    assert "its actions are Box(-1.0, 1.0" in done.err


@given(st.lists(st.integers(0, 3), min_size=1, max_size=12), st.integers(0, 99))
def test_interleaved_episodes_come_back_whole_and_exact(numbers, seed):
    observed = spaces.Dict(
        eye=spaces.Box(0, 255, (3, 10, 10), np.uint8), v=spaces.Box(-9, 9, (2,)), seed=seed
    )
    acted = spaces.MultiDiscrete([2, 5], seed=seed)
    described = {"observation_space": space_to_json(observed), "action_space": space_to_json(acted)}
    steps = [(number, observed.sample(), acted.sample()) for number in numbers]
    FILE.unlink(missing_ok=True)
    with appending(FILE, Header(played_by="script", scene="", action_repeat=1, **described)) as writer:
        for step in steps:
            writer.add(*step, 0.0)
    read = demonstrations_of(read_sittings(FILE))
    steps.sort(key=lambda step: numbers.index(step[0]))
    np.testing.assert_equal(read.obs, anna.map_arrays(lambda *rows: np.stack(rows), *(s[1] for s in steps)))
    np.testing.assert_equal(read.actions, [step[2] for step in steps])
    assert read.starts.sum() == len({*numbers})
