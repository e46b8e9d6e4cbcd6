"""A training environment for a game's own agents. The agents of one Godot process step together."""

import json
import logging
from collections.abc import Hashable
from contextlib import closing
from pathlib import Path
from typing import Any, Literal

import numpy as np

from anna import FaultySceneError, Film, InputError, Player, SceneContext, Step, join_steps
from anna.godot.bridge.launch import SCRIPTS, BaseLaunch
from anna.godot.bridge.program import Display, game_command
from anna.godot.projects.addon_files import has_autoload
from anna.godot.projects.exported import is_export, read_export
from anna.plugins.godot import placement
from anna.plugins.godot.agents import faults
from anna.plugins.godot.agents.agent_spec import AgentSpec
from anna.plugins.godot.agents.link import Link, open_links
from anna.plugins.godot.agents.players import Suggested, match_of, obstacle_for, played_rows
from anna.plugins.godot.names import BUNDLED
from anna.plugins.godot.preflight import ProjectScene
from anna.plugins.godot.settings import GodotSettings
from anna.toolkit import ONCE
from anna.toolkit.spaces import bounds_of

log = logging.getLogger(__name__)

_USUAL_TICK_RATE = 60
_USUAL_EPISODE_STEPS = 1000  # assumed when choosing the batch size, if episodes have no limit
_AGENTS_WITH_CAMERAS = 16
_RANDOM_STEPS = 32
_STRICT_STEPS = 1000  # a script error stops the run in these first steps, and later only warns
_FILM_WIDTH = 640


