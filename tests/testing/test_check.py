"""`anna plugins check`: the built-ins pass, and each broken contract is named."""

from pathlib import Path

import psutil
import pytest

import anna.testing
from anna.core.registry import Registry
from anna.testing import algorithms, scenes
from tests.testing import broken

BUILT_IN = [name for name, origin in Registry().origins.items() if origin.startswith("anna-rl ")]
SMALL = {
    **{"battle.map_size": 12, "battle.max_cycles": 20, "godot.task.episode_seconds": 1, "engine": "twin"},
    **{f"{algo}.{key}": 16 for algo in ("sac", "td3") for key in ("learning_starts", "batch_size")},
}


@pytest.fixture
def check(cli, monkeypatch):
    """The problems that the command finds in the broken plugin, by subject."""
    monkeypatch.setattr(scenes, "_GRACE_SECONDS", 0.2)
    monkeypatch.setattr(algorithms, "_LONGEST_OVERRUN", 1000)
    cli.register(broken.Broken)

    def problems(name, *settings):
        assignments = [part for each in settings for part in ("--set", each)]
        outcome = cli(f"plugins check {name} --steps 16 --cpu-threads 1 --json", *assignments, code=None)
        found = [each for each in outcome.json["findings"] if each["status"] == "problem"]
        assert (outcome.code, outcome.json["ok"]) == (int(bool(found)), not found)
        return {each["subject"]: f"{each['detail']} {each['mend']}" for each in found}

    return problems


@pytest.mark.parametrize("name", [*BUILT_IN, "gym:CartPole-v1"])
def test_every_built_in_passes(name):
    assert anna.testing.check(name, steps=32, cpu_threads=1, **SMALL)
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("flaw", "subject", "message"),
    [
        ("bounds", "spaces", "outside Box"),
        ("no last", "spaces", "no final_obs"),
        ("unseeded", "seeding", "Draw every random number from the seed"),
        ("limit terminates", "truncation", "set truncated and not terminated"),
        ("overdue", "truncation", "past the scene's limit of 6 steps"),
        ("no end", "truncation", "No episode ended"),
        ("shared array", "truncation", "overwrote the observation"),
        ("restart as last", "final observations", "before the next episode starts"),
        ("second close", "closing", "already closed"),
        ("process", "closing", "leaves behind the process python"),
        ("thread", "closing", "leaves behind the thread poller"),
    ],
)
def test_a_broken_scene_fails(check, flaw, subject, message):
    children = set(psutil.Process().children())
    broken.RELEASE.clear()
    problems = check("walk", f"flaw={flaw}")
    broken.RELEASE.set()
    assert message in problems[f"scene walk: {subject}"]
    assert set(psutil.Process().children()) <= children


@pytest.mark.parametrize("flaw", ["", "unseeded, and says so"])
def test_a_sound_scene_passes(check, flaw):
    assert check("walk", f"flaw={flaw}") == {}


@pytest.mark.parametrize(
    ("flaw", "subject", "message"),
    [
        ("crashes", "trains", "broken.py:"),
        ("gives up", "trains", "steps to go"),
        ("never ticks", "trains", "Call run.tick"),
        ("never learns", "trains", "Its weights are the same"),
        ("numpy", "saves", "weights()['table'] is a numpy.ndarray"),
        ("forgets weights", "loads", "weights()['table'] differs"),
        ("unsaved part", "acts the same", "Put all that the policy uses in weights()"),
        ("out of bounds", "acts the same", "outside Discrete(4)"),
        ("forgets state", "resumes", "state_dict()['updates'] is lost"),
    ],
)
def test_a_broken_algorithm_fails(check, flaw, subject, message):
    ((found, text),) = check("flawed", f"flaw={flaw}").items()
    assert found == f"algorithm flawed: {subject}"
    assert message in text


def test_an_algorithm_may_need_a_scene_of_its_own_plugin(cli):
    cli.register(broken.Broken)
    outcome = cli("plugins check flawed --steps 16 --set", "flawed.flaw=needs its own scene")
    assert "steps on timed" in outcome.out


def test_a_plugins_name_stands_for_all_that_it_brings(check):
    Path("anna.toml").write_text('init_model = "absent.zip"\nalgo = "absent"')
    problems = check("Broken", "flawed.rate=0.3")
    assert list(problems) == ["scene timed: truncation", "profile misspelt: loads", "command absent: loads"]
    assert "Did you mean 'flawed.flaw'" in problems["profile misspelt: loads"]


def test_from_pytest_a_problem_is_a_failed_assertion():
    with pytest.raises(AssertionError, match=r"scene timed: truncation: .* looks like a time limit"):
        anna.testing.check("timed", plugins=[broken.Broken()])


def test_names_that_cannot_be_checked(cli, monkeypatch):
    Path("anna.toml").write_text('plugins = ["mine.py"]\ndisable_plugins = ["dqn"]')
    Path("mine.py").write_text("\n1 / 0")
    assert "mine.py:2" in cli("plugins check mine", code=1).out
    assert "switched off" in cli("plugins check dqn", code=2).err
    assert "Did you mean 'maze'" in cli("plugins check mazr", code=2).err
