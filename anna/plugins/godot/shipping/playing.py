"""`anna eval` on an export: its node plays the level, or else its policy answers from an engine."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from anna.core.errors import InputError
from anna.core.export import Shipped
from anna.core.learner import Policy
from anna.core.scene import Scene
from anna.core.settings import RunSettings
from anna.godot.engines import Engine, NoEngineError, find_engine
from anna.plugins.godot.scene import LevelScene
from anna.plugins.godot.shipping.engine_policy import engine_of, engine_policy
from anna.plugins.godot.shipping.folder import read_records
from anna.plugins.godot.shipping.nodes import NODES, POLICY_ALONE, node_for
from anna.training.baselines import ConstantPolicy

log = logging.getLogger(__name__)


def read(path: Path) -> Shipped | None:
    records = read_records(path)
    return ShippedScripts(path, records) if records else None


class ShippedScripts(Shipped):
    def __init__(self, path: Path, records: Mapping[int, tuple[Path, dict[str, Any]]]) -> None:
        self._path = path
        self._folders = {major: folder for major, (folder, _) in records.items()}
        self.manifest = records[max(records)][1]

    @property
    def _navigates(self) -> bool:
        return node_for(self.manifest) is NODES["navigation"]

    def settings(self, run: RunSettings) -> Mapping[str, Any]:
        if not self._navigates:
            return {}
        settings = {"engine": "godot", "action_repeat": self.manifest["action_repeat"]}
        if len(self._folders) == 1 and not run.godot_bin:  # a bundled level would take the newest engine
            for window in (False, run.render):
                with suppress(NoEngineError):
                    settings["godot_bin"] = str(engine_of(max(self._folders), None, window=window).path)
        return settings

    @contextmanager
    def playing(self, scene: Scene, run: RunSettings, seed: int) -> Iterator[Policy]:
        if self._navigates and isinstance(level := scene.unwrapped, LevelScene):
            node = self._script(level.choose_engine(), node_for(self.manifest).entry)
            level.shipped = {"node": node.as_posix(), "sample": run.sample_actions, "seed": seed}
            scene.start()
            log.info("The exported node senses, decides and moves.")
            yield ConstantPolicy([np.zeros(scene.action_space.shape or (), scene.action_space.dtype)])
            return
        either = run.godot_bin or len(self._folders) > 1
        engine = find_engine(None, run.godot_bin) if either else engine_of(max(self._folders), None)
        script, spaces = (
            self._script(engine, POLICY_ALONE.entry),
            (scene.observation_space, scene.action_space),
        )
        with engine_policy(engine, script, *spaces, sample=run.sample_actions, seed=seed) as policy:
            scene.start()
            log.info("The exported policy decides in Godot %s.", engine.version)
            yield policy

    def _script(self, engine: Engine, name: str) -> Path:
        if engine.major not in self._folders:
            raise InputError(
                f"{self._path} is for Godot {max(self._folders)}, and {engine.path} is Godot {engine.major}.",
                f"Name another engine with --godot-bin, or export with --layout godot{engine.major}.",
            )
        if not (script := self._folders[engine.major] / name).is_file():
            raise InputError(f"{script} is missing.", "Export the model again.")
        return script
