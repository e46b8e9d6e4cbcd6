from pathlib import Path

import numpy as np
import pytest
from stable_baselines3 import PPO

import anna
from anna.training.models.agreement import compare
from tests.networks import CASES
from tests.toys import Toys

pytest.importorskip("onnxruntime")

TO_ONNX = "export --format onnx --out policy.onnx --model"


def table_of(job, shift=0):
    """Exports the toy learner's table, which is no `FeedForward`."""
    table = job.learner.table
    return anna.Exported(
        files={job.out: b"table" + table.tobytes()},
        is_earlier=lambda path: path.read_bytes().startswith(b"table"),
        try_out=lambda obs: [
            anna.ExportTrial(target="NumPy", actions=table[obs].argmax(1) + shift * (obs == 0))
        ],
    )


def faulty(job):
    return table_of(job, shift=1)


def untried(job):
    return anna.Exported(files={job.out: b""}, is_earlier=Path.exists, unchecked="It has no runtime.")


@pytest.fixture
def formats_cli(toy_cli):
    @toy_cli.register
    class Formats:
        @anna.hookimpl
        def anna_exporters(self):
            names = ("table_of", "faulty", "untried")
            return [anna.ExporterSpec(name=name, factory=f"{__name__}:{name}") for name in names]

    toy_cli("train --scene cues --model-out table.zip")
    return toy_cli


@pytest.fixture(scope="module")
def cartpole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cartpole")
    settings = {"model_out": folder / "pole.zip", "runs_dir": folder, "cpu_threads": 1}
    return anna.train("gym:CartPole-v1", timesteps=256, **settings).model


def test_without_out_or_its_suffix_the_export_gets_a_folder(cli, cartpole):
    assert str(Path("agents/exports/pole/pole.onnx")) in cli("export --format onnx --model", cartpole).out
    assert str(Path("ai/pole.onnx")) in cli("export --format onnx --out ai/ --model", cartpole).out


def test_an_export_is_tried_on_recorded_observations(formats_cli, cartpole):
    report = formats_cli(TO_ONNX, cartpole, "--json").json
    (check,) = report["checks"]
    assert (check["same"] + check["ties"], check["observations"]) == (1000, 1000)
    assert check["largest_error"] < 1e-5
    assert (report["recorded_on"], report["files"]) == (
        "gym:CartPole-v1",
        [str(Path("policy.onnx").absolute())],
    )
    assert (
        "1,000 of 1,000 recorded observations" in formats_cli(TO_ONNX, cartpole).out
    )  # and replaces its own file


def test_a_foreign_model_is_tried_on_random_observations_unless_given_a_scene(formats_cli):
    PPO("MlpPolicy", "CartPole-v1", n_steps=64).save("theirs.zip")
    outcome = formats_cli(TO_ONNX, "theirs.zip")
    assert "names no scene" in outcome.err
    assert "1,000 random observations" in outcome.out
    assert (
        "1,000 recorded observations" in formats_cli(TO_ONNX, "theirs.zip", "--scene", "gym:CartPole-v1").out
    )
    assert "does not fit" in formats_cli(TO_ONNX, "theirs.zip", "--scene", "gym:Pendulum-v1", code=2).err


def test_a_scene_that_is_gone_gives_way_to_random_observations(formats_cli, cartpole, monkeypatch, caplog):
    monkeypatch.setenv("ANNA_DISABLE_PLUGINS", "gym")
    result = anna.export(cartpole, "onnx", "policy.onnx", plugins=[Toys()])
    assert (result.recorded_on, result.checks[0].holds) == (None, True)
    assert "its scene did not open" in caplog.text


def test_a_mismatch_fails_and_keeps_the_earlier_export(formats_cli):
    formats_cli("export --model table.zip --format table_of --out t.bin")
    Path("t.bin").write_bytes(b"table, as it was")
    error = formats_cli("export --model table.zip --format faulty --out t.bin", code=1).err
    assert "In NumPy the export differs from the Python policy on 33" in error
    assert Path("t.bin").read_bytes() == b"table, as it was"


def test_an_export_that_cannot_be_tried_says_so(formats_cli):
    outcome = formats_cli("export --model table.zip --format untried --out t.bin --json")
    assert (outcome.json["checked"], outcome.json["unchecked"]) == (False, "It has no runtime.")
    assert "could not be checked" in outcome.err


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("--format onnx --out table.zip", "table.zip is in the way"),
        ("--format onnx --out table.zip/policy.onnx", "is not a folder"),
        ("--format gdscript --out table.zip", "is not a folder"),
        ("--format onx --out p", "Did you mean 'onnx'?"),
        ("--format onnx --layout godotrl --out p", "Did you mean 'godot-rl'?"),
        ("--format table_of --layout wide --out p", "only one layout"),
    ],
)
def test_bad_requests_change_nothing(formats_cli, cartpole, more, message):
    before = {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}
    assert message in formats_cli(f"export {more} --model", cartpole, code=2).err
    assert {path: path.read_bytes() for path in Path().iterdir() if path.is_file()} == before


def test_a_policy_with_no_feed_forward_form_is_refused_by_name(formats_cli):
    assert (
        "The table policy in table.zip cannot be exported as onnx"
        in formats_cli(TO_ONNX, "table.zip", code=2).err
    )


class Tied:
    """A model whose two best choices are equal for the observation 2, and for no other."""

    weight = np.float32([[1, 0, 0, 0, 0, 0], [1, 1, 1, 1, 1, 1], [0] * 6, [0] * 6])
    observation_space, action_space = CASES["q-values"].observations, CASES["q-values"].actions

    def __init__(self):
        self.learner = self

    def feed_forward(self):
        return anna.FeedForward(trunk=(anna.Layer(self.weight, np.zeros(4)),), head=anna.Choices((4,)))

    def policy(self, *, sample, seed):
        return anna.FeedForwardPolicy(self.feed_forward(), self.observation_space, self.action_space)


def test_only_ties_excuse_another_action_and_nothing_excuses_wrong_outputs():
    obs, outputs = np.array([2, 3]), Tied.weight.T[:2]

    def judged(**trial):
        agreement = compare(anna.ExportTrial(target="", **trial), Tied(), obs)
        return agreement.same, agreement.ties, agreement.holds

    assert judged(outputs=outputs) == (2, 0, True)
    assert judged(actions=np.array([1, 1])) == (1, 1, True)
    assert judged(actions=np.array([0, 0])) == (1, 0, False)
    assert judged(actions=np.array([0, 1]), outputs=outputs + 0.01) == (0, 0, False)
    assert judged(actions=np.array([0, np.nan])) == (1, 0, False)
    assert judged(actions=np.array([0])) == (0, 1, False)
