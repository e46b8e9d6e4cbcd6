"""State dicts as opponents, and whatever `--opponent` refuses."""

import os
import pickle
from pathlib import Path

import numpy as np
import pytest
import torch

from anna.core.errors import InputError
from anna.plugins.battle.actions import STAY, mirror_actions, mirror_views
from anna.plugins.battle.state_dict import read_state_dict
from anna.training.evaluation.baselines import ConstantPolicy
from anna.training.evaluation.episodes import play
from tests.plugins.battle.armies import Charge, CourseNetwork, battle, saved_network

PUBLISHED = os.environ.get("BATTLE_RED_PT")


@pytest.mark.parametrize("final", [False, True])
def test_both_published_layouts_compute_what_the_course_does(final):
    network = saved_network("red.pt", final=final)
    views = battle().reset(1).obs
    assert sum(each.numel() for each in network.parameters()) == 61_129
    assert read_state_dict(Path("red.pt")).outputs(views) == pytest.approx(network(views), abs=1e-5)


@pytest.mark.parametrize(
    ("settings", "mirrored"), [({}, False), ({"side": "red"}, True), ({"opponent_trained_as": "blue"}, True)]
)
def test_a_network_gets_a_mirror_away_from_the_side_that_it_learnt_on(settings, mirrored):
    network = saved_network("red.pt")
    scene = battle("red.pt", **settings)
    scene.reset(1)
    enemy = scene._armies[0].enemy
    views = enemy.views(enemy.side).copy()
    scene.step(np.full(12, STAY))
    plain, turned = network(views).argmax(1), mirror_actions(network(mirror_views(views)).argmax(1))
    assert plain.tolist() != turned.tolist()
    assert enemy.orders.tolist() == (turned if mirrored else plain).tolist()


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("sprung"),)


def _changed(**tensors):
    return lambda path: torch.save(CourseNetwork().state_dict() | tensors, path)


def _from_the_future(path):
    tensors = CourseNetwork().state_dict()
    tensors._metadata["anna"] = {"version": 99}
    torch.save(tensors, path)


@pytest.mark.parametrize(
    ("write", "complaint"),
    [
        (lambda path: None, "Cannot read the opponent"),
        (lambda path: path.write_bytes(b"nonsense"), "damaged"),
        (lambda path: path.write_bytes(pickle.dumps(Trap(), 2)), "more than plain tensors"),
        (lambda path: torch.save([1, 2], path), "not a state dict"),
        (lambda path: torch.save({}, path), "its keys are none"),
        (lambda path: torch.save(torch.nn.Linear(2, 2).state_dict(), path), "its keys are weight, bias"),
        (lambda path: saved_network(path, actions=5), "another shape"),
        (_changed(**{"network.0.weight": torch.zeros(120, 400)}), "120×400"),
        (_changed(**{"network.4.bias": torch.full((21,), torch.nan)}), "not finite"),
        (_from_the_future, "format 99"),
    ],
)
def test_a_bad_state_dict_is_refused(write, complaint):
    write(Path("bad.pt"))
    with pytest.raises(InputError, match=complaint):
        battle("bad.pt")
    assert not Path("sprung").exists()


def test_an_unknown_opponent_is_an_error_before_anything_is_written(cli):
    assert "Did you mean 'random'?" in cli("train --scene battle --opponent radnom", code=2).err
    assert "no model file" in cli("train --scene battle --opponent gone.zip", code=2).err
    assert not list(Path().iterdir())


def test_a_model_of_another_scene_is_refused(toy_cli):
    toy_cli("train --scene cues --timesteps 50 --model-out cues.zip")
    assert "does not fit battle" in toy_cli("train --scene battle --opponent cues.zip", code=2).err


@pytest.mark.skipif(not PUBLISHED, reason="set BATTLE_RED_PT to the course's red.pt")
def test_the_published_opponent_fights():
    scene = battle(PUBLISHED, purpose="eval", map_size=45)
    assert play(scene, ConstantPolicy([STAY]), 1, 1, 60).metrics["losses"][0] > 0
    assert play(scene, Charge(), 1, 1, 60).metrics["kills"][0] > 0
