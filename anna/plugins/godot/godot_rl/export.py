"""What the exported node that replaces the sync node is made of."""

import logging
from pathlib import Path
from typing import Any

from anna import ExportJob

log = logging.getLogger(__name__)

SYNC_SCRIPT = Path(__file__).absolute().parent / "sync.gd"


def sync_constants(job: ExportJob) -> dict[str, Any]:
    about = job.manifest["about"]
    if job.manifest["pinned"].get("godot.godot_rl.own_action_repeat"):
        log.warning("The game's own action repeat is not known. If it is not 8, set ticks_per_decision.")
    interface = about["interface"]
    return {"SENSES": interface["senses"], "ACTIONS": interface["actions"], "POLICIES": about["policies"]}
