"""MAgent2's battle: two armies on a grid, with self-play, a league and the course's evaluation."""

import anna

_RECOMMENDS = {
    "algo": "ppo",
    "timesteps": 2_000_000,
    "episodes": 30,
}


@anna.hookimpl
def anna_scenes() -> list[anna.SceneSpec]:
    return [
        anna.SceneSpec(
            name="battle",
            factory="anna.plugins.battle.scene:BattleScene",
            summary="MAgent2's battle_v4: 81 agents against 81.",
            settings="anna.plugins.battle.settings:BattleSettings",
            recommends=_RECOMMENDS,
            recommends_in_harness={"battle.judge": "scripted"},
        )
    ]


@anna.hookimpl
def anna_exporters() -> list[anna.ExporterSpec]:
    return [
        anna.ExporterSpec(
            name="state-dict",
            factory="anna.plugins.battle.export:export_state_dict",
            summary="A battle policy as a PyTorch .pt, which --opponent loads.",
        )
    ]
