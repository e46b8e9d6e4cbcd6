"""The model that the dock watches and exports for a scene."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from anna import Config

_FOLDER = "agents/models"


@dataclass(frozen=True)
class Choice:
    argument: str  # of --model
    title: str
    score: str = ""

    @property
    def summary(self) -> str:
        return f"Model: {self.title}{self.score}."


def model_out(config: Config, name: str) -> Path:
    """Where training writes the model of the scene `name`."""
    return Path(config.run.model_out or config.request.file.beside(_FOLDER) / f"{name}.zip").absolute()


def chosen_model(config: Config, name: str) -> Choice | None:
    """The newest model that was trained on the scene, or else the pretrained one that fits it."""
    files = {model_out(config, name), *config.request.file.beside(_FOLDER).absolute().glob("*.zip")}
    for file in sorted(filter(Path.is_file, files), key=lambda each: each.stat().st_mtime, reverse=True):
        with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
            manifest = json.loads(file.with_suffix(".meta.json").read_bytes())  # the zip takes seconds
            if manifest["scene"] == config.scene.name:
                return Choice(str(file), file.name, _score(manifest))
    return Choice(config.scene.starts_from, "the pretrained pilot") if config.scene.starts_from else None


def _score(manifest: dict[str, Any]) -> str:
    real = (manifest["verification"] or {}).get("real")
    figures, when = (real, "in Godot") if real else (manifest["training_means"], "in training")
    if (rate := figures.get("success_rate")) is not None:
        return f", with {rate:.1%} success {when}"
    mean = figures.get("mean_return", figures.get("return"))
    return "" if mean is None else f", with a return of {mean:.3g} {when}"
