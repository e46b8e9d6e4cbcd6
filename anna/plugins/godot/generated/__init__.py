"""Random levels: the scenes on which the pretrained pilots learn, and `anna generate`."""

from dataclasses import replace

from anna import SceneSpec
from anna.plugins.godot import pilot

SPEC = SceneSpec(
    name="generated",
    factory="anna.plugins.godot.generated.scene:GeneratedScene",
    summary="Many random levels at once, each with another body.",
    settings="anna.plugins.godot.settings:GodotSettings",
    section="godot",
    recommends={
        **pilot.RECOMMENDED,
        "timesteps": 100_000_000,
        "godot.twin_agents": 20_000,
        "godot.task.fail_penalty": 5.0,
        "ppo.gamma": 0.985,
        "ppo.net_arch": {"pi": [72, 48], "vf": [128, 96]},
        "ppo.rollout": 320_000,
        "ppo.minibatches": 96,
        "ppo.kept_share": 1.0,
        "ppo.n_epochs": 2,
        "ppo.learning_rate": 3e-3,
        "ppo.ent_coef_decay": 0.9,
    },
)
SPEC_2D = replace(
    SPEC,
    name="generated-2d",
    summary="Many random 2D levels at once, each with another body.",
    options={"is_2d": True},
    starts_from=pilot.PRETRAINED_2D.name,  # so that `pretrained` means that one
    recommends={
        **SPEC.recommends,
        "from_scratch": True,  # this scene makes the pretrained pilot
        "timesteps": 90_000_000,
        "godot.twin_agents": 40_000,
        "godot.generated.levels": 160,
        "ppo.rollout": 480_000,
        "ppo.minibatches": 128,
    },
)