class AgentScene(ProjectScene):
    engine = "godot"
    hosts_node_of: str | None = "agents"

    def __init__(self, context: SceneContext) -> None:
        self.context = context
        self._settings: GodotSettings = context.settings
        run, path = context.run, Path(context.name)
        if context.name in BUNDLED:
            raise InputError(f"{context.name} has no agents of its own.", "Leave out the setting `plays`.")
        if is_export(path) and (run.character or run.plays == "pilot" or run.bridge not in ("auto", "anna")):
            raise InputError(
                "An exported game can train only agents of its own, through anna's addon or a sync node.",
                "For anything else, name a scene of its project with --scene.",
            )
        self._export = read_export(path) if is_export(path) else None
        self.level_file = None if self._export else path
        self._links: list[Link] = []
        self._steps = 0
        self._reports_success = False
        self._film: Film | None = None
        self.pinned = {"action_repeat": run.action_repeat}
        if run.engine == "twin":
            raise InputError(
                "The twin plays only the stock pilot, not a game's own agents.", "Leave out --engine."
            )

    def discover(self) -> None:
        """Read the agents' spaces from a game, once per command. A game that anna started is closed."""
        context = self.context
        key = [context.name, self._load_request(1, "none") | {"seed": 0}, context.run.environment]
        self._spec = context.keeper.keep(("agent spec", json.dumps(key)), self._read_spec)
        if self._settings.ranges and not self._spec.interfaces:
            raise InputError(f"The addon of {self._title} is too old for [godot.ranges].", "Run `anna init`.")
        self.about = {"task": "agent"}
        self._spec.roster().describe(self)
        self.match_seats = match_of(self._spec, self._title)
        if self.match_seats:  # an exported brain would play the opponents too
            self.hosts_node_of = None
        self.tick_rate = self._spec.tick_rate
        self.episode_limit = self._spec.episode_limit(context.run.action_repeat)

    def start(self) -> None:
        context = self.context
        self.shows_window = placement.wants_window(context)
        draws = self._spec.has_cameras or context.records
        display: Display = "window" if self.shows_window else "hidden" if draws else "none"
        games, agents = placement.godot_batch(context, self.episode_limit or _USUAL_EPISODE_STEPS)
        if self._spec.has_cameras and "agents_per_game" not in self._settings.model_fields_set:
            agents = min(agents, _AGENTS_WITH_CAMERAS)
        self.knobs = {"num_envs": games, "godot.agents_per_game": agents}
        self._open(games, agents, display, self._spec.tick_rate)
        specs = [link.spec for link in self._links]
        if not all(len(each.agents) == len(specs[0].agents) and each.repeats(self._spec) for each in specs):
            raise FaultySceneError(
                f"{self._title} has other agents, senses or actions each time that it loads.",
                "Make them depend on nothing but the scene and its parameters.",
            )
        self.group_count, self.games = games, games * len(specs[0].agents)
        if context.purpose != "eval" and not self._steps:
            self._play_at_random()

    def reset(self, seed: int) -> Step:
        for link, rows in zip(self._links, self.groups, strict=True):
            if link.is_busy:
                link.outcome()
            link.reset([_mixed(seed + row) for row in range(rows.start, rows.stop)])
        return join_steps([self.receive(group) for group in range(self.group_count)])

    def send(self, actions: np.ndarray, group: int) -> None:
        self._links[group].act(actions)

    def receive(self, group: int) -> Step:
        link = self._links[group]
        outcome = link.outcome()
        link.frames.roster.note_returns(outcome.step)
        self._reports_success |= outcome.is_judged
        if not self._reports_success:
            outcome.step.success = None
        self._check_scripts(link)
        if group == 0:
            self._steps += 1
            if self._film and self._film.wants_more:
                self._film.add(link.picture(_FILM_WIDTH))
        return outcome.step

    def obstacle_for(self, who: Literal["person", "script"]) -> str:
        if who == "person" and not placement.wants_window(self.context):
            return "there is no display to open a window on"
        return obstacle_for(who, self._spec, self._settings.key_map)

    def player_for(self, who: Literal["person", "script"]) -> Player:
        rows = played_rows(who, self._links[0].spec, self._settings.key_map)
        policy = Suggested(lambda: self._links, who, rows)
        return Player(
            policy, np.tile(rows, len(self._links)), lambda: who == "script" or self._links[0].is_pressing
        )

    @property
    def has_opponent(self) -> bool:
        return bool(self.match_seats) or not hasattr(
            self, "_spec"
        )  # a dry run starts no game, and cannot know

    def record(self) -> Film | None:
        """Film the first copy of the scene through the game's own camera."""
        if self.context.records:
            self._film = Film(self._spec.tick_rate / self.context.run.action_repeat)
        return self._film

    def close(self) -> None:
        links, self._links = self._links, []
        for link in links:
            if not link.launch.attach:
                link.close()
            elif link.is_busy:
                self.context.keeper.drop(self._attachment)

    @property
    def major(self) -> int:
        game = self._export or self.project
        assert game
        return game.major

    @property
    def _title(self) -> str:
        path = Path(self.context.name)
        return project.res_path(path) if (project := self.project) else path.name

    @property
    def _attachment(self) -> Hashable:
        return "attached", self._export or self.project

    def _read_spec(self) -> AgentSpec:
        project = self.project
        with closing(self):
            self._open(1, 1, "none", project.tick_rate if project else _USUAL_TICK_RATE)
            return self._links[0].spec

    def _open(self, games: int, agents: int, display: Display, tick_rate: int) -> None:
        launch = self._launch(display, tick_rate)
        if launch.attach:
            self._links = [
                self.context.keeper.keep(self._attachment, lambda: open_links(launch, 1)[0], Link.close)
            ]
        else:
            self._links = open_links(launch, games)
        for link in self._links:
            link.load(self._load_request(agents, display))
        for link in self._links:
            link.wait_for_scene()
            self._check_scripts(link)

    def _launch(self, display: Display, tick_rate: int) -> BaseLaunch:
        run, project = self.context.run, self.project
        if project and not has_autoload(project):
            raise InputError(f"{project.root} does not start anna's addon.", "Run `anna init` there.")
        self.prepare()
        arguments = []
        if game := self._export or (project if run.launch else None):
            shown = display if run.launch else "window"
            arguments = game_command(game, run.godot_bin, shown, prefer_server=self._settings.prefer_server)
            arguments += ["--fixed-fps", str(tick_rate)] * run.launch
            arguments += ["-s", (SCRIPTS / "idle.gd").as_posix()] if project else []
        return BaseLaunch(
            arguments=arguments,
            project=project,
            scene=self._title,
            log_dir=self.context.log_dir,
            window=display == "window",
            port=run.port,
            attach=not run.launch,
            connect_timeout=self.ready_timeout,
            # A game in the editor may be paused at a breakpoint.
            step_timeout=self._settings.step_timeout_sec if run.launch else self.ready_timeout,
        )

    def _load_request(self, agents: int, display: Display) -> dict[str, Any]:
        context, run = self.context, self.context.run
        real_time = display == "window" and context.purpose == "eval"
        return {
            "scene": self._settings.packed_scene or "" if self._export else self._title,
            "agents": agents,
            "repeat": run.action_repeat,
            "parameters": self._settings.parameters,
            "ranges": self._settings.ranges,
            "keys": self._settings.key_map if display == "window" else {},
            "ignore": run.ignore,
            "seed": context.seed % 2**31,
            "window": display == "window" or not run.launch,
            "films": context.records,
            "shipped": self.shipped,
            "real_time": real_time,
            "speeds_up": not run.launch and not real_time,
        }

    def _play_at_random(self) -> None:
        """Take a few random steps, so that a faulty script is reported before training starts."""
        random, (low, high) = np.random.default_rng(self.context.seed), bounds_of(self.action_space)
        self.reset(self.context.seed)
        for _ in range(_RANDOM_STEPS):
            shape = (self.rows, *low.shape)
            self.step(
                random.uniform(low, high, shape)
                if low.dtype.kind == "f"
                else random.integers(0, high + 1, shape)
            )
        read = set().union(*(link.parameters_read() for link in self._links))
        for link in self._links:
            self._check_scripts(link)
        for table in ("parameters", "ranges"):
            for name in sorted(getattr(self._settings, table).keys() - read):
                hint = f"If no script is meant to, take it out of [godot.{table}]."
                log.warning(
                    "%s has not read the parameter '%s' so far. %s", self._title, name, hint, extra=ONCE
                )

    def _check_scripts(self, link: Link) -> None:
        if not (error := link.errors.first):
            return
        failure = faults.script_failure(error, link.spec.agents)
        if self._steps < _STRICT_STEPS and not self._settings.allow_script_errors:
            raise failure
        if not link.has_warned:
            link.has_warned = True
            log.warning("%s The game goes on; see %s.", failure.cause, link.log, extra=ONCE)


def _mixed(seed: int) -> int:
    """Hash a seed to 48 bits (exact in JSON), since consecutive seeds give similar numbers in Godot."""
    return int(np.random.SeedSequence(seed).generate_state(1, np.uint64)[0]) >> 16
