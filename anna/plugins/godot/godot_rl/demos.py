"""Reads the demonstrations that Godot RL Agents' own recorder saves.

They are one JSON list of episodes. An episode is a list of observations and a list of actions, one shorter.
"""

import json
from pathlib import Path

import numpy as np

from anna import Demonstrations, InputError, MisfitError
from anna.godot.bridge.interface import Interface

_RECORDED_SENSE = "obs"  # the recorder saves no other
_HINT = "Record again, with the controllers that the scene has now."


def read_demos(path: Path, interface: Interface, *, as_reference: bool) -> Demonstrations | None:
    try:
        played = [
            [np.array(each, np.float32) for each in (obs, acts)]
            for obs, acts in json.loads(path.read_bytes())
        ]
        played = [[obs, actions] for obs, actions in played if len(obs) and len(actions)]
    except (ValueError, TypeError, OverflowError, RecursionError):
        return None
    if others := [sense.name for sense in interface.senses if sense.name != _RECORDED_SENSE]:
        raise MisfitError(
            f"{path} lacks the sense '{others[0]}': that recorder saves only '{_RECORDED_SENSE}'."
        )
    if not played:
        raise InputError(f"{path} holds no episode.", "That recorder saves only episodes that have ended.")
    if any(len(obs) != len(actions) + 1 for obs, actions in played):
        raise InputError(f"{path} has an episode without one more observation than actions.", _HINT)
    names = " and ".join(f"'{action.name}'" for action in interface.actions)
    decisions = _rows(path, [actions for _, actions in played], interface.decision_width, f"action {names}")
    seen = [
        _rows(path, [obs[part] for obs, _ in played], interface.vector_width, f"sense '{_RECORDED_SENSE}'")
        for part in (slice(-1), slice(1, None))
    ]
    column = 0
    for action in interface.actions:
        if action.kind == "discrete" and not np.isin(decisions[:, column], np.arange(action.size)).all():
            raise MisfitError(
                f"In {path}, the action '{action.name}' is not a choice of {action.size}.", _HINT
            )
        column += 1 if action.kind == "discrete" else action.size
    starts = np.concatenate([np.arange(len(actions)) == 0 for _, actions in played])
    obs, following = ({_RECORDED_SENSE: each} if as_reference else each for each in seen)
    return Demonstrations(obs, interface.actions_of(decisions), following, starts)


def _rows(path: Path, episodes: list[np.ndarray], width: int, what: str) -> np.ndarray:
    for each in episodes:
        if each.size != len(each) * width:
            found = each.size // len(each)
            raise MisfitError(
                f"In {path}, the {what} is {found} number(s), and the scene's is {width}.", _HINT
            )
        if not np.isfinite(each).all():
            raise InputError(f"In {path}, the {what} is not always finite.", _HINT)
    return np.concatenate([each.reshape(len(each), width) for each in episodes])
