from pathlib import Path

import pytest
import tomli
from hypothesis import given
from hypothesis import strategies as st

from anna.core.config import Request
from anna.core.errors import InputError
from anna.core.registry import Registry
from anna.sweeps.search.profile import _toml
from anna.sweeps.search.space import Range, parse_dimension
from anna.sweeps.search.varying import choose_space
from anna.training.courses.plan import make_plan

PLAN = "sweep --scene dial --dry-run --json"


def span(low, high, log=False, whole=False):
    return {"low": low, "high": high, "log": log, "whole": whole}


@pytest.mark.parametrize(
    ("toml", "flag", "space"),
    [
        ("skill = {low = 0, high = 1}", "skill=0..1", span(0, 1)),
        ('knack.skill = "1e-3 .. 1e-1"', "knack.skill=0.001..0.1", span(0.001, 0.1, log=True)),
        ("luck = {low = 1, high = 50, log = false}", "luck={low=1,high=50,log=false}", span(1, 50)),
        ('count = {low = "1k", high = 2000}', "count=1k..2k", span(1000, 2000, whole=True)),
        ("count = [1, 2, 1]", "count=1,2", {"values": [1, 2]}),
        ("layers = [[4], [4, 4]]", "layers=[4],[4,4]", {"values": [[4], [4, 4]]}),
        ('limit = ["none", 0.5]', "limit=none,0.5", {"values": [None, 0.5]}),
    ],
)
def test_the_ways_to_write_a_dimension(dial, toml, flag, space):
    by_flag = dial(f"{PLAN} --vary", flag).json["space"]
    Path("anna.toml").write_text(f"[sweep.space]\n{toml}\ndqn.tau = [0.1, 0.2]")
    assert dial(PLAN).json["space"] == by_flag
    assert [*by_flag.values()] == [space]
    assert [*Path().iterdir()] == [Path("anna.toml")]


@pytest.mark.parametrize(
    ("toml", "words"),
    [
        ("space.skil = [0.1, 0.2]", "Did you mean 'knack.skill'?"),
        ("space.skill = [0.1, 2]", "knack.skill = 2 (from [sweep.space] in"),
        ('space.skill = "0.5..1.5"', "knack.skill = 1.5"),
        ('space.skill = "0.9..0.1"', "Make low less than high"),
        ("space.skill = {min = 0, max = 1}", "A range has low and high"),
        ("space.skill = {low = 0, high = 1, log = true}", "Raise low above 0"),
        ("space.skill = {low = 0, high = inf}", "ends at inf"),
        ("space.skill = 0.5", "nothing to choose"),
        ("space.skill = [nan]", "no setting can hold"),
        ('space.count = "0.5..3"', "whole numbers"),
        ("space.seed = [1, 2]", "Use --seeds N"),
        ("space.episodes = [1, 2]", "cannot vary episodes"),
        ("space.stages.2.timesteps = [1, 2]", "no stage 2"),
        ("space = {skill = [0], knack.skill = [1]}", "named twice"),
        ("space = 3", "[sweep.space]"),
        ("trails = 3", "Did you mean 'trials'?"),
        ("skill = [0, 1]", "goes in [sweep.space]"),
        ('direction = "up"', "sweep.direction = 'up'"),
    ],
)
def test_a_bad_space_is_refused_before_anything_starts(dial, toml, words):
    Path("anna.toml").write_text(f"[sweep]\n{toml}")
    assert words in dial("sweep --scene dial", code=2).err
    assert not Path("agents").exists()


def test_a_setting_that_is_given_is_held(dial):
    assert [*dial(f"{PLAN} --set skill=0.2").json["space"]] == ["knack.count"]
    assert "nothing to vary" in dial(f"{PLAN} --set skill=0.2 --set count=1", code=2).err
    assert "both varied and set" in dial(f"{PLAN} --set skill=0.2 --vary skill=0,1", code=2).err


def test_a_stock_algorithm_checks_its_own_names(cli):
    line = "sweep --scene gym:CartPole-v1 --algo a2c --dry-run --vary a2c.gama=0.9,0.99"
    assert "Did you mean 'gamma'?" in cli(line, code=2).err


def test_each_algorithm_has_a_space_of_its_real_settings():
    registry = Registry()
    for algorithm in registry.algorithms.specs:
        if algorithm.space or algorithm.factory.startswith(("anna.", "stable_baselines3", "sb3_contrib")):
            scene = "gym:Pendulum-v1" if "continuous" in (algorithm.actions or ()) else "gym:CartPole-v1"
            settings = {"scene": scene, "algo": algorithm.name}
            space = choose_space(make_plan(Request(registry, settings), "train"), settings, {})
            assert len(space) == len(algorithm.space) >= 3


@given(st.text("0123456789.,-e[]{}=k lowhig", max_size=12), st.sampled_from([float, int, str]))
def test_any_text_is_a_dimension_or_is_refused(text, annotation):
    try:
        assert parse_dimension(text, annotation, "x").corners
    except InputError as error:
        assert error.cause.startswith("x ")


@given(st.floats(-1e3, 1e3), st.floats(1e-6, 1e3), st.floats(0, 1))
def test_a_tidied_value_stays_in_its_range_and_near(low, width, share):
    dimension = Range(low=low, high=low + width, log=False, whole=False)
    value = min(low + share * width, dimension.high)
    assert dimension.holds(dimension.tidy(value))
    assert abs(dimension.tidy(value) - value) <= width / 99


@given(st.recursive(st.text() | st.booleans() | st.floats(allow_nan=False, allow_infinity=False), st.lists))
def test_a_profile_holds_any_value(value):
    values = [value, "\x7f"]
    assert tomli.loads(f"key = {_toml(values)}")["key"] == values
