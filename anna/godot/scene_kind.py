"""`SceneKind`: a way to run Godot scenes, such as navigation. Plugins add more in `anna_extensions`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from anna.core.exports.export import ExportJob
    from anna.core.settings import RunSettings
    from anna.godot.project import Project


@dataclass(frozen=True)
class SceneQuery:
    """What `SceneKind.detect` is told about a scene, to decide whether it can run that scene."""

    name: str  # an absolute path, a bundled level's name, or a label for a game that the user starts
    settings: RunSettings
    project: Project | None = None  # set if `name` is a scene file of that project
    is_export: bool = False  # whether `name` is an exported game
    options: Mapping[str, Any] = field(default_factory=dict)  # what `detect` returned, for `recommends`

    @property
    def path(self) -> Path:
        return Path(self.name)


@dataclass(frozen=True, kw_only=True)
class ExportNode:
    """The scripts that a `gdscript` export holds besides policy.gd, layer.gd and model.gd."""

    entry: str  # the name of the script that a game uses
    usage: str  # tells the user what to do with that script, whose path replaces {}
    scripts: Mapping[str, Path] = field(default_factory=dict)  # by exported name; {major} stands for 3 or 4
    constants: Callable[[ExportJob], Mapping[str, Any]] = lambda job: {}  # added to model.gd
    generated: Callable[[ExportJob, int], Mapping[str, str]] = lambda job, major: {}  # script texts by name
    plays_in_eval: bool = False  # `anna eval` runs the node inside the scene's games, not the policy alone
    in_2d: ExportNode | None = None  # takes this one's place for a model of 2D levels


@dataclass(frozen=True, kw_only=True)
class SceneKind:
    """One way to train on Godot scenes, such as navigation: how to detect, open and export for them."""

    name: str
    # Returns False to decline the scene. To accept it, returns True or non-empty options for the factory.
    detect: Callable[[SceneQuery], bool | Mapping[str, Any]]
    factory: str  # as for a `SceneSpec`
    summary: str = ""
    recommends: Mapping[str, Any] | Callable[[SceneQuery], Mapping[str, Any]] = field(default_factory=dict)
    recommends_in_harness: Mapping[str, Any] = field(default_factory=dict)  # as for a `SceneSpec`
    starts_from: str | None = None  # likewise
    recommends_for_fine_tuning: Mapping[str, Any] | Callable[[SceneQuery], Mapping[str, Any]] = field(
        default_factory=dict
    )
    node: ExportNode | None = None  # None exports the policy alone
    task: str | None = None  # the scene's `about["task"]`, by which an export finds `node`; unset: `name`
