"""The hooks that a plugin may implement. Keep them light: they run before every command."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import pluggy

from anna.core.specs import (
    AlgorithmSpec,
    CheckSpec,
    CommandSpec,
    ExporterSpec,
    ListenerSpec,
    ProfileSpec,
    SceneSpec,
    SchemeSpec,
)

if TYPE_CHECKING:
    from anna.core.settings import RunSettings

hookspec = pluggy.HookspecMarker("anna")
hookimpl = pluggy.HookimplMarker("anna")

# A hook's specification is its signature and docstring alone.
# mypy: disable-error-code="empty-body"


@hookspec
def anna_scenes() -> Iterable[SceneSpec]:
    """Scenes that `--scene` knows by name."""


@hookspec
def anna_schemes() -> Iterable[SchemeSpec]:
    """Families of scenes, written `scheme:name`."""


@hookspec
def anna_algorithms() -> Iterable[AlgorithmSpec]:
    """Algorithms for `--algo`."""


@hookspec
def anna_profiles() -> Iterable[ProfileSpec]:
    """Sets of settings for `--profile`."""


@hookspec
def anna_commands() -> Iterable[CommandSpec]:
    """Further subcommands."""


@hookspec
def anna_exporters() -> Iterable[ExporterSpec]:
    """Formats for `anna export`."""


@hookspec
def anna_listeners() -> Iterable[ListenerSpec]:
    """Observers of every training run."""


@hookspec
def anna_checks() -> Iterable[CheckSpec]:
    """Parts of `anna doctor`."""


@hookspec(firstresult=True)
def anna_find_scene(name: str | None, settings: "RunSettings") -> SceneSpec | None:
    """Claim a name that is neither a registered scene nor of a registered scheme, such as a path.

    `name` is None when the user gave no scene. Return None to pass, or raise `InputError` for a name
    that is yours but wrong. A model stores the returned record's `name`, and asks for it again later.
    `settings` are the run's, before any scene's recommendations.
    """


@hookspec(firstresult=True)
def anna_default_stages() -> Sequence[str] | None:
    """The scenes of a curriculum, easiest first, for a user who names no stages. Return None to pass."""
