"""The nodes and scripts of a character's scene, read from its text."""

import posixpath
import re
from dataclasses import dataclass
from pathlib import Path

from anna.godot.project import Project
from anna.godot.projects.dependencies import CLASS_NAME

_SECTION = re.compile(r"^\[(node|ext_resource|sub_resource) (.*)\]\s*$", re.MULTILINE)
_ATTRIBUTE = re.compile(r'(\w+)=(?:\w+\( *)?(?:"([^"]*)"|(\w+))')
_SCRIPT = re.compile(r'^script = (Ext|Sub)Resource\( *"?([^" )]+)', re.MULTILINE)
_SOURCE = re.compile(r'^script/source = "((?:[^"\\]|\\.)*)"', re.MULTILINE | re.DOTALL)
_BASE = re.compile(r'\bextends\s+(?:"([^"]+)"|(\w+))')
_COMMENT = re.compile(r"^\s*(#|//).*$", re.MULTILINE)


@dataclass
class Node:
    kind: str = ""
    scene: Path | None = None  # the one that it is an instance of
    code: str = ""  # its script and those that it extends


def outline(project: Project, scene: Path, within: tuple[Path, ...] = ()) -> dict[str, Node]:
    """By path from the root, which is ".". Instanced scenes are unfolded; a binary one has no nodes."""
    nodes: dict[str, Node] = {}
    if scene.suffix != ".tscn" or scene in within:
        return nodes
    files: dict[str, Path] = {}
    sources: dict[str, str] = {}
    parts = _SECTION.split(_read(scene))
    for tag, header, properties in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        fields = {name: quoted or bare for name, quoted, bare in _ATTRIBUTE.findall(header)}
        if tag == "ext_resource":
            files[fields.get("id", "")] = _locate(project, scene, fields.get("path", ""))
        elif tag == "sub_resource" and (source := _SOURCE.search(properties)):
            sources[fields.get("id", "")] = source[1].replace('\\"', '"')
        elif tag == "node":
            path = _join(fields["parent"], fields.get("name", "")) if "parent" in fields else "."
            if instanced := files.get(fields.get("instance", "")):
                inner = outline(project, instanced, (*within, scene))
                nodes |= {_join(path, below): node for below, node in inner.items()}
            node = nodes.setdefault(path, Node())
            node.scene = instanced if instanced and instanced.is_file() else node.scene
            node.kind = fields.get("type", node.kind)
            if script := _SCRIPT.search(properties):
                file = files.get(script[2]) if script[1] == "Ext" else None
                node.code = _COMMENT.sub("", _code(project, file) if file else sources.get(script[2], ""))
    return nodes


def _code(project: Project, script: Path, within: tuple[Path, ...] = ()) -> str:
    code = "" if script in within else _read(script)
    if not (base := _BASE.search(code)):
        return code
    if base[1]:
        parent: Path | None = _locate(project, script, base[1])
    else:
        scripts = (file for file in project.files() if file.suffix == ".gd")
        parent = next((file for file in scripts if base[2] in CLASS_NAME.findall(_read(file))), None)
    return f"{code}\n{_code(project, parent, (*within, script))}" if parent else code


def _locate(project: Project, beside: Path, path: str) -> Path:
    return project.file(path) if path.startswith("res://") else beside.parent / path


def _join(parent: str, name: str) -> str:
    return posixpath.normpath(f"{parent}/{name}")


def _read(file: Path) -> str:
    return file.read_text(encoding="utf-8", errors="replace") if file.is_file() else ""
