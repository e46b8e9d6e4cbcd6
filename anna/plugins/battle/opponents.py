"""Turns the value of `--opponent` into a commander, which chooses the enemy army's actions."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from anna import InputError, Policy, Scene, SceneContext
from anna.plugins.battle.commanders import Commander, PolicyCommander, RandomCommander, ScriptedFighter
from anna.plugins.battle.league import League
from anna.plugins.battle.state_dict import read_state_dict
from anna.toolkit.opponents import is_model, read_rival, unknown_opponent

NAMES = ("random", "scripted", "self", "league")
_STATE_DICTS = (".pt", ".pth")

Draw = Callable[[np.random.Generator], Commander]


class Opponent:
    """The opponent that `--opponent` names. Its file is read at once, so that a bad file fails early."""

    def __init__(self, name: str, scene: Scene, context: SceneContext) -> None:
        self.name = name
        self._scene = scene
        self._context = context
        self._policy: Callable[[int], Policy]
        if name in NAMES:
            return
        if Path(name).suffix.lower() in _STATE_DICTS:
            network = read_state_dict(Path(name))
            self._policy = network.policy
            self._trained_as = context.settings.opponent_trained_as or network.trained_as
        elif is_model(name):
            self._policy, self._trained_as = read_rival(Path(name), scene, context), "blue"
        else:
            raise unknown_opponent(name, NAMES, "a model (.zip) or a state dict (.pt)")

    def live_battles(self, battles: int) -> int:
        """Return how many of the battles are self-play, where the learner controls both armies."""
        if self._context.purpose == "eval":
            return 0
        share = {"self": 1, "league": self._context.settings.league.live}.get(self.name, 0)
        return round(share * battles)

    def picker(self, places: int, seed: int) -> Draw:
        """Return a function that picks the enemy commander for each new battle. `places` run at once."""
        pool, sample = self._scene.selves, self._context.run.sample_actions
        commander: Commander
        if self.name == "league":
            return League(self._context, pool, places).draw
        if self.name == "random":
            commander = RandomCommander()
        elif self.name == "scripted":
            commander = ScriptedFighter()
        elif self.name != "self":
            commander = PolicyCommander(Path(self.name).name, self._policy(seed), places, self._trained_as)
        elif pool:
            commander = PolicyCommander("self", pool.policy(sample=sample, seed=seed + 1), places)
        else:
            raise InputError("There is no model here to play itself.", "Name another --opponent.")
        return lambda rng: commander
