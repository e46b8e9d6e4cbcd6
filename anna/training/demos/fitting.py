"""Reading `--demos` for a scene, and refusing a recording that does not fit it."""

import logging
from collections.abc import Mapping
from pathlib import Path

from anna.core.config import Config
from anna.core.demonstrations import Demonstrations
from anna.core.errors import InputError, MisfitError
from anna.core.scene import Scene
from anna.core.spaces import space_misfit
from anna.core.system.notices import ONCE
from anna.training.demos.recording_file import Sitting, demonstrations_of, is_recording, read_sittings

log = logging.getLogger(__name__)


def demonstrations_for(config: Config, scene: Scene) -> Demonstrations | None:
    if not (path := config.run.demos):
        return None
    if not config.algorithm.imitates:
        able = " or ".join(spec.name for spec in config.request.registry.algorithms.specs if spec.imitates)
        raise InputError(f"{config.algorithm.name} does not learn from recordings.", f"Use --algo {able}.")
    if is_recording(path):
        found = demonstrations_of(fitting_sittings(path, config, scene))
    elif not (found := scene.unwrapped.read_demonstrations(path)):
        raise InputError(f"{path} is not a recording of this kind of scene.", "`anna record` makes one.")
    if not found:
        raise InputError(f"{path} holds no play.", "Add some with `anna record`.")
    log.info("Learning from %s: %d episode(s), %s steps.", path, found.starts.sum(), f"{len(found.starts):,}")
    return found


def fitting_sittings(path: Path, config: Config, scene: Scene) -> list[Sitting]:
    sittings, offered = read_sittings(path), (scene.observation_space, scene.action_space)
    for sitting in sittings:
        header, repeat = sitting.header, config.run.action_repeat
        recorded = sitting.observation_space, sitting.action_space
        if misfit := _named_misfit(header.declared, scene.declared_parts) or space_misfit(recorded, offered):
            raise MisfitError(
                f"{path} does not fit {config.scene.name}: {misfit}.",
                f"It was recorded in {header.scene}. Record again, in a new file.",
            )
        if header.action_repeat != repeat:
            message = "%s holds each action for %d tick(s), and this run for %d. See --action-repeat."
            log.warning(message, path, header.action_repeat, repeat, extra=ONCE)
    return sittings


def _named_misfit(recorded: Mapping[str, str], offered: Mapping[str, str]) -> str:
    if not (recorded and offered):
        return ""
    for name in {**offered, **recorded}:
        if name not in recorded:
            return f"it lacks the {name}"
        if name not in offered:
            return f"it has the {name}, which the scene lacks"
        if recorded[name] != offered[name]:
            return f"its {name} is {recorded[name]}, and the scene's is {offered[name]}"
    moved = (name for name, other in zip(recorded, offered, strict=True) if name != other)
    return next((f"its {name} is declared in another place" for name in moved), "")
