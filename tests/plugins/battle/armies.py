"""Battle scenes for tests, and networks in the course's two layouts."""

from pathlib import Path

import numpy as np
import torch
from torch import nn

from anna import RunSettings
from anna.core.scene import SceneContext
from anna.plugins.battle.actions import ATTACKS, CENTRE, ENEMY, MOVES
from anna.plugins.battle.scene import BattleScene
from anna.plugins.battle.settings import BattleSettings

LEFT = MOVES.tolist().index([-1, 0])


def battle(opponent="random", *, purpose="train", num_envs=1, selves=None, max_steps=None, **settings):
    own = BattleSettings(**{"map_size": 20, "scatter": 0, **settings})
    run = RunSettings(opponent=opponent and str(opponent), num_envs=num_envs, max_steps=max_steps)
    context = SceneContext(name="battle", run=run, settings=own, purpose=purpose, log_dir=Path("logs"))
    scene = BattleScene(context, own)
    scene.selves = selves
    scene.start()
    return scene


class Charge:
    """A policy for blue: strike an enemy in reach, or close on the nearest in view, or go left."""

    needs = "observation"

    def act(self, obs, starts=None):
        actions = np.full(len(obs), LEFT)
        for row, view in enumerate(obs):
            if len(enemies := np.argwhere(view[..., ENEMY])[:, ::-1] - CENTRE):
                nearest = enemies[np.square(enemies).sum(1).argmin()]
                if nearest.tolist() in ATTACKS.tolist():
                    actions[row] = len(MOVES) + ATTACKS.tolist().index(nearest.tolist())
                else:
                    actions[row] = np.abs(np.square(nearest - MOVES).sum(1) - 1).argmin()
        return actions


class CourseNetwork(nn.Module):
    """The layout of red.pt, or with `final` that of red_final.pt."""

    def __init__(self, final=False, actions=21):
        super().__init__()
        self.cnn = nn.Sequential(nn.Conv2d(5, 5, 3), nn.ReLU(), nn.Conv2d(5, 5, 3), nn.ReLU())
        ending = [nn.Tanh()] if final else [nn.ReLU(), nn.Linear(84, actions)]
        self.network = nn.Sequential(nn.Linear(405, 120), nn.ReLU(), nn.Linear(120, 84), *ending)
        self.last_layer = nn.Linear(84, actions) if final else nn.Identity()

    @torch.no_grad()
    def forward(self, views):
        seen = self.cnn(torch.as_tensor(views).permute(0, 3, 1, 2))
        return self.last_layer(self.network(seen.flatten(1))).numpy()


def saved_network(path, **arguments):
    torch.manual_seed(0)
    network = CourseNetwork(**arguments)
    for weights in network.parameters():  # so that its choice depends on what it sees
        weights.data *= 4 if weights.ndim > 1 else 0
    torch.save(network.state_dict(), path)
    return network
