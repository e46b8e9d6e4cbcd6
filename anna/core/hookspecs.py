"""The hooks that a plugin may implement. Keep them fast, since they run before every command."""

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
    """Return scenes (environments) that `--scene` can select by name."""


@hookspec
def anna_schemes() -> Iterable[specs.SchemeSpec]:
    """Return families of scenes that share a prefix, such as `gym:` in `gym:CartPole-v1`."""


@hookspec
def anna_algorithms() -> Iterable[specs.AlgorithmSpec]:
    """Return training algorithms that `--algo` can select."""


@hookspec
def anna_models() -> Iterable[specs.ModelSpec]:
    """Return trained models that `--model` and `--init-model` can select by name."""


@hookspec
def anna_profiles() -> Iterable[specs.ProfileSpec]:
    """Return named sets of settings that `--profile` can select."""


@hookspec
def anna_settings() -> Iterable[specs.SettingsSpec]:
    """Return extra top-level settings and their flags. Scenes read the values from `context.run`."""


@hookspec
def anna_targets() -> Iterable[specs.TargetSpec]:
    """Return default metric targets for `anna harness`, which trains in rounds until they are met."""


@hookspec
def anna_commands() -> Iterable[specs.CommandSpec]:
    """Return extra subcommands of `anna`."""


@hookspec
def anna_exporters() -> Iterable[specs.ExporterSpec]:
    """Return formats for `anna export`."""


@hookspec
def anna_listeners() -> Iterable[specs.ListenerSpec]:
    """Return listeners, which receive the progress reports of every training run."""


@hookspec
def anna_checks() -> Iterable[specs.CheckSpec]:
    """Return checks for `anna doctor` to run."""


@hookspec
def anna_extensions() -> Iterable[Any]:
    """Return objects that extend another plugin, which defines their type. Each has `name` and `summary`."""


@hookspec(firstresult=True)
def anna_find_scene(name: str | None, settings: "RunSettings") -> specs.SceneSpec | None:
    """Return the spec for a scene name that no registered scene or scheme matches, such as a path.

    `name` is None when the user gave no scene. Return None to leave the name to other plugins, or raise
    `InputError` if it is yours but wrong. A model stores the returned spec's `name`, and looks it up again
    later. `settings` are the run's settings, before any scene's recommendations.
    """


@hookspec(firstresult=True)
def anna_refine_scene(
    scene: specs.SceneSpec, settings: "RunSettings", extensions: Sequence[Any]
) -> specs.SceneSpec | None:
    """Return a scene's spec adjusted to the run's settings, or None to leave it to other plugins.

    It is called for every scene. `extensions` holds what all plugins return from `anna_extensions`.
    """


@hookspec(firstresult=True)
def anna_default_stages() -> Sequence[str] | None:
    """Return the scenes of the default curriculum, easiest first, or None to leave it to other plugins."""


@hookspec(firstresult=True)
def anna_scene_change(manifest: Mapping[str, Any], scene: str) -> specs.Finding | None:
    """Return how the scene called `scene` has changed since the model of `manifest` was made for it.

    Return None if it has not, if it is another scene, or if it is not yours. Start no game to find out.
    """


@hookspec
def anna_needed_files(path: Path) -> Iterable[Path]:
    """Return the files and folders to copy to a cluster node so that a sweep's trial can use `path`.

    `path` is the working folder, or a file that a setting names.
    """


@hookspec
def anna_check_node(settings: Mapping[str, Any], folder: Path) -> None:
    """Raise `InputError` if this cluster node cannot run a trial with `settings` in the working `folder`.

    `settings` holds the chosen settings by dotted key. Only installed plugins are asked.
    """
