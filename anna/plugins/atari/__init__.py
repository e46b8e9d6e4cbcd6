"""The Arcade Learning Environment's games, as `atari:GAME`."""

import anna

_RECOMMENDS = {
    "algo": "dqn",
    "timesteps": 2_000_000,
    "action_repeat": 4,
    "episodes": 30,
    "sample_actions": True,  # a greedy policy can get stuck until the 30-minute limit
    "dqn.frame_stack": True,
    "dqn.standardize_images": True,
    "dqn.optimistic_start": False,
    "dqn.learning_starts": 10_000,
    "dqn.batch_size": 32,
    "dqn.train_freq": 4,
    "dqn.n_steps": 3,
    "dqn.learning_rate": 2.5e-4,
    "dqn.learning_rate_decay": 0.8,
    "dqn.tau": 1.0,
    "dqn.target_update_interval": 1000,
    "dqn.priority_beta": 0.4,
    "dqn.exploration_final_eps": 0.01,
}

_SMALL = {
    "timesteps": 600_000,
    "atari.frame_size": 42,
    "dqn.convolutions": [[16, 6, 3], [32, 3, 2]],
    "dqn.net_arch": [128],
    "dqn.n_steps": 5,
    "dqn.learning_starts": 5000,
    "dqn.train_freq": 8,
    "dqn.target_update_interval": 2000,
    "dqn.learning_rate": 6e-4,
    "dqn.exploration_fraction": 0.08,
}


@anna.hookimpl
def anna_schemes() -> list[anna.SchemeSpec]:
    return [
        anna.SchemeSpec(
            name="atari",
            factory="anna.plugins.atari.scene:AtariScene",
            summary="An Atari 2600 game from its pixels, such as atari:Pong. Needs the extra `atari`.",
            settings="anna.plugins.atari.settings:AtariSettings",
            recommends=_RECOMMENDS,
        )
    ]


@anna.hookimpl
def anna_profiles() -> list[anna.ProfileSpec]:
    summary = "Half-size Atari frames and a small network, for training without an accelerator."
    return [anna.ProfileSpec(name="atari-small", settings={}, recommends=_SMALL, summary=summary)]
