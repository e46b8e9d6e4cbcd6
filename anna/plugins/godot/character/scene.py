"""A navigation environment in which the agent controls the game's own character in a Godot level."""

import logging
import math
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from anna import Finding, InputError, SceneContext, Spread
from anna.godot.bridge.characters import Character, Gait, JoinedPilots, start_character_games
from anna.godot.bridge.launch import Launch
from anna.godot.bridge.pilots import GodotPilots
from anna.godot.engines import Engine
from anna.godot.projects.scene_text import SceneReader
from anna.nav.episodes.body import in_words, like_player, make_body
from anna.nav.episodes.units import in_metres
from anna.nav.level import Level
from anna.nav.levels.view import IN_3D, View
from anna.nav.pilot import sense_width
from anna.nav.settings import PilotSettings
from anna.nav.task import Rules, Task
from anna.plugins.godot import placement
from anna.plugins.godot.character.adapter import cached_adapter
from anna.plugins.godot.character.files import adapter_of, find_character
from anna.plugins.godot.character.guess import guess
from anna.plugins.godot.character.measurement import Measures, measure_character
from anna.plugins.godot.odisea.layout import BRIDGE_NODE, TARGET_NODE, has_bridge
from anna.plugins.godot.pilot.choices import chosen_pilot, without_measures
from anna.plugins.godot.pilot.scene import LevelScene
from anna.plugins.godot.pilot.source import LEVELS, LevelSource
from anna.plugins.godot.preimport.steps import Preimport
from anna.toolkit import ONCE, shell_line

log = logging.getLogger(__name__)

_WARM_UP_RATIO, _LONGEST_WARM_UP = 80, 8_000_000
_GAMES_PER_CORE = 2  # with one character per process, one process runs while another awaits actions
_MAX_DEFAULT_GAMES = 16
_BASELINE_EPISODES = 20  # if each process holds only one character
_MOVEMENT = ("walk_speed", "sprint_speed", "jump_height")
_TOLERANCE = 0.2
# Measurements that are dropped if `godot.pilot.measure` is off.
_OPTIONAL = ("acceleration", "air_control", "air_jumps", "air_jump_height", "jump_cut")


