"""Install the plugin first: anna finds it by its entry point."""

import json

import pytest

import anna
import anna.cli
import anna.testing

NAME = "example"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_it_keeps_the_contracts():
    findings = anna.testing.check(NAME)
    assert {finding.status for finding in findings} == {"ok"}


def test_it_learns_to_reach_the_goal(capsys):
    model = anna.train(NAME, cpu_threads=1).model
    assert anna.evaluate(model, episodes=20, baselines=False).to_json()["success_rate"] == 1

    assert anna.cli.main([NAME, "--model", str(model), "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == {"choices": ["right"] * 7}


def test_the_profile_lengthens_the_corridor():
    model = anna.train(profile=f"{NAME}-long", timesteps=100, cpu_threads=1).model
    assert anna.load(model).observation_space.n == 12
