"""The scripted nodes of a text scene, with what its instances and their overrides make of them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from anna.godot.project import Project
from anna.godot.projects.dependencies import CLASS_NAME

_SECTION = re.compile(r"^\[(ext_resource|sub_resource|node|connection|editable) (.*)\]\s*$", re.MULTILINE)
_ATTRIBUTE = re.compile(r'(\w+)=(?:ExtResource\(\s*)?(?:"([^"]*)"|(\w+))')
_PROPERTY = re.compile(r"^(\w+) = (.{1,200}?)\r?$", re.MULTILINE)
_REFERENCE = re.compile(r'ExtResource\(\s*"?([^"\s)]+)')
_BASE = re.compile(r"""^(?:class_name\s+\w+\s+)?extends\s+(?:["']([^"']+)|(\w+))""", re.MULTILINE)

_ROOT = PurePosixPath()
_Nodes = dict[PurePosixPath, dict[str, str]]


@dataclass(frozen=True)
class Node:
    path: str  # from the scene's root
    properties: dict[str, str]  # as the scene spells them
    scripts: tuple[str, ...]  # the text of its script, and then of each that it extends


class SceneText:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._scenes: dict[Path, _Nodes] = {}
        self._scripts: dict[Path, tuple[str, ...]] = {}

    def scripted_nodes(self, scene: Path) -> Iterator[Node]:
        for path, properties in self._nodes(scene).items():
            if script := properties.get("script"):
                yield Node(str(path), properties, self._lineage(Path(script)))

    def _nodes(self, scene: Path) -> _Nodes:
        if scene in self._scenes:
            return self._scenes[scene]
        self._scenes[scene] = {}  # for a scene that holds itself
        nodes: _Nodes = {}
        files: dict[str, Path] = {}
        parts = _SECTION.split(_read(scene) if scene.suffix == ".tscn" else "")
        for kind, header, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
            said = {key: quoted or bare for key, quoted, bare in _ATTRIBUTE.findall(header)}
            if kind == "ext_resource":
                files[said.get("id", "")] = self._file(said.get("path", ""), scene, said.get("uid"))
            elif kind == "node":
                path = PurePosixPath(said["parent"], said.get("name", "")) if "parent" in said else _ROOT
                if instance := files.get(said.get("instance", "")):
                    nodes |= {path / inner: dict(each) for inner, each in self._nodes(instance).items()}
                properties = dict(_PROPERTY.findall(body))
                if "script" in properties:
                    reference = _REFERENCE.match(properties["script"])
                    properties["script"] = str(files.get(reference[1], "")) if reference else ""
                nodes.setdefault(path, {}).update(properties)
        self._scenes[scene] = nodes
        return nodes

    def _lineage(self, script: Path) -> tuple[str, ...]:
        if script not in self._scripts:
            self._scripts[script] = (text := _read(script),)
            path, name = found.groups() if (found := _BASE.search(text)) else (None, None)
            if base := self._file(path, script) if path else self._classes.get(name or ""):
                self._scripts[script] = (text, *self._lineage(base))
        return self._scripts[script]

    def _file(self, path: str, beside: Path, uid: str | None = None) -> Path:
        file = self._project.file(path) if path.startswith("res://") else beside.parent / path
        if uid and not file.exists():
            file = self._project.file(self._project.uids.get(uid, path))
        return file.resolve()

    @cached_property
    def _classes(self) -> dict[str, Path]:
        scripts = (file for file in self._project.files() if file.suffix == ".gd")
        return {name: file.resolve() for file in scripts for name in CLASS_NAME.findall(_read(file))}


def _read(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return ""
