"""`python -m anna.plugins.godot.pilot.pack MODEL.zip [OUT.npz]` makes a model the pretrained pilot."""

import sys
from pathlib import Path

from anna import AnnaError, InputError
from anna.nav.episodes.layout import ROUTE_2D, layout_of
from anna.plugins.godot.pilot import PRETRAINED, PRETRAINED_2D
from anna.toolkit.jobs import SavedModel


def pack(model: Path, out: Path | None = None) -> None:
    """Write a PPO model of the pilot as plain arrays, without its level, its body and how it was trained."""
    saved = SavedModel(model)
    if saved.manifest["algo"] != "ppo" or saved.manifest["about"].get("task") != "navigation":
        raise InputError(f"{model} is not a ppo model of the pilot.", "Train one on a level.")
    out = out or (PRETRAINED_2D if layout_of(saved.manifest["about"]) == ROUTE_2D else PRETRAINED).file
    # The critic's values depend on gamma, so training goes on with the same unless the user sets another.
    saved.pack(out, about=("task", "layout"), shaping=("net_arch", "activation"), suggesting=("gamma",))


def main(arguments: list[str]) -> str | None:
    if len(arguments) not in (1, 2) or arguments[0].startswith("-"):
        return __doc__
    try:
        pack(*map(Path, arguments))
    except AnnaError as error:
        return str(error)
    return None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
