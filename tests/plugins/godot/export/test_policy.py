from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import anna
from anna.core.step import map_arrays
from anna.godot.engines import NoEngineError, find_engine
from anna.plugins.godot.export import exporter
from anna.plugins.godot.export.engine_policy import engine_policy
from tests.conftest import engine_path
from tests.godot.levels import make_project
from tests.networks import CASES, ODD_KEY, layer, write

SOFTMAX = replace(
    CASES["every activation"], network=anna.FeedForward(trunk=(layer(7, 5),), head=anna.Choices((2, 5)))
)


def exported_for(godot_bin, case):
    layout = f"godot{find_engine(None, godot_bin).major}"
    return exporter.export(case.job("policy", layout, godot_bin))


@pytest.mark.parametrize("engine", ["godot3.2", "godot4"])
@pytest.mark.parametrize("name", CASES)
def test_every_kind_of_network_acts_the_same(name, engine):
    case = CASES[name]
    obs = case.batch()
    (trial,) = exported_for(engine_path(engine), case).try_out(obs)
    case.assert_followed_by(trial, obs)


def sampled(godot_bin, case, obs, seed):
    write(exported_for(godot_bin, case))
    engine, entry = find_engine(None, godot_bin), Path("policy/policy.gd")
    with engine_policy(engine, entry, case.observations, case.actions, sample=True, seed=seed) as policy:
        return policy.act(obs, np.ones(len(obs[ODD_KEY] if isinstance(obs, dict) else obs), bool))


@pytest.mark.parametrize(
    ("name", "engine"),
    [
        ("softmax", "godot3"),
        ("q-values", "godot3"),
        ("switches", "godot3"),
        ("clipped", "godot3"),
        ("image in a dict", "godot4"),
    ],
)
def test_it_samples_as_the_model_does(name, engine):
    case = CASES.get(name, SOFTMAX)
    obs = map_arrays(lambda row: row.repeat(2000, axis=0), case.batch(1))
    got, wanted = (
        sampled(engine_path(engine), case, obs, 1),
        case.reference(np.random.default_rng(0)).act(obs),
    )
    assert np.min(wanted.std(0)) > 0.05
    spread = wanted.std(0)
    np.testing.assert_allclose((got.mean(0) - wanted.mean(0)) / spread, 0, atol=0.12)
    np.testing.assert_allclose(got.std(0) / spread, 1, atol=0.12)


def test_a_seed_repeats_its_draws():
    case, godot_bin = CASES["clipped"], engine_path("godot3")
    first, again, other = (sampled(godot_bin, case, case.batch(), seed) for seed in (4, 4, 5))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_a_table_too_large_for_a_script_is_refused_by_name():
    case = CASES["nearest point"]
    head = replace(case.network.head, points=np.zeros((1_000_000, 2), np.float32))
    with pytest.raises(anna.MisfitError, match=r"(?s)The toy policy .* too large for a script.*onnx"):
        exporter.export(replace(case, network=replace(case.network, head=head)).job("policy"))


def test_with_no_engine_it_says_that_it_is_unchecked(monkeypatch):
    def absent(major, godot_bin):
        raise NoEngineError("No engine was found.")

    monkeypatch.setattr(exporter, "engine_of", absent)
    exported = exporter.export(CASES["switches"].job("policy"))
    assert exported.try_out is None
    assert exported.unchecked.startswith("No Godot 3 or 4 was found.")
    assert {path.parent.name for path in exported.files} == {"godot3", "godot4"}


@pytest.mark.parametrize(("version", "exempt"), [("4.2", False), ("4.4", True)])
def test_a_project_gets_its_own_dialect(tmp_path, version, exempt):
    make_project(
        tmp_path, f'config_version=5\n[application]\nconfig/features=PackedStringArray("{version}")\n'
    )
    exported = exporter.export(CASES["switches"].job("ai"))
    assert (b"@warning_ignore_start" in exported.files[Path("ai/policy.gd")]) == exempt
    assert "res://ai/policy.gd" in exported.usage
    with pytest.raises(anna.InputError, match="is in a Godot 4 project"):
        exporter.export(CASES["switches"].job("ai", "godot3"))
