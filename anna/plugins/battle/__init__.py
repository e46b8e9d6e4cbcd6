"""MAgent2's battle, in which two armies fight on a grid. It supports self-play and a league of opponents."""

import anna
from anna.plugins.battle.defaults import COURSE, COURSE_RUN, RECOMMENDS


@anna.hookimpl
def anna_scenes() -> list[anna.SceneSpec]:
    return [
        anna.SceneSpec(
            name="battle",
            factory="anna.plugins.battle.scene:BattleScene",
            summary="MAgent2's battle_v4: 81 agents against 81.",
            settings="anna.plugins.battle.settings:BattleSettings",
            recommends=RECOMMENDS,
            recommends_in_harness={"battle.judge": "scripted", "harness.min.success_rate": 0.9},
        )
    ]


@anna.hookimpl
def anna_profiles() -> list[anna.ProfileSpec]:
    return [
        anna.ProfileSpec(
            name="battle-course",
            summary="battle with the course's own network and DQN settings, against random.",
            settings=COURSE,
            recommends=COURSE_RUN,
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
