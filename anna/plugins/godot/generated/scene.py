"""A navigation scene of many random levels at once, in the twin (anna's own simulation)."""

import logging
import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict

from anna import InputError, SceneContext
from anna.nav.episodes.controls import Controls
from anna.nav.generating.blueprint_2d import Blueprint2D
from anna.nav.generating.generate import generate, generate_2d
from anna.nav.paths.routes import RouteError, Routes
from anna.nav.scene import NavigationScene
from anna.nav.task import Rules, Task
from anna.plugins.godot.pilot.choices import without_measures
from anna.plugins.godot.pilot.scene import layout_in
from anna.plugins.godot.pilot.source import check_view
from anna.plugins.godot.settings import GodotSettings

log = logging.getLogger(__name__)

_UNSEEN = 1_000_000_000  # added to the numbers of the levels that are not for training


@contextmanager
def _quietly() -> Iterator[None]:
    """Nobody can mend a random level, so its flaws are not worth a warning."""
    logger = logging.getLogger(Routes.__module__)
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)


class GeneratedScene(NavigationScene):
    engine = "twin"

    def __init__(self, context: SceneContext, *, is_2d: bool = False) -> None:
        if context.run.engine == "godot":
            raise InputError(
                f"The scene {context.name} plays only in the twin.",
                "Leave out --engine, or write a level as a Godot scene with `anna generate`.",
            )
        check_view(context, "2d" if is_2d else "3d")
        self._context = context
        self._settings: GodotSettings = context.settings
        self._threads = ThreadPoolExecutor(context.run.threads, "twin")
        judged = context.purpose == "eval"
        self._generate = generate_2d if is_2d else generate
        self._pilot = without_measures(context) if is_2d else self._settings.pilot  # a level's pixels differ
        layout = layout_in(context, is_2d=is_2d)
        super().__init__(context.name, self._settings.pilot, judged=judged, layout=layout)
        self.pinned = {"action_repeat": context.run.action_repeat}
        self.about = {"task": "navigation", "layout": asdict(self.layout)}

    def open_tasks(self) -> None:
        from anna.nav.twin.pilots import TwinPilots  # imported late, since these start NVIDIA Warp
        from anna.nav.twin.world import DeviceWorld

        context, settings, repeat = self._context, self._settings, self._context.run.action_repeat
        pilots = min(settings.twin_agents, context.episodes or settings.twin_agents)
        count = min(settings.generated.levels, pilots)
        first = settings.generated.first + _UNSEEN * (context.purpose != "train")
        log.info("Preparing %s random levels.", f"{count:,}")
        self._controls = []
        for number in range(first, first + count):
            plan = self._generate(number, self._pilot)
            try:
                with _quietly():
                    rules = Rules.for_level(
                        plan.level(), plan.pilot, settings.task, repeat, context.seed, self.layout
                    )
            except RouteError:
                log.info("Leaving out %s, where its body has no route.", plan.name)
                continue
            played = plan.level(with_strays=True) if isinstance(plan, Blueprint2D) else rules.level
            world = DeviceWorld(played, rules.body)
            self._controls.append(Controls(plan.pilot, played.view))
            self.tasks.append(
                Task(TwinPilots(world, rules.body, math.ceil(pilots / count), repeat, self._threads), rules)
            )
        if not self.tasks:
            raise InputError(
                "The pilot has no route in any of the levels.", "Check the settings under godot.pilot."
            )

    def coverage(self) -> None:
        return None

    def close(self) -> None:
        super().close()
        self._threads.shutdown()
