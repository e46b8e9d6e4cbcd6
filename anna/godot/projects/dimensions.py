"""Telling from a project's files whether a scene is 2D or 3D, and which scenes look like levels."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from anna.godot.project import Project
from anna.godot.projects.scene_text import Node, SceneReader, read_text

_PHYSICS_2D = r"(?:Static|Rigid|Character|Kinematic|Animatable)Body2D|TileMap(?:Layer)?"
_PHYSICS_3D = r"(?:Static|Rigid|Character|Kinematic|Animatable)Body(?:3D)?|GridMap|CSG[A-Z]\w*"
_SCENERY = re.compile(r"StaticBody\w*|TileMap\w*|GridMap|CSG\w*")
_WALKER = re.compile(r"(?:Character|Kinematic|Rigid)Body\w*")
_ROOTS = {"Node2D": True, "YSort": True, "Node3D": False, "Spatial": False}
_OVERLAY = re.compile(
    r"CanvasLayer|Control|Panel|Label|Window|Popup\w*|\w*(?:Container|Rect|Button|Viewport)"
)
_MODELS = (".glb", ".gltf", ".blend", ".fbx", ".dae", ".escn")


def is_2d(project: Project, scene: Path) -> bool:
    """Go by the scene's bodies, or else by its root, or else by the bodies of the whole project."""
    return _is_2d(project.root, project.major, scene, scene.stat().st_mtime_ns if scene.is_file() else 0)


@cache  # a run resolves its scene several times
def _is_2d(root: Path, major: int, scene: Path, _changed_at: int) -> bool:
    project = Project(root, major)
    nodes = SceneReader(project).nodes(scene)
    types = [node.type for node in nodes.values()]
    if world := _world_under_overlays(nodes):
        return _lead_of_2d(node.type for node in world) > 0
    if lead := _lead_of_2d(types):
        return lead > 0
    if types and types[0] in _ROOTS:
        return _ROOTS[types[0]]
    return _lead_of_2d(read_text(file) for file in _own_files(project, ".tscn", ".gd", ".cs")) > 0


def _world_under_overlays(nodes: dict[str, Node]) -> list[Node]:
    """If a scene's overlays, such as a minimap, lie over a 3D world: the nodes outside of them."""
    overlays = tuple(f"{path}/" for path, node in nodes.items() if _OVERLAY.fullmatch(node.type))
    world = [node for path, node in nodes.items() if not path.startswith(overlays)]
    if not (root := nodes.get(".")) or len(world) == len(nodes):
        return []
    has_walker = any(_WALKER.fullmatch(node.type) and node.type.endswith("2D") for node in nodes.values())
    is_3d = _is_3d(root) or (root.type == "Node" and not has_walker and any(map(_is_3d, world)))
    return world if is_3d else []


def _is_3d(node: Node) -> bool:
    is_model = node.instance_of is not None and node.instance_of.suffix.lower() in _MODELS
    return is_model or node.type == "Spatial" or node.type.endswith("3D")


def likely_levels(project: Project) -> list[Path]:
    """The text scenes that hold scenery, the likeliest first: those with a walker, and then the largest."""
    reader, ranks = SceneReader(project), {}
    for file in _own_files(project, ".tscn"):
        types = [node.type for node in reader.nodes(file).values()]
        is_prop = bool(types) and (_WALKER.fullmatch(types[0]) or types[0].startswith("StaticBody"))
        if any(map(_SCENERY.fullmatch, types)) and not is_prop:
            ranks[file] = any(map(_WALKER.fullmatch, types)), len(types)
    return sorted(sorted(ranks), key=ranks.__getitem__, reverse=True)


def _lead_of_2d(texts: Iterable[str]) -> int:
    """How many more 2D than 3D bodies the texts name."""
    counts = [
        [len(re.findall(rf"\b(?:{each})\b", text)) for each in (_PHYSICS_2D, _PHYSICS_3D)] for text in texts
    ]
    return sum(flat - solid for flat, solid in counts)


def _own_files(project: Project, *suffixes: str) -> list[Path]:
    addons = project.root / "addons"
    return [file for file in project.files() if file.suffix in suffixes and not file.is_relative_to(addons)]
