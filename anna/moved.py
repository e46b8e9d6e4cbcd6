"""Keeps the old import paths of moved public modules working. Stub files do the same for type checkers."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

MOVED = {
    "anna.godot.supervisor": "anna.core.system.supervisor",
    "anna.rl.episode_replay": "anna.rl.replay.episodes",
    "anna.rl.ring": "anna.rl.replay.ring",
    **{
        f"anna.rl.{name}": f"anna.rl.networks.{name}"
        for name in ("action_points", "ddpg_networks", "dense", "encoder", "q_network")
    },
    **{
        f"anna.rl.{name}": f"anna.rl.updates.{name}"
        for name in ("ddpg_learning", "fused_adam", "q_learning", "targets")
    },
    "anna.training.model_file": "anna.training.models.model_file",
}


class Redirect:
    """An import hook for `sys.meta_path` that loads each module in `MOVED` from its new path."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in MOVED else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(MOVED[module.__name__])
