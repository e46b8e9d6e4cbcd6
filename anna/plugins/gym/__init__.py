"""Gymnasium's registered environments, as `gym:ID`."""

import anna

# Inferring a velocity takes only a few steps, and many short sequences batch better than a few episodes.
_SHORT_MEMORY = {
    "lstm_size": 16,
    "longest_episode": 20,
    "batch_size": 16,
    "train_freq": 6,
    "gamma": 0.97,
    "n_steps": 1,
    "tau": 0.05,
}


@anna.hookimpl
def anna_schemes() -> list[anna.SchemeSpec]:
    return [
        anna.SchemeSpec(
            name="gym",
            factory="anna.plugins.gym.make:make_env",
            summary="A Gymnasium environment by its id. gym:module:ID first imports that module.",
            settings="anna.plugins.gym.settings:GymSettings",
        )
    ]


@anna.hookimpl
def anna_scenes() -> list[anna.SceneSpec]:
    return [
        anna.SceneSpec(
            name="pendulum-no-velocity",
            factory="anna.plugins.gym.pendulum:without_velocity",
            summary="Gymnasium's Pendulum-v1 with its velocity hidden: a test of memory.",
            recommends={"algo": "rdpg", "timesteps": 30_000, "num_envs": 6, "rdpg": _SHORT_MEMORY},
        )
    ]
