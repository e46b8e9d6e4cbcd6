from dataclasses import replace

import pytest
import tomli

from anna.training.scenes import tuning
from anna.training.scenes.tuning import Measurement, verdict_on

PRESENT = Measurement(
    settings={"num_envs": 8},
    engine="python",
    agents=8,
    steps_per_second=1000,
    noise=0.02,
    learning_share=0.3,
    steps_per_update=2048,
)
TUNE = "probe --tune --scene cues --algo ppo --seconds 0.05 --set ppo.rollout=256 --set ppo.n_epochs=1"


@pytest.mark.parametrize(
    ("figures", "verdict"),
    [
        ({"steps_per_second": 1300}, "faster"),
        ({"steps_per_second": 1080}, "within noise"),
        ({"steps_per_second": 1300, "noise": 0.4}, "within noise"),
        ({"steps_per_second": 700}, "slower"),
        ({"steps_per_second": 1300, "steps_per_update": 4096}, "learns less often"),
        ({"steps_per_second": 1300, "steps_per_update": None}, "learns less often"),
    ],
)
def test_a_larger_batch_must_be_clearly_faster_and_learn_as_often(figures, verdict):
    assert verdict_on(replace(PRESENT, agents=16, **figures), PRESENT, PRESENT) == verdict


def test_no_larger_batch_is_advised_before_a_whole_update_was_seen():
    present = replace(PRESENT, steps_per_update=None)
    assert (
        verdict_on(replace(present, agents=16, steps_per_second=2000), present, present)
        == "too short to tell"
    )


@pytest.fixture
def paced(monkeypatch):
    """Trials are really played, and then given a speed by their size, so that load cannot sway a test."""

    def set_speeds(speed_of):
        def trial(**figures):
            steady = {"steps_per_second": speed_of(figures["agents"]), "noise": 0, "steps_per_update": 256}
            return Measurement(**figures | steady)

        monkeypatch.setattr(tuning, "Measurement", trial)
        monkeypatch.setattr(tuning, "_PATIENCE", 10**6)

    return set_speeds


def test_it_doubles_a_knob_until_the_gain_is_noise(toy_cli, paced):
    paced({8: 1000, 16: 1500, 32: 1550}.get)
    report = toy_cli(TUNE, "--json").json
    assert [trial["verdict"] for trial in report["trials"]] == ["present", "faster", "within noise"]
    assert (report["settings"], report["changed"], report["gain"]) == ({"num_envs": 16}, True, 0.5)
    assert all(trial["learning_share"] > 0 for trial in report["trials"])


def test_it_halves_where_doubling_is_slower_and_prints_lines_for_the_file(toy_cli, paced):
    paced({16: 500, 8: 1000, 4: 1300, 2: 900}.get)
    assert tomli.loads(toy_cli(TUNE).out.partition("anna.toml:")[2]) == {"num_envs": 4}


def test_a_size_that_the_scene_does_not_take_is_not_tried_again(toy_cli, paced, monkeypatch):
    paced(lambda _: 1000)
    monkeypatch.setattr("tests.toys.Cues.knobs", {"num_envs": 8})
    assert "No other size could be tried" in toy_cli(TUNE).out


def test_a_size_that_fails_is_passed_over(toy_cli, paced, monkeypatch):
    def start(scene):
        if scene.games > 8:
            raise tuning.RunError("Out of memory.")

    paced(lambda _: 1000)
    monkeypatch.setattr("tests.toys.Cues.start", start)
    outcome = toy_cli(TUNE)
    assert "num_envs = 16 does not work: Out of memory." in outcome.err
    assert "Keep the present settings" in outcome.out


def test_trials_with_no_whole_update_get_longer(toy_cli, monkeypatch):
    monkeypatch.setattr("tests.toys.Cues.knobs", {"num_envs": 8})
    outcome = toy_cli(TUNE, "--seconds", "0.01", "--timesteps", "100M", "--set", "ppo.rollout=1M")
    assert "each measurement gets 0.03 s" in outcome.err


def test_it_needs_to_start_its_own_games(toy_cli):
    assert "--no-launch" in toy_cli(TUNE, "--no-launch", code=2).err


def test_the_setting_min_sps_is_a_gate_too(toy_cli):
    assert "below min_sps" in toy_cli("probe --scene cues --seconds 0.01 --set min_sps=1e15", code=3).err
