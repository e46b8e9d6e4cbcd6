"""DRAG: switching a mobile network's small cells off to save energy without hurting service."""

import anna

_FIT = {"learning_rate": [2e-3, 1e-4], "batch_size": 64, "buffer_size": 4000, "updates": 10, "ramp_slots": 64}
_REFERENCE = {
    "swaps": False,
    "search_rounds": 1,
    "cell_margin": 0,
    "shortcuts": False,
    "network_scale": 1,
    "batch_norm": True,
    "fit_optimizer": "rmsprop",
    "schedule_slots": 8000,
    "reward_floor": None,
    "tau": 1e-4,
    "predictor": _FIT,
    "load_map": _FIT,
    "ddpg": {
        "learning_rate": [5e-3, 8e-4],
        "critic_learning_rate": [2e-3, 4e-4],
        "batch_size": 128,
        "buffer_size": 6000,
        "updates": 16,
        "ramp_slots": 500,
    },
}


@anna.hookimpl
def anna_scenes() -> list[anna.SceneSpec]:
    return [
        anna.SceneSpec(
            name="drag",
            factory="anna_drag.scene:DragScene",
            summary="A macro cell, and small cells that may sleep while their traffic is low.",
            settings="anna_drag.settings:CellularSettings",
            section="cellular",
            recommends={"algo": "drag", "timesteps": 24_000, "num_envs": 16, "episodes": 20},
        )
    ]


@anna.hookimpl
def anna_algorithms() -> list[anna.AlgorithmSpec]:
    return [
        anna.AlgorithmSpec(
            name="drag",
            factory="anna_drag.learner:DragLearner",
            summary="For the scene drag: DDPG on predicted traffic, with its actions refined.",
            settings="anna_drag.settings:DragSettings",
            actions=("multi-binary",),
            space={
                "gamma": "0.0..0.9",
                "tau": "0.001..0.1",
                "network_scale": [0.25, 0.5, 1.0],
                "ddpg.learning_rate": [[3e-4, 3e-5], [1e-3, 1e-4], [3e-3, 3e-4]],
                "ddpg.critic_learning_rate": [[6e-4, 6e-5], [2e-3, 2e-4], [6e-3, 6e-4]],
            },
        )
    ]


@anna.hookimpl
def anna_profiles() -> list[anna.ProfileSpec]:
    return [
        anna.ProfileSpec(
            name="drag-reference",
            summary="drag with its authors' settings: one network, and up to 36 updates a slot.",
            settings={"drag": _REFERENCE, "num_envs": 1},
            recommends={"scene": "drag", "timesteps": 10_000},
        )
    ]
