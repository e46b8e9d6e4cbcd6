import json

import numpy as np
import pytest
from gymnasium import spaces

from anna.core.errors import MisfitError
from anna.core.spaces import space_from_json, space_to_json


@pytest.mark.parametrize(
    "space",
    [
        spaces.Box(np.float32([-np.inf, 0.1]), np.float32([2, np.inf])),
        spaces.Box(-np.inf, np.inf, (2, 3)),
        spaces.Box(0, 255, (84, 84, 3), np.uint8),
        spaces.Discrete(3, start=-1),
        spaces.MultiDiscrete([2, 3]),
        spaces.MultiBinary(4),
        spaces.Dict([("z", spaces.Discrete(2)), ("a", spaces.Box(0, 1, (1,)))]),
    ],
    ids=lambda space: type(space).__name__,
)
def test_a_space_survives_strict_json(space):
    text = json.dumps(space_to_json(space), allow_nan=False)
    assert repr(space_from_json(json.loads(text))) == repr(space)
    assert len(text) < 300


def test_a_space_that_cannot_be_stored_is_a_misfit():
    with pytest.raises(MisfitError, match="Text"):
        space_to_json(spaces.Text(5))
