"""Starts a level as its own player meets it."""

from collections.abc import Sequence
from contextlib import ExitStack

from anna.godot.baking.bake import BAKE_SEED
from anna.godot.tapes.tape import Stick, Tape
from anna.nav.levels.view import View
from anna.plugins.godot.pilot.scene import LevelScene
from anna.plugins.godot.playtest.gate.record import LevelRecord
from anna.plugins.godot.playtest.search.games import Games
from anna.plugins.godot.playtest.search.playing import PlayerTest


def meet_player(
    scene: LevelScene, view: View, targets: Sequence[str], record: LevelRecord | None = None
) -> PlayerTest:
    """Return a test that has found the player, for the caller to close. Raises `UnplayableError`."""
    launch, godot = scene.unseen_launch(view), scene.context.settings
    radius = godot.task.goal_radius / view.pixels if "goal_radius" in godot.task.model_fields_set else 1.0
    tapes = record.tapes if record else ()
    blank = Tape(
        scene=launch.scene,
        view=view.name,
        pixels=view.pixels,
        tick_rate=launch.project.tick_rate,
        seed=BAKE_SEED,
        ignore=tuple(launch.ignore),
        player=godot.playtest.player,
        stick=Stick(),
        targets=tuple(dict.fromkeys((*targets, *(name for tape in tapes for name in tape.targets)))),
        reach=radius,
        steps=(),
    )
    known = [name for tape in tapes for name in tape.reaches if name != tape.leads_to]
    test = PlayerTest(Games(launch, blank, known), godot.playtest, record)
    with ExitStack() as on_failure:
        on_failure.callback(test.close)
        test.meet()
        on_failure.pop_all()
    return test
