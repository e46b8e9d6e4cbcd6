"""A training environment for a level of the game Odisea, with the game's own player, task and reward."""

from collections.abc import Iterable, Mapping
from contextlib import closing
from functools import cached_property
from pathlib import Path

import numpy as np
from gymnasium import spaces

from anna import Episodes, InputError, SceneContext, Step, join_steps
from anna.godot.bridge.connecting import connect
from anna.godot.bridge.peer import LAST_PORT
from anna.godot.engines import Engine
from anna.nav.episodes.behaviour import summarise
from anna.plugins.godot.odisea import notices
from anna.plugins.godot.odisea.game import Game
from anna.plugins.godot.odisea.group import Group
from anna.plugins.godot.odisea.launch import USUAL_RATE, OdiseaLaunch, asked_tick_rate, episode_limit
from anna.plugins.godot.odisea.link import ACTIONS
from anna.plugins.godot.odisea.ports import USUAL_PORT, reserved_ports
from anna.plugins.godot.placement import wants_window
from anna.plugins.godot.preflight import ProjectScene
from anna.plugins.godot.settings import GodotSettings
from anna.toolkit import passing_log_dir

_GAMES_PER_CORE = 4  # so that one policy call serves several processes
_MAX_DEFAULT_GAMES = 16


class OdiseaScene(ProjectScene):
    engine = "godot"
    action_space = spaces.Discrete(ACTIONS)

    def __init__(self, context: SceneContext) -> None:
        self.context = context
        self.level_file = path if (path := Path(context.name)).is_absolute() else None
        self._settings: GodotSettings = context.settings
        self._games: list[Game] = []
        self._groups: list[Group] = []

        run = context.run
        if run.bridge == "auto":
            notices.inform(notices.DETECTED)
        self.tick_rate = self._rate = asked_tick_rate()
        asked_limit = run.max_steps if context.purpose == "eval" else None
        self.episode_limit = self._limit = asked_limit or episode_limit(run.action_repeat)
        self.games = self._game_count()
        self.group_count = 2 if self.games % 2 == 0 else 1
        delay = self._settings.odisea.one_step_delay
        self.pinned = {
            "action_repeat": run.action_repeat,
            "bridge": "odisea",
            "godot.odisea.one_step_delay": delay,
        }
        self._check_request()
        self.shows_window = run.launch and wants_window(context)

    @cached_property
    def observation_space(self) -> spaces.Box:  # type: ignore[override]
        """Odisea's observation, whose length (12 or 13) is read from the model, or else from the game."""
        model = self.context.model
        if model and model.observation_space.shape in ((12,), (13,)):
            width = model.observation_space.shape[0]
        elif self.context.purpose == "plan":  # planning starts no game, and any fixed size will do
            width = 12
        elif self._games:
            width = self._games[0].width
        else:
            with passing_log_dir() as log_dir, closing(self._open(1, log_dir)[0]) as game:
                width = game.width
        return spaces.Box(-1, 1, (width,), np.float32)

    def start(self) -> None:
        context, odisea = self.context, self._settings.odisea
        judged = context.purpose == "eval"
        if context.model and context.model.foreign and "one_step_delay" not in odisea.model_fields_set:
            notices.warn(notices.UNDELAYED)
        self._games = self._open(self.games, context.log_dir)
        (width,) = self.observation_space.shape
        repeat = context.run.action_repeat
        self._groups = [
            Group(self._games[rows], width=width, repeat=repeat, limit=self._limit, judged=judged)
            for rows in self.groups
        ]

    def reset(self, seed: int) -> Step:
        return join_steps([group.reset() for group in self._groups])

    def send(self, actions: np.ndarray, group: int) -> None:
        self._groups[group].send(actions)

    def receive(self, group: int) -> Step:
        return self._groups[group].receive()

    def retire(self, games: np.ndarray) -> None:
        for group, rows in zip(self._groups, self.groups, strict=True):
            group.retire(games[rows])

    def summarise(self, episodes: Episodes, common: Mapping[str, float]) -> Mapping[str, float]:
        return summarise(episodes, common)

    def close(self) -> None:
        games, self._games, self._groups = self._games, [], []
        for game in games:
            game.close()

    def _check_request(self) -> None:
        run, project = self.context.run, self.project
        if run.engine == "twin":
            raise InputError(
                "Odisea's bridge plays in the game itself, which has no twin.",
                "Add --bridge anna for the stock pilot on this level in the twin, or leave out --engine.",
            )
        if run.launch and not (project and project.major == 3):
            raise InputError(
                f"Odisea's bridge needs a scene of its Godot 3 project, and {self.context.name} is not one.",
                "Run anna in the game's folder, or attach to a running game with --no-launch --port N.",
            )
        if not run.launch and (run.port or USUAL_PORT) + self.games - 1 > LAST_PORT:
            raise InputError(f"{self.games} games do not fit from port {run.port} upwards.", "Lower --port.")

    def _game_count(self) -> int:
        context, run = self.context, self.context.run
        if run.render or not run.launch:
            wanted = 1 if run.launch else run.num_envs or 1
        elif run.num_envs:
            wanted = run.num_envs
        else:
            wanted = min(_GAMES_PER_CORE * run.threads, _MAX_DEFAULT_GAMES)
            if context.purpose == "train":  # few enough processes to finish episodes, and an even number
                wanted = min(wanted, run.timesteps // self._limit // 2 * 2 or 1)
        return min(wanted, context.episodes or wanted)

    def _open(self, count: int, log_dir: Path) -> list[Game]:
        run = self.context.run
        notices.inform(notices.UNSEEDED)
        if self._rate != USUAL_RATE:
            notices.warn(notices.CHANGED_RATE.format(self._rate))
        if run.ignore:
            notices.warn(notices.NOTHING_IGNORED)
        if not run.launch:
            notices.inform(notices.ATTACHING)
            first = run.port or USUAL_PORT
            return self._connect(range(first, first + count), None)
        engine = self.choose_engine(window=self.shows_window)
        self.prepare()
        notices.warn(notices.OPEN_PORT)
        return self.start_with_retries(engine, lambda chosen: self._launch(chosen, count, log_dir))

    def _launch(self, engine: Engine, count: int, log_dir: Path) -> list[Game]:
        context, project = self.context, self.project
        assert project and self.level_file
        launch = OdiseaLaunch(
            engine=engine,
            project=project,
            scene=project.res_path(self.level_file),
            log_dir=log_dir,
            games=count,
            tick_rate=self._rate,
            window=self.shows_window,
            real_time=self.shows_window and context.purpose == "eval",
        )
        with reserved_ports(count, context.run.port) as ports:
            return self._connect(ports, launch)

    def _connect(self, ports: Iterable[int], launch: OdiseaLaunch | None) -> list[Game]:
        games = [Game(port, self._settings, self.ready_timeout, launch) for port in ports]
        return connect(games, launch.project if launch else None, attach=not launch)
