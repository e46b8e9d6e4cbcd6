"""An exported game: an executable with its pack, or a pack alone, which an engine has to run."""

import os
import struct
from dataclasses import dataclass
from pathlib import Path

from anna.core.errors import InputError
from anna.godot.project import Project

SUFFIXES = (".pck", ".x86_64", ".x86_32", ".arm64", ".exe", ".app")

_COMPANIONS = ("*.so", "*.so.*", "*.dll", "override.cfg", "data_*/**/*")
_MAGIC = b"GDPC"
_HEADER = struct.Struct("<4sIII")  # the magic, the pack's format, and the engine's major and minor version
_TRAILER = struct.Struct("<Q4s")  # after a pack that is embedded: its size, and the magic


@dataclass(frozen=True)
class ExportedGame:
    executable: Path | None
    pack: Path  # the executable itself, if the pack is embedded
    major: int
    minor: int

    @property
    def takes_scene_argument(self) -> bool:
        """Whether its command line may name a scene. From Godot 4.6, export templates refuse that."""
        return not self.executable or (self.major, self.minor) < (4, 6)

    @property
    def as_project(self) -> Project:
        """A placeholder `Project` with this game's Godot version, for choosing an engine to run the pack."""
        return Project(self.pack, self.major)

    @property
    def files(self) -> list[Path]:
        """The files that the game needs to run, including its libraries and .NET assemblies."""
        beside = [file for pattern in _COMPANIONS for file in self.pack.parent.glob(pattern)]
        return [file for file in {self.pack, self.executable, *beside} if file and file.is_file()]


def is_export(path: Path) -> bool:
    """Whether the path looks like an exported game, by its suffix or by being executable."""
    if path.suffix.lower() in SUFFIXES:
        return os.path.exists(path)  # noqa: PTH110 - exists() raises on a name that is no possible path
    return path.suffix in ("", ".sh") and os.path.isfile(path) and os.access(path, os.X_OK)  # noqa: PTH113


def read_export(path: Path) -> ExportedGame:
    """Find an exported game's executable, .pck data and Godot version. Refuse any other program."""
    path = path.absolute()
    packs = [path.with_suffix(".pck"), path.with_name(f"{path.name}.pck"), path]
    executable: Path | None = None if path.suffix.lower() == ".pck" else path
    if path.is_dir():
        packs = sorted(path.glob("Contents/Resources/*.pck"))
        executable = next(path.glob("Contents/MacOS/*"), None)
    for pack in packs:
        if version := _version_of(pack):
            if executable and not os.access(executable, os.X_OK):
                raise InputError(f"{executable} may not be run.", "Allow it with chmod +x.")
            return ExportedGame(executable, pack, *version)
    raise InputError(
        f"{path} is not an exported Godot game: it holds no pack, and has none beside it.",
        "Export the game again, and keep its .pck beside the executable.",
    )


def _version_of(pack: Path) -> tuple[int, int] | None:
    try:
        with pack.open("rb") as file:
            if file.read(len(_MAGIC)) == _MAGIC:
                file.seek(0)
            else:
                end = file.seek(-_TRAILER.size, os.SEEK_END)
                size, magic = _TRAILER.unpack(file.read())
                if magic != _MAGIC or size > end:
                    return None
                file.seek(end - size)
            magic, _, major, minor = _HEADER.unpack(file.read(_HEADER.size))
    except (OSError, struct.error):
        return None
    return (major, minor) if magic == _MAGIC and major in (3, 4) else None
