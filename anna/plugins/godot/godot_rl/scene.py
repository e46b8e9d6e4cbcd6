"""A training environment for a game made with Godot RL Agents. Its training agents form the batch."""

import json
import logging
import math
from collections.abc import Hashable
from pathlib import Path
from typing import Literal

import numpy as np
from gymnasium import spaces

from anna import (
    Demonstrations,
    Episodes,
    FaultySceneError,
    InputError,
    Policy,
    Recording,
    SceneContext,
    Step,
    join_steps,
)
from anna.godot.bridge.program import Display
from anna.godot.bridge.screen import Screen
from anna.godot.project import Project
from anna.plugins.godot.godot_rl import BRIDGE
from anna.plugins.godot.godot_rl.agent_spec import AgentSpec
from anna.plugins.godot.godot_rl.batch import Batch
from anna.plugins.godot.godot_rl.demos import read_demos
from anna.plugins.godot.godot_rl.frames import Frames
from anna.plugins.godot.godot_rl.game import USUAL_PORT, Game, SyncLaunch, open_games
from anna.plugins.godot.godot_rl.program import SYNC_TICK_RATE, Program
from anna.plugins.godot.godot_rl.sync_node import SyncNode
from anna.plugins.godot.placement import wants_window
from anna.plugins.godot.preflight import ProjectScene
from anna.plugins.godot.settings import GodotSettings
from anna.toolkit import ONCE
from anna.toolkit.playing import Tally, join_episodes, note_episodes

log = logging.getLogger(__name__)

_MOST_DEFAULT_PROCESSES = 8


