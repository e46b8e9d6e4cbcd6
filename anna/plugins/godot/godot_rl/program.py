"""Locates a Godot RL Agents game (a project, an export or a running game) and builds its command line."""

import logging
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

from anna import InputError, SceneContext
from anna.godot.bridge.program import Display, game_command
from anna.godot.bridge.screen import Screen
from anna.godot.project import Project, find_project
from anna.godot.projects.export_copy import ExportCopy
from anna.godot.projects.exported import ExportedGame, is_export, read_export
from anna.plugins.godot.godot_rl import USUAL_REPEAT
from anna.plugins.godot.godot_rl.sync_node import SyncNode
from anna.toolkit import ONCE

log = logging.getLogger(__name__)

SYNC_TICK_RATE = 60  # the Sync node overrides the project's tick rate with this
_USUAL_EPISODE_TICKS = 8000
_RESTART_TICKS = 3  # ticks from a controller reaching `reset_after` until the game restarts it
_QUICK_SYNC = Path(__file__).absolute().with_name("quick_sync.gd")


@dataclass(frozen=True)
class Program:
    context: SceneContext
    source: Project | ExportedGame | None  # None if anna only waits for a game to connect
    sync: SyncNode | None

    @classmethod
    def of(cls, context: SceneContext, sync: SyncNode | None) -> Self:
        path = Path(context.name)
        if not path.is_absolute():
            return cls(context, None, None)
        return cls(context, read_export(path) if is_export(path) else find_project(path.parent), sync)

    @property
    def title(self) -> str:
        path = Path(self.context.name)
        return self.source.res_path(path) if isinstance(self.source, Project) else path.name

    @property
    def keeps_own_repeat(self) -> bool:
        """Whether the game uses its own action repeat, which anna cannot read and assumes to be 8 ticks."""
        context = self.context
        return context.settings.godot_rl.own_action_repeat and context.run.action_repeat == USUAL_REPEAT

    @property
    def episode_ticks(self) -> int:
        own = self.sync and self.sync.reset_after
        return self.context.settings.godot_rl.episode_ticks or (
            own + _RESTART_TICKS if own else _USUAL_EPISODE_TICKS
        )

    @property
    def _is_quickened(self) -> bool:
        """`quick_sync.gd` needs the text of the scripts, and takes the place of a project's own main loop."""
        source = self.source
        return (
            self.context.settings.godot_rl.quick_sync
            and isinstance(source, Project)
            and source.major == 4
            and source.settings.get("application/run/main_loop_type", "SceneTree").strip('"') == "SceneTree"
        )

    def check(self) -> None:
        run = self.context.run
        if run.engine == "twin" or run.character:
            raise InputError(
                "A game made for Godot RL Agents plays its own agents, in Godot.",
                "Leave out --engine and --character, or add --bridge anna to navigate its level.",
            )
        if run.launch and not self.source:
            raise InputError(
                f"--bridge godot-rl needs a game with a sync node, and anna cannot start {self.title}.",
                "Name its scene or its export with --scene, or add --no-launch and press Play.",
            )
        if self.sync and self.sync.mode != "Training":
            raise InputError(
                f"The sync node '{self.sync.path}' of {self.title} is in the control mode {self.sync.mode}, "
                "so it would not connect.",
                "Set its Control Mode to Training, and save the scene.",
            )

    def arguments(self, display: Display, screen: Screen | None = None) -> list[str]:
        """The game's command line without port and seed. Empty if the user starts it from the editor."""
        context, run, source = self.context, self.context.run, self.source
        if source is None or (isinstance(source, Project) and not run.launch):
            return []
        display, prefer_server = "hidden" if screen else display, context.settings.prefer_server
        scene = self.title if isinstance(source, Project) else context.settings.packed_scene
        if scene and isinstance(source, ExportedGame) and not source.takes_scene_argument:
            copy = partial(ExportCopy, source, scene)
            source, scene = context.keeper.keep((source, scene), copy, ExportCopy.remove).game, None
        line = game_command(source, run.godot_bin, display, prefer_server=prefer_server, screen=screen)
        # Run as fast as possible, with the same physics delta as in normal play.
        if display != "window" or context.purpose != "eval":
            line += ["--fixed-fps", str(SYNC_TICK_RATE)]
            line += ["--disable-vsync"] * (source.major == 4 and display != "none")
        if self._is_quickened:
            line += ["-s", _QUICK_SYNC.as_posix()]
        if scene:
            line.append(scene)
        return [*line, "--speedup=1", *[f"--action_repeat={run.action_repeat}"] * (not self.keeps_own_repeat)]

    def give_notices(self) -> None:
        run, own = self.context.run, self.sync and self.sync.action_repeat
        if run.ignore:
            log.warning("--ignore does nothing here: %s runs as it is.", self.title, extra=ONCE)
        if self.keeps_own_repeat:
            log.info("The game keeps its own action repeat, which anna cannot read and assumes to be 8.")
        if run.launch or isinstance(self.source, ExportedGame):
            return
        if not self.keeps_own_repeat and run.action_repeat != own:
            log.warning(
                "anna cannot set the action repeat of a game that you start. Give it --action_repeat=%d.",
                run.action_repeat,
                extra=ONCE,
            )
        if self.context.purpose == "eval":
            log.warning(
                "anna cannot seed a game that you start, so these may be episodes that training saw.",
                extra=ONCE,
            )
