"""The programs that Godot 4 runs to import some models: Blender for .blend, and FBX2glTF for .fbx."""

import glob
import os
import re
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from anna.core.errors import InputError
from anna.godot.engines import Engine
from anna.godot.executables import is_executable, printed_for
from anna.godot.importing.editor_settings import editor_setting
from anna.godot.importing.import_state import sidecar_text
from anna.godot.project import PROJECT_FILE, Project

_BLENDER_FILE = "filesystem/import/blender/blender_path"
_BLENDER_FOLDER = "filesystem/import/blender/blender3_path"  # up to Godot 4.2
_BLENDER_PORT = "filesystem/import/blender/rpc_port"
_FBX2GLTF_FILE = "filesystem/import/fbx/fbx2gltf_path"
_NEW_IMPORTERS = (4, 3)  # from this version, Godot reads FBX itself and takes Blender's file path


@dataclass(frozen=True)
class Converter:
    name: str
    requirement: str
    answer: str  # a pattern for what it prints for --version
    editor_keys: tuple[str, ...]
    places: tuple[str, ...]  # globs for where it is usually installed

    @property
    def hint(self) -> str:
        return (
            f"Name {self.requirement} with ANNA_{self.name.upper()}_BIN, with {self.name.lower()}_bin in "
            "[godot.preimport], or in Godot's Editor Settings under FileSystem > Import."
        )


BLENDER = Converter(
    "Blender",
    "Blender 3.0 or later",
    r"Blender (?:[3-9]|\d\d)\.",
    (_BLENDER_FILE, _BLENDER_FOLDER),
    (
        *("/Applications/Blender*.app", "~/Applications/Blender*.app"),
        *("$PROGRAMFILES/Blender Foundation/Blender*", "~/scoop/apps/blender/current"),
        *("/snap/bin/blender", "/var/lib/flatpak/exports/bin/org.blender.Blender"),
        *("/opt/blender*", "~/blender*", "~/Downloads/blender*", "~/Applications/blender*"),
        "~/.steam/steam/steamapps/common/Blender",
        "~/Library/Application Support/Steam/steamapps/common/Blender/Blender.app",
        "${PROGRAMFILES(X86)}/Steam/steamapps/common/Blender",
    ),
)
FBX2GLTF = Converter(
    "FBX2glTF",
    "FBX2glTF",
    r"FBX2glTF",
    (_FBX2GLTF_FILE,),
    ("~/bin/FBX2glTF*", "~/.local/bin/FBX2glTF*", "~/Downloads/FBX2glTF*"),
)


def converter_for(file: Path, engine: Engine, project: Project) -> Converter | None:
    """Return the external program, such as Blender, that is needed to import the file, or None."""
    suffix = file.suffix.lower()
    if engine.major == 4 and suffix == ".blend":
        return BLENDER
    if engine.major == 4 and suffix == ".fbx":
        allowed = project.settings.get("filesystem/import/fbx2gltf/enabled") != "false"
        if engine.numbers < _NEW_IMPORTERS or (allowed and "fbx/importer=1" in sidecar_text(file)):
            return FBX2GLTF
    return None


def obstacle(converter: Converter, engine: Engine, project: Project) -> str:
    """A sentence that says where the project has switched the converter off, or "" if it has not."""
    key = f"filesystem/import/{'blender' if converter is BLENDER else 'fbx'}/enabled"
    applies = converter is BLENDER or engine.numbers < _NEW_IMPORTERS
    return f"{PROJECT_FILE} turns {key} off." if applies and project.settings.get(key) == "false" else ""


def find_program(converter: Converter, named: str | None, engine: Engine) -> Path | None:
    """Find the converter: `named`, else from the editor's settings, else on PATH or in a usual place."""
    if not named:
        return next(filter(None, (_program_at(each, converter) for each in _places(converter, engine))), None)
    if program := _program_at(named, converter):
        return program
    raise InputError(f"'{named}' does not run as {converter.requirement}.", converter.hint)


def settings_for(programs: Mapping[Converter, Path], engine: Engine, scratch: Path) -> dict[str, str | int]:
    settings: dict[str, str | int] = {}
    if fbx2gltf := programs.get(FBX2GLTF):
        settings[_FBX2GLTF_FILE] = fbx2gltf.as_posix()
    if blender := programs.get(BLENDER):
        # With a port, the import would go to whichever Blender an open editor has left listening there.
        settings |= {_BLENDER_PORT: 0, _BLENDER_FILE: blender.as_posix()}
        is_old = engine.numbers < _NEW_IMPORTERS
        settings[_BLENDER_FOLDER] = _folder_with_blender(blender, scratch).as_posix() if is_old else ""
    return settings


def _folder_with_blender(blender: Path, scratch: Path) -> Path:
    """Return a folder that holds an executable named `blender`, as Godot 4.2 and earlier require."""
    if blender.name.lower() not in ("blender", "blender.exe"):
        with suppress(OSError):
            (scratch / "bin").mkdir()
            (scratch / "bin" / "blender").symlink_to(blender)
            return scratch / "bin"
    return blender.parent


def _places(converter: Converter, engine: Engine) -> Iterator[str]:
    yield from filter(None, (editor_setting(engine, key) for key in converter.editor_keys))
    yield from filter(None, map(shutil.which, (converter.name.lower(), converter.name)))
    for place in converter.places:
        pattern = os.path.expanduser(os.path.expandvars(place))  # noqa: PTH111
        yield from sorted(glob.glob(pattern), reverse=True)  # noqa: PTH207 - the newest version first


def _program_at(place: str, converter: Converter) -> Path | None:
    """Return the converter's executable at `place` (a command, file, folder or app bundle), or None."""
    path = Path(shutil.which(place) or os.path.expanduser(place)).absolute()  # noqa: PTH111
    name = converter.name.lower() + ".exe" * (sys.platform == "win32")
    for file in (path, path / name, path / converter.name, path / "Contents" / "MacOS" / converter.name):
        if is_executable(file) and re.search(converter.answer, printed_for(file, "--version")):
            return file
    return None
