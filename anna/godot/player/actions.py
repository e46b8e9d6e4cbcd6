"""Guessing which of a project's input actions a character's code polls, and what each is for."""

import re
from collections.abc import Mapping

from anna.godot.project import PROJECT_FILE, Project

_BUILT_IN = {"ui_up", "ui_down", "ui_left", "ui_right", "ui_accept", "ui_select"}
# role: (words in its action's name, the likeliest first; its usual key codes in Godot 3 and 4)
_ROLES = {
    "left": (("left", "west"), {65}),
    "right": (("right", "east"), {68}),
    "forward": (("forward", "forwards", "fwd", "front", "up", "north"), {87}),
    "back": (("back", "backward", "backwards", "down", "south"), {83}),
    "jump": (("jump", "accept", "select"), {32}),
    "sprint": (("sprint", "run", "running", "shift"), {4194325, 16777237}),
}
_DIRECTIONS = ("left", "right", "forward", "back")  # in the order that `Input.get_vector` takes them
_NOT_MOVEMENT = {"look", "cam", "camera", "view", "aim", "lean", "peek", "zoom", "mouse", "click", "pick"}
_BURSTS = {"dash", "roll", "dodge", "slide"}  # often on Shift, yet no sprint
# An action with one of these words in its name is never pressed.
_DISRUPTIVE = {"quit", "exit", "pause", "reset", "restart", "reload", "respawn", "menu", "cancel", "escape"}
_UNFAIR = {"debug", "cheat", "god", "noclip", "skip", "next", "save", "load", "teleport", "warp", "kill"}
_OF_THE_WINDOW = {"fullscreen", "screenshot", "window", "mute", "volume", "console", "options", "settings"}
_DIRECT_KEYS = {  # by the engine's names for them
    "forward": ("W", "Up"),
    "back": ("S", "Down"),
    "left": ("A", "Left"),
    "right": ("D", "Right"),
    "jump": ("Space",),
    "sprint": ("Shift",),
}
_TURNING = re.compile(r"(?<!re)turn|steer|yaw|rotate(?!d)|rotation[\w.]*\s*[-+]=", re.IGNORECASE)
COMMENT = re.compile(r"^\s*(#|//).*$", re.MULTILINE)
_STRING = re.compile(r"""["']([^"'\n]+)["']""")
_VECTOR = re.compile(r"get_?vector\(([^)]*)\)", re.IGNORECASE)
_ACTION = re.compile(r'^"?([^"=\n]+)"?=\{(.*?)^\}', re.MULTILINE | re.DOTALL)
_DIRECT_KEY = re.compile(  # one that is polled, compared with an event's, or a case of a match
    r"(?:key_?pressed\(\s*|code\s*==\s*|^\s*)KEY[_.]([A-Z]|SPACE|SHIFT|CTRL|CONTROL|ENTER|TAB)\b",
    re.IGNORECASE | re.MULTILINE,
)
_KEY = re.compile(r'(?:keycode|scancode)":(\d+)')

InputMap = Mapping[str, set[int]]  # each action, with the keys that it is on


def guess_actions(keys: InputMap, code: str) -> dict[str, str]:
    """Map roles such as "jump" and "turn left" to the input actions that `code` seems to use for them."""
    polled = [name for name in dict.fromkeys(_STRING.findall(code)) if name in keys or name in _BUILT_IN]
    polled = [name for name in polled if not _words(name) & (_NOT_MOVEMENT | _DISRUPTIVE)]
    polled.sort(key=_BUILT_IN.__contains__)
    turning = [name for name in polled if _turns(name, code)]
    actions = {f"turn {side}": _fill(side, turning, keys) for side in ("left", "right")}
    actions |= {role: _fill(role, [name for name in polled if name not in turning], keys) for role in _ROLES}
    for arguments in _VECTOR.findall(code):
        names = _STRING.findall(arguments)
        if len(names) == 4 and {*names} <= {*polled} - {*turning} and not actions["forward"]:
            actions |= zip(_DIRECTIONS, names, strict=True)
    return {role: name for role, name in actions.items() if name}


def inputs_to_try(keys: InputMap, code: str, *, is_2d: bool = False) -> dict[str, list[str]]:
    """The `candidate_inputs` for "forward", "left", "jump" and "sprint", as a measurement takes them."""
    inputs = candidate_inputs(keys, code)
    right, _ = inputs.pop("right"), inputs.pop("back")
    if is_2d:  # where a player is measured on its way to the right, and may jump with the key for up
        inputs |= {"forward": right, "left": [], "jump": inputs["jump"] + inputs["forward"]}
    return inputs


def candidate_inputs(keys: InputMap, code: str) -> dict[str, list[str]]:
    """Map the four directions, "jump" and "sprint" to candidate actions and keys ("key W"), best first.

    Input actions that the player's code names come first. Others come last, in case another node reads them.
    """
    polled = guess_actions(keys, code)
    mapped = guess_actions(keys, " ".join(f'"{name}"\n' for name in keys if not name.startswith("ui_")))
    inputs = {}
    for role, names in _DIRECT_KEYS.items():
        direct = [f"key {name}" for name in names if re.search(rf"\bKEY[_.]{name}\b", code, re.IGNORECASE)]
        likely = (polled.get(role), polled.get(f"turn {role}"), *direct)
        unlikely = (mapped.get(role), mapped.get(f"turn {role}"))
        inputs[role] = list(dict.fromkeys(filter(None, (*likely, *unlikely))))
    return inputs


def playing_inputs(keys: InputMap, code: str, other_code: str) -> list[str]:
    """The actions and keys that the player's `code` or the level's reads, and that are part of play."""
    own, named = set(_STRING.findall(code)), set(_STRING.findall(code + other_code))
    is_readable = bool(named & {*keys}) or bool(_DIRECT_KEY.search(code))  # a compiled script is not
    actions = [
        name
        for name in keys
        if (name in own & _BUILT_IN if name.startswith("ui_") else name in named or not is_readable)
        and not _words(name) & (_NOT_MOVEMENT - {"pick"} | _DISRUPTIVE | _UNFAIR | _OF_THE_WINDOW)
    ]
    return actions + [f"key {name}" for name in sorted({key.title() for key in _DIRECT_KEY.findall(code)})]


def _fill(role: str, names: list[str], keys: InputMap) -> str:
    words, usual_keys = _ROLES[role]
    by_name = (name for word in words for name in names if word in _words(name))
    by_key = (name for name in names if usual_keys & keys.get(name, set()) and not _words(name) & _BURSTS)
    return next(by_name, "") or next(by_key, "")


def _turns(action: str, code: str) -> bool:
    """Whether a left or right action rotates something in `code`, rather than moving it sideways."""
    statements = re.findall(rf"""^.*["']{re.escape(action)}["'](?:.*:[ \t\r]*\n)?.*""", code, re.MULTILINE)
    is_sideways = bool(_words(action) & {"left", "right"})
    return is_sideways and any(_TURNING.search(each) and not _VECTOR.search(each) for each in statements)


def _words(name: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name)}


def input_map(project: Project) -> InputMap:
    text = (project.root / PROJECT_FILE).read_text(encoding="utf-8-sig", errors="replace")
    section = re.split(r"^\[\w+\]$", text.partition("[input]")[2], flags=re.MULTILINE)[0]
    named = (key.removeprefix("input/") for key in project.settings if key.startswith("input/"))
    bound = {name: set(map(int, _KEY.findall(events))) for name, events in _ACTION.findall(section)}
    return {name: set() for name in named} | bound
