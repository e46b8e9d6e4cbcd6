"""Sorts what the player can set off into objectives and hazards."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from anna.plugins.godot.playtest.search.outcome import Objective

EXIT = "exit"

_HARMFUL_NAME = re.compile(
    r"\b(kill|death|dead|hazard|spike|lava|hurt|hit ?box|damage|danger|enem(y|ies)|out ?of ?bounds)"
    r"|\b(pit|void|saw|acid|trap|aggro|detection|fall ?(zone|area))s?\b"
)
_HARMFUL_CODE = re.compile(
    r"(?<![a-z])(die|kill|hurt|respawn|game_?over|\w*damage)\w*\(|(health|lives|hp) *-="
)
_RELOADING = re.compile(r"reload_?current_?scene", re.IGNORECASE)
_GOAL_NAME = re.compile(r"goal|exit|finish|flag|victory|\bwin\b")
_LEAVING = re.compile(r"change_?scene", re.IGNORECASE)
_PLAIN_NAME = re.compile(r"^(area|node|spatial|trigger|collision)? ?([23] ?d)?$")
_COMMENT = re.compile(r"#.*")


def sort_things(
    things: Iterable[Mapping[str, Any]],
    targets: Collection[str],
    deadly: Collection[str],
    patterns: Sequence[str],
) -> tuple[list[Objective], dict[str, np.ndarray]]:
    """Return the objectives, and the hazards' positions. `deadly` are areas that were seen to kill."""
    objectives, hazards = [], {}
    for thing in things:
        name, kind, position = thing["name"], _kind_of(thing), np.array(thing["position"])
        code = "\n".join(_body_of(method, source) for method, source in thing["listeners"])
        labels = (name.lower(), name.lower().rpartition("/")[2], kind)
        is_named = any(fnmatchcase(label, pattern.lower()) for label in labels for pattern in patterns)
        sounds_harmful = _HARMFUL_NAME.search(
            " ".join((kind, *map(_words, (name.rpartition("/")[2], *thing["groups"]))))
        )
        kills = any(f"{area}/".startswith(f"{name}/") for area in deadly) or _RELOADING.search(code)
        is_goal = _GOAL_NAME.search(kind)  # a game of one level may well start again there
        does_harm = (kills or _HARMFUL_CODE.search(code)) and not is_goal
        is_hazard = thing["is_hazard"] or is_named or sounds_harmful or does_harm
        if is_hazard and name not in targets and "anna_target" not in thing["groups"]:
            hazards[name] = position
        else:
            kind = EXIT if _LEAVING.search(code) and not _is_one_of_many(code) else kind
            objectives.append(Objective(name=name, kind=kind, position=position))
    return objectives, hazards


def _is_one_of_many(code: str) -> bool:
    """Whether a listener counts, as that of a coin does which ends the level if it is the last."""
    return bool(re.search(r"[-+]= *1\b|queue_free", code))


def _kind_of(thing: Mapping[str, Any]) -> str:
    *above, own = thing["name"].split("/")
    labels = (PurePosixPath(thing["scene"]).stem, own, PurePosixPath(thing["script"]).stem, *above[::-1])
    words = (_words(label) for label in labels if "::" not in label)
    return next((each for each in words if not _PLAIN_NAME.match(each)), "area")


def _words(label: str) -> str:
    label = re.sub(r"([23][dD])?[-_# \d]*$", "", label)
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[-_ ]+", " ", label).lower().strip()


def _body_of(method: str, source: str) -> str:
    found = re.search(rf"^func {re.escape(method)}\(.*\n(?:[ \t].*\n|\r?\n)*", source + "\n", re.MULTILINE)
    return _COMMENT.sub("", found[0]) if found else ""
