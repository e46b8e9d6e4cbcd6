"""The hooks that a plugin may implement. Keep them light: they run before every command."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pluggy

from anna.core import specs

if TYPE_CHECKING:
    from anna.core.settings import RunSettings

hookspec = pluggy.HookspecMarker("anna")
hookimpl = pluggy.HookimplMarker("anna")

# A hook's specification is its signature and docstring alone.
# mypy: disable-error-code="empty-body"


@hookspec
def anna_scenes() -> Iterable[specs.SceneSpec]:
    """Scenes that `--scene` knows by name."""


@hookspec
def anna_schemes() -> Iterable[specs.SchemeSpec]:
    """Families of scenes, written `scheme:name`."""


@hookspec
def anna_algorithms() -> Iterable[specs.AlgorithmSpec]:
    """Algorithms for `--algo`."""


@hookspec
def anna_profiles() -> Iterable[specs.ProfileSpec]:
    """Sets of settings for `--profile`."""


@hookspec
def anna_settings() -> Iterable[specs.SettingsSpec]:
    """Top-level settings and their flags. Scenes read the values from `context.run`."""


@hookspec
def anna_targets() -> Iterable[specs.TargetSpec]:
    """Default targets of `anna harness`."""


@hookspec
def anna_commands() -> Iterable[specs.CommandSpec]:
    """Further subcommands."""


@hookspec
def anna_exporters() -> Iterable[specs.ExporterSpec]:
    """Formats for `anna export`."""


@hookspec
def anna_listeners() -> Iterable[specs.ListenerSpec]:
    """Observers of every training run."""


@hookspec
def anna_checks() -> Iterable[specs.CheckSpec]:
    """Parts of `anna doctor`."""


@hookspec
def anna_extensions() -> Iterable[Any]:
    """Records that extend another plugin, which defines their type. Each has a `name` and a `summary`."""


@hookspec(firstresult=True)
def anna_find_scene(name: str | None, settings: "RunSettings") -> specs.SceneSpec | None:
    """Claim a name that is neither a registered scene nor of a registered scheme, such as a path.

    `name` is None when the user gave no scene. Return None to pass, or raise `InputError` for a name
    that is yours but wrong. A model stores the returned record's `name`, and asks for it again later.
    `settings` are the run's, before any scene's recommendations.
    """


@hookspec(firstresult=True)
def anna_refine_scene(
    scene: specs.SceneSpec, settings: "RunSettings", extensions: Sequence[Any]
) -> specs.SceneSpec | None:
    """Fit a scene's record to the run's settings, however the scene was found. Return None to pass.

    `extensions` holds the records that all plugins return from `anna_extensions`.
    """


@hookspec(firstresult=True)
def anna_default_stages() -> Sequence[str] | None:
    """The scenes of a curriculum, easiest first, for a user who names no stages. Return None to pass."""


@hookspec
def anna_needed_files(path: Path) -> Iterable[Path]:
    """The files and folders that a sweep's trial needs on another machine in order to use `path`.

    `path` is the working folder, or a file that a setting names.
    """


@hookspec
def anna_check_node(settings: Mapping[str, Any], folder: Path) -> None:
    """Raise `InputError` if this cluster node cannot run a trial with `settings` in the working `folder`.

    `settings` holds the chosen settings by dotted key. Only installed plugins are asked.
    """
