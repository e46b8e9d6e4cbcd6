"""The script that joins the exports of a model's several policies, each of which is in a folder beside it."""

import json
from collections.abc import Sequence

from anna import MisfitError
from anna.godot.scene_kind import ExportNode
from anna.plugins.godot.export.nodes import BRAIN, SYNC
from anna.toolkit.spaces import file_name_of


def whole_script(node: ExportNode, names: Sequence[str]) -> str:
    def path(name: str, script: str) -> str:
        return _text(f"{file_name_of(name)}/{script}")

    if node is SYNC:
        head = [
            "# Takes the place of the Sync node. Each child plays the controllers of one policy.",
            "extends Node",
        ]
        body = [f"add_child(preload({path(name, node.entry)}).new())" for name in names]
    elif node is BRAIN:
        head = [
            "# Plays each agent with the policy that it declares.",
            f"extends {path(names[0], node.entry)}",
        ]
        body = [f"policies[{_text(name)}] = preload({path(name, 'policy.gd')}).new()" for name in names]
        body += [f"_interfaces[{_text(name)}] = preload({path(name, 'interface.gd')})" for name in names]
    else:
        raise MisfitError(
            "anna has no node that plays several policies in this kind of scene.", "Choose onnx."
        )
    # Unlike `_init` and `_ready`, this is not hidden by a script that extends this one.
    start = ["func _notification(what: int) -> void:", "\tif what == NOTIFICATION_READY:"]
    return "\n".join([*head, "", "", *start, *(f"\t\t{line}" for line in body), ""])


def _text(value: str) -> str:
    return json.dumps(value, ensure_ascii=False)
