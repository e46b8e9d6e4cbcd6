"""Finding and reading anna.toml."""

import codecs
import glob
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomli

from anna.core.errors import InputError, check_version

FILE_NAME = "anna.toml"
VERSION = 1
OWN_KEYS = ("version", "profiles", "plugins", "disable_plugins", "sweep")  # not settings of a run
WINDOWS_PATH_HINT = "Write a Windows path in single quotes, or with forward slashes."

_ESCAPED = re.compile(r"[\b\t\n\f\r\x1b]")
_PATH = re.compile(r"[A-Za-z]:[\b\t\n\f\r\x1b].*|[^ ]*\.[A-Za-z]\w{0,4}", re.DOTALL)


@dataclass(frozen=True)
class ConfigFile:
    path: Path | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    profiles: dict[str, dict[str, Any]] = field(default_factory=dict)
    plugins: tuple[Path, ...] = ()  # local files
    disabled_plugins: tuple[str, ...] = ()
    sweep: dict[str, Any] = field(default_factory=dict)

    def beside(self, path: str) -> Path:
        """Resolve `path` against this anna.toml's folder, or the working folder if there is no file."""
        return self.path.parent / path if self.path and self.path.parent != Path.cwd() else Path(path)


def find_config_file() -> ConfigFile:
    """The anna.toml of the working folder, or of the nearest folder above it that has one."""
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (folder / FILE_NAME).is_file():
            return read_config_file(folder / FILE_NAME)
    return ConfigFile()


def read_config_file(path: Path) -> ConfigFile:
    text = _read_text(path)
    try:
        settings = tomli.loads(text)
    except tomli.TOMLDecodeError as error:
        raise _syntax_error(path, text, str(error)) from error

    version = settings.pop("version", VERSION)
    if type(version) is not int or version < 1:
        raise InputError(
            f"{path} has the version {version!r}.", f"Write version = {VERSION}, with no quotes."
        )
    check_version(path, version, VERSION)
    plugins = _pop_names(settings, "plugins", path, "my_scene.py")
    files = tuple((path.parent / from_home(name)).resolve() for name in plugins)
    disabled = _pop_names(settings, "disable_plugins", path, "tensorboard")
    profiles = settings.pop("profiles", {})
    if not isinstance(profiles, dict) or not all(isinstance(each, dict) for each in profiles.values()):
        raise InputError(f"{path}: 'profiles' holds a bare value.", "Start each one with [profiles.NAME].")
    sweep = settings.pop("sweep", {})
    if not isinstance(sweep, dict):
        raise InputError(f"{path}: 'sweep' is not a table.", "Start it with [sweep].")
    return ConfigFile(path, settings, profiles, files, disabled, sweep)


def files_matching(pattern: str, folder: Path = Path()) -> list[Path]:
    """The files that a path from `folder` names, in order. Only *, ** and ? are special in it."""
    if "\0" in pattern:
        return []
    found = glob.glob(pattern.replace("[", "[[]"), root_dir=folder, recursive=True)  # noqa: PTH207 - absolute too
    return sorted(folder / name for name in found if (folder / name).is_file())


def from_home(name: str) -> Path:
    return Path.home() / name[2:] if name.startswith(("~/", "~\\")) else Path(name)


def refuse_escapes(key: str, value: Any, source: str, *, is_name: bool) -> None:
    r"""Refuse a path such as "models\new.zip", in which TOML has read the backslash as an escape.

    Unless the setting `is_name` of something, it may be free text, so it must also look like a path.
    """
    for text in value if isinstance(value, list) else [value]:
        if isinstance(text, str) and (found := _ESCAPED.search(text)) and (is_name or _PATH.fullmatch(text)):
            raise InputError(
                f"Bad setting {key} = {json.dumps(text, ensure_ascii=False)} (from {source}): "
                f"in double quotes, {json.dumps(found[0])[1:-1]} is a control character.",
                WINDOWS_PATH_HINT,
            )


def _pop_names(settings: dict[str, Any], key: str, path: Path, example: str) -> tuple[str, ...]:
    hint = f'Write {key} = ["{example}"] above the first [table].'
    names = settings.pop(key, [])
    for table in _tables_in(settings):  # a line added at the end of the file lands in a table
        if key in table and (key != "plugins" or ".py" in str(table[key])):
            raise InputError(f"{path}: '{key}' is inside a table.", hint)
    names = [names] if isinstance(names, str) else names
    refuse_escapes(key, names, str(path), is_name=True)
    if not isinstance(names, list) or not all(isinstance(name, str) and name.isprintable() for name in names):
        raise InputError(f"{path}: '{key}' is not a list of names.", hint)
    return tuple(names)


def _tables_in(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
    for each in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _tables_in(each)


def _read_text(path: Path) -> str:
    try:
        data = path.read_bytes()
        text = data.decode("utf-16" if data.startswith((codecs.BOM_LE, codecs.BOM_BE)) else "utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path} is not UTF-8 text (line {line}).", "Save it as UTF-8.") from error
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text.", "Save it as UTF-8.")
    return re.sub(r"\r+\n?", "\n", text)


def _syntax_error(path: Path, text: str, problem: str) -> InputError:
    number = re.search(r"at line (\d+)", problem)
    line = text.split("\n")[int(number[1]) - 1].strip() if number else text.strip().rpartition("\n")[2]
    if "\\" in line:
        hint = WINDOWS_PATH_HINT
    elif re.search("[\u2018\u2019\u201c\u201d\u00a0]", line):
        hint = "Replace curly quotes and no-break spaces with plain ones."
    else:
        hint = 'Write text in quotes (scene = "maze") and numbers as 200_000, "200k" or 0.5, each key once.'
    return InputError(f"{path} is not valid TOML: {problem}.", hint, output=line)
