"""Finding the Godot executable that fits a project."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from anna.core.errors import InputError
from anna.godot import virtual_display
from anna.godot.executables import is_executable, printed_for
from anna.godot.installs import flatpak, steam
from anna.godot.project import Project

_OLDEST = (3, 2)
_NEWEST_MAJOR = 4
_VERSION = re.compile(r"^\d+\.\d+(?:\.\d+)*\.(?:stable|rc|beta|alpha|dev)\S*", re.MULTILINE)
_ENGINE_NAME = re.compile(
    r"godot[\d.]*(?:[-_](?:server|headless|mono|bin|window))*(?:\.exe|\.app)?"
    r"|godot\.(?:windows|x11)\.opt\.tools\.\d\d(?:\.exe)?"  # Steam's
    r"|org\.godotengine\.Godot\w*"
    r"|Godot_v\d.*(?:_linux.*|_x11.*|_win\d\d|\.exe|\.app)",
    re.IGNORECASE,
)
_ARCHIVE_SUFFIXES = (".zip", ".tpz")
_HOW_TO_NAME = "Name the executable with --godot-bin or GODOT_BIN."


class NoEngineError(InputError):
    """The user named no Godot executable, and no installed version fits the project."""


@dataclass(frozen=True)
class Engine:
    path: Path
    version: str  # as `--version` prints it, such as 4.6.3.stable.mono.official
    major: int
    server: bool = False  # a Godot 3 build that cannot open a window

    @property
    def numbers(self) -> tuple[int, ...]:
        return tuple(int(part) for part in re.split(r"\.(?=\D)", self.version)[0].split("."))

    @property
    def dotnet(self) -> bool:
        return ".mono" in self.version

    @property
    def can_import(self) -> bool:
        """Whether the engine has an editor. Export templates and the official server build have none."""
        return "--editor" in printed_for(self.path, "--help")

    @property
    def has_import_flag(self) -> bool:
        """Whether the engine knows --import, as 4.2.2 and later do. Earlier ones would start the game."""
        return bool(re.search(r"--import(?![\w-])", printed_for(self.path, "--help")))

    @property
    def lacks_display(self) -> bool:
        """Whether the engine needs a display and has none. Godot 3's ordinary build always needs one."""
        return self.major == 3 and not self.server and not has_display()

    @property
    def program(self) -> list[str]:
        """The start of a command line for this engine, with no display provided."""
        return flatpak.flatpak_command(self.path) or [str(self.path)]

    @property
    def command(self) -> list[str]:
        """The start of a command line for this engine, wrapped in Xvfb if it lacks a display."""
        wrapper = [sys.executable, "-I", "-S", virtual_display.__file__] if self.lacks_display else []
        return [*wrapper, *self.program]


def find_engine(
    project: Project | None, godot_bin: str | None, *, window: bool = False, prefer_server: bool = True
) -> Engine:
    """The engine that `godot_bin` names, or else an engine of the project's version, or else the newest."""
    if godot_bin:
        engine = _named_engine(godot_bin)
        if misfit := _misfit(engine, project, window):
            raise InputError(f"{engine.path} {misfit}.", f"Use {_wanted(project, window)}. {_HOW_TO_NAME}")
        return engine

    misfits = {engine: _misfit(engine, project, window) for engine in installed_engines()}
    if fitting := [engine for engine, misfit in misfits.items() if not misfit]:
        matching = [engine for engine in fitting if project and engine.numbers[:2] == project.version]
        return max(
            matching or fitting, key=lambda each: (each.major, each.server == prefer_server, each.numbers)
        )
    raise NoEngineError(
        f"No engine was found: this needs {_wanted(project, window)}.",
        f"Install it from https://godotengine.org/download. {_HOW_TO_NAME}",
        output="\n".join(f"{engine.path} {misfit}." for engine, misfit in misfits.items()),
    )


def find_editor(project: Project, godot_bin: str | None, player: Engine) -> Engine:
    """Return an engine that can import assets: `godot_bin`, else `player`, else an installed editor."""
    if not godot_bin and player.can_import:
        return player
    others = [find_engine(project, godot_bin)] if godot_bin else installed_engines()
    for engine in sorted(others, key=lambda each: each.numbers[:2] != player.numbers[:2]):
        if engine.can_import and not _misfit(engine, project, window=False):
            return engine
    raise InputError(
        f"{godot_bin or player.path} has no editor in it, so it cannot import {project.root}.",
        f"Name an editor or headless build of Godot {project.major} with ANNA_IMPORT_GODOT_BIN.",
    )


