"""Go for anna: a soak daemon, labels from KataGo, and learning from them."""

import anna


@anna.hookimpl
def anna_commands() -> list[anna.CommandSpec]:
    return [
        anna.CommandSpec(
            name="go",
            factory="anna_go.commands:app",
            summary="Find where a Go player breaks, and label its games.",
        )
    ]


@anna.hookimpl
def anna_scenes() -> list[anna.SceneSpec]:
    return [
        anna.SceneSpec(
            name="go",
            factory="anna_go.learning.scene:GoScene",
            summary="Go on 9x9, against a random player, GNU Go or a model.",
            settings="anna_go.learning.settings:GoSettings",
            recommends={"algo": "go-dagger", "timesteps": 60_000, "episodes": 100},
            recommends_in_harness={"timesteps": 20_000},
        )
    ]


@anna.hookimpl
def anna_algorithms() -> list[anna.AlgorithmSpec]:
    return [
        anna.AlgorithmSpec(
            name="go-dagger",
            factory="anna_go.learning.learner:GoDagger",
            summary="For the scene go: it learns from KataGo's labels of its own games.",
            settings="anna_go.learning.settings:DaggerSettings",
            actions=("discrete",),
        )
    ]


@anna.hookimpl
def anna_checks() -> list[anna.CheckSpec]:
    return [
        anna.CheckSpec(
            name="go", factory="anna_go.labelling.installation:check_engines", summary="KataGo and GNU Go."
        )
    ]
