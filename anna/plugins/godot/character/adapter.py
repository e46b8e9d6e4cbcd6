"""Generates the adapter: the GDScript file that passes the agent's actions to a game's character."""

import hashlib
import json
import logging
from pathlib import Path

from anna import InputError, atomic_write, cache_dir
from anna.godot.project import Project
from anna.plugins.godot.character.files import adapter_of
from anna.plugins.godot.character.guess import VARIABLE, VIEWPORT_CAMERA, Guess, guess

log = logging.getLogger(__name__)

_HEADER = """\
# How anna drives {scene}. Edit it freely: anna never writes it again.
# `anna smoke --character` tries it.
"""
_SCRIPT = """\
# What anna guessed:
{guesses}

const ADAPTER_VERSION = 1

# Input is global, so a game can hold only one body that reads it. Many bodies train far faster: have
# drive() set fields of the body in place of every press, as below, and make this true.
#     body.stick = stick
#     body.wants_to_jump = controls.jump
const MANY_BODIES = false


# Called before each physics tick. A stick is a Vector2, as Input.get_vector() gives it.
func drive(body, controls):
{drive}
"""
_HEADING = """

# Which way the agent faces, in radians to the left of -Z.
func heading(body):
\treturn body.global_transform.basis.get_euler().y
"""
_STICK = ("left", "right", "forward", "back")


def write_adapter(project: Project, character: Path) -> Path:
    """Write an adapter beside the character's scene, unless one exists, and log the guessed controls."""
    path = adapter_of(character)
    if path.exists():
        return path
    guessed = guess(project, character)
    header = _HEADER.format(scene=_quoted(project.res_path(character)))
    _write(path, header + adapter_script(guessed, project.major))
    guesses = _in_words(guessed)
    log.info("Guessed how %s is steered:\n%s", character.name, "\n".join(f"  {line}" for line in guesses))
    if ("right" if guessed.is_2d else "forward") not in guessed.actions:
        log.warning("No input action seems to move %s. Finish drive() in %s.", character.name, path)
    return path


def cached_adapter(guessed: Guess, major: int) -> Path:
    """Write an adapter for the guessed controls to anna's cache folder, and return its path."""
    script = adapter_script(guessed, major)
    path = cache_dir().absolute() / "adapters" / f"{hashlib.sha256(script.encode()).hexdigest()[:16]}.gd"
    if not path.is_file():
        _write(path, script)
    return path


def adapter_script(guessed: Guess, major: int) -> str:
    script = _SCRIPT.format(
        guesses="\n".join(f"#   {line}" for line in _in_words(guessed)),
        drive="\n".join(f"\t{line}" for line in _drive(guessed, major)),
    )
    return script + _HEADING * guessed.turns_with_keys


def _write(path: Path, script: str) -> None:
    try:
        with atomic_write(path) as file:
            file.write(script.encode())
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from error


def _drive(guessed: Guess, major: int) -> list[str]:
    actions = {role: _quoted(name) for role, name in guessed.actions.items()}
    lines = []
    if guessed.turns_with_keys:
        lines.append(f"controls.press_axis({actions['turn right']}, {actions['turn left']}, controls.turn)")
    elif guessed.turned:
        lines.append(f"controls.aim({_node(guessed.turned, major)})")
    frame = _node("." if guessed.turns_with_keys else guessed.frame, major)
    digital = "" if guessed.analogue else ".round()"
    lines.append(f"var stick = controls.stick({frame}){digital}")
    left, right, forward, back = (actions.get(role, '""') for role in _STICK)
    if "left" in actions or "right" in actions:
        lines.append(f"controls.press_axis({left}, {right}, stick.x)")
    if "forward" in actions:
        lines.append(f"controls.press_axis({forward}, {back}, stick.y)")
    elif guessed.is_2d and "right" not in actions:
        lines.append('# controls.press_axis("move_left", "move_right", stick.x)')
    elif not guessed.is_2d:
        lines.append('# controls.press_axis("move_forward", "move_back", stick.y)')
    return lines + [f"controls.press({actions[r]}, controls.{r})" for r in ("sprint", "jump") if r in actions]


def _in_words(guessed: Guess) -> list[str]:
    actions = {role: _quoted(name) for role, name in guessed.actions.items()}
    moves = ", ".join(actions[role] for role in _STICK if role in actions) or "no action that anna found"
    if guessed.turns_with_keys:
        turning = f"It turns with {actions['turn left']} and {actions['turn right']}."
    elif guessed.turned:
        turning = f"To turn, anna rotates {_called(guessed.turned)}, as a mouse would."
    else:
        turning = "Nothing of it needs turning: anna tilts the stick the way that the agent faces."
    frame = _called("." if guessed.turns_with_keys else guessed.frame)
    return [
        *(
            [f"It moves with {moves}."]
            if guessed.is_2d
            else [f"It moves with {moves}, relative to {frame}.", turning]
        ),
        *(
            f"It {role}s with {actions[role]}." if role in actions else f"It has no action to {role}."
            for role in ("jump", "sprint")
        ),
    ]


def _called(node: str | None) -> str:
    names = {None: "the world", ".": "the body", VIEWPORT_CAMERA: "the current camera"}
    return names.get(node) or _quoted((node or "").removeprefix(VARIABLE).rpartition("/")[2])


def _node(path: str | None, major: int) -> str:
    if path and path.startswith(VARIABLE):
        return f"body.get({_quoted(path.removeprefix(VARIABLE))})"
    camera = f"body.get_viewport().{'get_camera' if major == 3 else 'get_camera_3d'}()"
    known = {None: "null", ".": "body", VIEWPORT_CAMERA: camera}
    return known.get(path) or f"body.get_node({_quoted(path or '')})"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
