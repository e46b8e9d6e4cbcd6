"""Guessing how a character is steered, from its scene and its scripts."""

import posixpath
import re
from dataclasses import dataclass
from pathlib import Path

from anna import InputError
from anna.godot.player.actions import COMMENT, guess_actions, input_map
from anna.godot.project import Project
from anna.godot.projects.scene_text import Node, SceneReader

VIEWPORT_CAMERA = ":camera"  # stands for the viewport's camera; no real node path has a colon
VARIABLE = ":var "  # prefix for the name of a script variable that the level sets to a node

_BODIES = ("CharacterBody3D", "KinematicBody", "RigidBody3D", "RigidBody")
_BODIES_2D = ("CharacterBody2D", "KinematicBody2D", "RigidBody2D")
_CAMERAS = ("Camera3D", "Camera", "ClippedCamera", "InterpolatedCamera")
_MOUSE_TURN = re.compile(
    r"^\s*(?:(\S+?)\.)?(?:rotate_y\(|rotate\(Vector3\.UP|rotation(?:_degrees)?\.y\s*[-+]=).*relative\.x",
    re.MULTILINE,
)
_OWN_BASIS = re.compile(r"(?<![\w.])(?:self\.)?(?:(?:global_)?transform\.basis|(?:global_)?basis)\b(?!\s*=)")
_OWN_YAW = re.compile(r"rotated\(.*,\s*(?:self\.)?(?:global_)?rotation\.y")
_ANY_FRAME = re.compile(r"[._]basis\b(?!\s*=)|\.rotated\(|\bBasis\(", re.IGNORECASE)
_ASKS_VIEWPORT = re.compile(r"get_?camera(?:_?3d)?\(\)", re.IGNORECASE)
_ANALOGUE = re.compile(r"get_?vector\(|get_?axis\(|get_?action_?(?:raw_?)?strength\(", re.IGNORECASE)
_UNSET_VARIABLE = re.compile(r"^(?:@?export\S*\s+)?var (\w+)(?: *: *\w+)?(?: *= *null)? *$", re.MULTILINE)
_NODE_PATH = re.compile(r'(?:\$"?|get_node\("|(?=%))([^"\s):]+)')


@dataclass(frozen=True)
class Guess:
    """How a character seems to be steered. Nodes are given as paths from the body, which is "."."""

    actions: dict[str, str]  # input action names by role, such as "jump"
    turned: str | None  # the node that the agent turns, as the mouse would
    frame: str | None  # the node that movement is relative to; None for the world
    analogue: bool
    is_2d: bool = False

    @property
    def turns_with_keys(self) -> bool:
        return not self.is_2d and self.turned is None and {"turn left", "turn right"} <= self.actions.keys()


def guess(project: Project, character: Path) -> Guess:
    nodes = SceneReader(project).nodes(character)
    body = next((path for path, node in nodes.items() if node.type in _BODIES + _BODIES_2D), None)
    if body is None and nodes and all(node.type for node in nodes.values()):
        raise InputError(
            f"{project.res_path(character)} has no character body or rigid body.",
            "Name the scene of the character itself.",
        )
    body = body or "."
    code = "\n".join(map(_code_of, nodes.values()))
    actions = guess_actions(input_map(project), code)
    # An adapter would release and press an action of two roles in every tick.
    if list(actions.values()).count(actions.get("sprint", "")) > 1:  # such as "run_left"
        del actions["sprint"]
    turned = _turned_by_mouse(nodes)
    camera = next((path for path, node in nodes.items() if node.type in _CAMERAS), None)
    own_code = _code_of(nodes[body]) if body in nodes else ""
    analogue = bool(_ANALOGUE.search(code))
    if body in nodes and nodes[body].type in _BODIES_2D:
        if "jump" not in actions and "forward" in actions and "is_on_floor" in code:
            actions["jump"] = actions.pop("forward")  # it jumps with the key for up
        elif "jump" in actions and actions.get("forward") == actions["jump"]:  # it is on that key too
            del actions["forward"]
        return Guess(actions, None, None, analogue, is_2d=True)

    frame: str | None = None
    if turned == body or (turned is None and (_OWN_BASIS.search(own_code) or _OWN_YAW.search(own_code))):
        frame = body
        turned = turned or (None if "turn left" in actions else body)
    elif not camera and (given := _given_frame(own_code)):
        return Guess(actions, _from(body, turned), VARIABLE + given, analogue)
    elif _ASKS_VIEWPORT.search(code):
        frame = VIEWPORT_CAMERA
    elif _ANY_FRAME.search(code):
        frame = camera or turned or VIEWPORT_CAMERA  # "forward" means away from the camera
    return Guess(actions, _from(body, turned), _from(body, frame), analogue)


def _code_of(node: Node) -> str:
    return COMMENT.sub("", "\n".join(node.scripts))


def _given_frame(code: str) -> str | None:
    """The name of a variable that the level sets to a node, and whose rotation the script reads."""
    for name in _UNSET_VARIABLE.findall(code):
        is_read = re.search(
            rf"\b{name}\.(?:global_)?(?:rotation\.y|basis|transform\.basis)\b(?!\s*[-+]?=)", code
        )
        if is_read and not re.search(rf"^\s+{name}\s*=", code, re.MULTILINE):
            return str(name)
    return None


def _turned_by_mouse(nodes: dict[str, Node]) -> str | None:
    """Find the node that the mouse rotates directly. A stored angle would undo the agent's turning."""
    for path, node in nodes.items():
        for name in _MOUSE_TURN.findall(code := _code_of(node)):
            if name in ("", "self"):
                return path
            declared = re.search(rf"var {re.escape(name)}\b[^=\n]*=(.*)", code)
            found = _NODE_PATH.search(declared[1] if declared else name)
            if found and (target := _resolve(nodes, path, found[1])):
                return target
    return None


def _resolve(nodes: dict[str, Node], start: str, path: str) -> str | None:
    if path.startswith("%"):
        return next((each for each in nodes if f"/{each}".endswith(f"/{path[1:]}")), None)
    target = posixpath.normpath(f"{start}/{path}")
    return target if target in nodes else None


def _from(body: str, path: str | None) -> str | None:
    return path if path in (None, VIEWPORT_CAMERA) else posixpath.relpath(f"/{path}", f"/{body}")