def installed_engines() -> list[Engine]:
    paths: dict[Path, Path] = {}
    for folder in _usual_folders():
        for path in _executables_in(folder):
            paths.setdefault(path.resolve(), path)
    with ThreadPoolExecutor() as pool:
        engines = [engine for engine in pool.map(_identify, paths.values()) if engine]
    return sorted(engines, key=lambda engine: engine.numbers, reverse=True)


def _named_engine(godot_bin: str) -> Engine:
    path = Path(shutil.which(godot_bin) or os.path.expanduser(godot_bin)).absolute()  # noqa: PTH111
    if not path.exists():
        raise InputError(f"The Godot executable '{godot_bin}' does not exist.", _HOW_TO_NAME)
    if path.is_dir():
        path = next(_executables_in(path), path)
    if not is_executable(path):
        raise InputError(f"'{godot_bin}' is not an executable file.", _HOW_TO_NAME)
    if engine := _identify(path):
        return engine
    raise InputError(
        f"'{godot_bin}' is not Godot: it does not answer --version with a Godot version.",
        _HOW_TO_NAME,
        output=printed_for(path, "--version")[-500:].strip(),
    )


def _misfit(engine: Engine, project: Project | None, window: bool) -> str:
    """Why the engine does not fit, such as "is not a .NET build". Empty if it fits."""
    if engine.numbers < _OLDEST or engine.major > _NEWEST_MAJOR:
        return f"is Godot {engine.version}, and anna runs Godot 3.2 to 4"
    if project and engine.major != project.major:
        return f"is Godot {engine.version}, but {project.root} is a Godot {project.major} project"
    if project and not engine.dotnet and project.uses_csharp:
        return f"is not a .NET build, but {project.root} is a C# project"
    if window and engine.server:
        return "is a server build, which cannot open a window"
    if window and not has_display():
        return "needs a display, and DISPLAY is not set (xvfb-run provides one)"
    if engine.lacks_display and not shutil.which("Xvfb"):
        return "needs a display, and DISPLAY is not set (install Xvfb, and anna provides one)"
    return ""


def _wanted(project: Project | None, window: bool) -> str:
    name = f"Godot {project.major}" if project else "Godot 3 or 4"
    if project and project.uses_csharp:
        name = f"the .NET build of {name}"
    return f"{name} with a window" if window else name


def has_display() -> bool:
    return sys.platform in ("win32", "darwin") or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


def _usual_folders() -> list[Path]:
    in_home = ("Applications", "Downloads", "Desktop", "bin", ".local/bin", "scoop/apps/godot/current")
    system = ["/Applications", "/opt", "/var/lib/flatpak/exports/bin", os.environ.get("PROGRAMFILES")]
    return [
        Path.cwd() / ".engines" / "bin",
        *(Path(folder).absolute() for folder in [*os.get_exec_path(), *system] if folder),
        *(Path.home() / folder for folder in in_home),
        flatpak.user_installation() / "exports" / "bin",
        *steam.godot_folders(),
    ]


def _executables_in(folder: Path) -> Iterator[Path]:
    """Yield the Godot executables in a folder, also from app bundles and unpacked downloads in it."""
    with suppress(OSError):
        inner = folder / "Contents" / "MacOS" if folder.suffix == ".app" else folder
        for path in sorted(each for each in inner.iterdir() if _ENGINE_NAME.fullmatch(each.name)):
            if path.suffix not in _ARCHIVE_SUFFIXES:
                if is_executable(path):
                    yield path
                elif not path.is_symlink() or path.suffix == ".app":
                    yield from _executables_in(path)


def _identify(path: Path) -> Engine | None:
    version = _VERSION.search(printed_for(path, "--version"))
    if not version:
        return None
    major = int(version[0].partition(".")[0])
    server = major == 3 and "Video driver ('Dummy')" in printed_for(path, "--help")
    return Engine(path, version[0], major, server)
