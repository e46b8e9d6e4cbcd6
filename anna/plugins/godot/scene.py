"""A Godot level as a scene."""

import logging
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

from anna import Keeper, SceneContext, StandIn
from anna.godot.bake import BAKE_SEED
from anna.godot.engines import Engine
from anna.godot.launch import Launch
from anna.godot.pilots import launch_pilots
from anna.nav.level import Level
from anna.nav.scene import NavigationScene
from anna.nav.task import Rules, Task
from anna.plugins.godot import placement
from anna.plugins.godot.preflight import ProjectScene
from anna.plugins.godot.settings import GodotSettings
from anna.plugins.godot.source import LevelSource
from anna.toolkit import ONCE

log = logging.getLogger(__name__)


class LevelScene(NavigationScene, ProjectScene):
    shipped: Mapping[str, Any] | None = None  # an exported node that plays in place of the actions

    def __init__(self, context: SceneContext, also_ignore: tuple[str, ...] = ()) -> None:
        self.context = context
        self._ignore = (*context.run.ignore, *also_ignore)
        self._settings: GodotSettings = context.settings
        self._source = LevelSource(context.name)
        self.level_file = self._source.file
        self._threads: ThreadPoolExecutor | None = None
        super().__init__(self._source.title, self._settings.pilot, judged=context.purpose == "eval")
        pilot = self._settings.pilot.model_dump(exclude_none=True)
        self.pinned = {
            "action_repeat": context.run.action_repeat,
            **{f"godot.pilot.{name}": value for name, value in pilot.items()},
        }

    def open_tasks(self) -> None:
        engine, level, rules = self._plan
        self.repeatable = not engine
        pilot = {"body": asdict(rules.body), "pilot": self._settings.pilot.model_dump()}
        self.about = {"task": "navigation", **pilot, "goal_radius": rules.settings.goal_radius, **self.about}
        if engine:
            self.start_patiently(engine, lambda each: self._open_games(each, rules))
        else:
            self._open_twin(level, rules)

    @cached_property
    def _plan(self) -> tuple[Engine | None, Level, Rules]:
        """Where to play what. A restart keeps it, so that the task stays the same."""
        context, settings = self.context, self._settings
        found = placement.engine_for(self.project, context)
        self.prepare()
        level = self.start_patiently(found, self._read_level) if found else self._read_level(None)
        if level.removed:
            log.info("Removed from the level: %s.", ", ".join(level.removed))
        names = {name for path in level.removed for name in (path, path.rpartition("/")[2])}
        for pattern in context.run.ignore:
            if not any(fnmatchcase(name, pattern.replace("[", "[[]")) for name in names):
                log.warning("No node matched --ignore %s when the level loaded.", pattern, extra=ONCE)
        self.tick_rate = level.tick_rate
        terms = (settings.pilot, settings.task, context.run.action_repeat, context.seed)
        # Finding the routes takes seconds, and a job judges on the same ones in the twin and in Godot.
        keeper = context.keeper if context.purpose == "eval" else Keeper()
        key = ("rules", context.name, self._ignore, level.digest(), *terms)
        rules = keeper.keep(key, lambda: Rules.for_level(level, *terms))
        if not (engine := placement.choose_place(found, level, context)):
            mend = "Install Godot, or name it with --godot-bin, and run `anna eval`."
            self.stand_in = StandIn({"engine": "godot"}) if found else StandIn(None, mend)
        return engine, level, rules

    def _read_level(self, engine: Engine | None) -> Level:
        context, seconds = self.context, self._settings.ready_timeout_sec
        return self._source.level(engine, self._ignore, context.log_dir, ready_timeout=seconds)

    def close(self) -> None:
        super().close()
        if self._threads:
            self._threads.shutdown()

    def _open_games(self, engine: Engine, rules: Rules) -> None:
        context, run = self.context, self.context.run
        self.engine = "godot"
        self.shows_window = placement.wants_window(context)
        launch = self._launch(engine)
        games, count = placement.godot_batch(context, rules.episode_limit)
        self.knobs = {"num_envs": games, "godot.agents_per_game": count}
        groups = launch_pilots(
            launch, rules.body, games=games, count=count, repeat=run.action_repeat, shipped=self.shipped
        )
        self.tasks = [Task(pilots, rules, pilots.show_goals) for pilots in groups]

    def _launch(self, engine: Engine) -> Launch:
        context, run = self.context, self.context.run
        project, scene = self._source.locate(engine)
        return Launch(
            engine=engine,
            project=project,
            scene=scene,
            ignore=self._ignore,
            log_dir=context.log_dir,
            seed=BAKE_SEED,  # a level that is generated at load must come out as it was baked
            window=self.shows_window,
            real_time=self.shows_window and context.purpose == "eval",
            port=run.port,
            attach=not run.launch,
            connect_timeout=self.ready_timeout,
            step_timeout=self._settings.step_timeout_sec,
        )

    def _open_twin(self, level: Level, rules: Rules) -> None:
        from anna.nav.twin import TwinPilots  # these start Warp, which a run in Godot can do without
        from anna.nav.world import DeviceWorld

        run = self.context.run
        self.engine = "twin"
        world = DeviceWorld(level, rules.body, "cuda" if run.device == "cuda" else "cpu")
        groups, count = placement.twin_batch(self.context, rules.episode_limit)
        self.knobs = {"godot.twin_agents": groups * count}
        if groups > 1:
            self._threads = ThreadPoolExecutor(
                min(groups, run.threads - 1), "twin"
            )  # the learner keeps a core
        self.tasks = [
            Task(TwinPilots(world, rules.body, count, run.action_repeat, self._threads), rules)
            for _ in range(groups)
        ]