class GodotRLScene(ProjectScene):
    engine = "godot"

    def __init__(self, context: SceneContext, sync: SyncNode | None = None) -> None:
        self.context = context
        self._settings: GodotSettings = context.settings
        self._program = program = Program.of(context, sync)
        program.check()
        self.level_file = Path(context.name) if isinstance(program.source, Project) else None
        self._games: list[Game] = []
        self._batches: list[Batch] = []
        self._launched = 0  # counts launches, so that each process gets a new seed, even on a restart
        self._reports_success = False
        is_filmed = context.records and context.run.launch and not wants_window(context)
        self._screen = Screen(context.log_dir) if is_filmed else None  # films the first process

        model = context.model
        is_theirs = bool(model and model.foreign and isinstance(model.observation_space, spaces.Dict))
        self._as_reference = is_theirs or self._settings.godot_rl.reference_observations
        self.episode_limit = math.ceil(program.episode_ticks / context.run.action_repeat)
        self.pinned = {
            "bridge": BRIDGE,
            "action_repeat": context.run.action_repeat,
            "godot.godot_rl.own_action_repeat": program.keeps_own_repeat,
            "godot.godot_rl.reference_observations": self._as_reference,
        }

    def discover(self) -> None:
        """Read the agents' spaces from a game, once per command. It is restarted only to enable cameras."""
        context, settings = self.context, self._settings
        self.shows_window = context.run.launch and wants_window(context)
        self._program.give_notices()
        key = [context.name, settings.packed_scene, settings.godot_rl.policy, context.run.environment]
        self._spec = context.keeper.keep(("sync", json.dumps(key)), self._read_spec)
        spec, frames = self._spec, self._frames(0)
        if not self._as_reference:
            self.about = {"task": BRIDGE}
            played = sorted({spec.policies[agent] for agent in spec.learners})
            frames.roster.describe(self, lambda name: {"policies": played if spec.shares else [name]})
        elif len(names := list(frames.roster.interfaces)) > 1:
            raise InputError(
                f"{self._program.title} has agents for several policies: {', '.join(names)}.",
                f"Name the model's own, as in --set godot.godot_rl.policy={names[0]}.",
            )
        else:
            self.observation_space, self.action_space = frames.observation_space, frames.roster.action_space
            # Some releases of that trainer make a lone discrete action a list of one.
            if context.model and isinstance(self.action_space, spaces.Discrete):
                listed = spaces.MultiDiscrete([int(self.action_space.n)])
                if context.model.action_space == listed:
                    self.action_space = listed

    def start(self) -> None:
        count, spec = self._process_count(), self._spec
        self._open(count, spec.has_cameras)
        if any(self._spec_of(game) != spec for game in self._games):
            raise FaultySceneError(
                f"{self._program.title} has other agents, observations or actions each time that it starts.",
                "Make them depend on nothing but the scene.",
            )
        if others := len(spec.policies) - len(spec.learners):
            log.warning("%d agent(s) of other policies act at random.", others, extra=ONCE)
        self._measure_tick_rate(self._games[0])
        timing = {"repeat": self.context.run.action_repeat, "episode_ticks": self._program.episode_ticks}
        self._batches = [Batch(game, spec, self._frames(game.launch.seed), **timing) for game in self._games]
        self.games, self.knobs = count * len(spec.learners), {"num_envs": count}
        self.group_count = 2 if count % 2 == 0 else count  # so one policy call serves several processes

    def reset(self, seed: int) -> Step:
        """Reset every process. `seed` is ignored: the protocol has none, so games are seeded at launch."""
        for batch in self._batches:
            batch.ask_for_reset()
        for batch in self._batches:
            batch.settle()
        return join_steps([batch.first_step() for batch in self._batches])

    def send(self, actions: np.ndarray, group: int) -> None:
        rows = len(self._spec.learners)
        for index, batch in enumerate(self._group(group)):
            batch.send(actions[index * rows : (index + 1) * rows])

    def receive(self, group: int) -> Step:
        step = join_steps([batch.receive() for batch in self._group(group)])
        if self._screen and group == 0:
            self._screen.shoot()
        self._reports_success |= step.success is not None
        if self._reports_success and step.success is None:
            step.success = np.zeros(len(step.reward), bool)
        return step

    def read_demonstrations(self, path: Path) -> Demonstrations | None:
        if self.policy_spaces:
            hint = "Name that policy with --set godot.godot_rl.policy=NAME."
            raise InputError(
                f"{path} is not anna's own recording, so it can hold only one policy's play.", hint
            )
        return read_demos(path, self._spec.interface, as_reference=self._as_reference)

    def obstacle_for(self, who: Literal["person", "script"]) -> str:
        return "a game made for Godot RL Agents has its own recorder, whose files --demos reads"

    def record(self) -> Recording | None:
        rate = (self.tick_rate or SYNC_TICK_RATE) / self.context.run.action_repeat
        return self._screen.record(rate) if self._screen else None

    def evaluate(self, policy: Policy, episodes: int, seed: int, max_steps: int | None) -> Episodes:
        """Play `episodes` episodes, skipping each agent's first, since a reset may not restart it.

        Each agent plays a fixed share of the episodes: taking the first to end would favour short episodes.
        """
        rows = np.arange(self.games)
        owed = episodes // self.games + (rows < episodes % self.games)
        is_whole = np.zeros(self.games, bool)
        lengths = np.zeros(self.games, int)
        tally, parts = Tally(self.games, 1), []
        step, starts = self.reset(seed), np.ones(self.games, bool)
        while owed.any():
            step = self.step(policy.act(step.obs, starts))
            tally.add(step)
            lengths += 1
            starts = step.ended
            counted = is_whole & (owed > 0) & (starts | (lengths == max_steps))
            if counted.any():
                parts.append(tally.finish(step, rows[counted]))
                owed -= counted
                note_episodes(parts, whole=not owed.any())
                is_whole &= ~counted  # after `max_steps`, ignore the rest of the episode
            if starts.any():
                tally.finish(step, rows[starts])
                is_whole |= starts
                lengths[starts] = 0
        return join_episodes(parts)

    def close(self) -> None:
        games, self._games, self._batches = self._games, [], []
        if self.context.run.launch:
            for game in games:
                game.close()
        elif any(game.is_closed for game in games):
            self.context.keeper.drop(self._attachment)

    @property
    def _attachment(self) -> Hashable:
        return "attached sync", self.context.run.port

    def _group(self, group: int) -> list[Batch]:
        size = len(self._batches) // self.group_count
        return self._batches[group * size : (group + 1) * size]

    def _frames(self, seed: int) -> Frames:
        return Frames(self._spec, seed, as_reference=self._as_reference)

    def _spec_of(self, game: Game) -> AgentSpec:
        with game.reading():
            return AgentSpec.of(game.facts, self._settings.godot_rl.policy, self._program.title)

    def _read_spec(self) -> AgentSpec:
        sync = self._program.sync
        draws = bool(sync and sync.has_cameras)
        self._open(1, draws)
        spec = self._spec_of(self._games[0])
        if spec.has_cameras and not draws:
            self.close()
        return spec

    def _process_count(self) -> int:
        context, run = self.context, self.context.run
        if not run.launch:
            return run.num_envs or 1
        wanted = 1 if run.render else run.num_envs or min(run.threads, _MOST_DEFAULT_PROCESSES)
        return min(
            wanted, math.ceil(context.episodes / len(self._spec.learners)) if context.episodes else wanted
        )

    def _open(self, count: int, draws: bool) -> None:
        """Start processes until there are `count`. User-started games stay connected for the command."""
        run = self.context.run
        if not run.launch:
            launches = self._launches(range(run.num_envs or 1), "window")
            self._games = self.context.keeper.keep(
                self._attachment, lambda: open_games(launches, None), _close_all
            )
            return
        self.prepare()
        display: Display = "window" if self.shows_window else "hidden" if draws else "none"
        self._games += open_games(self._launches(range(len(self._games), count), display), self.project)

    def _launches(self, places: range, display: Display) -> list[SyncLaunch]:
        context, run = self.context, self.context.run
        port = run.port or (None if run.launch else USUAL_PORT)
        first_seed = context.seed + self._launched
        self._launched += len(places)
        return [
            SyncLaunch(
                arguments=self._program.arguments(display, None if place else self._screen),
                seed=first_seed + index,
                scene=self._program.title,
                project=self.project,
                log_dir=context.log_dir,
                window=display == "window" and run.launch,
                port=port and port + place,
                attach=not run.launch,
                connect_timeout=self.ready_timeout,
                # A game in the editor may be paused at a breakpoint.
                step_timeout=self._settings.step_timeout_sec if run.launch else self.ready_timeout,
            )
            for index, place in enumerate(places)
        ]

    def _measure_tick_rate(self, game: Game) -> None:
        if game.due:
            game.reply()
        seconds, project = game.seconds_of_a_tick(), self.project
        self.tick_rate = round(1 / seconds) if seconds else SYNC_TICK_RATE
        if project and project.tick_rate != self.tick_rate:
            log.warning(
                "The sync node plays at %d ticks a second, in place of the project's %d.",
                self.tick_rate,
                project.tick_rate,
                extra=ONCE,
            )


def _close_all(games: list[Game]) -> None:
    for game in games:
        game.close()
