"""Where plugins come from, and why one did not load."""

import os
import re
import stat
import sysconfig
import traceback
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from importlib import import_module
from importlib.metadata import Distribution, entry_points
from pathlib import Path

import pluggy

from anna.core.configuration.config_file import ConfigFile
from anna.core.discovery.local_files import LocalFile
from anna.core.errors import AnnaError, InputError

_NOT_THE_PLUGIN = (
    "<",  # frozen and generated code
    f"{Path(__file__).parents[2]}{os.sep}",
    f"{Path(pluggy.__file__).parent}{os.sep}",
)


@dataclass(frozen=True)
class Source:
    name: str
    origin: str  # the package that it came with, or its file
    load: Callable[[], object]


def find_sources(file: ConfigFile, given: Iterable[object], *, run_files: bool) -> Iterator[Source]:
    """Yield every plugin: the installed ones, then those from anna.toml, ANNA_PLUGINS and `given`."""
    for point in sorted(entry_points(group="anna"), key=lambda point: point.name):
        yield Source(point.name, _release_of(point.dist) if point.dist else point.value, point.load)
    for path in file.plugins:
        yield Source(path.stem, str(path), partial(_load_file, path, run_files, file.path))
    for name in listed_in("ANNA_PLUGINS"):
        if name.endswith(".py"):
            yield _file_source(Path(name), run_files)
        else:
            yield Source(name, "ANNA_PLUGINS", partial(import_module, name))
    for plugin in given:
        if isinstance(plugin, str | os.PathLike):
            yield _file_source(Path(plugin), run_files)
        else:
            name = getattr(plugin, "__name__", type(plugin).__name__)
            yield Source(name, "Python", partial(lambda plugin: plugin, plugin))


@lru_cache(16)
def _release_of(package: Distribution) -> str:
    """The package's name and version. Cached, since each access parses all of the metadata again."""
    metadata = package.metadata
    return f"{metadata['Name']} {metadata['Version']}"


def listed_in(variable: str) -> list[str]:
    return os.environ.get(variable, "").replace(",", " ").split()


def explain_failure(error: BaseException, source: Source) -> str:
    if isinstance(error, AnnaError):
        return f"{error.cause} {error.mend}".strip()
    if isinstance(error, SyntaxError):
        return f"{type(error).__name__}: {error.msg} ({error.filename}:{error.lineno})"
    if hook := isinstance(error, pluggy.PluginValidationError) and re.match(
        "unknown hook ('.*?')", str(error)
    ):
        return f"This anna has no hook {hook[1]}. Check the spelling, or upgrade anna."
    reason = f"{type(error).__name__}: {error}{_place(error, source)}"
    if re.match(r"module 'anna' has no attribute|cannot import name '\w+' from 'anna['.]", str(error)):
        return f"{reason}. Check the spelling, or upgrade anna."
    return reason


def _place(error: BaseException, source: Source) -> str:
    """Return " (file:line)" for the last traceback frame in the plugin's own code, or else ""."""
    trace = traceback.extract_tb(error.__traceback__)
    frames = [each for each in trace if not each.filename.startswith(_NOT_THE_PLUGIN)]
    libraries = (sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"))
    own = [
        each for each in frames if each.filename == source.origin or not each.filename.startswith(libraries)
    ]
    return next((f" ({each.filename}:{each.lineno})" for each in reversed(own or frames)), "")


def _file_source(path: Path, run: bool) -> Source:
    return Source(path.stem, str(path.resolve()), partial(_load_file, path, run, None))


def _load_file(path: Path, run: bool, named_in: Path | None) -> object:
    if named_in and _is_planted(named_in):
        raise InputError(
            f"{named_in} is another user's, in a folder that anyone may write to, so its code is not run.",
            "Write an anna.toml of your own in the working folder.",
        )
    file = LocalFile.read(path)
    return file.load() if run else file.outline()


def _is_planted(path: Path) -> bool:
    """Whether another user owns this file and it lies in a shared folder, such as /tmp/anna.toml."""
    return bool(path.parent.stat().st_mode & stat.S_ISVTX) and path.lstat().st_uid not in (0, os.getuid())
