"""A Godot project on disk: its major version, its settings and its res:// paths."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from anna.core.errors import InputError
from anna.godot.projects.uids import SIDECARS, UID_PATTERN, declared_uid

PROJECT_FILE = "project.godot"
SETTINGS_FILES = (PROJECT_FILE, "override.cfg")
UID = re.compile(UID_PATTERN)
OPTIONAL_CSHARP = "addons/godot_rl_agents"  # which loads its C# only to run an ONNX model

_FIRST_GODOT_4_CONFIG = 5
_SECTION_OR_SETTING = re.compile(r"^\[([\w.-]+)\][ \t\r]*$|^([\w./-]+)[ \t]*=(.*)$", re.MULTILINE)
_FEATURE_VERSION = re.compile(r'"(\d{1,3})\.(\d{1,3})[".]')


@dataclass(frozen=True)
class Project:
    root: Path
    major: int

    @cached_property
    def settings(self) -> Mapping[str, str]:
        """The project's settings by `section/key`. Values are unquoted, and cut to their first line."""
        return _read_settings(self.root)

    @property
    def main_scene(self) -> str | None:
        scene = self.settings.get("application/run/main_scene", "")
        return self.uids.get(scene) if UID.fullmatch(scene) else scene or None

    @property
    def version(self) -> tuple[int, int] | None:
        """The version that last saved the project, such as (4, 2). Godot 3 does not record it."""
        found = _FEATURE_VERSION.search(self.settings.get("application/config/features", ""))
        return (int(found[1]), int(found[2])) if found else None

    @property
    def tick_rate(self) -> int:
        key = "physics_fps" if self.major == 3 else "physics_ticks_per_second"
        rate = self.settings.get(f"physics/common/{key}", "60")
        if not rate.isdecimal() or int(rate) == 0:
            raise InputError(f"{self.root / PROJECT_FILE} sets {key} to '{rate}'.", "Use a whole number.")
        return int(rate)

    @property
    def import_cache(self) -> Path:
        return self.root / (".import" if self.major == 3 else ".godot")

    @property
    def uses_csharp(self) -> bool:
        # The .NET editor writes a [dotnet] section into every project, so that proves nothing.
        return any(self.root.glob("*.csproj")) and any(map(self.is_csharp_source, self.files()))

    def is_csharp_source(self, file: Path) -> bool:
        return file.suffix == ".cs" and not file.is_relative_to(self.root / OPTIONAL_CSHARP)

    @cached_property
    def uids(self) -> Mapping[str, str]:
        """The res:// path behind each uid://, read from the files, so that no import is needed."""
        return {
            uid: self.res_path(file.with_suffix("") if file.suffix in SIDECARS else file)
            for file in self.files()
            if (uid := declared_uid(file))
        }

    def res_path(self, file: Path) -> str:
        # A link inside the project may lead out of it, and one outside may lead in.
        for spelling in (os.path.abspath, os.path.realpath):
            path, root = Path(spelling(file)), Path(spelling(self.root))
            if path.is_relative_to(root):
                return f"res://{path.relative_to(root).as_posix()}"
        raise InputError(f"{file} is outside the Godot project at {self.root}.")

    def file(self, res_path: str) -> Path:
        return self.root / res_path.removeprefix("res://").lstrip("/")

    def files(self, below: Path | None = None) -> Iterator[Path]:
        """The files that the editor would see: none that is hidden or under a `.gdignore`."""
        visited = set()
        for folder, subfolders, names in os.walk(below or self.root, followlinks=True):
            real = os.path.realpath(folder)
            if ".gdignore" in names or real in visited:
                subfolders.clear()
                continue
            visited.add(real)
            subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
            paths = (Path(folder, name) for name in sorted(names) if not name.startswith("."))
            yield from (path for path in paths if os.access(path, os.R_OK))


def find_project(start: Path) -> Project | None:
    """The project whose `project.godot` is nearest, at or above `start`."""
    start = Path(os.path.abspath(start))  # noqa: PTH100 - resolve() would follow a link out of the project
    for folder in (start, *start.parents):
        if os.path.isfile(folder / PROJECT_FILE):  # noqa: PTH113 - is_file() raises on a closed folder
            version = _read_settings(folder).get("config_version", "")
            return Project(folder, 4 if version.isdecimal() and int(version) >= _FIRST_GODOT_4_CONFIG else 3)
    return None


def _read_settings(root: Path) -> dict[str, str]:
    settings = {}
    for file in (root / name for name in SETTINGS_FILES):
        try:
            text = file.read_text(encoding="utf-8-sig", errors="replace")
        except (FileNotFoundError, NotADirectoryError):  # the root of an exported game is its pack
            continue
        except OSError as error:
            raise InputError(f"{file} cannot be read: {error.strerror}.") from error
        prefix = ""
        for section, key, value in _SECTION_OR_SETTING.findall(text):
            if section:
                prefix = f"{section}/"
            else:
                settings[prefix + key] = value.strip().strip('"')
    return settings
