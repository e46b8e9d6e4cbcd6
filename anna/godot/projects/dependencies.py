"""The files that a level depends on, found by reading them. A file that may be needed is included."""

import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from anna.godot.project import SETTINGS_FILES, UID, Project
from anna.godot.projects.scene_text import SceneReader, external_resources, read_text

_CODE = {".gd", ".cs"}
_NATIVE = {".gdextension", ".gdnlib", ".gdns"}
_READABLE = {*_CODE, *_NATIVE, ".tscn", ".escn", ".tres", ".import", ".json", ".cfg"}
_OPAQUE = {".scn", ".res", ".meshlib", ".gdc"}  # these can name any file, perhaps under compression

_RES_PATH = re.compile(r"""res://([^"\n\\]*)""")
_SHORT_STRING = re.compile(r""""([^"\n]{1,200})"|'([^'\n]{1,200})'""")
_WORD = re.compile(r"[^\W\d]\w*")


def content_hash(project: Project, *scenes: str) -> str:
    """A hash that changes whenever a file that could change the level does."""
    digest = hashlib.sha256()
    for name, file in sorted((project.res_path(file), file) for file in dependencies(project, *scenes)):
        with file.open("rb") as stream:
            digest.update(os.fsencode(name) + b"\0" + hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()


def dependencies(project: Project, *scenes: str) -> set[Path]:
    """Return every file that the scenes and autoloads may use, and the project's settings files."""
    references = _References(project)
    autoloads = [value for key, value in project.settings.items() if key.startswith("autoload/")]
    pending = [*map(project.file, scenes), *references.in_text("\n".join(autoloads))]
    # The settings are not followed: they name the main scene, and so the whole game.
    pending += [project.root / name for name in SETTINGS_FILES]
    root = Path(os.path.abspath(project.root))  # noqa: PTH100
    found: set[Path] = set()
    while pending:
        file = Path(os.path.abspath(pending.pop()))  # noqa: PTH100
        if file not in found and file.is_relative_to(root) and _is_readable(file) and not _is_annas(file):
            found.add(file)
            is_imported_copy = file.relative_to(root).parts[0] in (".import", ".godot")
            if file.name not in SETTINGS_FILES and not is_imported_copy:
                pending += references.of(file)
    return found


def certain_dependencies(project: Project, *scenes: str) -> set[Path]:
    """The files that are certainly needed: the `ext_resource`s of text scenes and resources, recursively."""
    autoloads = [value.lstrip("*") for key, value in project.settings.items() if key.startswith("autoload/")]
    pending = [project.file(project.uids.get(path, path)) for path in (*scenes, *autoloads)]
    found: set[Path] = set()
    while pending:
        file = Path(os.path.normpath(pending.pop()))
        if file in found or not file.is_relative_to(project.root) or not _is_readable(file):
            continue
        found.add(file)
        for fields in external_resources(read_text(file)) if file.suffix in (".tscn", ".tres") else ():
            path = project.uids.get(fields.get("uid", ""), fields.get("path", ""))
            pending.append(project.file(path) if "://" in path else file.parent / path)
    return found


class _References:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._reader = SceneReader(project)
        self._listed: set[object] = set()  # whole sets of files, each of which need be given only once

    def of(self, file: Path) -> Iterator[Path]:
        yield file.with_name(f"{file.name}.import")
        if file.suffix in _OPAQUE:
            yield from self._all_of_type(*_READABLE, *_OPAQUE)
        if file.suffix == ".cs":
            yield from self._all_of_type(".cs", ".csproj")
        if file.suffix not in _READABLE:
            return
        text = read_text(file)
        yield from self.in_text(text)
        paths = (each.get("path", "") for each in external_resources(text))
        yield from (file.parent / path for path in paths if path and ":" not in path)
        if file.suffix in _CODE or "script/source" in text:
            yield from self._in_code(text.replace('\\"', '"'), file.parent)

    def in_text(self, text: str) -> Iterator[Path]:
        uids = {self._project.uids.get(uid, "") for uid in UID.findall(text)} - {""}
        yield from map(self._project.file, uids)
        paths = set(_RES_PATH.findall(text))
        for path in paths | {path.partition("'")[0] for path in paths}:
            yield from self._at(path)

    def _at(self, path: str) -> Iterator[Path]:
        """Yield the file at `path`, or else all files with that prefix, as a script may append to a path."""
        file = self._project.file(path)
        if _is_readable(file):
            yield file
            return
        prefix = re.split(r"[%{]", path)[0]
        if prefix not in self._listed:
            self._listed.add(prefix)
            folder = self._project.file(prefix.rpartition("/")[0])
            start = str(self._project.file(prefix))
            yield from (file for file in self._project.files(folder) if str(file).startswith(start))

    def _in_code(self, code: str, folder: Path) -> Iterator[Path]:
        for text in {double or single for double, single in _SHORT_STRING.findall(code)}:
            if "." in text and "\0" not in text:
                yield from (folder / text, self._project.root / text)
        classes = self._reader.classes
        yield from (classes[word] for word in set(_WORD.findall(code)) & classes.keys())

    def _all_of_type(self, *suffixes: str) -> Iterator[Path]:
        if suffixes not in self._listed:
            self._listed.add(suffixes)
            yield from (file for file in self._project.files() if file.suffix in suffixes)


def _is_annas(file: Path) -> bool:
    """Whether anna wrote the file. Models and summaries change with every run, and no level uses them."""
    is_model = file.suffix == ".zip" and file.with_suffix(".meta.json").exists()
    return is_model or file.name.endswith((".meta.json", "_summary.json"))


def _is_readable(file: Path) -> bool:
    # Unlike the methods of Path, these functions do not raise for an invalid path.
    return os.path.isfile(file) and os.access(file, os.R_OK)  # noqa: PTH113
