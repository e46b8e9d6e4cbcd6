import json

import numpy as np
import pytest
from gymnasium import spaces

import anna
from anna.godot.bridge.interface import Action, Interface, Sense
from anna.plugins.onnx import exporter
from tests.networks import CASES, Case, layer

onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")


def tried(case, layout=None, **manifest):
    """The session of an export that has passed its trial."""
    exported = exporter.export(case.job("policy.onnx", layout, **manifest))
    obs = case.batch()
    case.assert_followed_by(exported.try_out(obs)[0], obs)
    (content,) = exported.files.values()
    onnx.checker.check_model(content, full_check=True)
    return onnxruntime.InferenceSession(content)


def shapes(values):
    return [(value.name, *value.shape[1:]) for value in values]


@pytest.mark.parametrize("layout", ["plain", "godot-rl"])
@pytest.mark.parametrize("name", CASES)
def test_every_kind_of_network_acts_the_same(name, layout):
    assert {each.type for each in tried(CASES[name], layout).get_inputs()} == {"tensor(float)"}


@pytest.mark.parametrize(
    ("name", "outputs"),
    [
        ("every activation", [("logits", 7), ("actions", 2)]),
        ("nearest index", [("logits", 40), ("actions",)]),
        ("nearest point", [("actions", 2)]),
    ],
)
def test_the_first_output_is_logits_or_continuous_actions(name, outputs):
    session = tried(CASES[name], action_repeat=3)
    assert (shapes(session.get_inputs()), shapes(session.get_outputs())) == ([("obs", 5)], outputs)
    about = json.loads(session.get_modelmeta().custom_metadata_map["anna"])
    assert (about["version"], about["action_repeat"]) == (1, 3)


def test_the_plugins_layout_takes_the_games_names_and_pads_mixed_actions():
    interface = Interface(
        senses=[
            Sense(name="rays", kind="vector", shape=(3,)),
            Sense(name="eye_2d", kind="image", shape=(1, 4, 4)),
            Sense(name="door", kind="choice", shape=(4,)),
        ],
        actions=[
            Action(name="steer", kind="continuous", size=2),
            Action(name="gear", kind="discrete", size=3),
        ],
    )
    network = anna.FeedForward(
        parts=(anna.Part(key="eye_2d", scale=1 / 255, layers=(layer(2, 1, 3, 3),)), anna.Part(key="vector")),
        trunk=(layer(5, 15),),
        head=anna.Values(low=np.full(5, -1), high=np.ones(5)),
    )
    case = Case(interface.observation_space, interface.action_space, network)
    session = tried(case, "godot-rl", about={"interface": interface.model_dump()})
    assert shapes(session.get_inputs()) == [("rays", 3), ("eye_2d", 16), ("door", 1), ("state_ins",)]
    assert shapes(session.get_outputs()) == [("output", 7), ("state_outs",)]

    senses = {"rays": np.float32([[0.1, -1, 2]]), "eye_2d": np.full((1, 1, 4, 4), 90), "door": np.array([2])}
    inputs = {name: np.float32(each).reshape(1, -1) for name, each in senses.items()}
    output, _ = session.run(None, inputs | {"state_ins": np.float32([0])})
    wanted = case.reference().act(interface.observation(senses))
    np.testing.assert_allclose(output[:, [0, 1, 4, 5, 6]] - [0, 0, 2, 2, 2], wanted, atol=1e-5)


def test_the_plugins_layout_leaves_continuous_actions_unpadded_and_warns_of_its_clamp(caplog):
    session = tried(CASES["clipped"], "godot-rl")
    assert shapes(session.get_inputs()) == [("obs", 6), ("state_ins",)]
    assert shapes(session.get_outputs())[0] == ("output", 2)
    assert "clamps" in caplog.text


@pytest.mark.parametrize(("name", "layout"), [("actions", "plain"), ("state_ins", "godot-rl")])
def test_an_observation_with_one_of_the_layouts_names_is_refused(name, layout):
    network = anna.FeedForward(parts=(anna.Part(key=name),), trunk=(layer(3, 2),), head=anna.Choices((3,)))
    case = Case(spaces.Dict({name: spaces.Box(-1, 1, (2,))}), spaces.Discrete(3), network)
    with pytest.raises(anna.InputError, match=f"called '{name}'"):
        exporter.export(case.job("policy.onnx", layout))


def test_missing_packages_are_named(monkeypatch):
    job = Case(spaces.Discrete(6), spaces.Discrete(4), CASES["q-values"].network).job("policy.onnx")
    monkeypatch.setattr(exporter, "find_spec", lambda name: name == "onnx")
    exported = exporter.export(job)
    assert exported.try_out is None
    assert "onnxruntime is not installed" in exported.unchecked
    monkeypatch.setattr(exporter, "find_spec", lambda name: None)
    with pytest.raises(anna.InputError, match=r'pip install "\.\[onnx\]"'):
        exporter.export(job)
