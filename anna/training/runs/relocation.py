"""Making the absolute paths in a stored run or model follow a project that was copied or moved."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from anna.core.configuration.config_file import files_matching


@dataclass(frozen=True)
class Relocation:
    """The folder `old` was copied or moved to `new`."""

    old: Path
    new: Path

    @classmethod
    def of(cls, was: Path, now: Path) -> Self:
        """Infer the folders from where one file was and where it is now, by dropping their common end."""
        while was != now and was.name and was.name == now.name:
            was, now = was.parent, now.parent
        return cls(was, now)

    def of_inputs(self, value: Any) -> Any:
        """Replace each path in a JSON value with its counterpart in the new folder, if that exists."""
        if isinstance(value, dict):
            return {key: self.of_inputs(each) for key, each in value.items()}
        if isinstance(value, list):
            return [self.of_inputs(each) for each in value]
        new = self._counterpart(value)
        return new if new and (os.path.lexists(new) or files_matching(new)) else value

    def of_output(self, value: Any) -> Any:
        """Replace a path that is written to, so that a copy never writes into the original."""
        return self._counterpart(value) or value

    def _counterpart(self, value: Any) -> str:
        if self.old == self.new or not isinstance(value, str) or not Path(value).is_relative_to(self.old):
            return ""
        return str(self.new / Path(value).relative_to(self.old)) if Path(value).is_absolute() else ""


def path_within_project(scene: str, home: Path) -> str | None:
    """The end of a scene's path that stays the same when it is copied together with the folder `home`."""
    path = Path(scene)
    shared = next((each for each in path.parents if home.is_relative_to(each)), None)
    return path.relative_to(shared).as_posix() if shared and path.is_absolute() else None


def scene_around(file: Path, within_project: str) -> Path | None:
    """Find the scene of `path_within_project` in the nearest folder above `file` that has it."""
    places = (folder / within_project for folder in file.resolve().parents)
    return next(filter(os.path.lexists, places), None)
