"""The pilot: anna's capsule that learns to reach goals in any level, in Godot or in anna's simulation."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from anna import ModelSpec
from anna.godot.projects.dimensions import is_2d
from anna.godot.scene_kind import SceneQuery

PRETRAINED = ModelSpec(
    name="pretrained",
    summary="A pilot for any level, with no training.",
    file=Path(__file__).absolute().with_name("pretrained.npz"),
    misfit_hint="It only walks Godot levels, with discrete controls. Name a level with --scene, "
    "and add --set plays=pilot if the level has agents of its own.",
)
PRETRAINED_2D = replace(
    PRETRAINED,
    name="pretrained-2d",
    summary="The same for 2D. On a 2D level, `pretrained` means this one.",
    file=PRETRAINED.file.with_name("pretrained_2d.npz"),
    variant_of=PRETRAINED.name,
)
BUNDLED_VIEWS = {"side-view": "side", "top-down": "top-down"}  # the other bundled levels are 3D

_DECISIONS_A_SECOND = 15
RECOMMENDED = {
    "timesteps": 8_000_000,
    "action_repeat": 4,
    "sample_actions": True,  # a greedy agent can press against the same corner for ever
    "ppo.rollout": 16_384,
    "ppo.minibatches": 8,
    "ppo.kept_share": 0.5,  # the other half teaches a beginner next to nothing
    "ppo.n_epochs": 1,  # new steps teach more per second than a second epoch does
    "ppo.activation": "relu",
    "ppo.gamma": 0.98,  # enough, since progress is rewarded at once
    "ppo.learning_rate": 8e-3,
    "ppo.ent_coef": 0.01,
}
# These replace some of the above when training starts from the pretrained pilot.
FINE_TUNING = {
    "timesteps": 1_800_000,
    "until_plateau": True,
    "fine_tune_seconds": 15,
    "godot.task.fail_penalty": 5.0,  # as in its own training, since it can already jump
    "godot.task.time_penalty": 0.5,  # what is left to learn is mostly not to dither
    "ppo.rollout": 32_768,
    "ppo.minibatches": 32,
    "ppo.kept_share": 1.0,
    "ppo.n_epochs": 2,
    "ppo.learning_rate": 1.5e-3,
    "ppo.ent_coef": 0.005,
    "ppo.ent_coef_decay": 1.0,
}
# Only `anna harness` has default targets for facing the goal. This penalty slows the agent down.
# The pretrained pilot runs where it looks, and does not unlearn that.
# A pilot that learns from half of its steps touches walls more often, which is a target there too.
IN_HARNESS = {"godot.task.aim_penalty": 1.5, "from_scratch": True, "ppo.kept_share": 1.0}


def view_of(query: SceneQuery) -> str:
    """What is known before a level runs: "3d", "side" or "top-down", or "2d" for either of the last two."""
    asked = query.settings.view
    if not query.project:
        return BUNDLED_VIEWS.get(query.name, "3d")
    return asked if asked != "auto" else "2d" if is_2d(query.project, query.path) else "3d"


def recommended_for(query: SceneQuery) -> Mapping[str, Any]:
    """A decision lasts the same time at any tick rate."""
    if not query.project:
        return RECOMMENDED
    return {**RECOMMENDED, "action_repeat": max(1, round(query.project.tick_rate / _DECISIONS_A_SECOND))}
