"""The exporter interface: an exporter builds files in memory, and anna checks them and writes them."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from anna.core.errors import MisfitError

if TYPE_CHECKING:
    import numpy as np
    from gymnasium import Space

    from anna.core.exports.feed_forward import FeedForward
    from anna.core.learner import Learner, Policy
    from anna.core.scene import Scene
    from anna.core.settings import RunSettings
    from anna.core.step import Observation

TRIAL_EPISODE = 25


def file_name_of(policy: str) -> str:
    """The name of the file or the folder for one of a model's several policies."""
    return re.sub(r"[^\w-]", "_", policy) or "_"


@dataclass(frozen=True, kw_only=True)
class ExportJob:
    """The input of an exporter: the model and the options. anna, not the exporter, writes to `out`."""

    model: Path
    out: Path  # as the user gave it; the format says whether it is a file or a folder
    format: str
    layout: str | None  # the variant of the format (one of `ExporterSpec.layouts`), if the user chose one
    manifest: Mapping[str, Any]  # the model's metadata, as in NAME.meta.json
    learner: Learner
    observation_space: Space
    action_space: Space
    run: RunSettings
    observations: Callable[[], Observation]  # returns a batch to check the export on; slow the first time
    extensions: Sequence[Any] = ()  # what the plugins returned from `anna_extensions`
    scene: Scene | None = None  # where the model was just played, now closed; None if no scene opened
    policy: str | None = None  # which of the model's several policies this job exports, to a path of its own

    @property
    def action_offset(self) -> Any:
        """What the game must add to the model's discrete actions, which count from 0: a number, or a list."""
        return self.manifest.get("about", {}).get("action_offset", 0)

    def feed_forward(self, *, with_memory: bool = False) -> FeedForward:
        """The policy as plain arrays. Raises `MisfitError` if the policy has no such form.

        An exporter that can write `FeedForward.memory` says so with `with_memory`.
        """
        network = self.learner.feed_forward()
        cause = f"The {self.manifest['algo']} policy in {self.model} cannot be exported as {self.format}"
        if not network:
            raise MisfitError(
                f"{cause}: it has memory, or layers other than dense and convolutional ones.",
                "Train one with stock layers, such as ppo. Its setting `memory` can be exported.",
            )
        if network.memory and not with_memory:
            raise MisfitError(
                f"{cause}, which has no place for its memory.", "Choose gdscript or plain onnx."
            )
        return network


@dataclass(frozen=True, kw_only=True)
class ExportTrial:
    """What an export computed when run in its target program, with one array row for each observation.

    A policy with memory takes the observations in order, as episodes of `TRIAL_EPISODE` steps.
    """

    target: str  # such as "Godot 4.6.3"
    actions: np.ndarray | None = None  # the greedy actions
    outputs: np.ndarray | None = None  # the raw outputs of `FeedForward.trunk`
    seconds_per_decision: float | None = None
    observations: Observation | None = None  # the observations used, if the given ones had to be altered


@dataclass(frozen=True, kw_only=True)
class Exported:
    """An exporter's result: files that anna writes once it has checked that they act like the model."""

    files: Mapping[Path, bytes]
    is_earlier: Callable[[Path], bool]  # whether an existing file is an earlier export, and may be replaced
    try_out: Callable[[Observation], Sequence[ExportTrial]] | None = None  # runs the files, to check them
    unchecked: str = ""  # if the export cannot be checked: the reason, and a hint
    obsolete: Sequence[Path] = ()  # files of an earlier export to delete, unless they are also in `files`
    usage: str = ""  # a sentence on what to do with the files


class Shipped(ABC):
    """An exported model that `anna eval` can play. `ExporterSpec.reader` loads it from a path."""

    manifest: Mapping[str, Any]  # the manifest of the `ExportJob` that wrote the export
    extensions: Sequence[Any] = ()  # as in `ExportJob`; anna sets this after reading the export

    def settings(self, run: RunSettings) -> Mapping[str, Any]:
        """The settings that playing this export requires, by dotted key."""
        return {}

    @abstractmethod
    def playing(self, scene: Scene, run: RunSettings, seed: int) -> AbstractContextManager[Policy]:
        """Start `scene`, and return a context manager that yields the export's policy.

        If the export acts from inside the game, the scene ignores the actions that this policy returns.
        """
