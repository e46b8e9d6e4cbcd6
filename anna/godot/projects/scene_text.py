"""The parser of Godot's text scenes and resources, for Godot 3 and 4. It skips what it cannot understand."""

import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from anna.godot.project import Project

CLASS_NAME = re.compile(r"\bclass_name\s+(\w+)")

# A string may span lines, and may hold text that looks like a header or a property.
# (?>(?:x)*) stands for (?:x)*+, which Python before 3.11.5 matches wrongly.
_STRING = r'"(?>(?:[^"\\]++|\\.)*)"?'
_LINE = rf'(?>(?:[^"\n]++|{_STRING})*)'
_TAG = r"\[(?:gd_scene|gd_resource|ext_resource|sub_resource|resource|node|connection|editable)\b"
_SECTION = re.compile(
    rf"^({_TAG})({_LINE})((?>(?:\n(?!{_TAG})(?:;[^\n]*+|{_LINE}))*))", re.MULTILINE | re.DOTALL
)
_ATTRIBUTE = re.compile(rf"{_STRING}|\b(\w+)=(?:\w+\(\s*)?({_STRING}|\w+)", re.DOTALL)
_PROPERTY = re.compile(rf"^;[^\n]*|^([\w/]+) = ({_LINE})|{_STRING}", re.MULTILINE | re.DOTALL)
_ESCAPE = re.compile(r"""\\(["'\\])""")
_REFERENCE = re.compile(r'(Ext|Sub)Resource\(\s*"?([^"\s)]+)')
_BASE = re.compile(r"""^[^#\n]*?\bextends\s+(?:["']([^"']+)|(\w+))""", re.MULTILINE)


@dataclass(frozen=True)
class Section:
    """A header such as `[node name="Door" instance=ExtResource( 2 )]`, with the lines below it."""

    tag: str  # "node"
    attributes: dict[str, str]  # {"name": "Door", "instance": "2"}
    body: str

    @property
    def properties(self) -> dict[str, str]:
        """The properties as raw text. A multi-line array or dictionary gives only its first line."""
        return {name: value.rstrip() for name, value in _PROPERTY.findall(self.body) if name}


@dataclass(frozen=True)
class Node:
    type: str = ""  # empty if it comes from a binary or missing scene
    instance_of: Path | None = None
    properties: dict[str, str] = field(default_factory=dict)
    scripts: tuple[str, ...] = ()  # the text of its script, and then of each script that this extends


def sections(text: str) -> Iterator[Section]:
    for tag, header, body in (found.groups() for found in _SECTION.finditer(text)):
        attributes = {name: _unquoted(value) for name, value in _ATTRIBUTE.findall(header) if name}
        yield Section(tag[1:], attributes, body)


def external_resources(text: str) -> list[dict[str, str]]:
    return [section.attributes for section in sections(text) if section.tag == "ext_resource"]


class SceneReader:
    """Reads and caches the nodes of a project's scenes, with instanced scenes expanded."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._scenes: dict[Path, dict[str, Node]] = {}
        self._scripts: dict[Path, tuple[str, ...]] = {}

    def nodes(self, scene: Path) -> dict[str, Node]:
        """Return the scene's nodes by node path, where the root is ".". A binary scene gives no nodes."""
        if (scene := scene.resolve()) not in self._scenes:
            self._scenes[scene] = {}  # for a scene that instances itself
            self._scenes[scene] = self._unfold(scene) if scene.suffix == ".tscn" else {}
        return self._scenes[scene]

    def locate(self, path: str, beside: Path, uid: str | None = None) -> Path:
        """Resolve a resource `path` that is written in the file `beside`. `uid` finds a moved resource."""
        file = self._project.file(path) if path.startswith("res://") else beside.parent / path
        if uid and not os.path.exists(file):  # noqa: PTH110 - exists() raises on an impossible path
            file = self._project.file(self._project.uids.get(uid, path))
        return file if "\0" in str(file) else Path(os.path.realpath(file))

    @cached_property
    def classes(self) -> dict[str, Path]:
        scripts = (file for file in self._project.files() if file.suffix == ".gd")
        return {name: file for file in scripts for name in CLASS_NAME.findall(read_text(file))}

    def _unfold(self, scene: Path) -> dict[str, Node]:
        nodes: dict[str, Node] = {}
        files: dict[str, Path] = {}
        sources: dict[str, str] = {}  # of the scripts that are built into the scene
        for section in sections(read_text(scene)):
            said = section.attributes
            if section.tag == "ext_resource":
                files[said.get("id", "")] = self.locate(said.get("path", ""), scene, said.get("uid"))
            elif section.tag == "sub_resource" and said.get("type") == "GDScript":
                sources[said.get("id", "")] = _unquoted(section.properties.get("script/source", ""))
            elif section.tag == "node":
                path = _joined(said["parent"], said.get("name", "")) if "parent" in said else "."
                instance = files.get(said.get("instance", ""))
                if instance := instance if instance and os.path.isfile(instance) else None:  # noqa: PTH113
                    nodes |= {_joined(path, below): each for below, each in self.nodes(instance).items()}
                node, properties = nodes.get(path, Node()), section.properties
                if "script" in properties:
                    node = replace(node, scripts=self._scripts_of(properties["script"], files, sources))
                nodes[path] = replace(
                    node,
                    type=said.get("type", node.type),
                    instance_of=instance or node.instance_of,
                    properties=node.properties | properties,
                )
        return nodes

    def _scripts_of(self, value: str, files: dict[str, Path], sources: dict[str, str]) -> tuple[str, ...]:
        origin, key = found.groups() if (found := _REFERENCE.match(value)) else ("", "")
        if origin == "Ext" and key in files:
            return self._lineage(files[key])
        return (sources[key],) if origin == "Sub" and key in sources else ()

    def _lineage(self, script: Path) -> tuple[str, ...]:
        if script not in self._scripts:
            self._scripts[script] = (text := read_text(script),)  # for a script that extends itself
            path, name = found.groups() if (found := _BASE.search(text)) else (None, None)
            if base := self.locate(path, script) if path else name and self.classes.get(name):
                self._scripts[script] = (text, *self._lineage(base))
        return self._scripts[script]


def read_text(file: Path) -> str:
    """The text of a project's file, which is empty if the file cannot be read."""
    try:
        return file.read_text(encoding="utf-8-sig", errors="replace")
    except (OSError, ValueError):
        return ""


def _unquoted(value: str) -> str:
    return _ESCAPE.sub(r"\1", value[1:].removesuffix('"')) if value.startswith('"') else value


def _joined(parent: str, name: str) -> str:
    return posixpath.normpath(f"{parent}/{name}")
