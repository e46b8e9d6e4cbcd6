"""The warning of `anna export` about a way of acting that scores far below the other."""

import time
from pathlib import Path

import pytest

import anna
from anna.training.models import manners
from tests.toys import TableLearner

EXPORT = "export --model model.zip --out out --format"


def blank(job):
    return anna.Exported(files={job.out: b""}, is_earlier=Path.exists)


class Wrong:
    def __init__(self, fault=lambda: None):
        self.fault = fault

    def act(self, obs, starts):
        self.fault()
        return (obs + 1) % 3


@pytest.fixture
def acting(toy_cli, monkeypatch):
    @toy_cli.register
    class Formats:
        @anna.hookimpl
        def anna_exporters(self):
            factory = f"{__name__}:blank"
            return [
                anna.ExporterSpec(name=n, factory=factory, always_greedy=n == "rigid")
                for n in ("any", "rigid")
            ]

    def choose(*, greedy=None, sampled=None):
        monkeypatch.setattr(
            TableLearner, "policy", lambda own, sample, seed: (sampled if sample else greedy) or own
        )

    toy_cli("train --scene cues --model-out model.zip")
    return choose


def test_it_names_the_flag_for_the_better_way(toy_cli, acting):
    assert "far below" not in toy_cli(f"{EXPORT} any").err
    acting(greedy=Wrong())
    assert "0% of 8 episodes succeed, against 100%. Export with --stochastic." in toy_cli(f"{EXPORT} any").err
    assert "far below" not in toy_cli(f"{EXPORT} any --stochastic").err
    assert "another format" in toy_cli(f"{EXPORT} rigid --stochastic").err
    acting(sampled=Wrong())
    assert "Export with --greedy." in toy_cli(f"{EXPORT} any --stochastic").err


@pytest.mark.parametrize("fault", [lambda: 1 / 0, lambda: time.sleep(0.1)])
def test_a_comparison_that_fails_or_takes_too_long_is_dropped(toy_cli, acting, monkeypatch, fault):
    monkeypatch.setattr(manners, "SECONDS", 0.02)
    acting(greedy=Wrong(), sampled=Wrong(fault))
    assert "far below" not in toy_cli(f"{EXPORT} any").err
    assert Path("out").exists()
