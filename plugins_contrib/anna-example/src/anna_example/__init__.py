"""What the plugin brings. anna imports this before every command, so it holds light records only."""

import anna

anna.require_api(1)


@anna.hookimpl
def anna_scenes() -> list[anna.SceneSpec]:
    return [
        anna.SceneSpec(
            name="example",
            factory="anna_example.scene:Corridor",
            settings="anna_example.scene:CorridorSettings",
            summary="Walk to the far end of a corridor.",
            recommends={"algo": "example-q", "timesteps": 5000},
        )
    ]


@anna.hookimpl
def anna_algorithms() -> list[anna.AlgorithmSpec]:
    return [
        anna.AlgorithmSpec(
            name="example-q",
            factory="anna_example.learner:QLearner",
            settings="anna_example.learner:QSettings",
            summary="Q-learning in a table, for discrete observations.",
            actions=("discrete",),
        )
    ]


@anna.hookimpl
def anna_profiles() -> list[anna.ProfileSpec]:
    return [
        anna.ProfileSpec(
            name="example-long",
            summary="A longer corridor, and the steps to learn it.",
            settings={"example.length": 12},
            recommends={"scene": "example", "timesteps": 20_000},
        )
    ]


@anna.hookimpl
def anna_commands() -> list[anna.CommandSpec]:
    return [
        anna.CommandSpec(
            name="example",
            factory="anna_example.command:choices",
            summary="Show which way a model walks the corridor.",
        )
    ]
