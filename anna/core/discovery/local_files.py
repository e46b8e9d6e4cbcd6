"""Plugins that are one Python file. Each runs once per process, under a module name of its own."""

import ast
import pickle
import re
import sys
import traceback
from dataclasses import dataclass
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any, Self

from anna.core.errors import InputError
from anna.core.hookspecs import hookimpl
from anna.core.specs import CommandSpec

PREFIX = "_anna_file_"


@dataclass(frozen=True)
class LocalFile:
    """A plugin file and its source, kept so that workers run the same code even if the file is edited."""

    path: Path
    source: bytes

    @classmethod
    def read(cls, path: Path) -> Self:
        if path.suffix != ".py":
            raise InputError(f"{path} is not a .py file.", "To use a package as a plugin, install it.")
        try:
            return cls(path.resolve(), path.read_bytes())
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from error

    @property
    def module_name(self) -> str:
        return PREFIX + re.sub(r"\W", "_", self.path.stem)

    def load(self) -> ModuleType:
        if self.path not in _loaded:
            _loaded[self.path] = self, self._run()
        module = sys.modules[self.module_name] = _loaded[self.path][1]
        return module

    def outline(self) -> object:
        """Parse the file without running it, into a stub plugin with its commands' names and summaries."""
        calls = (node for node in ast.walk(ast.parse(self.source, self.path)) if isinstance(node, ast.Call))
        given = [_texts(call) for call in calls if ast.unparse(call.func).endswith("CommandSpec")]
        commands = [
            CommandSpec(name=each["name"], summary=each.get("summary", ""), factory="")
            for each in given
            if "name" in each
        ]
        return _Outline(commands)

    def _run(self) -> ModuleType:
        spec: Any = spec_from_file_location(self.module_name, self.path)
        module = sys.modules[self.module_name] = module_from_spec(spec)
        # Its folder is importable only while it loads, or a model file could name and run code there.
        sys.path.append(folder := str(self.path.parent))
        try:
            exec(compile(self.source, self.path, "exec", dont_inherit=True), vars(module))
        except BaseException:
            del sys.modules[self.module_name]
            raise
        finally:
            if sys.path[-1] == folder:
                sys.path.pop()
        return module


_loaded: dict[Path, tuple[LocalFile, ModuleType]] = {}


def files_in_use() -> list[LocalFile]:
    return [file for file, module in _loaded.values() if sys.modules.get(file.module_name) is module]


def unpickle_after(files: list[LocalFile], pickled: bytes) -> Any:
    """Load the plugin `files`, then unpickle `pickled`, which may refer to classes that they define."""
    for file in files:
        try:
            file.load()
        except Exception:  # the pickled object may not need this plugin
            traceback.print_exc()
    return pickle.loads(pickled)


class _Outline:
    def __init__(self, commands: list[CommandSpec]) -> None:
        self._commands = commands

    @hookimpl
    def anna_commands(self) -> list[CommandSpec]:
        return self._commands


def _texts(call: ast.Call) -> dict[str | None, str]:
    return {each.arg: str(each.value.value) for each in call.keywords if isinstance(each.value, ast.Constant)}
