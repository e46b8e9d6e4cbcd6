"""The flags that plugins add to commands, through `anna_settings` and `anna_targets`."""

from collections.abc import Sequence

from anna.console.flags import Flag
from anna.core.registry import Registry, installed_plugins
from anna.core.specs import TargetSpec

INSTALLED = installed_plugins()


def setting_flags(registry: Registry) -> list[Flag]:
    fields = registry.run_settings.model_fields
    flags = ((spec.name, *flag) for spec in registry.settings.specs for flag in spec.flags.items())
    return [Flag(key, name.capitalize(), metavar) for name, key, metavar in flags if key in fields]


def target_flag(target: TargetSpec) -> Flag:
    key, about = f"harness.{target.kind}.{target.name}", f"The same as --{target.kind} {target.name}=X."
    return Flag(key, "Targets", "X", target.flag, help=about, default=f"the scene's, else {target.bound:g}")


def added_flags(registry: Registry, command: str, own: Sequence[Flag]) -> list[Flag]:
    """Return the flags that plugins add to `command`, on top of its `own` flags.

    A command that plays a scene (it has --num-envs) has already chosen among the installed plugins' flags
    in `SCENE_FLAGS`, so it also gains the flags of plugins that are not installed, such as local files.
    """
    named = {key for spec in registry.settings.specs for key in spec.command_flags.get(command, ())}
    plays = any(flag.key == "num_envs" for flag in own)
    new = set(setting_flags(registry)) - set(setting_flags(INSTALLED)) if plays else set()
    flags = [flag for flag in setting_flags(registry) if flag.key in named or flag in new]
    targets = registry.targets.specs if command == "harness" else []
    return flags + [target_flag(spec) for spec in targets if spec.flag]
