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
        episodes = json.loads(path.read_bytes())
        played = [
            (np.array(obs[: len(acts)], np.float32), np.array(acts, np.float32)) for obs, acts in episodes
        ]
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError):
        return None
    if others := [sense.name for sense in interface.senses if sense.name != _RECORDED_SENSE]:
        raise MisfitError(
            f"{path} lacks the sense '{others[0]}': that recorder saves only '{_RECORDED_SENSE}'."
        )
    if not (played := [(obs, actions) for obs, actions in played if actions.ndim and len(actions)]):
        raise InputError(f"{path} holds no episode.", "That recorder saves only episodes that have ended.")
    names = " and ".join(f"'{action.name}'" for action in interface.actions)
    obs = _rows(path, [each[0] for each in played], interface.vector_width, f"sense '{_RECORDED_SENSE}'")
    decisions = _rows(path, [each[1] for each in played], interface.decision_width, f"action {names}")
    if len(obs) != len(decisions):
        raise InputError(f"{path} has more actions than observations.", _HINT)
    column = 0
    for action in interface.actions:
        if action.kind == "discrete" and not np.isin(decisions[:, column], np.arange(action.size)).all():
            raise MisfitError(
                f"In {path}, the action '{action.name}' is not a choice of {action.size}.", _HINT
            )
        column += 1 if action.kind == "discrete" else action.size
    starts = np.concatenate([np.arange(len(actions)) == 0 for _, actions in played])
    return Demonstrations(
        {_RECORDED_SENSE: obs} if as_reference else obs, interface.actions_of(decisions), starts
    )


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
