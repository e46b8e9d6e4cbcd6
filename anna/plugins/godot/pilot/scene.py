"""A navigation environment in which the pilot (anna's capsule that replaces the player) crosses a level."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from anna import InputError, Keeper, MisfitError, SceneContext, StandIn
from anna.godot.baking.bake import BAKE_SEED
from anna.godot.bridge.launch import Launch
from anna.godot.bridge.pilots import body_for_game, launch_pilots
from anna.godot.engines import Engine, NoEngineError
from anna.godot.tapes.session import FREEZE_SECONDS
from anna.nav.episodes.body import like_player
from anna.nav.episodes.controls import Controls
from anna.nav.episodes.layout import (
    LAYOUTS,
    NAVIGATION,
    ROUTE,
    ROUTE_2D,
    Layout,
    layout_of,
    observation_space,
)
from anna.nav.level import Level
from anna.nav.levels.outlines import rescaled
from anna.nav.levels.view import IN_3D, View
from anna.nav.paths.targets import with_targets
from anna.nav.scene import NavigationScene
from anna.nav.settings import PilotSettings
from anna.nav.task import Rules, Task
from anna.plugins.godot import placement
from anna.plugins.godot.names import warn_if_shadowing
from anna.plugins.godot.pilot import PRETRAINED, PRETRAINED_2D
from anna.plugins.godot.pilot.choices import chosen_pilot, measures_fit, without_measures
from anna.plugins.godot.pilot.geometry import geometry_of, memorises_its_level
from anna.plugins.godot.pilot.introduction import introduce_level, introduce_pilot, introduce_view
from anna.plugins.godot.pilot.source import LevelSource
from anna.plugins.godot.preflight import ProjectScene
from anna.plugins.godot.settings import GodotSettings


def _pins(pilot: PilotSettings, *, exclude_unset: bool = False) -> dict[str, Any]:
    values = pilot.model_dump(exclude_none=True, exclude_unset=exclude_unset)
    return {f"godot.pilot.{name}": value for name, value in values.items()}


def layout_in(context: SceneContext, *, is_2d: bool) -> Layout:
    """A model keeps its layout. One that another program trained has the layout that its width fits."""
    model, chosen = context.model, LAYOUTS[context.settings.task.layout]
    if is_2d and chosen != ROUTE:
        raise InputError(f"The layout {chosen.name} is only for 3D levels.", "Leave out godot.task.layout.")
    chosen = ROUTE_2D if is_2d else chosen
    if model and model.foreign:
        shape, fitting = model.observation_space.shape, (ROUTE_2D,) if is_2d else (NAVIGATION, ROUTE)
        return next((each for each in fitting if observation_space(each).shape == shape), chosen)
    layout = layout_of(model.about) if model else chosen
    if (layout == ROUTE_2D) != is_2d and model and model.about.get("task") == "navigation":
        own, other = ("2D", "3D") if is_2d else ("3D", "2D")
        fitting_model = PRETRAINED_2D if is_2d else PRETRAINED
        overrule = f" If it is {other}, add --view {other.lower()}." * Path(context.name).is_absolute()
        raise MisfitError(
            f"The model is for {other} levels, and {context.name} is {own}.",
            f"Use a model for {own} levels, such as {fitting_model.name}.{overrule}",
        )
    return ROUTE_2D if is_2d else layout


def open_level(context: SceneContext, bridge_nodes: tuple[str, ...] = ()) -> "LevelScene":
    """Open a level for the pilot, removing `bridge_nodes` (the nodes of another RL protocol)."""
    scene = LevelScene(context, also_ignore=bridge_nodes)
    if bridge_nodes:
        scene.pinned = {**scene.pinned, "bridge": "anna"}
    else:
        warn_if_shadowing(context.name)
    return scene


class LevelScene(NavigationScene, ProjectScene):
    hosts_node_of = "pilot"

    def __init__(self, context: SceneContext, also_ignore: tuple[str, ...] = ()) -> None:
        self.context = context
        self._ignore = (*context.run.ignore, *also_ignore)
        self._settings: GodotSettings = context.settings
        self._source = LevelSource.of(context)
        self.level_file = self._source.file
        self._threads: ThreadPoolExecutor | None = None
        judged = context.purpose == "eval"
        pilot, is_2d = self._settings.pilot, self._source.view != "3d"
        super().__init__(self._source.title, pilot, judged=judged, layout=layout_in(context, is_2d=is_2d))
        # In 2D the defaults depend on the level's scale, which is not known yet.
        self.pinned = {"action_repeat": context.run.action_repeat, **_pins(pilot, exclude_unset=is_2d)}

    def open_tasks(self) -> None:
        engine, pilot, rules = self._plan
        self.repeatable = not engine
        self._controls = [Controls(pilot, rules.level.view)]
        self.pinned = {**self.pinned, **_pins(pilot)}
        self.about = {
            "task": "navigation",
            "layout": asdict(rules.layout),
            "body": body_for_game(rules.body, rules.level),
            "pilot": pilot.model_dump(),
            "chosen": sorted(chosen_pilot(self.context, rules.level.view).model_fields_set),
            "goal_radius": rules.settings.goal_radius,
            "goals_aloft": bool(rules.routes.is_aloft.any()),
            **self.about,
        }
        if engine:
            self.start_with_retries(engine, lambda each: self._open_games(each, rules))
        else:
            self._open_twin(rules)

    def _pilot_for(self, level: Level) -> PilotSettings:
        pilot = chosen_pilot(self.context, level.view)
        if not level.movement and pilot.measure and measures_fit(self.context, level.view):
            pilot = self._settings.pilot  # with nothing to measure, a model keeps its own measures
        pilot = like_player(pilot, level.movement, level.view)
        introduce_pilot(level, pilot)
        return pilot

    @cached_property
    def _plan(self) -> tuple[Engine | None, PilotSettings, Rules]:
        """The engine (None for the twin), the pilot and the task's rules, which outlast a crash of Godot."""
        context = self.context
        found = self._engine_if_installed()
        self.prepare()
        level = self.start_with_retries(found, self._read_level) if found else self._read_level(None)
        self._source.check_collides(level)
        level = self._to_scale(level)
        introduce_view(level, is_certain=context.run.view == level.view.name or not self._source.file)
        level, pilot = with_targets(level, context.run.target), self._pilot_for(level)
        level = level if pilot.interacts else level.frozen()
        introduce_level(level, context.run.ignore)
        self.tick_rate = level.tick_rate
        terms = (pilot, self._settings.task, context.run.action_repeat, context.seed, self.layout)
        # Finding routes takes seconds, so cache them: a command evaluates in both the twin and Godot.
        keeper = context.keeper if context.purpose == "eval" else Keeper()
        key = ("rules", context.name, self._ignore, context.run.target, level.digest(), *terms)
        rules = keeper.keep(key, lambda: Rules.for_level(level, *terms))
        if not (engine := placement.choose_place(found, level, context)):
            hint = "Install Godot, or name it with --godot-bin, and run `anna eval`."
            self.stand_in = StandIn({"engine": "godot"}) if found else StandIn(None, hint)
        return engine, pilot, rules

    def _to_scale(self, level: Level) -> Level:
        """A 2D level's scale follows the pilot's size, where that is not the player's."""
        height, radius = self._size()
        if not (level.view.is_2d and (height or radius)):
            return level
        if player := level.player:
            height = height or round(player.height * level.view.pixels, 2)
            radius = radius or round(player.radius * level.view.pixels, 3)
        return rescaled(level, max(height or 0, 2 * (radius or 0)))

    def _size(self) -> tuple[float | None, float | None]:
        pilot = without_measures(self.context)
        return pilot.height, pilot.radius

    def _engine_if_installed(self) -> Engine | None:
        context, run = self.context, self.context.run
        try:
            return self.choose_engine(window=placement.wants_window(context))
        except NoEngineError:
            if run.engine == "godot" or not run.launch or (run.render and context.purpose != "eval"):
                raise
            return None

    def _read_level(self, engine: Engine | None) -> Level:
        context, seconds = self.context, self._settings.ready_timeout_sec
        level = self._source.level(engine, self._ignore, context.log_dir, ready_timeout=seconds)
        self.about = {**self.about, "geometry": geometry_of(self._source, self._ignore, level)}
        return level

    def adopts_exports(self) -> bool:
        return not memorises_its_level(self.about)

    @property
    def rules(self) -> Rules:
        return self._plan[2]

    def close(self) -> None:
        super().close()
        if self._threads:
            self._threads.shutdown()

    def _open_games(self, engine: Engine, rules: Rules) -> None:
        context, run = self.context, self.context.run
        self.engine = "godot"
        self.shows_window = placement.wants_window(context)
        launch = self._launch(engine, rules.level.view)
        games, count = placement.godot_batch(context, rules.episode_limit)
        self.knobs = {"num_envs": games, "godot.agents_per_game": count}
        groups = launch_pilots(
            launch,
            rules.body,
            games=games,
            count=count,
            repeat=run.action_repeat,
            level=rules.level,
            shipped=self.shipped,
        )
        self.tasks = [Task(pilots, rules, pilots.show_goals) for pilots in groups]

    def baked_level(self) -> Level:
        """The level with its targets, even if the pilot cannot play it."""
        self.prepare()
        level = self.start_with_retries(self.choose_engine(), self._read_level)
        self._source.check_collides(level)
        return with_targets(self._to_scale(level), self.context.run.target)

    def unseen_launch(self, view: View = IN_3D) -> Launch:
        """How to start the level for a tape, with no window, once it is imported. Raises with no engine."""
        engine = self.choose_engine()
        self.prepare()
        launch = replace(self._launch(engine, view), window=False, real_time=False, attach=False, port=None)
        is_set = "step_timeout_sec" in self._settings.model_fields_set
        return launch if is_set else replace(launch, step_timeout=FREEZE_SECONDS)

    def _launch(self, engine: Engine, view: View) -> Launch:
        context, run = self.context, self.context.run
        project, scene = self._source.locate(engine)
        return Launch(
            engine=engine,
            project=project,
            scene=scene,
            ignore=self._ignore,
            log_dir=context.log_dir,
            seed=BAKE_SEED,  # a procedural level must match the geometry that anna copied from it
            window=self.shows_window,
            real_time=self.shows_window and context.purpose == "eval",
            view=view,
            port=run.port,
            attach=not run.launch,
            connect_timeout=self.ready_timeout,
            step_timeout=self._settings.step_timeout_sec,
        )

    def _open_twin(self, rules: Rules) -> None:
        from anna.nav.twin.pilots import TwinPilots  # imported late, since these start NVIDIA Warp
        from anna.nav.twin.world import DeviceWorld

        run = self.context.run
        self.engine = "twin"
        world = DeviceWorld(rules.level, rules.body, "cuda" if run.device == "cuda" else "cpu")
        groups, count = placement.twin_batch(self.context, rules.episode_limit)
        self.knobs = {"godot.twin_agents": groups * count}
        if groups > 1:
            self._threads = ThreadPoolExecutor(groups, "twin")  # they run while the trainer waits
        self.tasks = [
            Task(TwinPilots(world, rules.body, count, run.action_repeat, self._threads), rules)
            for _ in range(groups)
        ]
