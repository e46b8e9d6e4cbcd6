"""What `--opponent` may name, and the baseline."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

import anna
from anna.toolkit.opponents import is_model, read_rival, unknown_opponent
from anna_go.learning.planes import LEGAL, OWN_EYES
from anna_go.learning.player import PolicyPlayer
from anna_go.players import Player, open_player


def opponent_of(scene: anna.Scene, context: anna.SceneContext) -> Callable[[int], Player]:
    """Return a function from a seed to the opponent. A model may set the name, so commands are refused."""
    name = (context.run.opponent or "random").removeprefix("model:")
    if is_model(name):
        make_policy = read_rival(Path(name), scene, context)
        return lambda seed: PolicyPlayer(make_policy(seed))
    if name != "random" and name.partition(":")[0] != "gnugo":
        raise unknown_opponent(name, ("random", "gnugo", "gnugo:LEVEL"), "or a model (.zip)")
    open_player(name).close()  # it refuses a missing engine now, and starts nothing
    return lambda seed: open_player(name, seed=seed)


class AimlessPolicy:
    """The random player as a policy, which reads the legal moves from the observation."""

    needs = "observation"

    def __init__(self, seed: int) -> None:
        self._rng = np.random.default_rng(seed)

    def act(self, obs: np.ndarray, starts: np.ndarray) -> np.ndarray:
        allowed = (obs[:, LEGAL] > obs[:, OWN_EYES]).reshape(len(obs), -1)
        moves = np.argmax(allowed + self._rng.random(allowed.shape), axis=1)
        return np.where(allowed.any(axis=1), moves, allowed.shape[1])