class CharacterScene(LevelScene):
    """Trains the game's character. With `--engine twin`, a simulated capsule that moves like it is used."""

    hosts_node_of = "character"

    def __init__(self, context: SceneContext) -> None:
        run, source = context.run, LevelSource(context.name)
        self._project, self._file = find_character(run.character or "", source.own_project)
        project, file = self._project, self._file
        if source.file and source.file.samefile(file):
            raise InputError(f"{file.name} is the character, not a level.", "Name a level with --scene.")
        self._guess = None if adapter_of(file).is_file() else guess(project, file)
        cached = self._guess and cached_adapter(self._guess, project.major).as_posix()
        adapter = cached or project.res_path(adapter_of(file))
        level = project.res_path(source.file) if source.file else (LEVELS / f"{source.name}.tscn").as_posix()
        if run.engine == "auto":
            context = replace(context, run=run.model_copy(update={"engine": "godot"}))
        of_odisea = (BRIDGE_NODE, TARGET_NODE) if source.file and has_bridge(project, source.file) else ()
        super().__init__(context, also_ignore=(*self._copies_in(source.file), *of_odisea))
        in_place = without_measures(context).measure
        self.character = Character(
            scene=project.res_path(file), adapter=adapter, level=level, in_place=in_place
        )
        self.level_file = source.file or file  # this file decides which project is started
        self.pinned = {"action_repeat": run.action_repeat, "character": self.character.scene}
        steps = self._settings.character.warm_up_steps
        steps = min(_WARM_UP_RATIO * run.timesteps, _LONGEST_WARM_UP) if steps is None else steps
        if run.engine == "auto" and steps:
            self.warm_up = {"engine": "twin", "timesteps": steps, "render": False, "launch": True, "ray": ""}

    def preimport(self) -> Sequence[Finding]:
        findings = list(super().preimport())
        if self.context.purpose != "probe" or any(each.status == "problem" for each in findings):
            return findings
        try:
            return [*findings, Finding("character", "ok", self._in_words(self._pilot))]
        except InputError as error:
            detail = f"{error.cause}\n{error.output}".strip()
            return [*findings, Finding("character", "problem", detail, error.mend)]

    def spread(self) -> Spread | str:
        if isinstance(spread := super().spread(), str):
            return spread
        run = spread.context.run.model_copy(update={"character": self.character.scene})
        return replace(spread, context=replace(spread.context, run=run))

    def open_tasks(self) -> None:
        about: dict[str, Any] = {
            "scene": self.character.scene,
            "adapter": self._project.res_path(adapter_of(self._file)),
            "gait": asdict(self.gait),
        }
        if self._guess:
            about["guess"] = asdict(self._guess)  # an export writes the adapter from this
        self.about = {**self.about, "character": about}
        super().open_tasks()

    @cached_property
    def measures(self) -> Measures:
        engine = self.choose_engine()
        self.prepare()
        return self.start_with_retries(engine, self._measure)

    @property
    def measured_pilot(self) -> PilotSettings:
        return self._pilot

    @property
    def gait(self) -> Gait:
        view = self.rules.level.view
        lift = self.measures.lift * self.measures.view.pixels / view.pixels
        speeds = in_metres(self._pilot, view).model_dump(include={"walk_speed", "sprint_speed", "turn_speed"})
        return Gait(**speeds, lift=lift, dead_zone=self.measures.dead_zone)

    def _measure(self, engine: Engine) -> Measures:
        unseen = replace(self._launch(engine, IN_3D), window=False, real_time=False, attach=False, port=None)
        if not self._guess:
            return measure_character(unseen, self.character, view=self._source.view)
        init = shell_line(["anna", "init", "--character", self.character.scene])
        edit = f"anna guessed how it is steered. Write that adapter with `{init}`, and edit its drive()."
        return measure_character(unseen, self.character, edit, self._source.view)

    def _pilot_for(self, level: Level) -> PilotSettings:
        log.info("%s", self._in_words(self._pilot), extra=ONCE)
        return self._pilot

    def _size(self) -> tuple[float | None, float | None]:
        return self._pilot.height, self._pilot.radius

    def _launch(self, engine: Engine, view: View) -> Launch:
        launch = super()._launch(engine, view)
        is_bundled = self._source.file is None
        return replace(launch, project=self._project, scene=self.character.scene) if is_bundled else launch

    def _read_level(self, engine: Engine | None) -> Level:
        if self._source.view == "2d":  # the level may have no player to tell by
            self._source = replace(self._source, view=self.measures.view.name)
        return replace(super()._read_level(engine), tick_rate=self._project.tick_rate)

    def _open_games(self, engine: Engine, rules: Rules) -> None:
        self.engine = "godot"
        self.shows_window = placement.wants_window(self.context)
        self.baseline_episodes = None if self.measures.many_bodies else _BASELINE_EPISODES
        group_count, each, bodies = self._batch(rules.episode_limit)
        in_each = {"godot.agents_per_game": bodies} if self.measures.many_bodies else {}
        self.knobs = {"num_envs": group_count * each, **in_each}
        games = start_character_games(
            [self._launch(engine, rules.level.view)] * (group_count * each),
            self.character,
            rules.body,
            self.gait,
            count=bodies,
            repeat=self.context.run.action_repeat,
            level=rules.level,
            shipped=self.shipped,
        )
        width, is_shipped = sense_width(rules.body, rules.level), bool(self.shipped)
        pilots = [GodotPilots(game, bodies, width, steer_themselves=is_shipped) for game in games]
        groups = [JoinedPilots(pilots[index::group_count]) for index in range(group_count)]
        needs_goals = self.shows_window or is_shipped
        self.tasks = [Task(group, rules, group.show_goals if needs_goals else None) for group in groups]

    def _batch(self, episode_limit: int) -> tuple[int, int, int]:
        """Return (groups of processes that step together, processes per group, characters per process)."""
        context, run = self.context, self.context.run
        if self.measures.many_bodies:
            games, bodies = placement.godot_batch(context, episode_limit)
            return games, 1, bodies
        wanted = run.num_envs or min(_GAMES_PER_CORE * run.threads, _MAX_DEFAULT_GAMES)
        is_single = self.shows_window or not run.launch
        games = 1 if is_single else placement.useful_pilots(context, episode_limit, wanted)
        group_count = 2 if games % 2 == 0 and run.threads > 1 else 1  # so simulation overlaps inference
        return group_count, games // group_count, 1

    def _preimport(self) -> Preimport | None:
        if not (preimport := super()._preimport()):
            return None
        resources = (*preimport.settings.resources, self.character.scene)
        return replace(preimport, settings=preimport.settings.model_copy(update={"resources": resources}))

    def _copies_in(self, level: Path | None) -> tuple[str, ...]:
        """The node paths of the character's instances in the level, so that they can be removed."""
        nodes = SceneReader(self._project).nodes(level) if level else {}
        return tuple(path for path, node in nodes.items() if node.instance_of == self._file.resolve())

    @cached_property
    def _pilot(self) -> PilotSettings:
        """The character's measured size and movement, overridden by the user's or the model's settings."""
        chosen = chosen_pilot(self.context, self.measures.view)
        given = chosen.model_dump(exclude_unset=True, exclude_none=True)
        measures = {k: v for k, v in self.measures.pilot.items() if chosen.measure or k not in _OPTIONAL}
        for name in _MOVEMENT:
            measured = measures.get(name, 0.0)
            if name in given.keys() & measures.keys() and not math.isclose(
                given[name], measured, rel_tol=_TOLERANCE
            ):
                hint = f"Paths may not fit it: use --set godot.pilot.{name}={measured:g}."
                log.warning("The character's %s is not %g. %s", name, given[name], hint, extra=ONCE)
        try:
            return like_player(PilotSettings.model_validate({**measures, **given}), {}, self.measures.view)
        except ValidationError as error:
            name, value = str(error.errors()[0]["loc"][0]), error.errors()[0]["input"]
            raise InputError(
                f"{self.character.scene} has a {name} of {value}, which is beyond anna's limits.",
                f"Set godot.pilot.{name}.",
            ) from error

    def _in_words(self, pilot: PilotSettings) -> str:
        return f"{self.character.scene} {in_words(pilot, make_body(pilot, view=self.measures.view))}."
