"""Random levels and bodies."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from anna.nav.episodes.body import make_body
from anna.nav.generating.blueprint import Block
from anna.nav.generating.generate import generate
from anna.nav.level import Level
from anna.nav.levels.actors import Kind
from anna.nav.settings import PilotSettings


@given(st.integers(0, 2**40))
def test_a_number_gives_one_sound_level(number):
    plan = generate(number)
    level = plan.level()
    assert level.digest() == generate(number).level().digest()
    assert np.isfinite(level.triangles).all() and min(min(block.size) for block in plan.blocks) > 0
    assert make_body(PilotSettings(**level.movement)) == make_body(plan.pilot)


@pytest.mark.parametrize("is_round", [False, True])
def test_a_block_is_closed_and_faces_outwards(is_round):
    a, b, c = Block((1, 2, 3), (2, 3, 2), 0.4, 0.2, is_round).triangles().transpose(1, 0, 2)
    assert (np.cross(a, b) * c).sum() / 6 == pytest.approx(3 * (np.pi if is_round else 4), rel=0.03)


def test_levels_have_platforms_pads_and_every_kind_of_body(tmp_path):
    plans = [generate(number) for number in range(40)]
    assert {actor.kind for plan in plans for actor in plan.level().actors} == {Kind.PLATFORM, Kind.JUMP_PAD}
    assert {plan.pilot.air_jumps for plan in plans} >= {0, 1}
    assert np.ptp([plan.pilot.sprint_speed for plan in plans]) > 10
    plans[0].level().save(tmp_path / "level.npz")
    assert Level.load(tmp_path / "level.npz").digest() == plans[0].level().digest()


def test_a_level_is_made_for_the_body_that_is_given():
    low, high = (generate(3, PilotSettings(jump_height=metres)) for metres in (0.5, 3))
    assert (low.pilot.jump_height, low.pilot.radius) == (0.5, high.pilot.radius)
    assert np.ptp(high.level().triangles[..., 1]) > 2 * np.ptp(low.level().triangles[..., 1])
