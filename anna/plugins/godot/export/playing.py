"""Runs `anna eval` on an export: its node plays in the game, or else Python queries its policy in Godot."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from anna import InputError, Policy, RunSettings, Scene, Shipped
from anna.godot.engines import NoEngineError, find_engine
from anna.godot.scene_kind import SceneKind
from anna.plugins.godot.export.engine_policy import engine_of, engine_policy
from anna.plugins.godot.export.folder import read_records
from anna.plugins.godot.export.nodes import POLICY_ALONE
from anna.plugins.godot.kinds import PILOT, kind_of_model
from anna.plugins.godot.pilot.geometry import memorises_its_level
from anna.toolkit.playing import ConstantPolicy, RoutedPolicy
from anna.toolkit.spaces import file_name_of

log = logging.getLogger(__name__)


def read(path: Path) -> Shipped | None:
    records = read_records(path)
    return ShippedScripts(path, records) if records else None


class ShippedScripts(Shipped):
    def __init__(self, path: Path, records: Mapping[int, tuple[Path, dict[str, Any]]]) -> None:
        self._path = path
        self._folders = {major: folder for major, (folder, _) in records.items()}
        self.manifest = records[max(records)][1]

    @cached_property
    def _kind(self) -> SceneKind | None:
        return kind_of_model(self.manifest, self.extensions)

    def settings(self, run: RunSettings) -> Mapping[str, Any]:
        kind = self._kind
        if not (kind and kind.node and kind.node.plays_in_eval):
            return {}
        settings = {"engine": "godot", "action_repeat": self.manifest["action_repeat"]}
        # A bundled level would run in the newest Godot, so choose the version that the export is for.
        if kind is PILOT and len(self._folders) == 1 and not run.godot_bin:
            for window in (False, run.render):
                with suppress(NoEngineError):
                    settings["godot_bin"] = str(engine_of(max(self._folders), None, window=window).path)
        return settings

    @contextmanager
    def playing(self, scene: Scene, run: RunSettings, seed: int) -> Iterator[Policy]:
        game: Any = scene.unwrapped
        if (kind := self._kind) and kind.node and getattr(game, "hosts_node_of", None) == kind.name:
            node = self._script(game.major, kind.node.entry)
            game.shipped = {"node": node.as_posix(), "sample": run.sample_actions, "seed": seed}
            scene.start()
            self._warn_of_another_map(game.about)
            log.info("The exported node senses, decides and acts.")
            yield ConstantPolicy([np.zeros(scene.action_space.shape or (), scene.action_space.dtype)])
            return
        either = run.godot_bin or len(self._folders) > 1
        engine = find_engine(None, run.godot_bin) if either else engine_of(max(self._folders), None)
        own = (
            scene.policy_spaces.own
            if scene.policy_spaces
            else {"": (scene.observation_space, scene.action_space)}
        )
        with ExitStack() as stack:
            policies: dict[str, Policy] = {}
            for name, spaces in own.items():
                script = self._script(engine.major, Path(name and file_name_of(name), POLICY_ALONE.entry))
                running = engine_policy(engine, script, *spaces, sample=run.sample_actions, seed=seed)
                policies[name] = stack.enter_context(running)
            scene.start()
            log.info("The exported policy decides in Godot %s.", engine.version)
            yield RoutedPolicy(scene.policy_spaces, policies) if scene.policy_spaces else policies[""]

    def _warn_of_another_map(self, about: Mapping[str, Any]) -> None:
        mapped, played = (each.get("geometry", {}).get("level") for each in (self.manifest["about"], about))
        if mapped and mapped != played and not memorises_its_level(about):
            log.warning("The export has the map of %s. Export it again with --scene for this level.", mapped)

    def _script(self, major: int, name: str | Path) -> Path:
        if major not in self._folders:
            raise InputError(
                f"{self._path} is for Godot {max(self._folders)}, and would play in Godot {major}.",
                f"Name another engine with --godot-bin, or export with --layout godot{major}.",
            )
        if not (script := self._folders[major] / name).is_file():
            raise InputError(f"{script} is missing.", "Export the model again.")
        return script
